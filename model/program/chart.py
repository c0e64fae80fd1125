"""Listing the states of a rule on its own, which gives the defaults of `Rule` and checks it."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Integers
from ..errors import InputError, LimitError
from .controller import DataArray, State
from .explorer import explore
from .ops import INTEGERS, Ops, W
from .rule import Rule, Step

MAX_CHART_ENTRIES = 1 << 20


@dataclass(frozen=True)
class RuleMachine:
    """A rule as a machine that the explorer can walk.

    Its clock is `seen`, and becomes `span` at the end. The lowest bits of its data hold the rule's
    `decisions` so far, and the rule's state lies above them.
    """

    rule: Rule
    decisions: int = 0

    def finished(self, state: State) -> bool:
        return state.clock == self.rule.span

    def step(self, state: State, observation: int) -> State:
        held, decided = divmod(state.data, 1 << self.decisions)
        step = self.rule.step(INTEGERS, held, state.clock, observation)
        clock = self.rule.span if step.ends else min(state.clock + 1, self.rule.span - 1)
        decided ^= step.fold % (1 << self.decisions)
        return State(clock, step.state << self.decisions | decided)

    def step_many(self, clock: int, data: DataArray, observation: int) -> DataArray:
        is_wide = self.rule.states << self.decisions >> 62
        step = self.rule.step_many((data >> self.decisions).astype(np.int64), clock, observation)
        states = step.state.astype(object) if is_wide else step.state
        changed: DataArray = states << self.decisions | (data ^ step.fold) % (1 << self.decisions)
        return changed


@dataclass(frozen=True, eq=False)
class _Tabulated(Rule):
    span: int
    choices: Integers
    steps: Integers

    def probe(self, ops: Ops[W], state: W, seen: W) -> W:
        return ops.lookup(self.choices, seen, state)

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        return Step(*(ops.lookup(table, seen, state, observation) for table in self.steps))


class Chart:
    """What a rule can do. It refuses one that breaks the terms of `Rule`.

    `reached`, `way_out` and `nearness` are tables by `seen` and state. `probes` is one more than
    the largest that it asks for. `early_folds` marks the decisions that it can flip before its end,
    and `folds` those that it can flip at all.
    """

    def __init__(self, rule: Rule) -> None:
        self._name = type(rule).__name__
        if rule.span < 1:
            raise InputError(f"the rule {self._name} needs a span of 1 or more")
        seen, states, successors = self._list_states(rule)
        running = seen < rule.span
        if states[~running].any():
            raise InputError(f"the rule {self._name} must leave its state at 0 when it ends")
        self.states = int(states.max()) + 1
        if rule.span * self.states > MAX_CHART_ENTRIES:
            raise self._too_large()

        self._choices = np.zeros((rule.span, self.states), np.int64)
        self._steps = np.zeros((len(Step._fields), rule.span, self.states, 2), np.int64)
        self.ends_early = False
        for clock, state in zip(seen[running].tolist(), states[running].tolist(), strict=True):
            self._choices[clock, state] = rule.probe(INTEGERS, state, clock)
            for observation in (0, 1):
                step = rule.step(INTEGERS, state, clock, observation)
                self._steps[:, clock, state, observation] = step
                self.ends_early |= bool(step.ends) != (clock == rule.span - 1)
        _, folds, ends = self._steps
        self.probes = int(self._choices.max()) + 1
        self.folds = int(np.bitwise_or.reduce(folds, axis=None))
        self.early_folds = int(np.bitwise_or.reduce(folds[ends == 0]))

        distances = self._distances(successors)
        self.shortest = int(distances[0])
        self.reached, self.way_out, self.nearness = np.zeros((3, rule.span, self.states), np.int64)
        places = seen[running], states[running]
        self.reached[places] = 1
        self.way_out[places] = distances[successors[running]].argmin(axis=1)
        self.nearness[places] = distances.max() - distances[running]

    def as_rule(self) -> Rule:
        """The same rule as tables, which another process can load without the user's code."""
        return _Tabulated(len(self._choices), self._choices, self._steps)

    def _list_states(self, rule: Rule) -> tuple[Integers, Integers, Integers]:
        layers = []
        for layer in explore([RuleMachine(rule)], [State(0, 0)], length=None):
            if layer.numbers.stop > MAX_CHART_ENTRIES or layer.data[0].max() >= MAX_CHART_ENTRIES:
                raise self._too_large()
            layers.append((layer.clocks[0], layer.data[0], layer.successors))
        seen, states, successors = map(np.concatenate, zip(*layers, strict=True))
        return seen, states, successors

    def _distances(self, successors: Integers) -> Integers:
        """For each state, the fewest observations that end the stage."""
        sources: list[list[int]] = [[] for _ in successors]
        queue = []
        for state, row in enumerate(successors.tolist()):
            if row[0] < 0:
                queue.append(state)
            else:
                for successor in row:
                    sources[successor].append(state)
        distances = dict.fromkeys(queue, 0)
        for state in queue:
            for source in sources[state]:
                if source not in distances:
                    distances[source] = distances[state] + 1
                    queue.append(source)
        if len(distances) < len(successors):
            raise InputError(f"the rule {self._name} has a state from which it can never end")
        return np.array([distances[state] for state in range(len(successors))])

    def _too_large(self) -> LimitError:
        return LimitError(
            f"the rule {self._name} has too many states to list: the limit is "
            f"{MAX_CHART_ENTRIES:,} for its span times its largest state"
        )
