"""The least width at every time: by formula, and independently by refinement."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ..compile.compiler import as_program
from ..experiment import Experiment
from ..experiment.noise import Noise
from ..gf2 import bits_for
from ..program.controller import Controller
from ..program.layers import classes_by_clock, refine, tabulate
from ..program.program import Program
from ..program.reference import ReferenceController
from ..program.rules import Vote
from .formula import WidthFormula

MAX_LISTED_TIMES = 1 << 22
MAX_LISTED_BITS = 1 << 30
_MAX_LISTED_STATES = 1 << 20


class VoteStates(NamedTuple):
    """The peak states of a block on its own, to give its decision and to give its posterior."""

    repeats: int
    noise: Noise
    blocks: int
    decision_states: int
    posterior_states: int


class _Listed:
    """The generic route, for any rules: list all states and refine them."""

    is_least = True

    def __init__(self, program: Program) -> None:
        controller = ReferenceController(program)
        if program.shape.length is None:
            self._by_clock = classes_by_clock(controller)
        else:
            self._by_clock = dict(enumerate(refined_widths(controller)))

    def peak(self) -> tuple[int, int]:
        time = max(self._by_clock, key=self._by_clock.__getitem__)
        return self._by_clock[time], time

    def terminal(self) -> int:
        return self._by_clock[max(self._by_clock)]

    def widths(self) -> list[int]:
        return list(self._by_clock.values())


class _Register:
    """Upper bounds, where the states are too many to list: every value of the data register."""

    is_least = False

    def __init__(self, program: Program) -> None:
        self._program = program

    def peak(self) -> tuple[int, int]:
        return 1 << self._program.data_bits, 1

    def terminal(self) -> int:
        return 1 << self._program.kept_bits

    def widths(self) -> list[int]:
        return [1, *[self.peak()[0]] * (self._program.last_clock - 1), self.terminal()]


def _counts(program: Program) -> _Listed | _Register | WidthFormula:
    if program.experiment.deadline:
        is_small = program.last_clock << program.data_bits <= _MAX_LISTED_STATES
        return _Listed(program) if is_small else _Register(program)
    return _Listed(program) if program.has_own_rules else WidthFormula(program)


class Memory:
    """What any controller needs to make a program's decisions, for one channel.

    The clock is charged apart. `state_bits` holds `peak_states`; `data_bits` is the register of
    the reference and of the cores, which can be wider. Where a run can end early, the peak is over
    clock values, and `peak_time` and `widths` are None. `no_widths` says why `widths` is None.
    Unless `is_least`, the states were too many to minimise, and the figures are upper bounds.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._counts = _counts(program)
        self.is_least = self._counts.is_least
        self.length = program.shape.length
        self.channels = program.channels
        self.peak_states, peak_time = self._counts.peak()
        self.peak_time = None if self.length is None else peak_time
        self.terminal_states = self._counts.terminal()
        self.state_bits = bits_for(self.peak_states)
        self.terminal_bits = bits_for(self.terminal_states)
        self.data_bits = program.data_bits
        self.clock_bits = program.clock_bits

    def __repr__(self) -> str:
        return f"<Memory: {self.state_bits} state bits, {self.clock_bits} clock bits>"

    @property
    def no_widths(self) -> str | None:
        if self.length is None:
            return "a run that can end early has no fixed length, so it has no widths by time"
        if self.length > MAX_LISTED_TIMES or self.length * self.state_bits > MAX_LISTED_BITS:
            return (
                f"{self.length:,} widths of up to {self.state_bits:,} bits are too many to list: "
                f"the limits are {MAX_LISTED_TIMES:,} widths and {MAX_LISTED_BITS:,} bits"
            )
        return None

    @cached_property
    def widths(self) -> list[int] | None:
        """The least number of states at each time from 0 to `length`."""
        return None if self.no_widths else self._counts.widths()

    @property
    def votes(self) -> list[VoteStates]:
        """Each kind of independent vote in the schedule."""
        schedule = self._program.experiment.schedule
        kinds = Counter(
            (
                rule.span,
                schedule[stage.blocks[0]].noise,
                min(rule.threshold, rule.votes + 1 - rule.threshold),
            )
            for stage in self._program.stages
            if isinstance(rule := stage.rule, Vote)
        )
        return [
            VoteStates(repeats, noise, blocks, cap + 1, noise.posteriors(repeats))
            for (repeats, noise, cap), blocks in kinds.items()
        ]


def memory(experiment: Experiment | Program) -> Memory:
    """The least numbers of states: by formula, or by refinement for rules of your own."""
    return Memory(as_program(experiment))


def refined_widths(controller: Controller) -> list[int]:
    """The least widths for any controller's decisions, by listing and refining its states."""
    return [int(classes.max()) + 1 for classes in refine(controller, tabulate(controller))]
