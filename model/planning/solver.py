"""The least loss within a budget: by one search or, where that drags, part by part."""

from contextlib import suppress
from functools import cached_property

import numpy as np
from gmpy2 import mpq

from ..deadline import Deadline, OutOfTime
from .events import Events
from .menus import ListedMenu, Menu, Option
from .problem import Budget, Outcome, Problem, Variable
from .search import Search
from .worst_search import WorstSearch

_NODES_BEFORE_FOLDING = 150
_LARGEST_PART = 12


def search(problem: Problem, budget: Budget, deadline: Deadline, nodes: float = np.inf) -> Outcome:
    if not problem.menus:
        return Outcome({}, mpq(0), mpq(0), mpq(0))
    return (WorstSearch if problem.events.worst else Search)(problem, budget, deadline).run(nodes)


class BudgetSolver:
    """Searches the problem as it is. If that drags, it folds each small part into one variable.

    Copies of a small part tie in too many ways to visit. Once folded, the copies share one menu
    and can trade places, so only one order of them is searched.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @cached_property
    def _folded(self) -> Problem | None:
        problem = self.problem
        size = min(_LARGEST_PART, len(problem.menus) - 1) if problem.step else 0
        events, parts = problem.events.fold(lambda part: 1 < len(part.members) <= size)
        variables = dict(enumerate(problem.variables))
        menus: dict[tuple[Events, tuple[Menu, ...]], Menu] = {}
        for member, part in parts.items():
            inner = Problem(part, variables)
            key = (inner.events, tuple(inner.menus))
            if key not in menus:
                menus[key] = _PartMenu(inner)
            blocks = tuple(block for variable in inner.variables for block in variable.blocks)
            variables[member] = Variable(menus[key], blocks)
        return Problem(events, variables) if parts else None

    def solve(self, budget: Budget, deadline: Deadline) -> Outcome:
        if self._folded is None:
            return search(self.problem, budget, deadline)
        outcome = search(self.problem, budget, deadline, _NODES_BEFORE_FOLDING)
        if not outcome.proved:
            with suppress(OutOfTime), deadline.with_grace().enforced():
                return outcome.joined(search(self._folded, budget, deadline))
        return outcome


class _PartMenu(ListedMenu):
    """The best that a part can do with each number of observations."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        first = np.zeros(len(problem.menus), np.int64)
        option = Option(
            problem.fewest, problem.loss(first), tuple(problem.settings(first).values())
        )
        super().__init__(option, problem.fewest + problem.step, problem.step)

    def grow(self, deadline: Deadline) -> None:
        for _ in range(1 + len(self.costs) // 8):
            deadline.check()
            assert self.beyond
            outcome = search(self._problem, Budget(self.beyond), deadline)
            if not outcome.proved:
                raise OutOfTime
            option = Option(outcome.cost, outcome.loss, tuple(outcome.settings.values()))
            is_open = outcome.loss > self._problem.least_loss()[0]
            self._extend([option], self.beyond + self.step if is_open else None)
            if self.beyond is None:
                return
