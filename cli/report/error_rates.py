"""The datasheet's sections on the core's own risks."""

from ...model.experiment import Experiment
from ...model.notation import number_text, rate_text
from ...model.risks import Risks, error_budget
from ...model.risks.routes import QUANTILE
from .. import risk_tables
from ..assumptions import assumption_notes
from .section import Section


def headline_figures(experiment: Experiment, risks: Risks) -> list[tuple[str, str]]:
    """Each is a value and its caption."""
    figures = []
    if experiment.length is None:
        most = f", {experiment.deadline:,} at most" if experiment.deadline else ""
        figures.append((number_text(risks.observations, 4), f"observations on average{most}"))
    losses = risks.losses()
    for key in ("hamming", "any_diagnosis", "any_channel"):
        if loss := losses.get(key):
            caption = f"{key} risk"
            if key == "any_channel" and risks.tolerate:
                caption += f", tolerating {risks.tolerate:,}"
            figures.append((rate_text(loss.mean, 3), caption))
    # A low risk may be bought by leaving diagnoses open, so the two stand side by side.
    if unsure := max((one.mean for one in risks.unsure if one), default=0):
        caption = "unsure, of the worst diagnosis" if experiment.diagnoses[1:] else "unsure"
        figures.append((rate_text(unsure, 3), caption))
    return figures


def describe_risks(section: Section, experiment: Experiment, risks: Risks) -> None:
    rows = risk_tables.loss_rows(experiment, risks)
    columns = {
        header: ["-" if cell == risk_tables.TOO_LONG else cell for cell in cells]
        for header, *cells in zip(risk_tables.LOSS_HEADERS, *rows, strict=True)
    }
    is_empty = {header: set(columns[header]) <= {"-", "0"} for header in ("worst", "exact")}
    shown = {header: cells for header, cells in columns.items() if not is_empty.get(header)}
    section.tabulate(list(shown), list(zip(*shown.values(), strict=True)), "tallygate risk")
    if experiment.length is None and risks.length_quantile is not None:
        share = number_text(100 * float(QUANTILE))
        section.say(f"{share}% of runs take at most {risks.length_quantile:,} observations.")
    for line in [*risk_tables.verdict_lines(experiment, risks), *risk_tables.reason_lines(risks)]:
        section.say(line)
    worst = ", and the worst is the largest among them" if "worst" in shown else ""
    section.say(f"A risk is the mean over all values of the unknowns{worst}.")
    section.enumerate([*assumption_notes(experiment), *_further_assumptions(experiment)])


def _further_assumptions(experiment: Experiment) -> list[str]:
    takes_bursts = not (experiment.has_own_odds or experiment.deadline)
    flags = "--true-noise and " + ("--bursts" if takes_bursts else "--true-decay")
    assumptions = [f"For what other noise would cost, see tallygate risk {flags}."]
    if experiment.queries:
        assumptions.append(f"Each of the {len(experiment.queries):,} queries is equally likely.")
    if experiment.channels > 1:
        assumptions.append("Channels are independent. All risks but any_channel are per channel.")
    for name, policy in experiment.unobserved.items():
        treatment = "takes it as 0" if policy == "zero" else "uses a fair random bit for it"
        assumptions.append(f"No probe determines {name}, and the controller {treatment}.")
    return assumptions


def describe_budget(section: Section, experiment: Experiment) -> None:
    budget = error_budget(experiment)
    section.say(
        f"How far {budget.loss}, {rate_text(budget.total)}, falls if one block alone is noiseless "
        "(what it causes), and if that block is lengthened (what it saves)."
    )
    rows = risk_tables.budget_rows(experiment, budget)
    section.tabulate(risk_tables.BUDGET_HEADERS, rows, "tallygate risk --error-budget")
