"""What one query achieves, and the best one under a named objective."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .amounts import Amount, exact, exact_cost, whole_multiples
from .table import (
    Candidate,
    Indices,
    OutcomeTable,
    Query,
    Weights,
    check_count,
    class_masses,
    class_sizes,
)

Objective = Literal["identification", "information", "value"]
OBJECTIVES: tuple[Objective, ...] = get_args(Objective)
Decisions = Mapping[Any, Sequence[Amount]]
"""Each decision's utility under each candidate, in the table's order."""
Prior = Mapping[Any, Amount] | Sequence[Amount]
"""A weight for each candidate, by name or in the table's order. Only their ratios matter."""
Chooser = (
    Objective | Literal["random", "sampled", "coverage", "learned", "beam"] | Callable[..., Indices]
)
"""An objective, which is searched exactly, or another way to choose. A function is a RowChooser."""

_TIE = 1e-12


@dataclass(frozen=True)
class Score(Generic[Query]):
    """How well one query tells the candidates apart.

    `r_max` is the most candidates that its outcome can leave, and `r_avg` the mean number.
    `information` is the gain in bits. `value` is the gain in utility, if decisions were given.
    """

    query: Query
    cost: Fraction
    r_max: int
    r_avg: Fraction
    information: float
    value: Fraction | None


@dataclass(frozen=True)
class Choice(Score[Query]):
    """A query, and the objective under which it is best or the chooser that found it."""

    objective: Chooser


@dataclass(frozen=True)
class Belief:
    """The places of the candidates left, their probabilities, and the utilities under each."""

    alive: Indices
    weights: Weights
    utilities: NDArray[Any] | None = None

    @property
    def is_decided(self) -> bool:
        """Whether one decision is the best under all of them."""
        stakes = self.utilities
        return stakes is not None and bool((stakes == stakes.max(axis=0)).all(axis=1).any())


class Utilities:
    """A table of decisions as whole numbers: `amounts[decision, candidate] * unit`."""

    def __init__(self, decisions: Decisions, candidates: int) -> None:
        if not isinstance(decisions, Mapping) or not decisions:
            raise InputError("decisions must map each decision to its utility for each candidate")
        for name, row in decisions.items():
            check_count(row, candidates, f"the utilities of {name!r}", "candidate")
        self.names: list[Hashable] = list(decisions)
        whole, self.unit = whole_multiples(
            [exact(u, f"a utility of {name!r}") for name, row in decisions.items() for u in row]
        )
        fits = max(map(abs, whole)) * candidates < 1 << 62
        self.amounts = np.array(whole, np.int64 if fits else object).reshape(-1, candidates)


def read_utilities(objective: Chooser, decisions: Decisions | None, count: int) -> Utilities | None:
    if objective == "value" and decisions is None:
        raise InputError("the objective 'value' needs a table of decisions")
    return None if decisions is None else Utilities(decisions, count)


def read_prior(prior: Prior | None, candidates: Sequence[Hashable]) -> list[Fraction]:
    """Each candidate's probability."""
    if prior is None:
        return [Fraction(1, len(candidates))] * len(candidates)
    if isinstance(prior, Mapping):
        if odd := set(prior) ^ set(candidates):
            raise InputError(f"`prior` and the candidates must match, but one lacks {odd.pop()!r}")
        prior = [prior[candidate] for candidate in candidates]
    check_count(prior, len(candidates), "the weights of `prior`", "candidate")
    weights = [exact_cost(weight, "a weight of `prior`") for weight in prior]
    total = sum(weights)
    if min(weights) * 10**100 <= total:
        raise InputError("each weight of `prior` must be above 0, and above 1e-100 of their sum")
    return [weight / total for weight in weights]


def weighed(utilities: NDArray[Any], weights: Weights) -> NDArray[Any]:
    """Utilities times probabilities, as exact whole numbers up to a common factor."""
    if (weights == weights[0]).all():
        return utilities
    shares = [Fraction(f"{weight:.15g}") for weight in weights.tolist()]
    return np.asarray(utilities * np.array(whole_multiples(shares)[0], object))


def check_objective(objective: Chooser, known: Sequence[str]) -> None:
    if objective not in known:
        raise InputError(f"the objective is {objective!r}; choose one of {', '.join(known)}")


