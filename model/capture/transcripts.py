"""Captured transcripts: a matrix with a row for each run of one channel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .. import fields
from ..arrays import Integers
from ..errors import InputError
from ..experiment.noise.levels import MAX_LEVELS
from ..files import StrPath
from ..gf2 import Bits
from ..program.reference import ReferenceController
from ..program.replay import Replay, WrongLength, WrongTranscript, replay, run_ends
from .arrangement import (
    MEANINGS,
    Transcripts,
    as_cells,
    as_known_values,
    as_runs,
    as_uneven_runs,
    known_value_widths,
    row_widths,
)
from .rows import FIRST_ROWS, MAX_OBSERVATIONS, Reading, Rows
from .sources import errors_about, read_observations, read_rows


class CaptureLayout(TypedDict, total=False):
    """How a source is laid out. Each entry is needed only where the source leaves it open."""

    rows: str | None  # "runs" or "sweeps": a row is one run, or one read of every channel.
    column: str | int | Sequence[str | int] | None  # Names, patterns, numbers from 1, or ranges.
    format: str | None  # One of `FORMATS`.
    bit_order: str | None  # One of `BIT_ORDERS`.
    row_length: int | None  # The observations in a row, where lines or files do not show it.
    first_row: str | None  # "header" or "data", where a first row such as 0,1,2 may be either.


@dataclass(frozen=True, eq=False)
class Capture:
    """Recorded observations, as transcripts.

    Row i of `observations` is a transcript of `lengths[i]` observations, and then zeros.

    It is channel `i % channels` of run `i // channels`, which starts at `unit` `lines[i]` of the
    source. `notes` say, in sentences for the user, what was not read as observations and which of
    two readings was taken.
    """

    path: StrPath
    observations: Bits
    lengths: Integers
    lines: Integers
    channels: int
    notes: tuple[str, ...] = ()
    unit: str = "line"
    bit_order: str | None = None
    levels: int = 2

    @classmethod
    def load(
        cls,
        path: StrPath,
        length: int | None,
        channels: int = 1,
        *,
        levels: int = 2,
        **layout: Unpack[CaptureLayout],
    ) -> "Capture":
        """Read a file or a folder of runs, each `length` observations of each of `channels`.

        `length` is None if runs may end early. An observation is one of `levels`, from 0.
        """
        return read_runs(path, length, channels, levels, layout)

    @classmethod
    def load_cells(
        cls, path: StrPath, *, levels: int = 2, **layout: Unpack[CaptureLayout]
    ) -> "Capture":
        """Read with no experiment. `observations` has a row for each cell and a column a read."""
        return read_cells(path, levels, layout)

    def load_truth(self, path: StrPath, values: int | Sequence[str] = 1) -> Bits:
        """Known values from another file: a row of `values` bits for each row of this capture.

        The file has a row for each of those, or for each run with all its channels side by side.
        The values of a single run of several channels stand for every run.

        `values` may be the names of the unknowns. Columns with those names may be in any order.
        """
        names: Sequence[str] = ()
        if isinstance(values, Sequence):
            # One value has no order, and a name such as "cell" may as well head an index.
            names, values = values if len(values) > 1 else (), len(values)
        count = len(self.lines)
        widths = known_value_widths(count, self.channels, values)
        rows = read_rows(path, Reading(widths, bit_order=self.bit_order, names=names))
        with errors_about(path, rows.notes):
            return as_known_values(rows, count, self.channels, values)

    def trimmed(self, controller: ReferenceController) -> "Capture":
        """Each row up to where its run ends, as if the source had stopped when it was told to."""
        experiment = controller.program.experiment
        if len(experiment.schedule) > 1 or experiment.channels > 1:
            raise InputError(
                "`trim`: a row that goes on can stand for a shorter one only if it reads one probe "
                "of one channel, so the experiment must have one block and no channels"
            )
        lengths = np.full(len(self.lengths), experiment.length or 0)
        if experiment.length is None:
            lengths = run_ends(controller.program, self.observations)
        # A row that is too short stays so, and `replay` refuses it.
        lengths = np.minimum(lengths, self.lengths)
        kept = self.observations[:, : lengths.max()]
        kept = kept * (np.arange(kept.shape[1]) < lengths[:, None])
        return replace(self, observations=kept, lengths=lengths)

    def replay(
        self,
        controller: ReferenceController,
        query: str | None = None,
        random_bits: ArrayLike | None = None,
    ) -> Replay:
        """Decide every row. A row that does not end where its run does is refused."""
        try:
            return replay(
                controller, self.observations, query, lengths=self.lengths, random_bits=random_bits
            )
        except WrongTranscript as error:
            fault = f"{self.path}: {self.unit} {self.lines[error.row]} {error.reason}"
            if isinstance(error, WrongLength):
                fault += "; a row is one whole run, up to the observation that ends its last block"
            raise InputError(fault) from None


def read_runs(
    path: StrPath, length: int | None, channels: int, levels: int | None, layout: CaptureLayout
) -> Capture:
    """With `levels` None the observations are raw numbers, which `Samples` has yet to cut."""
    meaning = layout.get("rows")
    widths = () if length is None else row_widths(length, channels, meaning)
    reading = _reading(widths, levels, layout)
    rows = read_observations(path, reading)
    with errors_about(path, rows.notes):
        if length is None:
            return _capture(path, rows, as_uneven_runs(rows, meaning), reading)
        return _capture(path, rows, as_runs(rows, length, channels, meaning), reading)


def read_cells(path: StrPath, levels: int | None, layout: CaptureLayout) -> Capture:
    reading = _reading((), levels, layout)
    rows = read_observations(path, reading)
    with errors_about(path, rows.notes):
        cells = as_cells(rows, layout.get("rows"), is_cut=bool(reading.row_length))
    return _capture(path, rows, cells, reading)


def _capture(path: StrPath, rows: Rows, runs: Transcripts, reading: Reading) -> Capture:
    count, length = runs.observations.shape
    lengths = np.broadcast_to(np.int64(length), count) if runs.lengths is None else runs.lengths
    return Capture(
        path,
        runs.observations,
        lengths,
        runs.lines,
        runs.channels,
        (*rows.notes, *runs.notes),
        rows.unit,
        reading.bit_order,
        reading.levels or 0,
    )


def _reading(widths: tuple[int, ...], levels: int | None, layout: CaptureLayout) -> Reading:
    fields.check_keys(layout, "", (), tuple(CaptureLayout.__annotations__))
    if (meaning := layout.get("rows")) is not None:
        fields.member(meaning, "`rows`", MEANINGS, "a kind of row")
    if (first_row := layout.get("first_row")) is not None:
        fields.member(first_row, "`first_row`", FIRST_ROWS, "a kind of row")
    if (row_length := layout.get("row_length")) is not None:
        widths = (fields.count(row_length, "`row_length`", MAX_OBSERVATIONS),)
    if levels is not None and fields.count(levels, "`levels`", MAX_LEVELS) < 2:
        raise InputError("`levels`: an observation has at least 2")
    column = layout.get("column")
    picked = [] if column is None else [column] if isinstance(column, str | int) else column
    return Reading(
        widths,
        tuple(map(str, picked)),
        layout.get("format"),
        layout.get("bit_order"),
        row_length,
        first_row,
        levels,
    )
