"""The exact, information-gain and random choosers on the same problems, at the same cost."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction

from ..errors import InputError, LimitError
from ..progress import progress
from .adaptive import Inquiry, Status, identify
from .amounts import Amount
from .choice import Chooser
from .table import Candidate, OutcomeTable, Query

MAX_COMPARISON_WORK = 1 << 28
_CHOOSERS: tuple[Chooser, ...] = ("identification", "information")
# What one run costs apart from its table, in cells of table.
_RUN_OVERHEAD = 4096


@dataclass(frozen=True)
class ChooserRecord:
    """A chooser's share of trials that left only the truth, and its means over the trials."""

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

    No chooser learns from one trial to the next, so every set is held out. For each query that
    the exact chooser asks, the random one draws a query of the same cost. Drawing from all that
    the budget allows would handicap it with cheap queries.
    """
    if not 1 <= set_size <= len(table.candidates):
        raise InputError(f"the set size is {set_size}; give 1 to {len(table.candidates)}")
    if trials < 1:
        raise InputError(f"the number of trials is {trials}; give 1 or more")
    most = max(1, MAX_COMPARISON_WORK // (len(table.queries) * (set_size + 4) + _RUN_OVERHEAD))
    if trials > most:
        raise LimitError(f"{trials:,} trials are too many for this table; the limit is {most:,}")
    chance = random.Random(seed)
    by_cost: dict[Fraction, list[int]] = defaultdict(list)
    for place in table.places_by_cost:
        by_cost[table.costs[place]].append(place)

    def trial() -> list[Inquiry[Candidate, Query]]:
        among = chance.sample(table.candidates, set_size)
        truth, run_seed = table.candidate_place(chance.choice(among)), chance.getrandbits(64)
        exact, informed = (
            identify(
                table,
                lambda query: table.outcomes[table.query_place(query)][truth],
                chooser,
                among=among,
                budget=budget,
                total_budget=total_budget,
                max_queries=max_queries,
                confirm=False,
            )
            for chooser in _CHOOSERS
        )
        costs = Counter(table.costs[table.query_place(query)] for query, _ in exact.steps)
        blind = random.Random(run_seed)
        drawn = [place for cost in costs for place in blind.sample(by_cost[cost], costs[cost])]
        return [exact, informed, _ask_all(table, drawn, among, truth)]

    return [
        ChooserRecord(
            runs[0].objective,
            Fraction(sum(len(run.candidates) == 1 for run in runs), trials),
            Fraction(sum(len(run.candidates) for run in runs), trials),
            Fraction(sum(len(run.steps) for run in runs), trials),
            Fraction(sum(run.cost for run in runs), trials),
        )
        for runs in zip(*(trial() for _ in progress(range(trials), "trials")), strict=True)
    ]


def _ask_all(
    table: OutcomeTable[Candidate, Query], places: list[int], among: list[Candidate], truth: int
) -> Inquiry[Candidate, Query]:
    """The random chooser's run: it asks the queries at these places, whatever they show."""
    shown = table.labels[places]
    fitting = tuple(
        one for one in among if (shown[:, table.candidate_place(one)] == shown[:, truth]).all()
    )
    steps = tuple((table.queries[place], table.outcomes[place][truth]) for place in places)
    cost = sum((table.costs[place] for place in places), Fraction(0))
    status: Status = "only candidate left" if len(fitting) == 1 else "out of budget"
    return Inquiry("random", status, fitting, steps, cost, None)
