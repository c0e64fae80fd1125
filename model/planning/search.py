"""Branch and bound over the variables' options.

The options of all menus stand end to end, as `Incumbent` describes. A *box* is one node of the
search: the places of the options that are still open there.
"""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..deadline import Deadline, OutOfTime
from .incumbent import Incumbent, Outgrown
from .knapsack import Relaxation, first_and_last, relax
from .objectives import Objective, Slope
from .problem import Budget, Outcome, Problem

_DESCENTS = 8


class _Node(NamedTuple):
    """A box with a lower bound on its values. It is to be cut in two after the place `split`."""

    bound: float
    box: Integers
    split: int


class Search:
    """Finds the least loss within a budget, which must allow the problem's fewest observations."""

    def __init__(self, problem: Problem, budget: Budget, deadline: Deadline) -> None:
        self._problem, self._budget, self._deadline = problem, problem.usable(budget), deadline
        self._objective = self._new_objective()
        self._last_moment = deadline.with_grace()

    def _new_objective(self) -> Objective:
        return self._problem.objective

    def run(self, most_nodes: float = np.inf) -> Outcome:
        problem = self._problem
        indices, may_grow = np.zeros(len(problem.menus), np.int64), True
        while True:
            self._best = Incumbent(
                problem, self._objective, self._budget, indices, self._last_moment
            )
            self._best.may_grow = may_grow
            try:
                bound = self._best.exact_bound(self._explore(most_nodes))
                indices = self._best.indices
                return Outcome(
                    problem.settings(indices), problem.cost(indices), self._best.loss, bound
                )
            except Outgrown as outgrown:
                indices = self._best.indices
                for menu in outgrown.menus:
                    try:
                        with self._last_moment.enforced():
                            menu.grow(self._deadline)
                    except OutOfTime:
                        may_grow = False

    def _explore(self, most_nodes: float) -> float:
        """The least value that is not ruled out; infinity if the incumbent is proved best."""
        bound, order = 0.0, count()
        try:
            root = self._root()
            heap = [(root.bound, 0, root)] if root else []
            while heap and heap[0][0] <= self._best.cutoff:
                bound, _, (_, box, split) = heapq.heappop(heap)
                if next(order) >= most_nodes or self._deadline.passed:
                    return bound
                others = self._best.owners[box] != self._best.owners[split]
                for side in (box <= split, box > split):
                    if node := self._narrow(box[others | side]):
                        heapq.heappush(heap, (max(bound, node.bound), -next(order), node))
        except OutOfTime:  # No open box has a lower bound than the one that was being cut.
            return bound
        return np.inf

    def _root(self) -> _Node | None:
        best = self._best
        box = np.arange(len(best.owners))
        best.rebase(self._free(box))
        self._level()
        while True:  # Once a variable is settled, its error need not blur the floats of the others.
            free = self._free(box)
            best.rebase(free)
            self._descend(box)
            node = self._narrow(box)
            if node is None or not self._should_rebase(free, self._free(node.box)):
                return node
            box = node.box

    def _should_rebase(self, before: Integers, after: Integers) -> bool:
        logs = self._best.logs[self._best.places]
        return bool(len(after) and logs[after].max() < logs[before].max() - 1)

    def _free(self, box: Integers) -> Integers:
        return np.flatnonzero(np.bincount(self._best.owners[box]) > 1)

    def _level(self) -> None:
        """Make a first choice by always giving the next step to the variable that errs most."""
        best = self._best
        steps = np.flatnonzero(best.owners[1:] == best.owners[:-1])
        steps = steps[np.argsort(-best.logs[steps], kind="stable")]
        spent = best.costs[best.starts].sum() + np.cumsum(np.diff(best.costs)[steps])
        taken = np.bincount(best.owners[steps[spent <= best.limit]], minlength=len(best.starts))
        for indices in (np.minimum(taken, best.listed - 1), taken):
            # Longer blocks never err more, so no fractions are needed to prefer them.
            best.consider(best.starts + indices, is_no_worse=bool((indices >= best.indices).all()))

    def _descend(self, box: Integers) -> None:
        """Improve the incumbent by following the loss's tangent there."""
        best = self._best
        for _ in range(_DESCENTS):
            here = best.errors[best.places]
            relaxed, _ = self._relax(box, self._objective.slopes(here, here, np.inf))
            # A near tie takes exact fractions, which is not worth it for a mere guess.
            is_clear = best.value_at(box[relaxed.choice]) < best.value * (1 - best.tolerance)
            if not is_clear or not best.consider(box[relaxed.choice]):
                return

    def _relax(self, box: Integers, slopes: list[Slope]) -> tuple[Relaxation, Floats]:
        """The relaxation, and the least that each option adds over its variable's best option."""
        self._last_moment.check()
        best = self._best
        owners, errors = best.owners[box], best.errors[box]
        values = np.zeros(len(box))
        for scale, weights in slopes:
            if weights.any():
                values += weights[owners] * scale(errors)
        values -= values[first_and_last(owners)[1]][owners]
        return relax(owners, best.costs[box], values, best.limit), values

    def _trim(self, box: Integers) -> Integers | None:
        """Drop options that break the twins' order or the budget. None if that empties a menu."""
        self._last_moment.check()
        best = self._best
        while True:
            owners = best.owners[box]
            first, last = first_and_last(owners)
            if not len(box) or len(first) < len(best.starts):
                return None
            least, most = self._problem.twins.narrow(
                box[first] - best.starts, box[last] - best.starts
            )
            indices, costs = box - best.starts[owners], best.costs[box]
            keep = (least[owners] <= indices) & (indices <= most[owners])
            keep &= costs - costs[first][owners] <= best.limit - costs[first].sum()
            if keep.all():
                return box
            box = box[keep]

    def _start(self, corner: Integers) -> float:
        """The value that the slopes rise from."""
        return self._best.value_at(corner)

    def _narrow(self, box: Integers) -> _Node | None:
        """Shrink a box while that pays. None once nothing in it can beat the incumbent."""
        best = self._best
        while (trimmed := self._trim(box)) is not None:
            box = trimmed
            first, last = first_and_last(best.owners[box])
            if best.affords(box[last]):
                best.consider(box[last])
                return None
            start = self._start(box[last])
            if start > best.cutoff or len(box) == len(first):
                return None
            corners = best.errors[box[last]], best.errors[box[first]]
            slopes = self._objective.slopes(*corners, best.cutoff - start)
            relaxed, values = self._relax(box, slopes)
            improved = best.consider(box[relaxed.choice])
            keep = relaxed.penalties <= best.cutoff - start - relaxed.bound
            if not improved and keep.sum() > 0.95 * len(box):
                bend = best.value_at(box[relaxed.choice]) - start - values[relaxed.choice].sum()
                split = _split(relaxed, values, first, last, bend)
                return _Node(start + relaxed.bound, box[keep], box[split])
            box = box[keep]
        return None


def _split(
    relaxed: Relaxation, values: Floats, first: Integers, last: Integers, bend: float
) -> int:
    """The place after which to cut the box, which is where its bound is weakest.

    The bound loses by taking a fraction of a step, and by `bend`, the gap between the loss and its
    chord. The cut is at that step if it loses more, and otherwise in the widest variable.
    """
    if relaxed.unspent > max(bend, 0):
        return relaxed.split
    widths = np.where(first < last, values[first], -1)
    widest = np.flatnonzero(widths >= widths.max() * (1 - 1e-9))
    variable = widest[len(widest) // 2]  # Among twins this halves the class.
    return int(max(relaxed.choice[variable] - 1, first[variable]))
