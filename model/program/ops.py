"""The few operations that rules and contracts are written in.

Code that uses only these runs on integers, on NumPy arrays, on the prover's circuit and on Amaranth
values. So one definition gives the reference, replay, the specification and a core.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np

from ..arrays import Integers

W = TypeVar("W")

# An array with an axis for each index, or a sequence of arrays that the first index picks from.
Lookup = Integers | Sequence[Integers]


class Ops(ABC, Generic[W]):
    """Arithmetic on words of type `W`. A word is a whole number from 0 to 2^62, and never wraps.

    A condition is a word that is 0 or 1. A Python integer may stand for any operand.
    """

    @abstractmethod
    def number(self, value: int) -> W: ...

    @abstractmethod
    def add(self, first: W | int, second: W | int) -> W: ...

    @abstractmethod
    def subtract(self, first: W | int, second: W | int) -> W:
        """The difference, or 0 where that would be negative."""

    @abstractmethod
    def less(self, first: W | int, second: W | int) -> W: ...

    @abstractmethod
    def equal(self, first: W | int, second: W | int) -> W: ...

    @abstractmethod
    def select(self, condition: W, if_one: W | int, if_zero: W | int) -> W: ...

    @abstractmethod
    def xor(self, first: W | int, second: W | int) -> W: ...

    @abstractmethod
    def bits(self, word: W, offset: int, width: int) -> W:
        """The number in `width` bits of a word, from bit `offset` up."""

    @abstractmethod
    def shifted(self, word: W, places: int) -> W:
        """The word times 2 to the power `places`."""

    @abstractmethod
    def lookup(self, table: Lookup, *indices: W) -> W:
        """An entry of a table. The indices must lie within it wherever a run can get."""

    def named(self, name: str, word: W) -> W:
        """The word itself. A back end that prints its words may call it by this name."""
        return word

    def negate(self, condition: W) -> W:
        return self.xor(condition, 1)

    def all(self, *conditions: W) -> W:
        return reduce(lambda rest, one: self.select(one, rest, 0), conditions, self.number(1))

    def any(self, *conditions: W) -> W:
        return reduce(lambda rest, one: self.select(one, 1, rest), conditions, self.number(0))


class IntegerOps(Ops[int]):
    """One run at a time. Python's `bool` serves as a condition."""

    def number(self, value: int) -> int:
        return value

    def add(self, first: int, second: int) -> int:
        return first + second

    def subtract(self, first: int, second: int) -> int:
        return first - second if first > second else 0

    def less(self, first: int, second: int) -> int:
        return first < second

    def equal(self, first: int, second: int) -> int:
        return first == second

    def select(self, condition: int, if_one: int, if_zero: int) -> int:
        return if_one if condition else if_zero

    def xor(self, first: int, second: int) -> int:
        return first ^ second

    def bits(self, word: int, offset: int, width: int) -> int:
        return word >> offset & (1 << width) - 1

    def shifted(self, word: int, places: int) -> int:
        return word << places

    def lookup(self, table: Lookup, *indices: int) -> int:
        entry: Any = table
        for index in indices:
            entry = entry[int(index)]
        return int(entry)

    def negate(self, condition: int) -> int:
        return not condition

    def all(self, *conditions: int) -> int:
        return all(conditions)

    def any(self, *conditions: int) -> int:
        return any(conditions)


class ArrayOps(Ops[Integers]):
    """Many runs side by side. A word that all of them share may be an array without axes."""

    def number(self, value: int) -> Integers:
        return np.asarray(value, np.int64)

    def add(self, first: Integers | int, second: Integers | int) -> Integers:
        return np.asarray(np.add(first, second, dtype=np.int64))

    def subtract(self, first: Integers | int, second: Integers | int) -> Integers:
        return np.asarray(np.maximum(np.subtract(first, second, dtype=np.int64), 0))

    def less(self, first: Integers | int, second: Integers | int) -> Integers:
        return np.asarray(first < second)

    def equal(self, first: Integers | int, second: Integers | int) -> Integers:
        return np.asarray(first == second)

    def select(
        self, condition: Integers, if_one: Integers | int, if_zero: Integers | int
    ) -> Integers:
        if condition.ndim:
            return np.where(condition, if_one, if_zero)
        return np.asarray(if_one if condition else if_zero)

    def xor(self, first: Integers | int, second: Integers | int) -> Integers:
        return np.asarray(first ^ second)

    def bits(self, word: Integers, offset: int, width: int) -> Integers:
        return np.asarray(np.right_shift(word, offset, dtype=np.int64) & (1 << width) - 1)

    def shifted(self, word: Integers, places: int) -> Integers:
        return np.asarray(np.left_shift(word, places, dtype=np.int64))

    def lookup(self, table: Lookup, *indices: Integers) -> Integers:
        if not isinstance(table, np.ndarray):
            table, indices = table[int(indices[0])], indices[1:]
        return np.asarray(table[tuple(index.astype(np.int64, copy=False) for index in indices)])

    def all(self, *conditions: Integers) -> Integers:
        return np.asarray(reduce(np.logical_and, conditions, np.asarray(True)))

    def any(self, *conditions: Integers) -> Integers:
        return np.asarray(reduce(np.logical_or, conditions, np.asarray(False)))


INTEGERS, ARRAYS = IntegerOps(), ArrayOps()


def table_entries(table: Lookup, widths: Sequence[int]) -> tuple[Integers, Integers]:
    """The addresses and values of a table's entries, for back ends that build it from gates.

    An address holds the indices side by side in these widths, the last one lowest. An entry that
    indices so narrow cannot reach is left out.
    """
    addresses, values = [], []
    for first, part in enumerate([table] if isinstance(table, np.ndarray) else table):
        indices = [*np.indices(part.shape).reshape(part.ndim, -1)]
        if part is not table:
            indices.insert(0, np.full(part.size, first))
        address, fits = np.zeros(part.size, np.int64), np.ones(part.size, bool)
        for index, width in zip(indices, widths, strict=True):
            address = address << width | index
            fits &= index >> width == 0
        addresses.append(address[fits])
        values.append(part.ravel()[fits])
    return np.concatenate(addresses), np.concatenate(values)
