"""The tables of `tallygate risk`. The rows are text, so the datasheet can show them too."""

from fractions import Fraction

from ..model.experiment import Experiment
from ..model.risks import Risks
from ..model.risks.budget import ErrorBudget
from ..model.risks.exact import decimal_text, rounded_ratio
from ..model.risks.simulation import CONFIDENCE, Simulation
from .output import print_table

LOSS_HEADERS = ("loss", "risk", "worst", "exact", "of")
BUDGET_HEADERS = ("block", "context", "port", "causes", "of the loss", "lengthened", "saves")

_MEANINGS = {
    "hamming": "a wrong response bit",
    "vector": "any wrong bit in a response",
    "any_diagnosis": "any wrong diagnosis",
    "mechanism": "a wrong best guess of all unknowns",
    "any_channel": "a wrong diagnosis in any channel",
}
_LONGEST_TEXT = 40
_LONGEST_DENOMINATOR = 10**12


def _text(value: Fraction | None, digits: int = 9) -> str:
    return "-" if value is None else decimal_text(value, digits)


def _short_fraction(value: Fraction) -> str:
    return str(value) if value.denominator < _LONGEST_DENOMINATOR else "see --json"


def loss_rows(experiment: Experiment, risks: Risks) -> list[tuple[str, ...]]:
    meanings = dict(_MEANINGS)
    for at, diagnosis in enumerate(experiment.diagnoses):
        spelled = experiment.spell(diagnosis)
        cut = spelled if len(spelled) <= _LONGEST_TEXT else f"{spelled[:_LONGEST_TEXT]}..."
        meanings[f"diagnosis[{at}]"] = f"a wrong {cut}"
    return [
        (key, _text(loss.exact), _text(loss.worst), _short_fraction(loss.exact), meanings[key])
        if loss
        else (key, "-", "-", "-", meanings[key])
        for key, loss in risks.losses().items()
    ]


def budget_rows(experiment: Experiment, budget: ErrorBudget) -> list[tuple[str, ...]]:
    total = budget.total
    rows: list[tuple[str, ...]] = []
    for index, (block, part) in enumerate(zip(experiment.schedule, budget.blocks, strict=True)):
        share = f"{rounded_ratio(part.caused, total):.1%}" if total else "-"
        longer = "repeats + 2" if block.repeats else "lead + 1"
        caused, gain = _text(part.caused, 4), _text(part.gain, 4)
        rows.append((str(index), block.context, block.port, caused, share, longer, gain))
    return rows


def print_risks(experiment: Experiment, risks: Risks, level: Fraction) -> None:
    print_table(loss_rows(experiment, risks), LOSS_HEADERS)
    each = f" in each of {experiment.channels:,} channels" if experiment.channels > 1 else ""
    if experiment.length is not None:
        print(f"\nObservations: {experiment.length:,}{each}")
    else:
        print(f"\nObservations: {decimal_text(risks.observations, 6)} on average")
        if risks.length_quantile is not None:
            print(f"{decimal_text(100 * level)}% of runs take at most {risks.length_quantile:,}")
    losses = risks.losses()
    for key, reason in risks.reasons.items():
        print(f"No {'worst ' if losses.get(key) else ''}{key}: {reason}.")
    for name, by_value in risks.unobserved.items():
        print()
        columns = [one.losses() for one in by_value]
        rows = [
            (key, *(_text(loss.exact if (loss := one[key]) else None) for one in columns))
            for key in losses
        ]
        print_table(rows, ("loss", f"{name} = 0", f"{name} = 1"))


def print_budget(experiment: Experiment, budget: ErrorBudget) -> None:
    print(f"\nError budget of {budget.loss}, {decimal_text(budget.total)}:")
    print_table(budget_rows(experiment, budget), BUDGET_HEADERS)
    best = ", ".join(map(str, budget.best))
    print(
        f"Lengthening helps most in block {best}."
        if best
        else "Lengthening one block saves nothing."
    )


def print_simulation(simulation: Simulation, risks: Risks | None) -> None:
    print(
        f"\nSimulation of {simulation.runs:,} runs with seed {simulation.seed}, "
        f"{simulation.observations:.6g} observations on average:"
    )
    losses = risks.losses() if risks else {}
    rows = []
    for key, (value, low, high) in simulation.losses.items():
        loss = losses.get(key)
        holds = "-" if loss is None else "yes" if low <= loss.value <= high else "no"
        rows.append((key, f"{value:.4g}", f"{low:.4g} to {high:.4g}", holds))
    print_table(rows, ("loss", "estimate", f"{CONFIDENCE:.0%} interval", "holds the exact risk"))
