"""A controller's run cut into legs, each of which reads a known set of blocks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..arrays import Integers
from ..errors import InputError
from ..experiment import Experiment
from ..gf2 import combine
from ..program.chart import RuleMachine
from ..program.controller import Controller, DataArray, State
from ..program.explorer import Layer, data_array, explore
from ..program.ops import INTEGERS
from ..program.program import Program, Stage
from .matching import program_of
from .transfer import Transfer, check_push_size, transfer
from .true_noise import ObservationLaw


class Leg(ABC):
    """A stretch of a run that reads these `blocks`, and that the push crosses at once."""

    blocks: range

    @abstractmethod
    def transfer(self, data: DataArray, laws: Sequence[ObservationLaw]) -> Transfer:
        """From each of the data values. The ways are the same whatever the laws."""


def legs_of(experiment: Experiment, controller: Controller) -> list[Leg]:
    """The experiment must have the controller's schedule."""
    if program := program_of(experiment, controller):
        known: dict[object, Transfer] = {}
        return [_StageLeg(program, stage, known) for stage in program.stages]
    clocks = [*accumulate((block.repeats or 1 for block in experiment.schedule), initial=0)]
    return [_OpaqueLeg(controller, at, *clocks[at : at + 2]) for at in range(len(clocks) - 1)]


def rule_transfer(
    machine: RuleMachine, states: DataArray, laws: Sequence[ObservationLaw]
) -> Transfer:
    """Through a rule alone, from each of these states. The data are those of `machine`."""
    rule = machine.rule

    def choices(layer: Layer) -> Integers:
        if len(laws) == 1:
            return np.zeros(len(layer.numbers), np.int64)
        held = (layer.data[0] >> machine.decisions).tolist()
        pairs = zip(held, layer.clocks[0].tolist(), strict=True)
        return np.array(
            [seen < rule.span and rule.probe(INTEGERS, one, seen) for one, seen in pairs], np.int64
        )

    length = None if rule.ends_early else rule.span
    starts = data_array([state << machine.decisions for state in states.tolist()])
    return transfer(explore([machine], [State(0, 0)], length, starts), choices, laws, length)


class _StageLeg(Leg):
    """A stage of a program. Its rule cannot see the kept bits, so it is pushed just once.

    `known` has the transfers of the rules so far, since most stages repeat an earlier one.
    """

    def __init__(self, program: Program, stage: Stage, known: dict[object, Transfer]) -> None:
        self._known = known
        self._program, self._stage = program, stage
        self.blocks = range(stage.blocks[0], stage.blocks[-1] + 1)

    def transfer(self, data: DataArray, laws: Sequence[ObservationLaw]) -> Transfer:
        program, stage, decisions = self._program, self._stage, len(self._stage.columns)
        data = data.astype(object if program.data_bits > 62 else np.int64)
        held = data >> stage.count_offset & (1 << stage.count_bits) - 1
        states, state_of = np.unique(held, return_inverse=True)
        machine = RuleMachine(stage.rule, decisions)
        key = machine, tuple(states), *(tuple(law.weights.flat) for law in laws)
        if key not in self._known:
            self._known[key] = rule_transfer(machine, states, laws)
        own = self._known[key]

        changes = [
            (int(states[origin]) ^ end >> decisions) << stage.count_offset
            ^ combine(stage.columns, end % (1 << decisions)) << program.slot_bits
            for origin, end in zip(own.origins.tolist(), own.data.tolist(), strict=True)
        ]
        # Each data value takes every way that leaves from its state.
        by_origin = np.argsort(own.origins, kind="stable")
        sizes = np.bincount(own.origins)
        taken, firsts = sizes[state_of], (np.cumsum(sizes) - sizes)[state_of]
        check_push_size(int(taken.sum()))
        origins = np.arange(len(data)).repeat(taken)
        ways = by_origin[np.arange(len(origins)) + (firsts - np.cumsum(taken) + taken)[origins]]
        lengths = own.lengths if isinstance(own.lengths, int) else own.lengths[state_of]
        reached = data[origins] ^ np.array(changes, data.dtype)[ways]
        return Transfer(origins, reached, own.weights[ways], own.scale, lengths)


@dataclass
class _OpaqueLeg(Leg):
    """One block of any other controller, from the clock value `start` to `end`."""

    controller: Controller
    block: int
    start: int
    end: int

    def __post_init__(self) -> None:
        self.blocks = range(self.block, self.block + 1)
        self.step, self.step_many = self.controller.step, self.controller.step_many

    def finished(self, state: State) -> bool:
        if not self.start <= state.clock <= self.end:
            raise InputError(
                f"the controller does not fit the experiment: from schedule[{self.block}] it does "
                "not go on to the next block"
            )
        return state.clock == self.end

    def transfer(self, data: DataArray, laws: Sequence[ObservationLaw]) -> Transfer:
        length = None if self.controller.shape.length is None else self.end - self.start
        layers: Iterator[Layer] = explore([self], [State(self.start, 0)], length, data)
        return transfer(layers, lambda layer: np.zeros(len(layer.numbers), np.int64), laws, length)
