"""The adaptive loop's view of a ring: the entries are neighbourhoods, and rows are constructed."""

from collections.abc import Hashable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from .amounts import Amount
from .choice import Belief, Chooser, check_objective
from .evidence import Readings
from .ring import RingAutomata, row_text
from .row_choosers import BEST_UNLISTED, ROW_CHOOSERS, every_row
from .row_task import RowTask
from .table import Indices

_TESTING_BREADTH = 16


class RingSearch:
    """The `QuerySearch` of a ring.

    A chooser may miss a useful row that exists. The cheapest useful row is then taken.
    """

    def __init__(
        self, ring: RingAutomata, chooser: Chooser | None, budget: Amount | None, seed: int
    ) -> None:
        self._ring, self._language, self._most = ring, ring.language, ring.most(budget)
        self._chance = np.random.default_rng(abs(seed))
        if chooser is None:
            whole = RowTask(self._language, self._most, ring.tables, np.ones(len(ring.candidates)))
            chooser = BEST_UNLISTED if every_row(whole) is None else "identification"
        if not callable(chooser):
            check_objective(chooser, list(ROW_CHOOSERS))
        self.chooser: Chooser = chooser
        self._choose = chooser if callable(chooser) else ROW_CHOOSERS[chooser]
        self._least_prices = self._language.entry_prices.min(axis=1)
        self.required = np.ones(len(ring.tables), bool)

    def cost(self, query: str) -> Fraction:
        return self._ring.cost(query)

    def alike(self, candidates: Indices) -> bool:
        tables = self._ring.tables[:, candidates][self._least_prices <= self._ring.most(None)]
        return bool((tables == tables[:, :1]).all())

    def separating(self, belief: Belief, left: Fraction | None) -> list[str]:
        tables = self._ring.tables[:, belief.alive]
        task = RowTask(self._language, self._within(left), tables, belief.weights, belief.utilities)
        if not len(task.disputed):
            return []
        return self._showing(self._choose(task, self._chance), task.disputed)

    def testing(self, entries: NDArray[np.bool_], left: Fraction | None) -> list[str]:
        most = self._within(left)
        wanted = np.flatnonzero(entries & (self._least_prices <= most))
        if not len(wanted):
            return []
        # A dear entry counts for more, since a cheap one comes by the way.
        scores = 1.0 + self._least_prices[wanted] / max(1, self._least_prices[wanted].mean())
        rows = self._language.beam(most, lambda shown: shown[:, wanted] @ scores, _TESTING_BREADTH)
        return self._showing(rows[0], wanted)

    def read(self, query: str, outcome: Hashable, candidates: Indices) -> Readings:
        windows = self._language.windows(self._ring.cells(query))
        entries, places, reads = np.unique(windows, return_inverse=True, return_counts=True)
        ones = np.bincount(places[self._ring.cells(outcome) > 0], minlength=len(entries))
        predicted = self._ring.tables[np.ix_(entries, candidates)]
        return Readings(entries, reads, np.where(predicted, (reads - ones)[:, None], ones[:, None]))

    def _within(self, left: Fraction | None) -> int:
        return min(self._most, self._ring.most(left))

    def _showing(self, row: Indices, entries: Indices) -> list[str]:
        if not np.isin(entries, row).any():
            row = self._language.cheapest(entries)
        return [row_text(self._language.cells(row))]
