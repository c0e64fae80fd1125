"""The adaptive loop: choose a query, take its outcome from the world, refine."""

import random
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .amounts import Amount, exact_cost
from .choice import (
    OBJECTIVES,
    Decisions,
    Objective,
    affordable,
    best_row,
    check_objective,
    read_utilities,
)
from .table import Candidate, OutcomeTable, Query, first_alike

Chooser = Objective | Literal["random"]
Status = Literal["identified", "decided", "no candidate fits", "inseparable", "out of budget"]


@dataclass(frozen=True)
class Inquiry(Generic[Candidate, Query]):
    """What was asked and seen, the candidates that fit, and the best decision for them."""

    objective: Chooser
    status: Status
    candidates: tuple[Candidate, ...]
    steps: tuple[tuple[Query, Hashable], ...]
    cost: Fraction
    decision: Hashable | None


def identify(
    table: OutcomeTable[Candidate, Query],
    observe: Callable[[Query], Hashable],
    objective: Chooser = "identification",
    *,
    decisions: Decisions | None = None,
    among: Iterable[Candidate] | None = None,
    budget: Amount | None = None,
    total_budget: Amount | None = None,
    max_queries: int | None = None,
    confirm: bool = False,
    seed: int = 0,
) -> Inquiry[Candidate, Query]:
    """Ask `observe` the best query, again and again, until the objective is met.

    `budget` bounds the cost of each query, and `total_budget` their sum. "identified" assumes
    that the truth is a candidate; `confirm` then tests that with every query that the budgets
    still allow. `among` starts from some of the candidates. `seed` is the random chooser's.
    """
    check_objective(objective, (*OBJECTIVES, "random"))
    if max_queries is not None and max_queries < 0:
        raise InputError(f"max_queries is {max_queries}; it must be 0 or more")
    utilities = read_utilities(objective, decisions, len(table.candidates))
    unasked = list(affordable(table, table.places_by_cost, budget))
    purse = sum(table.weights)
    if total_budget is not None:
        purse = exact_cost(total_budget, "the total budget") // table.cost_unit
    alive = np.arange(len(table.candidates))
    if among is not None:
        alive = np.array(sorted({table.candidate_place(each) for each in among}), np.intp)
    chance = random.Random(seed)
    steps: list[tuple[Query, Hashable]] = []
    spent = 0

    def stakes() -> NDArray[Any] | None:
        return None if utilities is None else utilities.amounts[:, alive]

    def ending() -> Status | None:
        if len(alive) <= 1:
            return "identified" if len(alive) else "no candidate fits"
        if objective == "value" and _one_decision_suits_all(stakes()):
            return "decided"
        labels = table.labels[:, alive]
        return "inseparable" if (labels == labels[:, :1]).all() else None

    def choose() -> int | None:
        if ending():
            return unasked[0] if confirm and len(alive) else None
        if objective == "random":
            return chance.choice(unasked)
        labels = first_alike(table.labels[np.array(unasked)[:, None], alive])
        useful = np.flatnonzero(labels.any(axis=1))
        if not len(useful):
            return None
        return unasked[int(useful[best_row(labels[useful], objective, stakes())])]

    while len(steps) != max_queries:
        unasked = [place for place in unasked if spent + table.weights[place] <= purse]
        if not unasked or (place := choose()) is None:
            break
        unasked.remove(place)
        spent += table.weights[place]
        outcome = observe(table.queries[place])
        if not isinstance(outcome, Hashable):
            raise InputError(f"the outcome seen for {table.queries[place]!r} is unhashable")
        steps.append((table.queries[place], outcome))
        predicted = table.outcomes[place]
        alive = alive[[predicted[each] in {outcome} for each in alive.tolist()]]

    decision = None
    if utilities is not None and len(alive):
        decision = utilities.names[int(utilities.amounts[:, alive].sum(axis=1).argmax())]
    fitting = tuple(table.candidates[each] for each in alive.tolist())
    status = ending() or "out of budget"
    return Inquiry(objective, status, fitting, tuple(steps), spent * table.cost_unit, decision)


def _one_decision_suits_all(utilities: NDArray[Any] | None) -> bool:
    return utilities is not None and bool((utilities == utilities.max(axis=0)).all(axis=1).any())
