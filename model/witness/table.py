"""Candidates, queries, outcomes and costs: what the engine works on."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, LimitError
from ..progress import progress
from .amounts import Amount, exact_cost, whole_multiples

if TYPE_CHECKING:
    from .adaptive import QuerySearch
    from .choice import Chooser

MAX_TABLE_CELLS = 1 << 24
MAX_TABLE_SIDE = 1 << 20

Candidate = TypeVar("Candidate", bound=Hashable)
Query = TypeVar("Query", bound=Hashable)
Indices = NDArray[np.integer]
Weights = NDArray[np.float64]
Outcomes = Sequence[Sequence[Hashable]] | NDArray[np.generic]


@dataclass(frozen=True)
class QueryClass(Generic[Query]):
    """Queries that split the candidates in the same way. The first is the cheapest."""

    queries: tuple[Query, ...]
    cost: Fraction


class OutcomeTable(Generic[Candidate, Query]):
    """The outcome of every query on every candidate.

    `outcomes` is a row for each query with an entry for each candidate, or a function of a
    candidate and a query. `costs` is one for each query, or a function of a query; the default
    is 1. Names and outcomes may be any hashable values.
    """

    def __init__(
        self,
        candidates: Iterable[Candidate],
        queries: Iterable[Query],
        outcomes: Outcomes | Callable[[Candidate, Query], Hashable],
        costs: Sequence[Amount] | Callable[[Query], Amount] | None = None,
    ) -> None:
        self._candidate_places = _places(candidates, "candidate")
        self._query_places = _places(queries, "query")
        self.candidates, self.queries = tuple(self._candidate_places), tuple(self._query_places)
        cells = len(self.candidates) * len(self.queries)
        if cells > MAX_TABLE_CELLS:
            raise LimitError(f"the table has {cells:,} outcomes; the limit is {MAX_TABLE_CELLS:,}")
        if costs is None or callable(costs):
            costs = [costs(query) if costs else 1 for query in self.queries]
        check_count(costs, len(self.queries), "the costs", "query")
        self.costs = tuple(
            exact_cost(cost, f"the cost of query {query!r}")
            for query, cost in zip(self.queries, costs, strict=True)
        )
        self.weights, self.cost_unit = whole_multiples(self.costs)
        if callable(outcomes):
            outcomes = [
                [outcomes(candidate, query) for candidate in self.candidates]
                for query in progress(self.queries, "outcomes")
            ]
        self.outcomes, self.labels = self._read_outcomes(outcomes)

    def _read_outcomes(self, outcomes: Outcomes) -> tuple[Outcomes, Indices]:
        """A copy of the outcomes, and for each the first candidate that shares it."""
        check_count(outcomes, len(self.queries), "the rows of outcomes", "query")
        for query, row in zip(self.queries, outcomes, strict=True):
            check_count(row, len(self.candidates), f"the outcomes of {query!r}", "candidate")
        if isinstance(outcomes, np.ndarray) and outcomes.ndim == 2 and outcomes.dtype.kind in "biu":
            return outcomes.copy(), first_alike(outcomes)
        rows = [tuple(row) for row in outcomes]
        labels = np.empty((len(rows), len(self.candidates)), np.int32)
        for place, (query, row) in enumerate(zip(self.queries, rows, strict=True)):
            first: dict[Hashable, int] = {}
            try:
                labels[place] = list(map(first.setdefault, row, range(len(row))))
            except TypeError:
                raise InputError(f"an outcome of {query!r} is unhashable; use tuples") from None
            if any(outcome != outcome for outcome in first):
                raise InputError(f"an outcome of {query!r} is NaN; give every candidate's outcome")
        return rows, labels

    def candidate_place(self, candidate: Candidate) -> int:
        if candidate not in self._candidate_places:
            raise InputError(f"{candidate!r} is not a candidate of this table")
        return self._candidate_places[candidate]

    def query_place(self, query: Query) -> int:
        if query not in self._query_places:
            raise InputError(f"{query!r} is not a query of this table")
        return self._query_places[query]

    def search(
        self, chooser: "Chooser | None", budget: Amount | None, seed: int
    ) -> "QuerySearch[Query]":
        from .table_search import TableSearch  # Late, since it builds on this module.

        return TableSearch(self, chooser, budget, seed)

    def partition(self, query: Query) -> list[tuple[Candidate, ...]]:
        """The classes of candidates that give the same outcome."""
        return self.classes_of(self.labels[self.query_place(query)])

    def classes_of(self, labels: Indices) -> list[tuple[Candidate, ...]]:
        classes: dict[int, list[Candidate]] = {}
        for candidate, label in zip(self.candidates, labels.tolist(), strict=True):
            classes.setdefault(label, []).append(candidate)
        return [tuple(members) for members in classes.values()]

    def query_classes(self) -> list[QueryClass[Query]]:
        """The classes of equivalent queries, cheapest first."""
        return [
            QueryClass(tuple(self.queries[place] for place in places), self.costs[places[0]])
            for places in self.equivalent_places
        ]

    @cached_property
    def places_by_cost(self) -> list[int]:
        return sorted(range(len(self.queries)), key=self.weights.__getitem__)

    @cached_property
    def equivalent_places(self) -> list[list[int]]:
        classes: dict[bytes, list[int]] = {}
        for place in self.places_by_cost:
            classes.setdefault(self.labels[place].tobytes(), []).append(place)
        return list(classes.values())


def _places(names: Iterable[Candidate], kind: str) -> dict[Candidate, int]:
    listed = [name for name, _ in zip(names, range(MAX_TABLE_SIDE + 1), strict=False)]
    if len(listed) > MAX_TABLE_SIDE:
        raise LimitError(f"the {kind} list is longer than the limit of {MAX_TABLE_SIDE:,}")
    if not listed:
        raise InputError(f"a table needs at least one {kind}")
    try:
        places = {name: place for place, name in enumerate(listed)}
    except TypeError:
        raise InputError(f"a {kind} is unhashable; use a string, a number or a tuple") from None
    if len(places) < len(listed):
        raise InputError(f"{kind} {Counter(listed).most_common(1)[0][0]!r} is listed twice")
    return places


def check_count(entries: object, count: int, what: str, each: str) -> None:
    # A mapping or a set has a length too, but would be read as its keys.
    if not isinstance(entries, Sequence | np.ndarray):
        raise InputError(f"{what} must be a list with one entry for each {each}")
    if len(entries) != count:
        raise InputError(f"{what} number {len(entries)}; give {count}, one for each {each}")


def first_alike(values: NDArray[np.generic]) -> Indices:
    """For each entry, the first column of its row that holds the same value."""
    order = np.argsort(values, axis=1, kind="stable").astype(np.int32)
    ranked = np.take_along_axis(values, order, axis=1)
    starts = np.zeros(values.shape, np.int32)
    starts[:, 1:] = (ranked[:, 1:] != ranked[:, :-1]) * np.arange(
        1, values.shape[1], dtype=np.int32
    )
    np.maximum.accumulate(starts, axis=1, out=starts)
    labels = np.empty_like(order)
    np.put_along_axis(labels, order, np.take_along_axis(order, starts, axis=1), axis=1)
    return labels


def class_sizes(labels: Indices) -> Indices:
    """Takes rows from `first_alike`. A class's first member gets its size, and the rest get 0."""
    return np.bincount(_cells(labels), minlength=labels.size).reshape(labels.shape)


def class_masses(labels: Indices, weights: Weights) -> Weights:
    """Like `class_sizes`, with the sum of the members' weights in place of their number."""
    masses = np.bincount(_cells(labels), np.tile(weights, len(labels)), labels.size)
    return np.asarray(masses, float).reshape(labels.shape)


def _cells(labels: Indices) -> Indices:
    return (labels + np.arange(0, labels.size, labels.shape[1])[:, None]).ravel()
