"""A loss that no controller can beat, and whether a controller's own is as low."""

from dataclasses import replace
from fractions import Fraction
from math import nextafter

from ..errors import TallygateError
from ..experiment import Experiment
from .losses import Risks


def least_loss_without_cap(world: Experiment) -> Fraction | None:
    """From the controller which would be built for it, if one can be."""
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
    """`least` holds for any controller. It is raised for those that have at most `states`."""
    if risks.expected_loss is None:
        return risks
    own = risks.expected_loss.mean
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
