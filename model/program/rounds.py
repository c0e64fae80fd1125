"""The rule that shares a deadline among independent bits, by visiting them in rounds.

It holds one decision for each bit. A *visit* reads one bit until its decision has a wide enough
*margin*, and later rounds ask for a wider one. So the doubtful bits get the observations, and yet
only the bit that is being visited needs a count.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, final

import numpy as np

from ..arrays import Integers
from ..gf2 import bits_for
from .ops import Ops, W
from .rule import BoundedRule, Step


class MarginWalk(NamedTuple):
    """How a visit goes while its bit holds some decision.

    The margin is `start` at first, and each observation adds `moves[observation]`. If that takes it
    below 0 the decision flips, and the other walk goes on with the shortfall, less `gap`, as its
    margin. The visit ends once the margin is `need` or more.
    """

    moves: tuple[int, ...]
    start: int
    need: int
    gap: int


class Round(NamedTuple):
    """Visits to the blocks `first` to `last` in turn. The held decision picks one of the walks."""

    first: int
    last: int
    walks: tuple[MarginWalk, MarginWalk]


class Whereabouts(NamedTuple, Generic[W]):
    """The fields of a run's *place*, from its lowest bit up.

    `pointer` is the block that is being visited, and `held` is a copy of that block's decision.
    """

    margin: W
    held: W
    pointer: W
    round: W


@final
@dataclass(frozen=True, eq=False)
class Rounds(BoundedRule):
    """Makes the visits of `rounds` in order, until the deadline of `span` observations.

    The first round starts at block 0. The low bits of the state hold a decision for each block, and
    above them lies the *place*, whose fields are those of `Whereabouts`. The state may be wider
    than a word of `Ops`, so a back end with narrow words stores the decisions itself, and calls
    `advance`.
    """

    span: int
    rounds: tuple[Round, ...]

    @cached_property
    def blocks(self) -> int:
        return 1 + max(one.last for one in self.rounds)

    @cached_property
    def _walks(self) -> list[MarginWalk]:
        return [walk for one in self.rounds for walk in one.walks]

    @cached_property
    def levels(self) -> int:  # type: ignore[override]
        return max(len(walk.moves) for walk in self._walks)

    @cached_property
    def widths(self) -> Whereabouts[int]:
        margins = max(max(walk.start + 1, walk.need) for walk in self._walks)
        return Whereabouts(bits_for(margins), 1, bits_for(self.blocks), bits_for(len(self.rounds)))

    @property
    def place_bits(self) -> int:
        return sum(self.widths)

    @property
    def states(self) -> int:
        return 1 << self.blocks + self.place_bits

    @cached_property
    def shortest(self) -> int:
        """At least this many observations, since each visit takes one."""
        return min(self.span, sum(one.last + 1 - one.first for one in self.rounds))

    @property
    def ends_early(self) -> bool:
        return self.shortest < self.span

    def unpacked(self, ops: Ops[W], place: W) -> Whereabouts[W]:
        """The margin is stored XORed with its first value, so that the place starts as 0."""
        offsets = accumulate(self.widths, initial=0)
        fields = [ops.bits(place, *own) for own in zip(offsets, self.widths, strict=False)]
        return Whereabouts(ops.xor(fields[0], self._walks[0].start), *fields[1:])

    def packed(self, ops: Ops[W], place: Whereabouts[W]) -> W:
        stored = place._replace(margin=ops.xor(place.margin, self._walks[0].start))
        word = ops.number(0)
        for field, width in zip(stored[::-1], self.widths[::-1], strict=True):
            word = ops.xor(ops.shifted(word, width), ops.bits(field, 0, width))
        return word

    @cached_property
    def _walk_tables(self) -> dict[str, Integers]:
        """The constants of a visit, as tables by round, held decision and observation.

        `move` is added to the margin or, if the decision flips, `move_on_flip` to its inverse. The
        decision flips at margins below `flips_below`. The visit ends at margins below
        `overturns_below`, and at those from `confirms_from` up.
        """
        size, tables = 1 << self.widths.margin, []
        for one in self.rounds:
            for walk, other in (one.walks, one.walks[::-1]):
                moves = np.array(walk.moves)[np.arange(self.levels).clip(max=len(walk.moves) - 1)]
                sums = np.array([moves, 1 - moves - walk.gap]) % size
                bounds = np.array([[min(1 - walk.gap - other.need, 0)], [0], [max(walk.need, 0)]])
                tables.append([*sums, *(bounds - moves).clip(0, size)])
        by_round = np.array(tables).reshape(len(self.rounds), 2, -1, self.levels)
        names = ("move", "move_on_flip", "overturns_below", "flips_below", "confirms_from")
        return dict(zip(names, by_round.transpose(2, 0, 1, 3), strict=True))

    def visit(self, ops: Ops[W], round_: W, margin: W, held: W, observation: W) -> Step[W]:
        """The next margin, whether the decision flips, and whether the visit ends."""
        move, move_on_flip, overturns, flips, confirms = (
            ops.named(name, ops.lookup(table, round_, held, observation))
            for name, table in self._walk_tables.items()
        )
        flips, width = ops.named("flips", ops.less(margin, flips)), self.widths.margin
        leaves = ops.any(ops.less(margin, overturns), ops.negate(ops.less(margin, confirms)))
        before = ops.select(flips, ops.xor(margin, (1 << width) - 1), margin)
        after = ops.bits(ops.add(before, ops.select(flips, move_on_flip, move)), 0, width)
        return Step(after, flips, ops.named("visit_ends", leaves))

    @cached_property
    def ranges(self) -> Integers:
        """By round: its first block, its last, and the first of the next round."""
        firsts, lasts = np.array([(one.first, one.last) for one in self.rounds]).T
        return np.stack([firsts, lasts, np.roll(firsts, -1)])

    @cached_property
    def starts(self) -> Integers:
        """The next visit's margin: by round, by whether it opens the next one, and by decision."""
        starts = np.array([[walk.start for walk in one.walks] for one in self.rounds])
        return np.stack([starts, np.roll(starts, -1, axis=0)], axis=1)

    def _is_last_of_round(self, ops: Ops[W], place: Whereabouts[W]) -> W:
        return ops.equal(place.pointer, ops.lookup(self.ranges[1], place.round))

    def pointer(self, ops: Ops[W], place: W) -> W:
        """The block that is being visited."""
        return self.unpacked(ops, place).pointer

    def upcoming(self, ops: Ops[W], place: W) -> W:
        """The block of the next visit."""
        now = self.unpacked(ops, place)
        next_first = ops.lookup(self.ranges[2], now.round)
        return ops.select(self._is_last_of_round(ops, now), next_first, ops.add(now.pointer, 1))

    def advance(self, ops: Ops[W], place: W, is_last: W, upcoming: W, observation: W) -> Step[W]:
        """The next place, whether the visited block's decision flips, and whether the run ends.

        `upcoming` is the decision of the block of the next visit. After the end the place means
        nothing.
        """
        now = self.unpacked(ops, place)
        step = self.visit(ops, now.round, now.margin, now.held, observation)
        return self.moved(ops, place, step, is_last, upcoming)

    def moved(self, ops: Ops[W], place: W, step: Step[W], is_last: W, upcoming: W) -> Step[W]:
        """`advance`, given what the observation does to the visit."""
        now, (margin, flips, leaves) = self.unpacked(ops, place), step
        is_round_s_last = ops.named("last_of_round", self._is_last_of_round(ops, now))
        held, pointer = ops.xor(now.held, flips), self.upcoming(ops, place)
        if any(one.last == following.first for one, following in pairwise(self.rounds)):
            upcoming = ops.select(ops.equal(pointer, now.pointer), held, upcoming)
        start = ops.named("start", ops.lookup(self.starts, now.round, is_round_s_last, upcoming))
        wraps = ops.all(leaves, is_round_s_last)
        following = Whereabouts(
            ops.named("next_margin", ops.select(leaves, start, margin)),
            ops.named("next_held", ops.select(leaves, upcoming, held)),
            ops.named("next_pointer", ops.select(leaves, pointer, now.pointer)),
            ops.named("next_round", ops.select(wraps, ops.add(now.round, 1), now.round)),
        )
        if self.ends_early:
            is_last = ops.any(is_last, ops.all(wraps, ops.equal(now.round, len(self.rounds) - 1)))
        return Step(self.packed(ops, following), flips, is_last)

    def _place(self, ops: Ops[W], state: W) -> W:
        return ops.bits(state, self.blocks, self.place_bits)

    def _decision(self, ops: Ops[W], state: W, block: W) -> W:
        decisions = ops.bits(state, 0, self.blocks)
        for digit in reversed(range(self.widths.pointer)):
            upper, lower = (ops.bits(decisions, at, 1 << digit) for at in (1 << digit, 0))
            decisions = ops.select(ops.bits(block, digit, 1), upper, lower)
        return decisions

    def probe(self, ops: Ops[W], state: W, seen: W) -> W:
        return self.pointer(ops, self._place(ops, state))

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        place, is_last = self._place(ops, state), self.is_last(ops, seen)
        pointer, upcoming = self.pointer(ops, place), self.upcoming(ops, place)
        upcoming = self._decision(ops, state, upcoming)
        place, flips, ends = self.advance(ops, place, is_last, upcoming, observation)
        for digit in range(self.widths.pointer):
            flips = ops.select(ops.bits(pointer, digit, 1), ops.shifted(flips, 1 << digit), flips)
        decisions = ops.bits(ops.xor(state, flips), 0, self.blocks)
        following = ops.xor(ops.shifted(place, self.blocks), decisions)
        return Step(ops.select(ends, 0, following), ops.select(ends, decisions, 0), ends)

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        margin, held, pointer, round_ = self.unpacked(ops, self._place(ops, state))
        first, last, _ = (ops.lookup(table, round_) for table in self.ranges)
        sizes = self.ranges[1] + 1 - self.ranges[0]
        visits = ops.add(ops.lookup(sizes.cumsum() - sizes, round_), ops.subtract(pointer, first))
        margins = np.array([max(walk.start + 1, walk.need) for walk in self._walks]).reshape(-1, 2)
        return ops.all(
            ops.less(round_, len(self.rounds)),
            ops.negate(ops.any(ops.less(pointer, first), ops.less(last, pointer))),
            ops.less(margin, ops.lookup(margins, round_, held)),
            ops.equal(held, self._decision(ops, state, pointer)),
            # Each visit has taken an observation, so the rounds last until the deadline.
            ops.negate(ops.less(seen, visits)),
        )