def score(
    table: OutcomeTable[Candidate, Query],
    query: Query,
    decisions: Decisions | None = None,
    prior: Prior | None = None,
) -> Score[Query]:
    place, count = table.query_place(query), len(table.candidates)
    labels = table.labels[place : place + 1]
    shares, unit = whole_multiples(read_prior(prior, table.candidates))
    sizes = Counter(labels[0].tolist())
    masses = dict.fromkeys(sizes, 0)
    for label, share in zip(labels[0].tolist(), shares, strict=True):
        masses[label] += share
    value = None
    if decisions is not None:
        utilities = Utilities(decisions, count)
        stakes = utilities.amounts * np.array(shares, object)
        gain = _informed_utility(labels, stakes)[0] - stakes.sum(axis=1).max()
        value = int(gain) * utilities.unit * unit
    r_avg = sum(masses[label] * size for label, size in sizes.items()) * unit
    chances = [mass / unit.denominator for mass in masses.values()]
    information = math.fsum(chance * math.log2(1 / chance) for chance in chances)
    return Score(query, table.costs[place], max(sizes.values()), r_avg, information, value)


def best_query(
    table: OutcomeTable[Candidate, Query],
    budget: Amount | None = None,
    objective: Objective = "identification",
    decisions: Decisions | None = None,
    prior: Prior | None = None,
) -> Choice[Query]:
    """The best query that costs at most `budget`.

    Identification takes the least (R_max, R_avg, cost), read in that order. The other objectives
    take the most information or value, and then the least cost.
    """
    check_objective(objective, OBJECTIVES)
    utilities = read_utilities(objective, decisions, len(table.candidates))
    places = affordable(table, [alike[0] for alike in table.equivalent_places], budget)
    amounts = None if utilities is None else utilities.amounts
    weights = np.array(read_prior(prior, table.candidates), float)
    query = table.queries[places[best_row(table.labels[places], objective, amounts, weights)]]
    return Choice(**vars(score(table, query, decisions, prior)), objective=objective)


def affordable(
    table: OutcomeTable[Candidate, Query], places: list[int], budget: Amount | None
) -> list[int]:
    if budget is None:
        return places
    most = exact_cost(budget, "the budget") // table.cost_unit
    if most < min(table.weights):
        raise InputError(f"the budget is {budget}, but the cheapest query costs {min(table.costs)}")
    return [place for place in places if table.weights[place] <= most]


def best_row(
    labels: Indices, objective: Chooser, utilities: NDArray[Any] | None, weights: Weights
) -> int:
    """The best row of labels. Among equals it takes the first, which is the cheapest."""
    if objective == "value":
        assert utilities is not None
        return int(_informed_utility(labels, weighed(utilities, weights)).argmax())
    sizes = class_sizes(labels)
    if objective == "identification":
        largest = sizes.max(axis=1)
        rows = np.flatnonzero(largest == largest.min())
        r_avg = (sizes[rows] * class_masses(labels[rows], weights)).sum(axis=1)
        return int(rows[first_best(-r_avg)])
    assert objective == "information"
    if (weights != weights[0]).any():
        return first_best(information_gains(labels, weights))
    doubt = (sizes * np.log2(np.maximum(sizes, 1))).sum(axis=1)
    close = np.flatnonzero(doubt <= doubt.min() * (1 + 1e-9)).tolist()
    # Rounding must not break a tie, so the closest are compared as exact products.
    shapes = {np.sort(sizes[row]).tobytes(): row for row in reversed(close)}
    if len(shapes) == 1:
        return int(close[0])
    return int(min(shapes.values(), key=lambda row: (_two_to_the_doubt(sizes[row]), row)))


def information_gains(labels: Indices, weights: Weights) -> Weights:
    masses = class_masses(labels, weights)
    return np.asarray(-(masses * np.log2(np.where(masses, masses, 1))).sum(axis=1))


def first_best(values: Weights) -> int:
    """The first of the largest values, where rounding does not break a tie."""
    return int((values >= values.max() - _TIE * abs(values.max())).argmax())


def _two_to_the_doubt(sizes: Indices) -> int:
    return int(math.prod(size ** (size * times) for size, times in Counter(sizes.tolist()).items()))


def _informed_utility(labels: Indices, utilities: NDArray[Any]) -> NDArray[Any]:
    """For each partition, the total utility when each class gets its own best decision."""
    rows = np.arange(len(labels))[:, None]
    best = None
    for utility in utilities:
        by_class = np.zeros(labels.shape, utilities.dtype)
        np.add.at(by_class, (rows, labels), np.broadcast_to(utility, labels.shape))
        best = by_class if best is None else np.maximum(best, by_class)
    assert best is not None
    return np.asarray(best.sum(axis=1))
