"""The hardware of any rule: its own `step`, as gates."""

from collections.abc import Sequence
from functools import cached_property

from amaranth import Module, Value

from ...model.program.accumulator import Accumulator
from ...model.program.program import Stage
from .clock import Clock
from .gates import HIGH, wire
from .hardware_ops import HardwareOps, padded
from .units import DecodedCount, Effect, Held, Unit, summed


class GenericUnit(Unit):
    """Serves the stages that share one rule. The count is the rule's state, in plain binary."""

    name = "rule"
    decides_its_block = False

    def __init__(self, m: Module, clock: Clock, stages: Sequence[Stage | None]) -> None:
        super().__init__(m, clock, stages)
        self._ops = HardwareOps(m)
        self._first = next(stage for stage in stages if stage)

    @cached_property
    def _seen(self) -> Value:
        return padded(wire(self._m, "seen", self._clock.decode().seen), 1)

    def _state(self, held: Held) -> Value:
        return padded(self._own_count(held.count), 1)

    def step(self, held: Held, observation: Value) -> Effect:
        rule = self._first.rule
        step = rule.step(self._ops, self._state(held), self._seen, observation)
        folds = []
        for decision, flip in enumerate(step.fold):
            event = wire(self._m, f"rule_decides{decision}", flip)

            def column(stage: Stage, decision: int = decision) -> int:
                return stage.columns[decision] if decision < len(stage.columns) else 0

            folds.append(self._fold(event, column))
        following = list(padded(step.state, self.width))[: self.width]
        return Effect(following, summed(folds), early=step.ends[0] if rule.ends_early else None)

    def wording(self, count_bits: int) -> str:
        if isinstance(self._first.rule, Accumulator):
            return "Where observations are weighed, it is the running sum XORed with its start."
        return "Under a rule of your own it is that rule's state, in binary."

    def choice(self, held: Held) -> Value:
        return self._first.rule.probe(self._ops, self._state(held), self._seen)

    def decode(self, held: Held) -> DecodedCount:
        return DecodedCount(HIGH, self._state(held))
