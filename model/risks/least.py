"""A loss that no controller can beat, and whether a controller's own is as low."""

from dataclasses import replace
from fractions import Fraction
from math import nextafter

from ..errors import TallygateError
from ..experiment import Experiment
from .losses import Risks

# Far more than the share by which two rounded figures for one loss can differ.
_ROUNDING = 1e-6


def least_loss_without_cap(world: Experiment) -> Fraction | None:
    """The bound that comes with the controller compiled for this world. None if there is none."""
    from .routes import risk  # Late, since that module builds on this one.

    try:
        best = risk(world.replace(channels=1, state_bits=None))
    except TallygateError:
        return None
    if best.is_optimal and best.expected_loss:
        return best.expected_loss.mean
    return None if best.least_loss is None else Fraction(best.least_loss)


def with_least_loss(
    risks: Risks, world: Experiment, least: Fraction | int, states: int | None
) -> Risks:
    """The risks with their `least_loss` and `is_optimal` filled in.

    `least` bounds every controller that the experiment allows. Given `states`, the result has a
    higher bound, which holds for the controllers with at most so many.
    """
    if risks.expected_loss is None:
        return risks
    own = risks.expected_loss.mean
    if float(own) < float(least) * (1 - _ROUNDING):
        return risks  # The experiment does not allow this controller: it overruns a deadline, say.
    if states is None or own == least:
        return replace(risks, least_loss=_float_below(least), is_optimal=own == least)
    # Late: most experiments never need them.
    from ..capped.bounds import least_capped_loss
    from ..capped.exhaustive import TIE

    bound = least_capped_loss(world, states, _float_below(least))
    if own < bound * (1 - TIE):  # It is another controller, with more states than the cap allows.
        return with_least_loss(risks, world, least, None)
    is_optimal = own <= Fraction(bound) * Fraction(1 + TIE)
    return replace(risks, least_loss=bound, is_optimal=is_optimal, states=states)


def _float_below(value: Fraction | int) -> float:
    nearest = float(value)
    return nearest if nearest <= value else nextafter(nearest, 0)
