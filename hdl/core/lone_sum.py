"""A run that is one plain sum: an adder, with the results read straight from its register."""

from amaranth import Cat, Const, Module, Mux, Signal, Value

from ...model.program.accumulator import Accumulator
from ...model.program.program import Program
from .clock import Clock
from .datapath import Datapath, DecodedData, Update
from .gates import LOW, any_of, choose, parity, wire
from .hardware_ops import padded
from .keeping import Keeping
from .marks import Topic, describe
from .sum_adder import SumAdder
from .sum_unit import suits_a_sum_unit


def is_lone_sum(program: Program) -> bool:
    rule = program.stages[0].rule
    is_plain = isinstance(rule, Accumulator) and rule.is_plain_sum and rule.span > 1
    is_alone = len(program.stages) == 1 and program.kept_bits > 0
    return is_plain and is_alone and suits_a_sum_unit(rule, program)


class LoneSum(Datapath):
    def __init__(self, m: Module, program: Program, clock: Clock) -> None:
        (stage,) = program.stages
        assert isinstance(stage.rule, Accumulator)
        self._m, self._clock, self._stage, self.keeping = m, clock, stage, Keeping(program)
        self._adder = SumAdder(m, clock, {0: stage.rule})
        self.register = Signal(self._adder.width, init=self._adder.plan.start, name="data")

    def choice(self) -> Value:
        return LOW

    def update(self, observation: Value, opening: Value) -> Update:
        step = self._adder.step([*self.register], [], observation)
        note = (
            f"data is the sum of the observations' weights, from {self.register.init}. The "
            "decisions compare it with their cuts."
        )
        describe(Topic.COUNT, self.register, note=note)
        return Update(Cat(step.value), LOW)

    def decisions(self, data: Value) -> Value:
        columns, kept_bits = self._stage.columns, self._stage.kept_after
        passed = [self._adder.passes(data, cut, []) for cut in range(len(columns))]
        bits = (
            parity(*(one for one, column in zip(passed, columns, strict=True) if column >> bit & 1))
            for bit in reversed(range(kept_bits))
        )
        return wire(self._m, "decisions", Cat(bits))

    def decode(self) -> DecodedData:
        done, seen = self._clock.done, padded(self._clock.decode().seen, 1)
        decoded = self._adder.decode([*self.register], [], seen)
        kept = Mux(done, self.decisions(self.register), 0)
        count = choose(done, Const(0), decoded.value)
        return DecodedData(any_of(done, decoded.valid), count, kept, Cat())
