"""Counters that start from one code and are watched for one of a few end positions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence

import numpy as np
from amaranth import Cat, Module, Value
from numpy.typing import NDArray

from ..model.gf2 import bits_for
from .gates import all_of, any_of, constant_bits, invert, parity, wire
from .lookup import lookup

# By name, values and width: the bits of whichever value belongs to the current block.
Selector = Callable[[str, Sequence[int | None], int], list[Value]]

MAX_RING_BITS = 12
_MAX_SEARCHED_ENDS = 4
_MAX_IGNORED_BITS = 3


class Counter(ABC):
    width: int

    @abstractmethod
    def code(self, position: int) -> int: ...

    @abstractmethod
    def step(self, m: Module, name: str, bits: list[Value]) -> list[Value]: ...

    @abstractmethod
    def watched(self, end: int) -> int:
        """The mask of bits that tell position `end` from all before it."""

    @abstractmethod
    def position(self, m: Module, bits: list[Value]) -> Value:
        """For a decoder: the position, or one past every end if the code is off the path."""

    def code_bits(self, position: int) -> list[Value]:
        return constant_bits(self.code(position), self.width)

    def at_end(
        self, name: str, bits: list[Value], ends: Sequence[int | None], select: Selector
    ) -> Value:
        """High at the selected end position, and low before it."""
        masks = [None if end is None else self.watched(end) for end in ends]
        codes = [None if end is None else self.code(end) for end in ends]
        watched = select(f"{name}_mask", masks, self.width)
        return self._compare(bits, watched, lambda: select(f"{name}_code", codes, self.width))

    @abstractmethod
    def _compare(
        self, bits: list[Value], watched: list[Value], pattern: Callable[[], list[Value]]
    ) -> Value: ...


class BinaryCounter(Counter):
    """Counts up from 0. The first value that has all the ones of `end` is `end`, and higher bits
    than those may belong to something else."""

    def __init__(self, ends: Collection[int]) -> None:
        self.width = max(ends, default=0).bit_length()

    def code(self, position: int) -> int:
        return position % (1 << self.width)

    def step(self, m: Module, name: str, bits: list[Value]) -> list[Value]:
        if len(bits) > 5:  # Long enough to gain from a carry chain.
            return list(wire(m, name, (Cat(bits) + 1)[: len(bits)]))
        return [parity(bit, all_of(*bits[:place])) for place, bit in enumerate(bits)]

    def watched(self, end: int) -> int:
        return end

    def position(self, m: Module, bits: list[Value]) -> Value:
        return wire(m, "position", Cat(bits))

    def _compare(
        self, bits: list[Value], watched: list[Value], pattern: Callable[[], list[Value]]
    ) -> Value:
        return all_of(*(any_of(bit, invert(on)) for bit, on in zip(bits, watched, strict=True)))


class RingCounter(Counter):
    """A twisted ring in which some stages toggle in place of shifting.

    A bit's next value needs only itself and its neighbour, so hold and reload fit in the same
    4-input LUT. Of all rings and starts, it takes one whose ends show in the fewest bits.
    """

    def __init__(self, ends: Collection[int]) -> None:
        self._positions = max(ends) + 1
        self.width = bits_for(self._positions)
        while not (rings := _rings(self.width, self._positions)):
            self.width += 1
        _, self._toggles, self._watched, start = min(
            (cost, toggles, watched, start)
            for toggles, orbit in rings.items()
            for cost, watched, start in _starts(orbit, sorted(ends), self.width)
        )
        self._codes: list[int] = np.roll(rings[self._toggles], -start).tolist()

    def code(self, position: int) -> int:
        return self._codes[position % len(self._codes)]

    def step(self, m: Module, name: str, bits: list[Value]) -> list[Value]:
        neighbours = [invert(bits[-1]), *bits[:-1]]
        return [
            parity(neighbour, bit) if self._toggles >> place & 1 else neighbour
            for place, (neighbour, bit) in enumerate(zip(neighbours, bits, strict=True))
        ]

    def watched(self, end: int) -> int:
        return self._watched

    def position(self, m: Module, bits: list[Value]) -> Value:
        table = dict.fromkeys(range(1 << self.width), self._positions)
        table |= {self.code(position): position for position in range(self._positions)}
        found = lookup(m, "position", bits, table, self._positions.bit_length())
        return wire(m, "position", Cat(found))

    def _compare(
        self, bits: list[Value], watched: list[Value], pattern: Callable[[], list[Value]]
    ) -> Value:
        triples = zip(bits, watched, pattern(), strict=True)
        return all_of(*(any_of(parity(bit, invert(want)), invert(on)) for bit, on, want in triples))


def fastest_counter(ends: Collection[int]) -> Counter:
    fits_a_ring = 0 < max(ends, default=0) < (1 << MAX_RING_BITS) - 1
    return RingCounter(ends) if fits_a_ring else BinaryCounter(ends)


def _rings(width: int, least_period: int) -> dict[int, NDArray[np.int64]]:
    """By mask of toggling stages, the cycle through code 0, where that is long enough."""
    rings = {}
    for toggling in range(width):  # With every stage toggling, there is no cycle through 0.
        toggles = (1 << toggling) - 1
        orbit, code = [], 0
        while code or not orbit:
            orbit.append(code)
            code = (code << 1 | ~code >> width - 1 & 1) % (1 << width) ^ code & toggles
        if len(orbit) >= least_period:
            rings[toggles] = np.array(orbit)
    return rings


def _starts(orbit: NDArray[np.int64], ends: list[int], width: int) -> list[tuple[int, int, int]]:
    """For each mask that can tell the ends: its cost, the mask, and the best start for it."""
    every = (1 << width) - 1
    if len(ends) > _MAX_SEARCHED_ENDS:
        return [(width, every, 0)]
    period, found = len(orbit), []
    twice = np.tile(orbit, 2)
    differing = np.bitwise_or.reduce(
        [twice[end:][:period] ^ twice[ends[0] :][:period] for end in ends]
    )
    for watched in range(every + 1):
        if width - watched.bit_count() > _MAX_IGNORED_BITS:
            continue
        order = np.argsort((twice & watched).astype(np.uint16), kind="stable")
        # How long ago each position's pattern last showed; on the second lap it always has.
        unseen = np.zeros(2 * period, np.int64)
        unseen[order[1:]] = np.diff(order)
        unseen = np.tile(unseen[period:], 2)
        starts = np.flatnonzero(np.all([unseen[end:][:period] > end for end in ends], axis=0))
        if len(starts):
            # A bit that differs between ends must be compared with the block's kind, too.
            extra = np.bitwise_count(differing[starts] & watched)
            found.append(
                (2 * watched.bit_count() + int(extra.min()), watched, starts[extra.argmin()])
            )
    return found
