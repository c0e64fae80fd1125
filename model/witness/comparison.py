"""The exact, information-gain and random choosers on the same problems and budgets."""

import random
from dataclasses import dataclass
from fractions import Fraction

from ..errors import InputError, LimitError
from ..progress import progress
from .adaptive import Chooser, Inquiry, identify
from .amounts import Amount
from .table import Candidate, OutcomeTable, Query

MAX_COMPARISON_WORK = 1 << 28
_CHOOSERS: tuple[Chooser, ...] = ("identification", "information", "random")
# What one run costs apart from its table, in cells of table.
_RUN_OVERHEAD = 4096


@dataclass(frozen=True)
class ChooserRecord:
    """Means over all runs: the share that identified the truth, candidates left, effort spent."""

    objective: Chooser
    identified: Fraction
    remaining: Fraction
    queries: Fraction
    cost: Fraction


def compare_choosers(
    table: OutcomeTable[Candidate, Query],
    set_size: int,
    *,
    trials: int = 200,
    budget: Amount | None = None,
    total_budget: Amount | None = None,
    max_queries: int | None = 1,
    seed: int = 0,
) -> list[ChooserRecord]:
    """Each trial draws a fresh set of candidates and a truth in it, and runs all three choosers.

    No chooser learns from one trial to the next, so every set is held out.
    """
    if not 1 <= set_size <= len(table.candidates):
        raise InputError(f"the set size is {set_size}; give 1 to {len(table.candidates)}")
    if trials < 1:
        raise InputError(f"the number of trials is {trials}; give 1 or more")
    most = max(1, MAX_COMPARISON_WORK // (len(table.queries) * (set_size + 4) + _RUN_OVERHEAD))
    if trials > most:
        raise LimitError(f"{trials:,} trials are too many for this table; the limit is {most:,}")
    chance = random.Random(seed)

    def trial() -> list[Inquiry[Candidate, Query]]:
        among = chance.sample(table.candidates, set_size)
        truth, run_seed = table.candidate_place(chance.choice(among)), chance.getrandbits(64)
        return [
            identify(
                table,
                lambda query: table.outcomes[table.query_place(query)][truth],
                chooser,
                among=among,
                budget=budget,
                total_budget=total_budget,
                max_queries=max_queries,
                seed=run_seed,
            )
            for chooser in _CHOOSERS
        ]

    return [
        ChooserRecord(
            runs[0].objective,
            Fraction(sum(run.status == "identified" for run in runs), trials),
            Fraction(sum(len(run.candidates) for run in runs), trials),
            Fraction(sum(len(run.steps) for run in runs), trials),
            Fraction(sum(run.cost for run in runs), trials),
        )
        for runs in zip(*(trial() for _ in progress(range(trials), "trials")), strict=True)
    ]
