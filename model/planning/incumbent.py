"""The best choice so far, and the floating-point view of the options that filters its rivals."""

import numpy as np
from gmpy2 import mpq

from ..arrays import Floats, Integers
from ..deadline import Deadline, OutOfTime
from ..risks.exact import Exact
from .knapsack import first_and_last
from .menus import Menu
from .objectives import Objective
from .problem import Budget, Problem

# Errors far below these logarithms add up linearly, so they may all be scaled by one factor.
_SCALED_TO, _CLIPPED_AT = -200.0, -100.0


class Outgrown(Exception):
    """The best choice may lie past what these menus list."""

    def __init__(self, menus: set[Menu]) -> None:
        self.menus = menus


class Incumbent:
    """The best choice that the search has found so far.

    The options of all menus stand end to end in `costs` and `logs`, and `owners` has the variable
    of each. A *place* is an index into those arrays, and a choice is one place for each variable.

    A menu that may still grow ends in a stand-in for the options that it has yet to list. The
    stand-in is as cheap as any of those and has no error, so it bounds them all. Floats decide only
    where they differ by more than `tolerance`, and exact fractions decide the rest.
    """

    def __init__(
        self,
        problem: Problem,
        objective: Objective,
        budget: Budget,
        indices: Integers,
        deadline: Deadline,
    ) -> None:
        self._deadline = deadline
        self.problem, self._objective, self._budget = problem, objective, budget
        self.indices = indices
        self._loss: Exact | None = None
        menus = problem.menus
        rows = {menu: _row(menu) for menu in set(menus)}
        self.costs, self.logs = np.concatenate([rows[menu] for menu in menus], axis=1)
        self.owners = np.repeat(np.arange(len(menus)), [rows[menu].shape[1] for menu in menus])
        self.starts = first_and_last(self.owners)[0]
        self.listed = np.array([len(menu.costs) for menu in menus])
        self._margin = 0 if problem.step else 1e-12 * float(budget.limit)
        self.limit = float(budget.limit) + self._margin
        self.may_grow = True
        self.unlisted = np.inf  # The best value that needs a menu to grow when it no longer may.

        # A hundred times the rounding of the menus' logarithms, as the loss's scales magnify it.
        largest = max(self.costs.max(), -self.logs[self.logs > -np.inf].min(initial=0))
        margins = 1 - np.exp(self.logs[self.starts]) * (1 + problem.in_parity)
        self.tolerance = 1e-13 * (1000 + largest) / max(margins.min(), 1e-16)

    @property
    def places(self) -> Integers:
        return self.starts + self.indices

    @property
    def cutoff(self) -> float:
        return float(self.value * (1 + self.tolerance))

    @property
    def loss(self) -> Exact:
        if self._loss is None:
            self._loss = self.problem.loss(self.indices)
        return self._loss

    def rebase(self, free: Integers) -> None:
        """Measure the loss from the point where these variables have no error."""
        self._free = np.zeros(len(self.starts), bool)
        self._free[free] = True
        largest = self.logs[self.places[free]].max(initial=-np.inf)
        logs = self.logs
        if -np.inf < largest < _SCALED_TO:
            scaled = np.minimum(logs + (_SCALED_TO - largest), _CLIPPED_AT)
            logs = np.where(self._free[self.owners], scaled, logs)
        self.errors: Floats = np.exp(logs)
        self.base = np.where(self._free, 0, self.errors[self.places])
        self.value = self.value_at(self.places)

    def value_at(self, places: Integers) -> float:
        return self._objective.rise(self.base, self.errors[places])

    def affords(self, places: Integers) -> bool:
        spare = self.limit - self.costs[places].sum()
        if spare < 0 or spare >= 2 * self._margin:
            return bool(spare >= 0)
        return self._budget.allows(self.problem.cost(places - self.starts))

    def consider(self, places: Integers, is_no_worse: bool = False) -> bool:
        """Adopt the choice if it is within the budget and strictly better.

        Raises `OutOfTime` if that takes fractions and the deadline passes. A choice that
        `is_no_worse` is then adopted unchecked.
        """
        indices = self.problem.twins.sort(places - self.starts)
        if (indices == self.indices).all() or not self.affords(places):
            return False
        value, loss = self.value_at(places), None
        if value > self.cutoff:
            return False
        if len(past := np.flatnonzero(indices >= self.listed)):
            if self.may_grow:
                raise Outgrown({self.problem.menus[variable] for variable in past})
            self.unlisted = min(self.unlisted, value)
            return False
        if value >= self.value * (1 - self.tolerance):
            try:
                self._deadline.check()
                with self._deadline.enforced():
                    if (loss := self.problem.loss(indices)) >= self.loss:
                        return False
            except OutOfTime:
                if not is_no_worse:
                    raise
        self.indices, self.value, self._loss = indices, value, loss
        return True

    def exact_bound(self, bound: float) -> Exact:
        """Turn a lower bound on the objective into an exact lower bound on the loss.

        The objective is a concave function of the loss, so scaling the loss in proportion is safe.
        """
        bound = min(bound, self.unlisted)
        if bound == np.inf:
            return self.loss
        none = mpq(0)
        options = zip(self._free, self.problem.options(self.indices), strict=True)
        base = self.problem.events.loss([none if free else one.error for free, one in options])
        share = min(bound / self.value, 1) - 2 * self.tolerance if self.value else 0
        return base + (self.loss - base) * mpq(max(share, 0))


def _row(menu: Menu) -> Floats:
    if menu.beyond is None:
        return np.stack([menu.costs, menu.logs])
    return np.stack([np.append(menu.costs, float(menu.beyond)), np.append(menu.logs, -np.inf)])
