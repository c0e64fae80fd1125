"""The datasheet's sections on what other lengths, caps and prices would give."""

from ...model.deadline import Deadline, OutOfTime
from ...model.errors import LimitError
from ...model.experiment import Experiment
from ...model.notation import at_least_text, rate_text
from ...model.planning import Plan, risk_curve
from ...model.program.program import Program
from ...model.risks import Risks
from ...model.risks.least import least_loss_without_cap
from .. import plan_rates, plan_report, risk_tables
from .section import Section

_PLAN_SECONDS, _PRICE_SECONDS = 2, 5
# The first prices are tried whatever the time limit, and a large group can take minutes for each.
_MOST_PRICE_SECONDS = 15
# Past these sizes each plan takes a second, so the plot gets fewer points.
_MANY_BLOCKS, _LONG_RUN, _LARGE_STRIDE = 512, 200_000, 6
_DEADLINE_STRIDE = 3


def describe_lengths(section: Section, experiment: Experiment, risks: Risks) -> None:
    """For a core that no cap on states has changed."""
    key = "hamming" if experiment.queries else "any_diagnosis"
    loss = risks.losses()[key]
    if experiment.has_own_odds:
        key, loss = "expected_loss", risks.expected_loss
    if loss is None:
        raise LimitError(risks.reasons[key])
    own = Plan(experiment, key, loss.mean, risks.observations, False, None)
    is_large = len(experiment.schedule) > _MANY_BLOCKS or own.observations > _LONG_RUN
    stride = _LARGE_STRIDE if is_large else _DEADLINE_STRIDE if experiment.deadline else 1
    curve = risk_curve(
        experiment.replace(state_bits=None),
        plan_report.budgets_around(own)[::stride],
        loss=key,
        time_limit=_PLAN_SECONDS,
    )
    others = "deadlines" if experiment.deadline else "repeats of the same probes"
    cap = ", with no cap on the state bits" if experiment.state_bits else ""
    each = " in each channel" if experiment.channels > 1 else ""
    section.say(f"What other {others} give{each}{cap}; tallygate plan finds them.")
    section.plot(plan_report.risk_plot(curve, own, "this core"), f"{key} against observations")


def describe_cap(section: Section, experiment: Experiment, risks: Risks) -> None:
    section.say(
        f"The controller is the best that a search found within state_bits = "
        f"{experiment.state_bits}. tallygate memory --curve shows what other caps give."
    )
    bounds = {
        "any within the cap": risks.least_loss,
        "any at all": least_loss_without_cap(experiment),
    }
    rows = [("this one", rate_text(own.mean, 6))] if (own := risks.expected_loss) else []
    rows += [(key, f"at least {at_least_text(one, 6)}") for key, one in bounds.items() if one]
    section.tabulate(("controller", "expected loss"), rows, "tallygate memory --curve")


def has_unequal_errors(experiment: Experiment, risks: Risks) -> bool:
    pairs = zip(risks.miss, risks.false_alarm, strict=False)
    differ = any(miss and alarm and miss.mean != alarm.mean for miss, alarm in pairs)
    return differ or bool(risks.miss and experiment.has_own_odds)


def describe_errors(section: Section, program: Program, risks: Risks) -> None:
    experiment = program.experiment
    section.say("A miss is the answer 0 where the truth is 1, and a false alarm is the reverse.")
    columns = {"miss": risks.miss, "false alarm": risks.false_alarm}
    if experiment.loss.unsure is not None:
        columns["unsure"] = risks.unsure
    rows = [
        (
            risk_tables.diagnosis_text(experiment, at),
            *(rate_text(one.mean) if one else "-" for one in losses),
        )
        for at, losses in enumerate(zip(*columns.values(), strict=True))
    ]
    section.tabulate(("diagnosis", *columns), rows, "tallygate risk --json")
    # The curve is that of the Bayes controllers of a fixed order, which price each diagnosis alone.
    has_curve = not (experiment.deadline or program.is_capped or experiment.loss.joint)
    if has_curve and len(experiment.schedule) > _MANY_BLOCKS:
        section.say("tallygate plan --plot-errors draws what other prices of a miss give.")
    elif has_curve:
        marked = {"this core": experiment.replace(state_bits=None)}
        try:
            with Deadline(_MOST_PRICE_SECONDS).enforced():
                plot = plan_rates.rate_plot(marked, _PRICE_SECONDS)
        except OutOfTime:
            raise LimitError(
                "what other prices of a miss give, which would take over "
                f"{_MOST_PRICE_SECONDS} seconds; tallygate plan --plot-errors draws it"
            ) from None
        worst = ", for the worst diagnosis" if experiment.diagnoses[1:] else ""
        section.say(f"What other prices of a miss give{worst}:")
        section.plot(plot, "Misses against false alarms")
