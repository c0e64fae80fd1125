"""The tables that rules look things up in, as flat arrays."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from ...model.arrays import Integers
from ...model.program.ops import Lookup
from .arrays import number_array


class FlatTable(NamedTuple):
    """A row for each value of the first index, and a stride for each further one.

    If `sizes` is one number, the rows have that size and follow each other. Otherwise each has its
    own size, and its start in `starts`.
    """

    entries: tuple[int, ...]
    strides: list[int]
    sizes: int | Integers
    starts: Integers


def flattened(table: Lookup) -> FlatTable:
    """Of a sequence of rows, equal ones are stored once."""
    shape = np.shape(table[0])
    strides = [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    if isinstance(table, np.ndarray):
        entries = table.ravel().astype(np.int64)
        return FlatTable(tuple(entries.tolist()), strides, prod(shape), entries[:0])
    if any(row.shape[1:] != shape[1:] for row in table):
        raise NotImplementedError("the rows of a table may differ only in their first axis")
    stored: list[int] = []
    places: dict[tuple[int, ...], int] = {}
    starts = []
    for row in (tuple(one.ravel().astype(np.int64).tolist()) for one in table):
        if row not in places:
            places[row] = len(stored)
            stored += row
        starts.append(places[row])
    return FlatTable(
        tuple(stored), strides, np.array([row.size for row in table]), np.array(starts)
    )


class CTables:
    """Equal tables are stored once. `scanned` has the types of those that are read in secret."""

    def __init__(self) -> None:
        self._names: dict[tuple[int, ...], str] = {}
        self.scanned: set[str] = set()

    def name(self, entries: tuple[int, ...]) -> str:
        return self._names.setdefault(entries, f"NAME_table_{len(self._names)}")

    def definitions(self) -> Iterator[str]:
        return (number_array(name, entries) for entries, name in self._names.items())
