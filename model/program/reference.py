"""The reference controller: a program run on integers."""

import numpy as np

from ..compile.compiler import as_program
from ..errors import InputError
from ..experiment import Experiment
from ..gf2 import Bits, combine, dot, mirrored, set_bits, to_matrix
from .controller import UNSURE, DataArray, Probe, Readout, State
from .ops import INTEGERS
from .program import Fields, Output, Program, Stage


class ReferenceController:
    """Runs a program, or the program that makes an experiment's Bayes decisions, for one channel.

    The clock counts observations. A stage that ends early moves it to the next stage's start, and a
    lead without a cap takes a single clock value. The readout sees only the data and the query.
    """

    initial = State(0, 0)

    def __init__(self, experiment: Experiment | Program) -> None:
        self.program = as_program(experiment)
        self.shape = self.program.shape

    @property
    def contexts(self) -> list[str]:
        return self.program.contexts

    def _stage_at(self, clock: int) -> Stage:
        return self.program.stages[self.program.stage_number(clock)]

    def fields(self, state: State) -> Fields[int]:
        program = self.program
        rest, slots = divmod(state.data, 1 << program.slot_bits)
        if self.finished(state):
            return Fields(len(program.stages), 0, 0, mirrored(rest, program.kept_bits), slots)
        number = program.stage_number(state.clock)
        stage = program.stages[number]
        count, kept = (0, rest) if stage.in_slot else divmod(rest, 1 << stage.kept_before)
        seen = state.clock - stage.start
        return Fields(number, seen, count, mirrored(kept, stage.kept_before), slots)

    def _choice(self, state: State) -> tuple[Stage, int]:
        stage = self._stage_at(state.clock)
        if len(stage.probes) == 1:
            return stage, 0
        count = INTEGERS.bits(state.data, stage.count_offset, stage.count_bits)
        return stage, stage.rule.probe(INTEGERS, count, state.clock - stage.start)

    def probe(self, state: State) -> Probe:
        stage, choice = self._choice(state)
        return stage.probes[choice]

    def block(self, state: State) -> int:
        """The block of the schedule that the next observation belongs to."""
        stage, choice = self._choice(state)
        return stage.blocks[choice]

    def finished(self, state: State) -> bool:
        return state.clock == self.program.last_clock

    def step(self, state: State, observation: int) -> State:
        clock, data = state
        stage = self._stage_at(clock)
        count = INTEGERS.bits(data, stage.count_offset, stage.count_bits)
        level = min(int(observation), stage.rule.levels - 1)
        step = stage.rule.step(INTEGERS, count, clock - stage.start, level)
        data ^= (count ^ int(step.state)) << stage.count_offset
        if step.fold:
            data ^= combine(stage.columns, step.fold) << self.program.slot_bits
        return State(stage.end if step.ends else min(clock + 1, stage.end - 1), data)

    def step_many(self, clock: int, data: DataArray, observation: int) -> DataArray:
        stage = self._stage_at(clock)
        if stage.count_bits > 62:  # Too wide for the arrays that rules run on.
            steps = (self.step(State(clock, one), observation) for one in data.tolist())
            return np.array([step.data for step in steps], object)
        dtype = object if self.program.data_bits > 62 else np.int64
        data = data.astype(dtype, copy=False)
        counts = (data >> stage.count_offset & (1 << stage.count_bits) - 1).astype(np.int64)
        level = min(observation, stage.rule.levels - 1)
        step = stage.rule.step_many(counts, clock - stage.start, level)
        changed: DataArray = (
            data ^ (counts ^ step.state).astype(dtype, copy=False) << stage.count_offset
        )
        for decision in set_bits(int(np.bitwise_or.reduce(step.fold))):
            column = stage.columns[decision] << self.program.slot_bits
            changed ^= (step.fold >> decision & 1).astype(dtype, copy=False) * column
        return changed

    def readout(self, state: State, query: str | None = None, random_bits: int = 0) -> Readout:
        if not self.finished(state):
            raise InputError("the run is not over: there is no readout yet")
        kept = state.data >> self.program.slot_bits

        def value(output: Output) -> int:
            return dot(output.kept, kept) ^ dot(output.random, random_bits) ^ output.constant

        responses = self.program.response_outputs(query)
        diagnosis: list[int | None] = list(map(value, self.program.diagnoses))
        for at, flag in enumerate(self.program.unsure):
            diagnosis[at] = None if value(flag) else diagnosis[at]
        return Readout(tuple(map(value, responses)), tuple(diagnosis))

    def readout_many(
        self, data: DataArray, query: str | None = None, random_bits: int = 0
    ) -> tuple[Bits, Bits]:
        kept = to_matrix((data >> self.program.slot_bits).tolist(), self.program.kept_bits).T
        random = to_matrix([random_bits], self.shape.guesses).T
        return read_planes(self.program, kept, random, query)


def read_planes(program: Program, kept: Bits, random: Bits, query: str | None) -> tuple[Bits, Bits]:
    """Responses and diagnoses of many runs, from a row for each kept and each random bit."""

    def values(outputs: tuple[Output, ...]) -> Bits:
        planes = np.empty((len(outputs), kept.shape[1]), np.uint8)
        for plane, output in zip(planes, outputs, strict=True):
            plane[:] = np.bitwise_xor.reduce(kept[list(set_bits(output.kept))])
            plane ^= np.bitwise_xor.reduce(random[list(set_bits(output.random))])
            plane ^= output.constant
        return planes.T

    diagnoses = values(program.diagnoses)
    if program.unsure:
        diagnoses[values(program.unsure) == 1] = UNSURE
    return values(program.response_outputs(query)), diagnoses
