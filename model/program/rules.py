"""The rules that the compiler chooses among. Each states its sizes by formula.

They are final because tuned code knows them by their type, and relies on exactly these steps.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..gf2 import Span
from .ops import Ops, W
from .rule import BoundedRule, Rule, Step, WayOut


@final
@dataclass(frozen=True)
class Skip(Rule):
    """A block that no output uses."""

    span: int
    states = 1
    ends_early = False

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        return Step(state, ops.number(0), self.is_last(ops, seen))

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        return ops.equal(state, 0)


@dataclass(frozen=True)
class Vote(Rule):
    """Decides 1 if the first `votes` observations hold `threshold` ones or more."""

    span: int
    votes: int
    threshold: int
    ends_early = False

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        return ops.all(ops.less(state, self.states), ops.negate(ops.less(seen, state)))


@final
@dataclass(frozen=True)
class CappedCount(Vote):
    """Counts up to a cap, and decides at the end. It counts zeros if fewer of them settle it."""

    @cached_property
    def counted(self) -> int:
        """The value of the observations that it counts."""
        return int(2 * self.threshold <= self.votes + 1)

    @cached_property
    def cap(self) -> int:
        return min(self.threshold, self.votes + 1 - self.threshold)

    @property
    def states(self) -> int:
        return min(self.cap + 1, self.span)

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        is_hit = ops.all(ops.less(seen, self.votes), ops.equal(observation, self.counted))
        count = ops.add(state, ops.all(is_hit, ops.less(state, self.cap)))
        ends = self.is_last(ops, seen)
        decision = ops.equal(ops.equal(count, self.cap), self.counted)
        return Step(ops.select(ends, 0, count), ops.select(ends, decision, 0), ends)

    def without_a_kept_bit(self) -> Vote:
        """The same vote in the fewest states, where its decision only flips earlier kept bits."""
        is_majority = 2 * self.threshold == self.votes + 1
        return CarryCount(self.span, self.votes, self.threshold) if is_majority else self


@final
@dataclass(frozen=True)
class CarryCount(Vote):
    """A majority that adds no kept bit. At the threshold it folds, and counts from 0 again.

    That saves a state, and is right because a majority can reach its threshold only once.
    """

    @property
    def states(self) -> int:
        return self.threshold

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        count = ops.add(state, ops.all(ops.less(seen, self.votes), observation))
        carries, ends = ops.equal(count, self.threshold), self.is_last(ops, seen)
        return Step(ops.select(ops.any(carries, ends), 0, count), carries, ends)


@final
@dataclass(frozen=True)
class Lead(Rule):
    """Reads until one value is `lead` ahead, or until the cap. The value that is ahead wins.

    The state is the ones less the zeros, modulo `states`. A tie at the cap goes to the value that
    was ahead before the last observation.
    """

    lead: int
    cap: int | None
    ends_early = True

    @property
    def span(self) -> int:  # type: ignore[override]
        return self.cap or 1

    @cached_property
    def reach(self) -> int:
        """The largest difference that is ever stored."""
        return min(self.lead, self.cap or self.lead) - 1

    @cached_property
    def states(self) -> int:
        return 2 * self.reach + 1

    @property
    def shortest(self) -> int:
        return self.reach + 1

    def length_in_words(self) -> str:
        return f"to a lead of {self.lead}" + (f", at most {self.cap}" if self.cap else "")

    def _zeros_lead(self, ops: Ops[W], state: W) -> W:
        return ops.less(self.reach, state)

    def _margin(self, ops: Ops[W], state: W) -> W:
        """How far the value that leads is ahead."""
        return ops.select(self._zeros_lead(ops, state), ops.subtract(self.states, state), state)

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        is_level, top = ops.equal(state, 0), self.states - 1
        leader = ops.select(is_level, observation, ops.negate(self._zeros_lead(ops, state)))
        is_one_short = ops.equal(self._margin(ops, state), self.lead - 1)
        ends = ops.all(is_one_short, ops.equal(observation, leader))
        if self.cap:
            ends = ops.any(ends, self.is_last(ops, seen))
        higher = ops.select(ops.equal(state, top), 0, ops.add(state, 1))
        lower = ops.select(is_level, top, ops.subtract(state, 1))
        moved = ops.select(observation, higher, lower)
        return Step(ops.select(ends, 0, moved), ops.all(ends, leader), ends)

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        in_range = ops.less(state, self.states)
        if self.cap is None:
            return in_range
        return ops.all(in_range, ops.negate(ops.less(seen, self._margin(ops, state))))

    def way_out(self, ops: Ops[W], state: W, seen: W) -> WayOut[W]:
        """Ones end it. They raise the state, but for the step from -1 to 0."""
        is_past_zero = ops.negate(self._zeros_lead(ops, state))
        return WayOut(
            ops.number(1), ops.xor(ops.shifted(is_past_zero, self.states.bit_length()), state)
        )


@final
@dataclass(frozen=True, eq=False)
class GroupTable(BoundedRule):
    """A block of a dependent group. Its state is the group's, and passes on to the next block.

    `successors[seen][state, observation]` is the new state. `codes` likewise picks one of `folds`,
    which are masks. The stage's decisions are a basis of those masks, `columns`. If the block may
    end early, `ends` says likewise where it does.
    """

    successors: tuple[Integers, ...]
    codes: tuple[Integers, ...]
    folds: NDArray[np.object_]
    ends: tuple[NDArray[np.bool_], ...] | None = None

    @property
    def levels(self) -> int:  # type: ignore[override]
        return int(self.successors[0].shape[1])

    @property
    def ends_early(self) -> bool:
        return self.ends is not None

    @property
    def shortest(self) -> int:
        return 1 + next(at for at in range(self.span) if self.ends_at(at).any())

    def ends_at(self, seen: int) -> NDArray[np.bool_]:
        """By state and observation, whether the block ends."""
        if self.ends is None:
            return np.broadcast_to(seen == self.span - 1, self.successors[seen].shape)
        return self.ends[seen]

    @property
    def span(self) -> int:  # type: ignore[override]
        return len(self.successors)

    @cached_property
    def states(self) -> int:
        return max(self.exits, *map(len, self.successors))

    @cached_property
    def exits(self) -> int:
        """The number of states that it can pass on."""
        times = range(0 if self.ends_early else self.span - 1, self.span)
        return 1 + max(int(self.successors[at][self.ends_at(at)].max(initial=0)) for at in times)

    @cached_property
    def _basis(self) -> Span:
        return Span(self.folds)

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(self._basis.basis)

    @cached_property
    def decisions(self) -> list[int]:
        """Each of `folds` as the decisions that it flips."""
        return [self._basis.reduce(fold)[1] for fold in self.folds]

    @cached_property
    def _fold_words(self) -> list[Integers]:
        words = np.array(self.decisions, np.int64)
        return [words[codes] for codes in self.codes]

    @cached_property
    def _end_words(self) -> list[Integers]:
        return [ends.astype(np.int64) for ends in self.ends or ()]

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        return Step(
            ops.lookup(self.successors, seen, state, observation),
            ops.lookup(self._fold_words, seen, state, observation),
            ops.lookup(self._end_words, seen, state, observation)
            if self.ends_early
            else self.is_last(ops, seen),
        )

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        sizes = np.array([len(rows) for rows in self.successors])
        return ops.less(state, ops.lookup(sizes, seen))


def table_size(rules: Iterable[Rule]) -> int:
    """The entries in the tables among these rules. One that several steps share counts once."""
    tables = (rule for rule in rules if isinstance(rule, GroupTable))
    return sum({id(step): step.size for table in tables for step in table.successors}.values())
