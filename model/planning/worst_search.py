"""The search for the least error of the worst of several parities.

Many choices have the same worst parity, and so tie. Only options that could be strictly better are
kept open, and exact fractions decide that wherever floats cannot.
"""

from bisect import bisect_left
from functools import cache, partial

import numpy as np

from ..arrays import Floats, Integers
from ..risks.exact import Exact, product
from .events import Events
from .knapsack import first_and_last
from .menus import Menu
from .objectives import Incidence, Objective, Slope, parity_scale
from .search import Search

_REWEIGHTINGS = 24


class _WorstParity(Objective):
    """The worst parity, on the scale where each is a sum. Any weighted mean bounds it below."""

    def __init__(self, events: Events, size: int) -> None:
        self.parities = Incidence([event.members for event in events.events], size)
        self.weights = np.full(len(events.events), 1 / len(events.events))

    def sums(self, errors: Floats) -> Floats:
        return self.parities.row_sums(parity_scale(errors))

    def rise(self, low: Floats, high: Floats) -> float:
        return float(self.sums(high).max())

    def slopes(self, best: Floats, worst: Floats, room: float) -> list[Slope]:
        return [Slope(parity_scale, self.parities.column_sums(self.weights))]


class WorstSearch(Search):
    """The search for the loss `diagnosis`, which is a maximum where the others are sums."""

    def _new_objective(self) -> Objective:
        self._worst = _WorstParity(self._problem.events, len(self._problem.menus))
        self._parity_error = cache(_parity_error)
        return self._worst

    def _free(self, box: Integers) -> Integers:
        return np.arange(len(self._problem.menus))  # A maximum has no fixed part to leave out.

    def _start(self, corner: Integers) -> float:
        return float(self._worst.weights @ self._worst.sums(self._best.errors[corner]))

    def _descend(self, box: Integers) -> None:
        """Move weight to the parities that come out worst, and keep the best bound's weights."""
        best, worst = self._best, self._worst
        if self._trim(box) is None:
            return
        corner = box[first_and_last(best.owners[box])[1]]
        tried = []
        for turn in range(_REWEIGHTINGS):
            relaxed, _ = self._relax(box, worst.slopes(best.base, best.base, np.inf))
            best.consider(box[relaxed.choice])
            tried.append((self._start(corner) + relaxed.bound, worst.weights))
            sums = worst.sums(best.errors[box[relaxed.choice]]) + 1e-9 * best.value + 1e-300
            weights = worst.weights * (sums / sums.max()) ** (2 / (3 + turn))
            worst.weights = weights / weights.sum()
        worst.weights = max(tried, key=lambda one: one[0])[1]

    def _trim(self, box: Integers) -> Integers | None:
        """Also drop the options that leave a parity no better than the incumbent's worst."""
        best, parities = self._best, self._worst.parities
        while (trimmed := super()._trim(box)) is not None:
            box, owners = trimmed, best.owners[trimmed]
            first, last = first_and_last(owners)
            self._try_cheapest(box, first)
            scaled = parity_scale(best.errors[box])
            sums = parities.row_sums(scaled[last])
            fullest = np.zeros(len(first))
            np.maximum.at(fullest, parities.columns, sums[parities.rows])
            reached = fullest[owners] + (scaled - scaled[last][owners])
            keep = reached <= best.cutoff
            unsure = keep & (reached >= best.value * (1 - best.tolerance))
            corner = (box[last] - best.starts).tolist()
            for variable in np.unique(owners[unsure]).tolist():
                places = first[variable] + np.flatnonzero(
                    unsure[first[variable] : last[variable] + 1]
                )
                rows = parities.rows[parities.columns == variable]
                near = rows[sums[rows] >= fullest[variable] - 2 * best.tolerance * best.value]
                beats = partial(self._beats, near.tolist(), corner, variable)
                indices = (box[places] - best.starts[variable]).tolist()
                keep[places[: bisect_left(indices, True, key=beats)]] = False
            if keep.all():
                return box if self._can_mend(box, first, last) else None
            box = box[keep]
        return None

    def _try_cheapest(self, box: Integers, first: Integers) -> None:
        """Try the cheapest choice, then share the spare budget among the variables that rose."""
        best = self._best
        owners, costs = best.owners[box], best.costs[box]
        risen = box[first] > best.places
        if best.consider(box[first]):
            share = (best.limit - costs[first].sum()) / max(risen.sum(), 1)
            fits = costs - costs[first][owners] <= share * risen[owners]
            best.consider(np.maximum.reduceat(box * fits, first))

    def _can_mend(self, box: Integers, first: Integers, last: Integers) -> bool:
        """Whether the budget may be enough to improve every parity that is as bad as the worst.

        From the cheapest choice each such parity needs a step, and disjoint ones cannot share it.
        """
        best = self._best
        costs, corner = best.costs[box], (box[first] - best.starts).tolist()
        steps = np.where(first < last, costs[np.minimum(first + 1, last)] - costs[first], np.inf)
        spare, served = best.limit - costs[first].sum(), set[int]()
        sums = self._worst.sums(best.errors[box[first]])
        for row in np.flatnonzero(sums >= best.value * (1 - best.tolerance)).tolist():
            members = self._problem.events.events[row].members
            movable = [at for at in members if steps[at] < np.inf]
            if served.isdisjoint(movable) and (
                sums[row] > best.cutoff or not self._beats([row], corner, 0, corner[0])
            ):
                served.update(movable)
                spare -= steps[members].min()
        return bool(spare >= 0)

    def _beats(self, rows: list[int], corner: list[int], variable: int, index: int) -> bool:
        """Whether these parities beat the incumbent, with one variable moved to `index`."""
        problem = self._problem
        for row in rows:
            members = problem.events.events[row].members
            picks = ((problem.menus[at], index if at == variable else corner[at]) for at in members)
            listed = tuple((menu, at) for menu, at in picks if at < len(menu.costs))
            if self._parity_error(listed) >= self._best.loss:
                return False
        return True


def _parity_error(picks: tuple[tuple[Menu, int], ...]) -> Exact:
    return (1 - product(1 - 2 * menu.option(index).error for menu, index in picks)) / 2
