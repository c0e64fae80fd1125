"""What a rule is. Its `step` is the one definition that every back end runs."""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Generic, NamedTuple

import numpy as np

from ..arrays import Integers
from .ops import ARRAYS, Ops, W

if TYPE_CHECKING:
    from .chart import Chart

_MOST_TABULATED_STATES = 1 << 12


class Step(NamedTuple, Generic[W]):
    """What one observation does: the new state, the fold, and whether the stage ends.

    Bit i of the *fold* flips the stage's decision i, which starts as 0.
    """

    state: W
    fold: W
    ends: W


class WayOut(NamedTuple, Generic[W]):
    """An observation that leads toward a stage's end, and a number that it raises on the way."""

    observation: W
    nearness: W


class Rule(ABC):
    """How a controller works through one stage of a run.

    The state starts at 0, and the step that ends the stage must leave it at 0. `seen` counts the
    stage's observations so far, and stays at `span - 1` once it gets there.

    A new rule gives `span` and `step`, and `probe` if it reads more than one block. All else is
    worked out by listing the states that it reaches. A rule with too many states for that
    overrides those defaults with formulas.
    """

    span: int
    levels = 2  # The values that an observation has.

    @abstractmethod
    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]: ...

    def probe(self, ops: Ops[W], state: W, seen: W) -> W:
        """Which of the stage's blocks to read next, counted from 0."""
        return ops.number(0)

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        """A condition that holds wherever a run can get, and that every step keeps."""
        return ops.lookup(self.chart.reached, seen, state)

    def way_out(self, ops: Ops[W], state: W, seen: W) -> WayOut[W]:
        """How to end the stage. The nearness need only rise in a step that leaves `seen` alone."""
        if not self.ends_early:
            return WayOut(ops.number(1), ops.number(0))
        tables = self.chart.way_out, self.chart.nearness
        return WayOut(*(ops.lookup(table, seen, state) for table in tables))

    @property
    def states(self) -> int:
        """One more than the largest state."""
        return self.chart.states

    @property
    def ends_early(self) -> bool:
        """Whether the stage can take any other number of observations than `span`."""
        return self.chart.ends_early

    @property
    def shortest(self) -> int:
        """The fewest observations that the stage can take."""
        return self.chart.shortest if self.ends_early else self.span

    def length_in_words(self) -> str:
        """The number of its observations, for a header or a datasheet."""
        return f"as {type(self).__name__} decides" if self.ends_early else str(self.span)

    @cached_property
    def chart(self) -> "Chart":
        from .chart import Chart  # Late, since that module builds on this one.

        return Chart(self)

    def level(self, ops: Ops[W], code: W, code_bits: int) -> W:
        """The observation that a port's code stands for. A code past the levels is the highest."""
        if self.levels == 1 << code_bits:
            return code
        highest = self.levels - 1
        return ops.bits(ops.select(ops.less(highest, code), highest, code), 0, highest.bit_length())

    def is_last(self, ops: Ops[W], seen: W) -> W:
        """Whether the clock is at the stage's last value."""
        return ops.equal(seen, self.span - 1)

    def step_many(
        self, states: Integers, seen: int, observations: Integers | int
    ) -> Step[Integers]:
        """`step` for many runs that have all seen as much. Each word has an entry for each run."""
        if len(states) < self.levels * self.states or self.states > _MOST_TABULATED_STATES:
            return self._step_each(states, seen, observations)
        moves = states * self.levels + observations
        return Step(*(table[moves] for table in _step_table(self, seen)))

    def _step_each(
        self, states: Integers, seen: int, observations: Integers | int
    ) -> Step[Integers]:
        step = self.step(ARRAYS, states, ARRAYS.number(seen), np.asarray(observations, np.int64))
        return Step(*(_for_each(word, len(states)) for word in step))


class BoundedRule(Rule):
    """A rule that takes at most `span` observations, whatever they are."""

    def length_in_words(self) -> str:
        return f"at most {self.span}" if self.ends_early else str(self.span)

    def way_out(self, ops: Ops[W], state: W, seen: W) -> WayOut[W]:
        """Every observation brings the end nearer."""
        return WayOut(ops.number(1), ops.number(0))


@lru_cache(maxsize=256)
def _step_table(rule: Rule, seen: int) -> Step[Integers]:
    """Every step in one flat table by state and observation, which is quicker for many runs."""
    states, observations = np.divmod(np.arange(rule.levels * rule.states), rule.levels)
    allowed = rule.invariant(ARRAYS, states, ARRAYS.number(seen))
    moves = np.flatnonzero(np.broadcast_to(allowed, len(states)))
    tables = np.zeros((3, len(states)), np.int64)
    tables[:, moves] = rule._step_each(states[moves], seen, observations[moves])
    return Step(*tables)


def _for_each(word: Integers, runs: int) -> Integers:
    return word.astype(np.int64, copy=False) if word.ndim else np.full(runs, word, np.int64)
