"""A run that is one vote: two counters that stop, and nothing to reload or to shift."""

from functools import cached_property

from amaranth import Cat, Const, Module, Signal, Value

from ...model.program.program import Program
from ...model.program.rules import CappedCount
from .clock import Clock, DecodedClock
from .datapath import Datapath, DecodedData, Update
from .gates import LOW, all_of, any_of, choose, equals, invert, parity, wire
from .hardware_ops import HardwareOps
from .keeping import Keeping
from .marks import Topic, bit_range, describe
from .rings import cheapest_counter
from .vote_unit import cap


def is_lone_vote(program: Program) -> bool:
    first, *others = program.stages
    is_vote = isinstance(first.rule, CappedCount) and first.rule.span > 1
    return is_vote and not others and program.kept_bits == 1 and program.channels == 1


class LoneClock(Clock):
    """A phase that counts all the observations, and a flip-flop for `done` that stops it."""

    def __init__(self, m: Module, program: Program) -> None:
        super().__init__(m, program, [0])
        self._span = program.last_clock
        self._counter = cheapest_counter({self._span - 1}, spare_inputs=4)
        self.register = Signal(self._counter.width + 1, name="clock")
        self._phase, self._row = list(self.register[:-1]), []
        self.done = self.shown_done = self.register[-1]
        self.last = wire(m, "last", self._counter.is_at(self._phase, self._span - 1))

    @cached_property
    def unopened(self) -> Value:
        return self.at(0, 0)

    def _following(self, early: Value) -> Value:
        stepped = self._counter.step(self._m, "phase_plus_one", self._phase)
        return Cat(wire(self._m, "next_phase", Cat(stepped)), self.last)

    def at(self, block: int, seen: int) -> Value:
        return equals(self._phase, self._counter.code(seen))

    def _encoding(self, unit: str) -> str:
        name, bits = self.register.name, len(self._phase)
        return (
            f"The phase, {bit_range(name, 0, bits)}, counts the {unit}s "
            f"{self._counter.wording(self._span)}. Once the run is over, {name}[{bits}] is high."
        )

    def decode(self) -> DecodedClock:
        seen = self._counter.position(self._m, self._phase)
        valid = any_of(self.done, seen < self._span)
        return DecodedClock(valid, self.done, choose(self.done, Const(0), seen))


class LoneVote(Datapath):
    """The register is only the count, which stops at the cap. The decision is read from that."""

    def __init__(self, m: Module, program: Program, clock: Clock, *, narrow: bool) -> None:
        (stage,) = program.stages
        assert isinstance(stage.rule, CappedCount)
        self._m, self._clock, self._rule, self._cap = m, clock, stage.rule, cap(stage)
        self.keeping = Keeping(program)
        max_width = program.data_bits if narrow else None
        self._counter = cheapest_counter({self._cap}, spare_inputs=3, max_width=max_width)
        self.register = Signal(self._counter.width, name="data")

    @cached_property
    def _is_full(self) -> Value:
        # It is built on demand, so that whoever needs only the clock gets no second `data`.
        return wire(self._m, "count_is_full", self._counter.is_at([*self.register], self._cap))

    def choice(self) -> Value:
        return LOW

    def update(self, observation: Value, opening: Value) -> Update:
        m, rule = self._m, self._rule
        level = rule.level(HardwareOps(m), observation, len(observation))
        hit = equals([level[0]], rule.counted)
        ignored = self._clock.last if rule.votes < rule.span else LOW
        moves = wire(m, "count_moves", all_of(hit, invert(ignored), invert(self._is_full)))
        stepped = self._counter.step(m, "count_plus_one", [*self.register], moves)
        following = wire(m, "next_count", Cat(stepped))
        note = (
            f"data counts the {'ones' if rule.counted else 'zeros'} "
            f"{self._counter.wording(self._cap + 1)}. It stops at {self._cap}, which decides "
            f"{rule.counted}."
        )
        describe(Topic.COUNT, self.register, following, self._is_full, note=note)
        return Update(following, LOW)

    def decisions(self, data: Value) -> Value:
        is_full = self._is_full
        if data is not self.register:
            is_full = self._counter.is_at([*data], self._cap)
        return wire(self._m, "decision", parity(is_full, Const(1 - self._rule.counted, 1)))

    def decode(self) -> DecodedData:
        done, count = self._clock.done, self._counter.position(self._m, [*self.register])
        kept = all_of(done, self.decisions(self.register))
        return DecodedData(count <= self._cap, choose(done, Const(0), count), kept, Cat())
