"""The rule for one hidden bit: add a weight for each observation, and compare the total."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, final

import numpy as np

from ..arrays import Integers
from ..gf2 import bits_for
from .ops import Ops, W
from .rule import BoundedRule, Step


class Zone(NamedTuple):
    """A block goes on while this lane's total is at least `lows[seen]` and below `highs[seen]`."""

    lane: int
    lows: Integers
    highs: Integers


@final
@dataclass(frozen=True, eq=False)
class Accumulator(BoundedRule):
    """Each observation adds its entry of `weights` to a running sum, which gives the *total*.

    At the end, decision i is whether the total has reached `cuts[i]` and all the cuts before it.
    A cut has one entry, or one for each `seen`. With `zones` the block goes on only while a total
    lies in one of them.

    Between observations the sum loses `offset` and is held within 0 and `top`. Under decay the
    table `carry` maps its lowest bits instead, and each decision then has a sum of its own, a
    *lane*. `starts` has each lane's first sum. The state holds the sums side by side, each XORed
    with its start.
    """

    span: int
    weights: Integers
    cuts: tuple[Integers, ...]
    top: int
    offset: int = 0
    starts: tuple[int, ...] = (0,)
    carry: Integers | None = None
    zones: tuple[Zone, ...] | None = None

    @cached_property
    def _contents(self) -> tuple[object, ...]:
        """Many parts differ a little in their odds and get the same rule, which they then share."""
        bounds = (one for zone in self.zones or () for one in zone)
        tables = (self.weights, self.carry, *self.cuts, *bounds)
        sizes = self.span, self.top, self.offset, self.starts, len(self.cuts), self.ends_early
        return sizes, *(
            None if one is None else np.asarray(one, np.int64).tobytes() for one in tables
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Accumulator) and self._contents == other._contents

    def __hash__(self) -> int:
        return hash(self._contents)

    @property
    def levels(self) -> int:  # type: ignore[override]
        return len(self.weights)

    @cached_property
    def lane_bits(self) -> int:
        return bits_for(self.top + 1)

    @property
    def states(self) -> int:
        if self.starts == (0,):
            return self.top + 1
        return 1 << self.lane_bits * len(self.starts)

    @property
    def ends_early(self) -> bool:
        return self.zones is not None

    @property
    def shortest(self) -> int:
        """Where it may end early, no run is shorter than this."""
        return 1 if self.ends_early else self.span

    @property
    def is_plain_sum(self) -> bool:
        """Whether its decisions are those of the sum of all the weights."""
        is_simple = self.zones is None and self.carry is None and self.starts == (0,)
        return is_simple and not self.offset and all(cut[-1] <= self.top for cut in self.cuts)

    def _sums(self, ops: Ops[W], state: W) -> list[W]:
        return [
            ops.xor(ops.bits(state, lane * self.lane_bits, self.lane_bits), start)
            for lane, start in enumerate(self.starts)
        ]

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        def now(table: Integers) -> W | int:
            return int(table[0]) if (table == table[0]).all() else ops.lookup(table, seen)

        weight = observation if self._counts else ops.lookup(self.weights, observation)
        totals, following = [], ops.number(0)
        for lane, held in enumerate(self._sums(ops, state)):
            if self.carry is None:
                total = ops.add(held, weight)
                kept = ops.subtract(total, self.offset) if self.offset else total
                kept = ops.select(ops.less(self.top, kept), self.top, kept)
            else:
                total = kept = ops.add(ops.lookup(self.carry, held), weight)
            kept = ops.xor(ops.bits(kept, 0, self.lane_bits), self.starts[lane])
            following = ops.xor(following, ops.shifted(kept, lane * self.lane_bits))
            totals.append(total)

        ends = self.is_last(ops, seen)
        if self.zones is not None:
            inside = (
                ops.all(ops.negate(ops.less(totals[at], now(low))), ops.less(totals[at], now(high)))
                for at, low, high in self.zones
            )
            ends = ops.any(ends, ops.negate(ops.any(*inside)))
        fold, reached = ops.number(0), ends
        for at, cut in enumerate(self.cuts):
            reached = ops.all(reached, ops.negate(ops.less(totals[at % len(totals)], now(cut))))
            fold = ops.xor(fold, ops.shifted(reached, at))
        return Step(ops.select(ends, 0, following), fold, ends)

    @cached_property
    def _counts(self) -> bool:
        return bool((self.weights == np.arange(self.levels)).all())

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        in_range = (ops.less(held, self.top + 1) for held in self._sums(ops, state))
        return ops.all(ops.less(state, self.states), *in_range)
