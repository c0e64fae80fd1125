"""The loss against the number of states."""

from typing import NamedTuple

from ..capped.compiler import search_program
from ..compile.compiler import compile_program
from ..errors import ExperimentError, LimitError
from ..experiment import Experiment
from ..gf2 import bits_for
from ..program.program import Program
from ..progress import progress
from ..risks import Loss, Risks, risk
from ..risks.least import least_loss_without_cap, with_least_loss
from .least import Memory

_MOST_POINTS = 24


class CurvePoint(NamedTuple):
    """The best program found with at most `states`. Its risks' `least_loss` is for that many.

    `cap_loss` is the expected loss that `state_bits` gives, where `states` is a power of two or the
    curve's last. It is higher than the point's own if the search did better with fewer states.
    """

    states: int
    program: Program
    risks: Risks
    cap_loss: Loss | None

    @property
    def state_bits(self) -> int:
        return bits_for(self.states)


def memory_curve(experiment: Experiment) -> list[CurvePoint]:
    """From 2 states up to those that the controller without a cap takes.

    The loss never rises. At 2^B states the program is the one that `state_bits = B` gives, unless
    an earlier point's is better. The experiment's own `state_bits` matters only if there is no
    controller without a cap; the curve then ends there.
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
    last, floor = _point(most, program, is_cap=True), least_loss_without_cap(free) or 0

    points: list[CurvePoint] = []
    for states in progress(_sizes(most), "curve"):
        point = _point(states, search_program(free, states), is_cap=states.bit_count() == 1)
        point = _better(points[-1], point) if points else point
        points.append(point._replace(risks=with_least_loss(point.risks, free, floor, states)))
    if points and (point := _better(points[-1], last)) is not last:
        last = point._replace(risks=with_least_loss(point.risks, free, floor, most))
    return [*points, last]


def _point(states: int, program: Program, *, is_cap: bool) -> CurvePoint:
    risks = risk(program)
    return CurvePoint(states, program, risks, risks.expected_loss if is_cap else None)


def _better(earlier: CurvePoint, point: CurvePoint) -> CurvePoint:
    """The point, or else the earlier one's controller in its place. A cap's own wins a tie."""
    before, own = _loss(earlier), _loss(point)
    if own < before or (own == before and point.cap_loss):
        return point
    return point._replace(program=earlier.program, risks=earlier.risks)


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
