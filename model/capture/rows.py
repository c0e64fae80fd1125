"""What every format gives: rows of values, with the place where each stands in its source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..errors import InputError, LimitError

MAX_BYTES = 1 << 29
MAX_ROWS = 1 << 25
MAX_OBSERVATIONS = 1 << 30

BIT_ORDERS = ("left-to-right", "right-to-left", "low-bit-first")
FIRST_ROWS = ("header", "data")

# Bits and levels are bytes. Raw numbers are floats.
Values = NDArray[Any]

_SHOWN_LINES = 8


class MisfitError(InputError):
    """The source was read, but its shape is not that of the experiment's runs."""


class RawNumbersError(InputError):
    """The source was read for levels, but holds raw numbers. `Samples` reads those."""


@dataclass(frozen=True)
class Reading:
    """What is known of a source before it is read.

    `widths` are the numbers of observations that a row may have, a whole run's first. There are
    none if no experiment fixes them. `levels` is None for raw numbers. If a table's header has all
    of the `names`, those columns are read, in that order. The other fields are the arguments of
    `Capture.load`.
    """

    widths: tuple[int, ...] = ()
    column: Sequence[str] = ()
    format: str | None = None
    bit_order: str | None = None
    row_length: int | None = None
    first_row: str | None = None
    levels: int | None = 2
    names: Sequence[str] = ()

    def allows(self, numbers: Values) -> NDArray[np.bool_]:
        """Which of these numbers are observations."""
        if self.levels is None:
            return np.asarray(np.isfinite(numbers))
        in_range = (numbers >= 0) & (numbers < self.levels)
        return in_range & (numbers == np.floor(numbers)) if numbers.dtype.kind == "f" else in_range

    def stored(self, numbers: Values) -> Values:
        return numbers.astype(np.float64 if self.levels is None else np.uint8, copy=False)

    @property
    def advice(self) -> str:
        """What to write in place of a value that is no observation."""
        if self.levels is None:
            return "use a finite number"
        return "use 0 or 1" if self.levels == 2 else f"use a level from 0 to {self.levels - 1}"


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of a source, before anything is known of what they mean.

    `values` holds all rows end to end. Row i has `lengths[i]`, and is `unit` `numbers[i]`.
    """

    values: Values
    lengths: Integers
    numbers: Integers
    unit: str = "line"
    meaning: str | None = None  # "runs" or "sweeps", where the format says what a row is.
    bit_order: str = "left-to-right"  # The format's own. `values` stand as they are written.
    in_bytes: bool = False  # A row may be filled up to a whole byte with zeros.
    shuffled: bool = False  # The rows are not in the order in which they were recorded.
    by_name: bool = False  # The header gave the order of the values, so no `bit_order` applies.
    notes: tuple[str, ...] = ()

    @classmethod
    def of_matrix(cls, matrix: Values, unit: str) -> "Rows":
        count, width = matrix.shape
        return cls(matrix.ravel(), np.full(count, width), np.arange(1, count + 1), unit)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.numbers[row]}"

    def noting(self, *notes: str) -> "Rows":
        return replace(self, notes=(*self.notes, *notes))

    def with_titles(self, titles: Sequence[int]) -> "Rows":
        if not titles:
            return self
        notes = (f"skipped as a heading: {listed_lines(titles)}", *self.notes)
        return replace(self, notes=notes)

    def regrouped(self, width: int) -> "Rows":
        """The same values in rows of `width`, by joining whole rows or by cutting them."""
        ends = np.cumsum(self.lengths)
        starts = ends - self.lengths
        is_part = starts // width == (ends - 1) // width
        is_several = (starts % width == 0) & (ends % width == 0)
        for row in np.flatnonzero(~is_part & ~is_several)[:1].tolist():
            raise MisfitError(
                f"a row of {width:,} observations would end inside {self.place(row)}; "
                "there or just before, some are missing or too many"
            )
        if len(self.values) % width:
            raise MisfitError(
                f"its {len(self.values):,} observations are no whole number of rows of {width:,}"
            )
        check_size(len(self.values) // width, 0)
        firsts = np.searchsorted(ends, np.arange(0, len(self.values), width), side="right")
        return replace(self, lengths=np.full(len(firsts), width), numbers=self.numbers[firsts])

    def without_filling(self, widths: Sequence[int]) -> "Rows":
        """Without the zeros that fill each row, of one of `widths`, up to a whole byte."""
        stored = int(self.lengths[0])
        shorter = {width for width in widths if stored == width + -width % 8}
        if not self.in_bytes or stored in widths or not shorter or np.ptp(self.lengths):
            return self
        if len(shorter := shorter - {1} or shorter) > 1:
            raise InputError("its bytes can be read in two ways; give `row_length`")
        width, matrix = shorter.pop(), self.matrix()
        for row in np.flatnonzero(matrix[:, width:].any(axis=1))[:1].tolist():
            raise MisfitError(
                f"{self.place(row)} has a 1 past its {width:,} observations, where zeros should "
                "fill the byte; check the experiment's repeats and `bit_order`"
            )
        lengths = np.full(len(matrix), width)
        return replace(self, values=matrix[:, :width].ravel(), lengths=lengths, in_bytes=False)

    def mirrored(self) -> "Rows":
        """Each row from right to left."""
        return replace(self, values=self.matrix()[:, ::-1][self._filled()[:, ::-1]])

    def with_bytes_mirrored(self) -> "Rows":
        for row in np.flatnonzero(self.lengths % 8)[:1].tolist():
            raise InputError(
                f"{self.place(row)} has {self.lengths[row]:,} bits, but "
                '`bit_order="low-bit-first"` needs whole bytes'
            )
        return replace(self, values=np.unpackbits(np.packbits(self.values), bitorder="little"))

    def matrix(self) -> Values:
        """A row for each row. Those shorter than the longest are filled up with zeros."""
        longest = int(self.lengths.argmax())
        count, width = len(self.lengths), int(self.lengths[longest])
        if count * width == len(self.values):
            return self.values.reshape(count, width)
        if count * width > MAX_OBSERVATIONS:
            raise LimitError(
                f"{count:,} rows times the {width:,} observations of {self.place(longest)} is "
                f"past the limit of {MAX_OBSERVATIONS:,}; split the file"
            )
        matrix = np.zeros((count, width), self.values.dtype)
        matrix[self._filled()] = self.values
        return matrix

    def _filled(self) -> NDArray[np.bool_]:
        narrow = np.min_scalar_type(width := self.lengths.max())
        return np.arange(width, dtype=narrow) < self.lengths.astype(narrow)[:, None]


def listed_lines(numbers: Sequence[int]) -> str:
    listed = "line " + ", ".join(map(str, numbers[:_SHOWN_LINES]))
    more = len(numbers) - _SHOWN_LINES
    return f"{listed} and {more:,} more" if more > 0 else listed


def check_size(rows: int, observations: int) -> None:
    """Refuse a source that is past the limits, before its values take up memory."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (observations, MAX_OBSERVATIONS, "observations"),
    ):
        if count > limit:
            raise LimitError(f"{count:,} {what} are past the limit of {limit:,}; split the capture")
