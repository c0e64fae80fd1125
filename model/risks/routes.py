"""`risk`: choose a route, and gather its figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import lcm

from .. import fields
from ..compile.checked_factors import checked_factors
from ..errors import InputError, LimitError
from ..experiment import Experiment, Number
from ..experiment.losses import tolerated_channels
from ..experiment.noise import Noise
from ..program.controller import Controller
from ..program.program import Program
from ..program.reference import ReferenceController
from .burst_form import BurstForm, has_burst_form, is_even_handed
from .closed_form import ClosedForm
from .collection import Route, collect
from .exact import MAX_EXACT_BITS
from .least import least_loss_without_cap, with_least_loss
from .lengths import length_quantile
from .losses import Risks
from .matching import judged, program_of
from .push import Push
from .true_noise import Bursts, DecayValue, NoiseValue, true_world
from .unit_prices import with_unit_prices

QUANTILE = "0.999"
_MAX_QUANTILE = 0.999999999
# Up to here the push is quick, and it alone finds the worst mechanism under skewed bursts.
_PUSHED_RANK = 9
_PUSHED_STEPS = 1 << 14
_MAX_RETRIES = 16


def risk(
    experiment: Experiment | Program,
    controller: Controller | None = None,
    *,
    true_noise: NoiseValue | None = None,
    true_decay: DecayValue | None = None,
    bursts: Bursts | None = None,
    quantile: Number = QUANTILE,
    tolerate: int = 0,
    retries: int = 0,
) -> Risks:
    """The exact risks of the experiment's controller, one independent part at a time.

    Given a `controller`, or a program with rules of your own, probability is pushed through its
    transitions instead. `true_noise`, `true_decay` and `bursts` change the world, and leave the
    controller as it is. `quantile` is the share of runs that stay within `length_quantile`.
    `any_channel` counts only runs with more than `tolerate` wrong channels, as before an outer code
    that corrects so many. With `retries`, a run that leaves anything unanswered is repeated on the
    same system, up to so many times, and the last one counts.
    """
    level = fields.probability(quantile, "quantile")
    if not 0 < float(level) <= _MAX_QUANTILE:
        raise InputError(f"`quantile`: give a share above 0 and up to {_MAX_QUANTILE}")
    experiment, controller = judged(experiment, controller)
    tolerate = tolerated_channels(experiment, tolerate)
    world = true_world(experiment, true_noise, true_decay)
    if retries:
        _check_retries(world, retries)
    program = program_of(experiment, controller) if controller else None
    designed = program.experiment if program else world
    needs_parts = any(one.has_own_odds or one.deadline for one in (experiment, world, designed))
    if needs_parts and bursts:
        raise InputError(
            "`bursts` cannot go with a prior, decay, levels, formulas, [loss] or a deadline"
        )
    is_capped = program is not None and program.is_capped
    if needs_parts or (is_capped and not bursts and not _is_pushed(world)):
        from .priced import risks_by_parts  # Late: most experiments never need it.

        risks, least = risks_by_parts(experiment, world, controller, tolerate, retries)
    else:
        risks = _plain_risks(experiment, controller, world, bursts, level, tolerate)
        least = risks.expected_loss.mean if risks.expected_loss else None
    if bursts or retries or (program and program.has_own_rules):
        return risks
    # So far `least` is right only for the compiler's own controller in the declared world.
    if controller or true_noise is not None or true_decay is not None:
        least = least_loss_without_cap(world)
    if experiment.state_bits is not None and controller and (is_capped or not program):
        return with_least_loss(risks, world, least or 0, 1 << experiment.state_bits)
    return risks if least is None else with_least_loss(risks, world, least, None)


def _check_retries(world: Experiment, retries: int) -> None:
    fields.count(retries, "`retries`", _MAX_RETRIES)
    if world.loss.unsure is None:
        raise InputError("`retries`: nothing is left unanswered; give unsure a price under [loss]")
    if world.decay:
        raise InputError("`retries` cannot go with decay, since a retry would meet other values")
    if world.channels > 1:
        raise InputError("`retries` are worked out for one channel; give `channels=1`")


def _is_pushed(world: Experiment) -> bool:
    """Whether a capped controller is small enough for the push, which alone gives `worst`."""
    if world.length is None or any(block.noise.varies for block in world.schedule):
        return False
    return (
        len(world.unknowns) <= _PUSHED_RANK and world.length << len(world.unknowns) <= _PUSHED_STEPS
    )


def _plain_risks(
    experiment: Experiment,
    controller: Controller | None,
    world: Experiment,
    bursts: Bursts | None,
    level: Fraction,
    tolerate: int,
) -> Risks:
    noises = [block.noise for block in world.schedule]
    check_exact_size(experiment, noises, bursts)
    if controller is None:
        route = _own_route(experiment, noises, bursts)
    else:
        route = Push(experiment, controller, noises, bursts)
    risks = with_unit_prices(collect(route, tolerate), route, world, bursts)
    try:
        if controller and not _has_the_schedule_s_lengths(experiment, controller):
            raise LimitError("for this controller only the expected length is computed")
        if bursts and experiment.length is None:
            raise LimitError("under bursts only the expected length is computed")
        return replace(risks, length_quantile=length_quantile(experiment, noises, level))
    except LimitError as error:
        return replace(risks, reasons={**risks.reasons, "length_quantile": str(error)})


def _has_the_schedule_s_lengths(experiment: Experiment, controller: Controller) -> bool:
    if controller.shape.length is not None:
        return controller.shape.length == experiment.length
    program = program_of(experiment, controller)
    return program is not None and not (program.has_own_rules or program.is_capped)


def _own_route(experiment: Experiment, noises: Sequence[Noise], bursts: Bursts | None) -> Route:
    factors = checked_factors(experiment)
    if bursts is None:
        return ClosedForm(factors, noises)
    large = len(factors.basis) > _PUSHED_RANK
    if has_burst_form(factors) and (large or is_even_handed(experiment, noises, bursts)):
        return BurstForm(factors, noises, bursts)
    return Push(experiment, ReferenceController(experiment), noises, bursts)


def check_exact_size(
    experiment: Experiment, noises: Sequence[Noise], bursts: Bursts | None = None
) -> None:
    """Refuses quickly what would be too long as a fraction, or too slow as a sum over rates."""
    widths = {noise: _observation_scale(noise, bursts).bit_length() for noise in set(noises)}
    kinds = Counter(
        (block.repeats, block.lead, noise)
        for block, noise in zip(experiment.schedule, noises, strict=True)
    )
    bits = 0
    for (repeats, lead, noise), times in kinds.items():
        rates = len(noise.mixture)
        # Under a lead each rate brings a denominator of its own. Equal votes are summed only once.
        copies = times * rates if lead else max(times, rates)
        bits += (repeats or lead or 0) * widths[noise] * copies
    if bits > MAX_EXACT_BITS:
        raise LimitError(
            f"the exact risks take about {bits:,} bits each, and the limit is {MAX_EXACT_BITS:,}; "
            "use fewer repeats, or round the noise"
        )


def _observation_scale(noise: Noise, bursts: Bursts | None) -> int:
    if bursts is None:
        return noise.scale
    return lcm(noise.scale, bursts.bad.scale) * bursts.moves.scale
