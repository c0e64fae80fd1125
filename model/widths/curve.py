"""The loss against the number of states."""

from typing import NamedTuple

from ..capped.compiler import search_program
from ..compile.compiler import compile_program
from ..errors import ExperimentError, LimitError
from ..experiment import Experiment
from ..gf2 import bits_for
from ..program.program import Program
from ..progress import progress
from ..risks import Risks, risk
from ..risks.least import least_loss_without_cap, with_least_loss
from .least import Memory

_MOST_POINTS = 24


class CurvePoint(NamedTuple):
    """The best program found with at most `states`. Its risks' `least_loss` is for that many."""

    states: int
    program: Program
    risks: Risks

    @property
    def state_bits(self) -> int:
        return bits_for(self.states)


def memory_curve(experiment: Experiment) -> list[CurvePoint]:
    """From 2 states up to those that the controller without a cap takes.

    At 2^B states the program is the one that `state_bits = B` gives. The experiment's own
    `state_bits` matters only if there is no controller without a cap; the curve then ends there.
    """
    if experiment.deadline:
        raise ExperimentError(
            "deadline: the search within a cap on states needs a fixed order of probes, so there "
            "is no curve; drop the deadline"
        )
    free = experiment.replace(state_bits=None)
    try:
        program = compile_program(free)
    except LimitError:
        if experiment.state_bits is None:
            raise
        program = compile_program(experiment)
    least = Memory(program)
    is_tight = least.state_bits == program.data_bits and not program.is_capped
    most = least.peak_states if is_tight else 1 << program.data_bits
    last, floor = CurvePoint(most, program, risk(program)), least_loss_without_cap(free) or 0

    points: list[CurvePoint] = []
    for states in progress(_sizes(most), "curve"):
        found = search_program(free, states)
        point = CurvePoint(states, found, risk(found))
        if points and states.bit_count() > 1 and _loss(points[-1]) <= _loss(point):
            point = points[-1]._replace(states=states)
        points.append(point._replace(risks=with_least_loss(point.risks, free, floor, states)))
    return [*points, last]


def _loss(point: CurvePoint) -> float:
    if point.risks.expected_loss is None:
        raise LimitError(
            f"there is no curve, since the loss is out of reach: {point.risks.reasons}"
        )
    return point.risks.expected_loss.value


def _sizes(most: int) -> list[int]:
    """2, 3, 4, 6, 8, 12 and so on. If those are too many, powers of two, closest at the top."""
    powers = [1 << bits for bits in range(1, bits_for(most))]
    if 2 * len(powers) <= _MOST_POINTS:
        return [size for power in powers for size in (power, power * 3 // 2) if size < most]
    lower, top = powers[: -_MOST_POINTS // 4], powers[-_MOST_POINTS // 4 :]
    return lower[:: 1 + 2 * len(lower) // _MOST_POINTS] + top
