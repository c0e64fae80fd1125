"""The tables of `tallygate risk`. The rows are text, so the datasheet can show them too."""

from fractions import Fraction

from ..model.experiment import Experiment
from ..model.experiment.losses import LOSSES
from ..model.gf2 import bits_for
from ..model.notation import (
    FULL_DIGITS,
    at_least_text,
    at_most_text,
    interval_text,
    number_text,
    rate_text,
)
from ..model.risks import Loss, Risks
from ..model.risks.budget import ErrorBudget
from ..model.risks.exact import rounded_ratio
from ..model.risks.simulation import CONFIDENCE, SimulatedRisks
from .output import print_table

LOSS_HEADERS = ("loss", "risk", "worst", "exact", "of")
BUDGET_HEADERS = ("block", "context", "port", "causes", "share", "lengthened", "saves")
TOO_LONG = "see --json"

_LONGEST_TEXT = 40
_LONGEST_DENOMINATOR = 10**12
# Past this factor over the bound, a percentage says nothing that the two figures do not.
_FAR_ABOVE = 100


def _text(value: Fraction | None, digits: int = FULL_DIGITS) -> str:
    return "-" if value is None else rate_text(value, digits)


def _fraction_text(exact: Fraction | None) -> str:
    if exact is None:
        return "-"
    return str(exact) if exact.denominator < _LONGEST_DENOMINATOR else TOO_LONG


def diagnosis_text(experiment: Experiment, at: int) -> str:
    spelled = experiment.spell(experiment.diagnoses[at])
    return spelled if len(spelled) <= _LONGEST_TEXT else f"{spelled[:_LONGEST_TEXT]}..."


def _meanings(experiment: Experiment, tolerate: int) -> dict[str, str]:
    meanings = {key: kind.meaning for key, kind in LOSSES.items()}
    if tolerate:
        meanings["any_channel"] = f"wrong diagnoses in {tolerate + 1:,} or more channels"
    for at in range(len(experiment.diagnoses)):
        cut = diagnosis_text(experiment, at)
        meanings[f"diagnosis[{at}]"] = f"a wrong {cut}"
        meanings[f"two_runs_differ[{at}]"] = f"two runs that differ on {cut}"
        meanings[f"miss[{at}]"] = f"the answer 0, where {cut} is 1"
        meanings[f"false_alarm[{at}]"] = f"the answer 1, where {cut} is 0"
        meanings[f"unsure[{at}]"] = f"no answer for {cut}"
    return meanings | {"expected_loss": "all the prices"}


def _shown_figures(experiment: Experiment, risks: Risks) -> dict[str, Loss | None]:
    """Without those that only repeat others, as they do under even odds."""
    figures = risks.figures()
    for at, (miss, false_alarm) in enumerate(zip(risks.miss, risks.false_alarm, strict=False)):
        if miss and false_alarm and miss.mean != false_alarm.mean:
            figures |= {f"miss[{at}]": miss, f"false_alarm[{at}]": false_alarm}
        if experiment.loss.unsure is not None or ((own := risks.unsure[at]) and own.mean):
            figures[f"unsure[{at}]"] = risks.unsure[at]
    return figures | ({"expected_loss": risks.expected_loss} if _is_priced(experiment) else {})


def _is_priced(experiment: Experiment) -> bool:
    """Whether the expected loss says more than the other figures do."""
    return experiment.has_own_odds or bool(experiment.deadline or experiment.state_bits)


def loss_rows(experiment: Experiment, risks: Risks) -> list[tuple[str, ...]]:
    meanings = _meanings(experiment, risks.tolerate)
    return [
        (key, _text(loss.mean), _text(loss.largest), _fraction_text(loss.exact), meanings[key])
        if loss
        else (key, "-", "-", "-", meanings[key])
        for key, loss in _shown_figures(experiment, risks).items()
    ]


def reason_lines(risks: Risks) -> list[str]:
    """A sentence for each figure that is missing or rounded."""
    figures = risks.figures()
    lines = []
    for key, reason in risks.reasons.items():
        missing = "exact fractions" if key == "rounded" else key
        if loss := figures.get(key):
            missing = f"worst {key}" if loss.is_exact else f"exact fraction for {key}"
        lines.append(f"No {missing}: {reason}.")
    return lines


