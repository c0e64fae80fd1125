"""The figures that priors and prices bring: misses, false alarms, and the expected loss."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import gmpy2
from gmpy2 import mpq

from ..compile.compiler import compile_program
from ..errors import LimitError
from ..experiment import Experiment
from ..experiment.losses import loss_events
from ..program.controller import Controller
from ..program.program import Program
from ..progress import progress
from .by_parts import LEFT_OPEN, SHOWN, TRUTH, PartSources
from .collection import any_channel_loss
from .exact import to_fraction
from .losses import Loss, Risks
from .matching import program_of
from .opaque import tabulated_program
from .retries import RetriedSources

_ROUNDED = "they would take too long, so the figures are rounded to about 9 digits"

_Sources = PartSources | RetriedSources


def _loss(value: Any) -> Loss:
    return Loss(to_fraction(mpq(value)), None, is_exact=not isinstance(value, gmpy2.mpfr))


def _chance(law: dict[int, Any], *events: int) -> Any:
    return sum((law.get(event, 0) for event in events), mpq(0))


def _given_truth(law: dict[int, Any], truth: int) -> Loss | None:
    """The chance of a wrong answer, given the true value. None if it never has that value."""
    total = _chance(law, *(event for event in law if event & TRUTH == truth))
    return _loss(_chance(law, TRUTH if truth else SHOWN) / total) if total else None


def _left_open(law: dict[int, Any]) -> Any:
    return _chance(law, *(event for event in law if event & LEFT_OPEN))


def _mean_failure(sources: _Sources, events: list[range]) -> Any:
    return sum(map(sources.any_wrong, events)) / len(events)


def expected_loss(sources: _Sources) -> Any:
    experiment, prices = sources.experiment, sources.experiment.loss
    diagnoses = range(len(experiment.diagnoses))
    laws, unsure = list(map(sources.target_law, diagnoses)), mpq(prices.unsure or 0)
    total = mpq(0)
    if experiment.queries:
        total += _mean_failure(sources, loss_events(experiment)["hamming"])
    if prices.joint:
        total += sources.any_wrong(diagnoses) + unsure * max(map(_left_open, laws))
    else:
        for law in laws:
            total += mpq(prices.miss) * _chance(law, TRUTH) + unsure * _left_open(law)
            total += mpq(prices.false_alarm) * _chance(law, SHOWN)
    for index, block in enumerate(experiment.schedule if prices.observation else ()):
        price = (prices.observation or 0) * experiment.cost[block.context]
        total += mpq(price) * sources.observations(index)
    return total


def with_conditionals(risks: Risks, sources: _Sources) -> Risks:
    """The risks with each diagnosis's `miss` and `false_alarm`."""
    laws = list(map(sources.target_law, range(len(sources.experiment.diagnoses))))
    return replace(
        risks,
        miss=tuple(_given_truth(law, TRUTH) for law in laws),
        false_alarm=tuple(_given_truth(law, 0) for law in laws),
    )


def risks_by_parts(
    experiment: Experiment,
    world: Experiment,
    controller: Controller | None,
    tolerate: int,
    retries: int = 0,
) -> tuple[Risks, Fraction | None]:
    """The risks in `world`, and a lower bound on the expected loss.

    The bound holds only if the controller is the compiler's own, and the world is as declared.
    """
    if controller is None:
        program = compile_program(experiment)
    else:
        program = program_of(experiment, controller) or tabulated_program(experiment, controller)
    if retries:
        return _retried_risks(world, program, retries), None
    risks = _one_run_s_risks(world, program, tolerate)
    return risks, _least_loss(program, risks.expected_loss) if risks.expected_loss else None


def _sources(world: Experiment, program: Program) -> PartSources:
    if not program.experiment.deadline:
        return PartSources(world, program)
    from ..adaptive.sources import sources_of  # Late: most experiments never need it.

    return sources_of(world, program)


