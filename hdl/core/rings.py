"""Shift-register counters, which take one 4-input LUT a bit, hold and reload included."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from amaranth import Cat, Module, Value
from numpy.typing import NDArray

from ...model.gf2 import bits_for, dot, set_bits
from .counters import BinaryCounter, Counter, Selector
from .estimate import LUT_INPUTS
from .gates import HIGH, all_of, blend, constant_bits, matches, parity, wire
from .lookup import lookup

MAX_RING_BITS = 13
_MAX_SEARCHED_ENDS = 16
_MAX_IGNORED_BITS = 4
_MAX_LISTED_CODES = 8
_MAX_SEARCH_WORK = 1 << 21
# In sixths of a LUT.
_WATCHED_BIT_COST, _CLEARED_BIT_COST = 2, 6

Codes = NDArray[np.int64]


class _Ring(NamedTuple):
    """Stage 0 takes the inverted XOR of the stages in `taps`; those in `toggles` add themselves."""

    taps: int
    toggles: int


class RingCounter(Counter):
    """A twisted ring in which some stages toggle in place of shifting.

    A bit's next value needs only itself and its neighbour. Of the rings that are long enough, and
    all their starts, it takes one whose ends show in the fewest bits, and whose `restarts` have
    the fewest ones. It stores each code XORed with the start, which costs a LUT nothing.
    """

    def __init__(self, ends: Collection[int], restarts: Collection[int] = ()) -> None:
        positions = max(ends) + 1
        self.width = bits_for(positions)
        while not (rings := _rings(self.width, positions)):
            self.width += 1
        work = _MAX_SEARCH_WORK // len(rings)
        _, self._watched, start, self._ring = min(
            (*choice, ring)
            for ring, orbit in rings.items()
            for choice in _starts(orbit, sorted(ends), sorted(restarts), self.width, work)
        )
        orbit = rings[self._ring]
        self._codes = np.roll(orbit, -start) ^ orbit[start]
        self._path = self._codes[:positions]

    def code(self, position: int) -> int:
        return int(self._codes[position % len(self._codes)])

    def step(self, m: Module, name: str, bits: list[Value], moves: Value = HIGH) -> list[Value]:
        taps, toggles = self._ring
        # A step is affine, so the code after 0 says which bits it inverts.
        inversions = constant_bits(self.code(1), self.width)
        neighbours = [parity(*(bits[tap] for tap in set_bits(taps))), *bits[:-1]]
        following = []
        for place, (neighbour, bit) in enumerate(zip(neighbours, bits, strict=True)):
            taken = parity(neighbour, inversions[place])
            is_toggled = toggles >> place & 1
            following.append(
                parity(bit, all_of(moves, taken)) if is_toggled else blend(moves, taken, bit)
            )
        return following

    def watched(self, end: int) -> int:
        return self._watched

    def at_end(
        self, name: str, bits: list[Value], ends: Sequence[int | None], select: Selector
    ) -> Value:
        codes = [None if end is None else self.code(end) & self._watched for end in ends]
        pattern, places = select(name, codes, self.width), list(set_bits(self._watched))
        return matches([bits[place] for place in places], [pattern[place] for place in places])

    def position(self, m: Module, bits: list[Value]) -> Value:
        table = dict.fromkeys(range(1 << self.width), len(self._path))
        table |= {code: position for position, code in enumerate(self._path.tolist())}
        found = lookup(m, "position", bits, table, len(self._path).bit_length())
        return wire(m, "position", Cat(found))

    def wording(self, positions: int) -> str:
        def spell(position: int) -> str:
            return f"{self.code(position):0{self.width}b}"

        if positions <= _MAX_LISTED_CODES:
            return "through the codes " + ", ".join(map(spell, range(positions)))
        codes = ", ".join(f"{at} is {spell(at)}" for at in (0, 1, 2, positions - 1))
        return f"in a shift register's codes ({codes})"


def cheapest_counter(
    ends: Collection[int],
    *,
    spare_inputs: int,
    max_width: int | None = None,
    restarts: Collection[int] = (),
) -> Counter:
    """A ring or a binary counter. It is binary, and may be too wide, if no ring fits `max_width`.

    `spare_inputs` is how many of the counter's bits the LUT of each bit has room to read.
    `restarts` are positions just after an end, in place of which it may have to go back to 0.
    """
    binary = BinaryCounter(ends)
    widest = MAX_RING_BITS if max_width is None else min(MAX_RING_BITS, max_width)
    if not 0 < binary.width <= widest:
        return binary
    ring = _ring_counter(frozenset(ends), frozenset(restarts))
    if max_width is not None and ring.width > max_width:
        return binary

    def cells(counter: Counter) -> float:
        watched = max(counter.watched(end).bit_count() for end in ends)
        return counter.width + watched / (LUT_INPUTS - 1) + counter.ones_at(restarts).bit_count()

    # A carry takes a LUT for every two further bits, and each of those slows the counter down.
    carries = -(-max(0, binary.width - spare_inputs) // 2)
    return binary if carries < 2 and cells(binary) + carries <= cells(ring) else ring


@lru_cache(maxsize=64)
def _ring_counter(ends: frozenset[int], restarts: frozenset[int]) -> RingCounter:
    return RingCounter(ends, restarts)


def _rings(width: int, least_period: int) -> dict[_Ring, Codes]:
    """Rings whose cycle through code 0 is long enough. A second tap costs a LUT, so comes last."""
    if least_period == 1 << width and width > 2:
        return {}  # From 3 bits on, one code always stays on its own.
    for tap in [0, *(1 << place for place in range(1, width - 1))]:
        candidates = (_Ring(1 << width - 1 | tap, (1 << run) - 1) for run in range(width))
        orbits = {ring: _orbit(ring, width) for ring in candidates}
        if found := {ring: codes for ring, codes in orbits.items() if len(codes) >= least_period}:
            return found
    return {}


@cache
def _orbit(ring: _Ring, width: int) -> Codes:
    codes = {0: None}
    code = 0
    while True:
        code = (code << 1 | 1 - dot(code, ring.taps)) % (1 << width) ^ code & ring.toggles
        if code in codes:
            return np.array([] if code else list(codes), np.int64)
        codes[code] = None


def _starts(
    orbit: Codes, ends: list[int], restarts: list[int], width: int, work: int
) -> Iterator[tuple[int, int, int]]:
    """For masks that can tell the ends: a cost, the mask, and the best start for it."""
    every, period = (1 << width) - 1, len(orbit)
    masks = [every]
    if len(ends) <= _MAX_SEARCHED_ENDS:
        masks = [
            mask for mask in range(every + 1) if (every ^ mask).bit_count() <= _MAX_IGNORED_BITS
        ]
        masks = sorted(masks, key=int.bit_count, reverse=True)[: work // period]
    twice = np.tile(orbit, 2)
    ends = ends[-_MAX_SEARCHED_ENDS:]
    differing = np.bitwise_or.reduce(
        [twice[end:][:period] ^ twice[ends[0] :][:period] for end in ends]
    )
    cleared = np.zeros_like(orbit)
    for position in restarts[-_MAX_SEARCHED_ENDS:]:
        cleared |= twice[position:][:period] ^ orbit
    for mask in masks:
        order = np.argsort((twice & mask).astype(np.uint16), kind="stable")
        # How long ago each position's pattern last showed; on the second lap it always has.
        unseen = np.zeros(2 * period, np.int64)
        unseen[order[1:]] = np.diff(order)
        unseen = np.tile(unseen[period:], 2)
        starts = np.flatnonzero(np.all([unseen[end:][:period] > end for end in ends], axis=0))
        if len(starts):
            # A bit that differs between ends must be compared with the block's kind, too.
            extra = np.bitwise_count(differing[starts] & mask)
            extra += _CLEARED_BIT_COST * np.bitwise_count(cleared[starts])
            yield (
                _WATCHED_BIT_COST * mask.bit_count() + int(extra.min()),
                mask,
                int(starts[extra.argmin()]),
            )
