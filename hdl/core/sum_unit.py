"""The hardware of the accumulators, in a core of one channel."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

from amaranth import Cat, Const, Module, Mux, Value

from ...model.program.accumulator import Accumulator
from ...model.program.program import Program, Stage
from ...model.program.rule import Rule
from .clock import Clock
from .gates import HIGH, LOW, all_of, any_of, blend, choose, choose_bits, invert, wire
from .hardware_ops import padded
from .marks import Topic, describe, field
from .sum_adder import SumAdder
from .sum_plan import has_a_plan
from .units import DecodedCount, Effect, Held, Unit, summed

_NOTE = (
    "sum is the running sum of the observations' weights, counted from a start that keeps the "
    "comparisons short. A bound that changes with time is looked up one observation ahead, and "
    "waits in the bits above it."
)


def suits_a_sum_unit(rule: Rule, program: Program) -> bool:
    """Where each bit is one of block RAM, or counts against a cap, the rule's own state is kept."""
    may_be_wider = program.channels == 1 and not program.experiment.state_bits
    return may_be_wider and isinstance(rule, Accumulator) and has_a_plan(rule)


class SumUnit(Unit):
    """One register of its own serves all the blocks. Each block's end loads it for the next.

    Nothing is clamped, so the register can be wider than the rule's state. `sum_plan.py` has the
    arithmetic.
    """

    name = "sum"
    decides_its_block = False

    def __init__(self, m: Module, clock: Clock, stages: Sequence[Stage | None]) -> None:
        super().__init__(m, clock, stages)
        alike: dict[Hashable, dict[int, Accumulator]] = defaultdict(dict)
        for block, stage in enumerate(stages):
            if stage and isinstance(rule := stage.rule, Accumulator):
                key = (rule.weights.tobytes(), len(rule.cuts)) if rule.is_plain_sum else rule
                alike[key][block] = rule
        self._adders = list(map(partial(SumAdder, m, clock), alike.values()))
        self._sum_bits = max(adder.width for adder in self._adders)
        self.own_bits = self._sum_bits + max(adder.bound_bits for adder in self._adders)
        # For each block, the register as the next of this unit's blocks needs it.
        starts = {
            block: adder.plan.start | adder.first_bounds << self._sum_bits
            for adder in self._adders
            for block in adder.rules
        }
        self._next_starts: list[int | None] = [None] * len(stages)
        for block in reversed(range(len(stages) - 1)):
            self._next_starts[block] = starts.get(block + 1, self._next_starts[block + 1])
        self.own_start = starts[min(starts)]

    @property
    def width(self) -> int:
        return 0

    def wording(self, count_bits: int) -> str:
        return "The blocks that weigh their observations do not use it."

    def observation(self, code: Value) -> Value:
        """Its blocks may differ in their levels, so each table of weights reads the code."""
        return code

    def _fields(self, held: Held) -> tuple[list[Value], list[Value]]:
        """The sum, and the bits of the bounds."""
        return held.own[: self._sum_bits], held.own[self._sum_bits :]

    def _is_in(self, adder: SumAdder) -> Value:
        return self._flag("in_sum", lambda stage: stage.blocks[0] in adder.rules)

    def step(self, held: Held, observation: Value) -> Effect:
        m, clock = self._m, self._clock
        following, early, ends = held.own, LOW, LOW
        folds = []
        describe(Topic.COUNT, field(m, "sum", Cat(held.own[: self._sum_bits])), note=_NOTE)
        for adder in self._adders:
            value, bounds, passed, stops = adder.step(*self._fields(held), observation)
            own = value + held.own[len(value) : self._sum_bits] + bounds
            own += held.own[len(own) :]
            is_in = self._is_in(adder)
            is_first = adder is self._adders[0]
            following = own if is_first else choose_bits(is_in, own, following)
            describe(Topic.COUNT, next_sum := wire(m, "next_sum", Cat(following)))
            following = list(next_sum)
            closes = all_of(is_in, stops if adder.rule.ends_early else clock.last)
            ends = wire(m, "sum_ends", any_of(ends, closes))
            early = wire(m, "sum_stops", any_of(early, closes)) if adder.rule.ends_early else early
            for cut, is_passed in enumerate(passed):
                event = wire(m, f"sum_decides{cut}", all_of(closes, is_passed))
                folds.append(self._fold(event, partial(_column, adder, cut)))

        pairs = zip(self.stages, self._next_starts, strict=True)
        starts = [start if stage else None for stage, start in pairs]
        if any(start is not None for start in starts):
            start = Cat(clock.by_block("next_start", starts, self.own_bits))
            following = list(wire(m, "loaded_sum", Mux(ends, start, Cat(following))))
        # After the unit's last block the register may do anything.
        is_own = [
            True if stage else None if start is None else False
            for stage, start in zip(self.stages, self._next_starts, strict=True)
        ]
        moves = wire(m, "sum_moves", clock.flag("weighs", is_own))
        own = [blend(moves, new, old) for new, old in zip(following, held.own, strict=True)]
        return Effect([], summed(folds), early, own=own)

    def decode(self, held: Held) -> DecodedCount:
        m, seen = self._m, padded(wire(self._m, "seen", self._clock.decode().seen), 1)
        valid, count = HIGH, Const(0)
        for adder in self._adders:
            decoded, is_in = adder.decode(*self._fields(held), seen), self._is_in(adder)
            valid = wire(m, "sum_is_valid", choose(is_in, decoded.valid, valid))
            count = wire(m, "decoded_sum", choose(is_in, decoded.value, count))
        return DecodedCount(valid, count)

    def decode_slots(self, held: Held, slots: list[Value]) -> tuple[Value, list[Value]]:
        """In other blocks the register waits at the start of its next one."""
        clock, pairs = self._clock, zip(self.stages, self._next_starts, strict=True)
        starts = [None if stage else start for stage, start in pairs]
        waits = clock.flag("sum_waits", [start is not None for start in starts])
        is_at_start = Cat(held.own) == Cat(clock.by_block("waiting_sum", starts, self.own_bits))
        return any_of(invert(waits), clock.done, is_at_start), slots


def _column(adder: SumAdder, cut: int, stage: Stage) -> int | None:
    return stage.columns[cut] if stage.blocks[0] in adder.rules else None