def named_loss(experiment: Experiment, key: str) -> tuple[Loss, Fraction]:
    """One loss, without the time that the others take; and the mean length of a run."""
    program = compile_program(experiment)
    sources, events = _sources(experiment, program), loss_events(experiment)
    if key == "expected_loss":
        value = expected_loss(sources)
    else:  # The loss `diagnosis` is the worst of them.
        own = (events[one] for one in events if one.partition("[")[0] == key)
        value = max(_mean_failure(sources, one) for one in own)
    return _loss(value), _mean_length(program, sources)


def _mean_length(program: Program, sources: PartSources) -> Fraction:
    blocks = range(len(sources.experiment.schedule))
    return _loss(program.shape.length or sum(map(sources.observations, blocks))).mean


def _unless_too_large(
    reasons: dict[str, str], key: str, figure: Callable[..., Any], *arguments: object
) -> Loss | None:
    try:
        return _loss(figure(*arguments))
    except LimitError as error:
        reasons[key] = str(error)
        return None


def _one_run_s_risks(experiment: Experiment, program: Program, tolerate: int) -> Risks:
    """Every figure of a program in this experiment's world, but for `least_loss`."""
    sources = _sources(experiment, program)
    risks = _priced_risks(experiment, sources, _mean_length(program, sources), tolerate)
    reasons = dict(risks.reasons)
    differing = tuple(
        _unless_too_large(reasons, f"two_runs_differ[{at}]", sources.two_runs_differ, at)
        for at in range(len(experiment.diagnoses))
    )
    if program.shape.length is None:
        reasons["length_quantile"] = "for this controller only the expected length is computed"
    return replace(
        risks, two_runs_differ=differing, length_quantile=program.shape.length, reasons=reasons
    )


def _retried_risks(experiment: Experiment, program: Program, retries: int) -> Risks:
    sources = RetriedSources(_sources(experiment, program), retries)
    length = sum(map(sources.observations, range(len(sources.experiment.schedule))))
    risks = _priced_risks(experiment, sources, _loss(length).mean, 0)
    return replace(risks, retries=retries, runs=_loss(sources.runs()).mean)


def _priced_risks(
    experiment: Experiment, sources: _Sources, observations: Fraction, tolerate: int
) -> Risks:
    reasons: dict[str, str] = {}
    events, diagnoses = loss_events(experiment), range(len(experiment.diagnoses))
    found = {
        key: _unless_too_large(reasons, key, _mean_failure, sources, events[key])
        for key in progress(events, "losses")
    }
    risks = Risks(
        hamming=found.get("hamming"),
        vector=found.get("vector"),
        any_diagnosis=found.get("any_diagnosis"),
        mechanism=None,
        diagnosis=tuple(found[f"diagnosis[{at}]"] for at in diagnoses),
        any_channel=any_channel_loss(experiment, found.get("any_diagnosis"), tolerate, reasons),
        two_runs_differ=(),
        observations=observations,
        tolerate=tolerate,
        reasons=reasons,
        expected_loss=_unless_too_large(reasons, "expected_loss", expected_loss, sources),
        unsure=tuple(_loss(_left_open(sources.target_law(at))) for at in diagnoses),
    )
    if risks.expected_loss and not risks.expected_loss.is_exact:
        reasons["rounded"] = _ROUNDED
    return with_conditionals(risks, sources)


def _least_loss(program: Program, own: Loss) -> Fraction:
    """A loss that no controller can beat, from that of the program which the compiler chose.

    A part's loss enters the whole with a slope of at most 1, and the whole is concave in it. So
    both the sum of the parts' shortfalls and the worst of their ratios give a bound.
    """
    if program.experiment.deadline:
        from ..adaptive.bounds import least_loss  # Late: most experiments never need it.

        return least_loss(program.experiment)
    if not program.shortfalls:
        return own.mean
    total = mpq(own.mean)
    gap = sum(gmpy2.exp(one.log_loss) - gmpy2.exp(one.log_least) for one in program.shortfalls)
    ratios = (
        gmpy2.exp(one.log_least - one.log_loss)
        for one in program.shortfalls
        if one.log_loss > one.log_least
    )
    return min(own.mean, to_fraction(mpq(max(total - gap, total * min(ratios, default=1)))))
