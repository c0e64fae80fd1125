"""The adaptive loop's view of a table: every query is listed, and is an entry of its own."""

import random
from bisect import bisect_right
from collections.abc import Hashable
from fractions import Fraction
from itertools import accumulate
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from .amounts import Amount
from .choice import OBJECTIVES, Belief, Chooser, affordable, best_row, check_objective
from .evidence import Readings
from .table import Candidate, Indices, OutcomeTable, Query, first_alike


class TableSearch(Generic[Candidate, Query]):
    """The `QuerySearch` of a table."""

    def __init__(
        self,
        table: OutcomeTable[Candidate, Query],
        chooser: Chooser | None,
        budget: Amount | None,
        seed: int,
    ) -> None:
        self.chooser: Chooser = chooser or "identification"
        check_objective(self.chooser, (*OBJECTIVES, "random"))
        self._table, self._chance = table, random.Random(seed)
        self._by_cost = np.array(affordable(table, table.places_by_cost, budget))
        self._times_asked = np.zeros(len(table.queries), np.int64)
        self.required = np.zeros(len(table.queries), bool)
        self.required[self._by_cost] = True

    def cost(self, query: Query) -> Fraction:
        return self._table.costs[self._table.query_place(query)]

    def alike(self, candidates: Indices) -> bool:
        labels = self._table.labels[:, candidates]
        return bool((labels == labels[:, :1]).all())

    def separating(self, belief: Belief, left: Fraction | None) -> list[Query]:
        places = self._by_cost
        if left is not None:
            count = bisect_right(places.tolist(), left, key=self._table.costs.__getitem__)
            places = places[:count]
        labels = first_alike(self._table.labels[places[:, None], belief.alive])
        useful = labels.any(axis=1)
        if not useful.any():
            return []
        if self.chooser == "random":
            times = self._times_asked[places]
            place = self._chance.choice(places[times == times.min()].tolist())
        else:
            best = best_row(labels[useful], self.chooser, belief.utilities, belief.weights)
            place = places[useful][best]
        return [self._table.queries[place]]

    def testing(self, entries: NDArray[np.bool_], left: Fraction | None) -> list[Query]:
        places = self._by_cost[entries[self._by_cost]].tolist()
        if left is not None:
            totals = list(accumulate(self._table.costs[place] for place in places))
            places = places[: bisect_right(totals, left)]
        return [self._table.queries[place] for place in places]

    def read(self, query: Query, outcome: Hashable, candidates: Indices) -> Readings:
        place = self._table.query_place(query)
        self._times_asked[place] += 1
        predicted = self._table.outcomes[place]
        misses = [predicted[each] not in {outcome} for each in candidates.tolist()]
        return Readings(np.array([place]), np.array([1]), np.array([misses], np.int32))
