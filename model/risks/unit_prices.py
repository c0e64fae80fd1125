"""The expected loss, misses and false alarms of an experiment that sets no odds of its own."""

from dataclasses import replace
from fractions import Fraction

from gmpy2 import mpq

from ..compile.compiler import compile_program
from ..errors import LimitError
from ..experiment import Experiment
from .burst_form import is_even_handed
from .collection import Route
from .exact import to_fraction, weighted_sum
from .losses import Loss, Risks
from .push import Push
from .true_noise import Bursts


def with_unit_prices(risks: Risks, route: Route, world: Experiment, bursts: Bursts | None) -> Risks:
    """The risks with `expected_loss`, `miss` and `false_alarm`, where each error costs 1.

    `world` is the route's experiment under the true noise.
    """
    terms = [*risks.diagnosis, *[risks.hamming] * bool(world.queries)]
    total = None
    if None not in terms:
        total = Loss(to_fraction(weighted_sum((mpq(one.mean), 1) for one in terms if one)), None)
    never = (Loss(Fraction(0), None),) * len(risks.diagnosis)
    risks = replace(risks, expected_loss=total, unsure=never)
    try:
        return _with_conditionals(risks, route, world, bursts)
    except LimitError as error:
        unknown, reasons = (None,) * len(never), {**risks.reasons, "miss": str(error)}
        return replace(risks, miss=unknown, false_alarm=unknown, reasons=reasons)


def _with_conditionals(
    risks: Risks, route: Route, world: Experiment, bursts: Bursts | None
) -> Risks:
    experiment, noises = route.experiment, [block.noise for block in world.schedule]

    def given(at: int, value: int) -> Loss | None:
        if not experiment.diagnoses[at].row and experiment.diagnoses[at].constant != value:
            return None
        if not isinstance(route, Push):
            return (own := risks.diagnosis[at]) and Loss(own.mean, None)
        truth = len(experiment.unobserved) + at, value
        return Loss(to_fraction(route.mean(f"diagnosis[{at}]", truth)), None)

    favours_none = is_even_handed(experiment, noises, bursts) and not experiment.unobserved
    if isinstance(route, Push) or favours_none or not experiment.diagnoses:
        places = range(len(experiment.diagnoses))
        false_alarm, miss = (tuple(given(at, value) for at in places) for value in (0, 1))
        return replace(risks, miss=miss, false_alarm=false_alarm)
    if bursts:
        raise LimitError("under skewed bursts only the push gives it")
    from .by_parts import PartSources  # Late: most experiments never need them.
    from .priced import with_conditionals

    return with_conditionals(risks, PartSources(world, compile_program(experiment)))
