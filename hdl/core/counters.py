"""Counters that start from one code and are watched for one of a few end positions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Module, Mux, Signal, Value

from ...model.gf2 import set_bits
from .gates import HIGH, all_of, any_of, equals, invert, parity, wire

# By name, values and width: the bits of whichever value belongs to the current block.
Selector = Callable[[str, Sequence[int | None], int], list[Value]]


class Counter(ABC):
    """Position 0 has the code 0."""

    width: int

    @abstractmethod
    def code(self, position: int) -> int: ...

    @abstractmethod
    def step(self, m: Module, name: str, bits: list[Value], moves: Value = HIGH) -> list[Value]:
        """The next position's code where it `moves`, and otherwise the same."""

    @abstractmethod
    def watched(self, end: int) -> int:
        """The mask of bits that tell position `end` from all before it."""

    @abstractmethod
    def at_end(
        self, name: str, bits: list[Value], ends: Sequence[int | None], select: Selector
    ) -> Value:
        """High at the selected end position, and low before it."""

    @abstractmethod
    def position(self, m: Module, bits: list[Value]) -> Value:
        """For a decoder: the position, or something past every end if the code has none."""

    @abstractmethod
    def wording(self, positions: int) -> str:
        """How it counts, for the comment in a printed core."""

    def ones_at(self, positions: Collection[int]) -> int:
        """The mask of bits that must be cleared to go to position 0 in place of any of these."""
        return reduce(or_, map(self.code, positions), 0)

    def is_at(self, bits: list[Value], end: int) -> Value:
        """High at this end position, and low before it."""
        places = set_bits(self.watched(end))
        return all_of(*(equals([bits[place]], self.code(end) >> place & 1) for place in places))


class BinaryCounter(Counter):
    """Counts up from 0. The first value that has all the ones of `end` is `end`, so higher bits
    than those may belong to something else."""

    def __init__(self, ends: Collection[int]) -> None:
        self.width = max(ends).bit_length()

    def code(self, position: int) -> int:
        return position % (1 << self.width)

    def step(self, m: Module, name: str, bits: list[Value], moves: Value = HIGH) -> list[Value]:
        return incremented(m, name, bits, moves)

    def watched(self, end: int) -> int:
        return end

    def at_end(
        self, name: str, bits: list[Value], ends: Sequence[int | None], select: Selector
    ) -> Value:
        ones = select(name, ends, self.width)
        return all_of(*(any_of(bit, invert(one)) for bit, one in zip(bits, ones, strict=True)))

    def position(self, m: Module, bits: list[Value]) -> Value:
        return wire(m, "position", Cat(bits))

    def wording(self, positions: int) -> str:
        return "in binary"


def has_reached(bits: Sequence[Value], end: int) -> Value:
    """Whether a binary count that never passes `end` is there: no smaller one has all its ones."""
    return all_of(*(bits[place] for place in set_bits(end)))


def count_around(m: Module, count: Signal, period: int, step: Value) -> tuple[Value, Value]:
    """Makes `count` move on at each edge where `step` is high, and wrap to 0 after `period - 1`.

    Returns the value that a step leads to, and whether the count is at its last value.
    """
    if period < 2:
        return Cat(), HIGH
    is_last = wire(m, f"is_last_{count.name}", has_reached(count, period - 1))
    following = (count + 1)[: len(count)]
    if period != 1 << len(count):
        following &= ~is_last.replicate(len(count))
    following = wire(m, f"next_{count.name}", following)
    m.d.sync += count.eq(Mux(step, following, count))
    return following, is_last


def incremented(m: Module, name: str, bits: list[Value], carry: Value = HIGH) -> list[Value]:
    if len(bits) > 5:  # Long enough to gain from a carry chain.
        return list(wire(m, name, (Cat(bits) + carry)[: len(bits)]))
    return [parity(bit, all_of(carry, *bits[:place])) for place, bit in enumerate(bits)]