def verdict_lines(experiment: Experiment, risks: Risks) -> list[str]:
    """How the expected loss compares with the least possible, where that is in question."""
    own, least = risks.expected_loss, risks.least_loss
    if own is None or least is None or (risks.is_optimal and not _is_priced(experiment)):
        return []
    rivals = "controller " + (
        "within this deadline" if experiment.deadline else "for this schedule"
    )
    if risks.states:
        rivals += f" within state_bits = {bits_for(risks.states)}"
    if risks.is_optimal:
        margin = ", to one part in 10^9" if risks.states else ""
        return [f"Optimal: no {rivals} has a lower expected loss{margin}."]
    excess = at_most_text(100 * (own.value / (least or 1) - 1), 3)
    is_close = least and own.value < _FAR_ABOVE * least
    above = f", so this one's is at most {excess}% above the best" if is_close else ""
    found = ", the least that a search found" if risks.states else ""
    return [
        f"The expected loss is {rate_text(own.mean, 6)}{found}. No {rivals} has "
        f"less than {at_least_text(least, 6)}{above}."
    ]


def budget_rows(experiment: Experiment, budget: ErrorBudget) -> list[tuple[str, ...]]:
    total = budget.total
    rows: list[tuple[str, ...]] = []
    for index, (block, part) in enumerate(zip(experiment.schedule, budget.blocks, strict=True)):
        share = rate_text(rounded_ratio(part.caused, total), 3) if total else "-"
        longer = "repeats + 2" if block.repeats else "lead + 1"
        caused, gain = _text(part.caused, 4), _text(part.gain, 4)
        rows.append((str(index), block.context, block.port, caused, share, longer, gain))
    return rows


def print_risks(experiment: Experiment, risks: Risks, level: Fraction) -> None:
    print_table(loss_rows(experiment, risks), LOSS_HEADERS)
    each = f" in each of {experiment.channels:,} channels" if experiment.channels > 1 else ""
    if risks.retries:
        print(
            f"\nObservations: {number_text(risks.observations, 6)} on average, in "
            f"{number_text(risks.runs, 6)} runs\nA run that leaves anything unanswered is repeated "
            f"on the same system, and the last of at most {risks.retries + 1} counts."
        )
    elif experiment.length is not None:
        print(f"\nObservations: {experiment.length:,}{each}")
    else:
        print(f"\nObservations: {number_text(risks.observations, 6)} on average")
        if risks.length_quantile is not None:
            print(f"{number_text(100 * level)}% of runs take at most {risks.length_quantile:,}")
    for line in [*verdict_lines(experiment, risks), *reason_lines(risks)]:
        print(line)
    for name, by_value in risks.unobserved.items():
        print()
        columns = [one.losses() for one in by_value]
        rows = [
            (key, *(_text(loss.mean if (loss := one[key]) else None) for one in columns))
            for key in risks.losses()
        ]
        print_table(rows, ("loss", f"{name} = 0", f"{name} = 1"))


def print_budget(experiment: Experiment, budget: ErrorBudget) -> None:
    print(f"\nError budget of {budget.loss}, {_text(budget.total)}:")
    print_table(budget_rows(experiment, budget), BUDGET_HEADERS)
    best = ", ".join(map(str, budget.best))
    print(
        f"Lengthening helps most in block {best}."
        if best
        else "Lengthening one block saves nothing."
    )


def print_simulation(simulation: SimulatedRisks, risks: Risks | None) -> None:
    print(
        f"\nSimulation of {simulation.runs:,} runs with seed {simulation.seed}, "
        f"{number_text(simulation.observations, 6)} observations on average:"
    )
    losses = risks.losses() if risks else {}
    losses |= {f"unsure[{at}]": loss for at, loss in enumerate(risks.unsure if risks else ())}
    rows = []
    for key, (value, low, high) in simulation.losses.items():
        loss = losses.get(key)
        holds = "-" if loss is None else "yes" if low <= loss.value <= high else "no"
        rows.append((key, rate_text(value), interval_text(low, high), holds))
    print_table(rows, ("loss", "estimate", f"{CONFIDENCE:.0%} interval", "holds the exact risk"))
