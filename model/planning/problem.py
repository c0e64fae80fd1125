"""What the search is given and what it returns: a problem, a budget and an outcome."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from math import gcd
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from ..arrays import Integers
from ..risks.exact import Exact
from .events import Events
from .menus import Menu, Option, Setting
from .objectives import Objective, mean_objective
from .twins import Twins


class Budget(NamedTuple):
    """At most `limit` observations or, if `strict`, fewer."""

    limit: Exact
    strict: bool = False

    def allows(self, cost: Exact) -> bool:
        return bool(cost < self.limit if self.strict else cost <= self.limit)


class Outcome(NamedTuple):
    """The best settings found, by block. No settings within the budget lose less than `bound`."""

    settings: dict[int, Setting]
    cost: Exact
    loss: Exact
    bound: Exact = mpq(0)

    @property
    def proved(self) -> bool:
        return bool(self.bound >= self.loss)

    def joined(self, other: "Outcome") -> "Outcome":
        """The better plan and the better bound of two searches under one budget."""
        better = other if other.loss < self.loss else self
        return better._replace(bound=max(self.bound, other.bound))


class Variable(NamedTuple):
    """Some blocks, and the menu whose options each give all of them a setting."""

    menu: Menu
    blocks: tuple[int, ...]


class Problem:
    """A loss and its variables, which are numbered afresh from 0.

    A *choice* is an array with an index into each variable's menu. A `rough` problem lacks some
    options, so its search bounds nothing.
    """

    def __init__(
        self, events: Events, variables: Mapping[int, Variable], rough: bool = False
    ) -> None:
        self.rough = rough
        self.variables = [variables[member] for member in events.members]
        self.events = events.renumbered()
        self.menus = [variable.menu for variable in self.variables]
        self.fewest: Exact = sum((menu.cost(0) for menu in self.menus), mpq(0))
        steps = {menu.step for menu in self.menus}
        self.step = 0 if 0 in steps else gcd(*steps)
        self.loss_floor = cache(self._loss_floor)

    @cached_property
    def objective(self) -> Objective:
        return mean_objective(self.events, len(self.menus))

    @cached_property
    def twins(self) -> Twins:
        return Twins(self.events, self.menus)

    @cached_property
    def in_parity(self) -> Integers:
        """1 for each variable whose error is taken on the scale of parities."""
        flags = np.full(len(self.menus), int(self.events.worst))
        for event in self.events.events:
            for clause in event.clauses:
                if len(clause.members) > 1:
                    flags[list(clause.members)] = 1
        return flags

    def usable(self, budget: Budget) -> Budget:
        """The budget without any remainder that no choice can spend."""
        if not self.step:
            return budget
        limit = budget.limit - (budget.limit - self.fewest) % self.step
        return Budget(limit if budget.allows(limit) else limit - self.step)

    def options(self, choice: Integers) -> list[Option]:
        picks = list(zip(self.menus, choice.tolist(), strict=True))
        distinct = {(menu, index): menu.option(index) for menu, index in set(picks)}
        return [distinct[pick] for pick in picks]

    def cost(self, choice: Integers) -> Exact:
        """An index past a menu's end stands for the cheapest option that it may yet list."""
        picks = Counter(zip(self.menus, choice.tolist(), strict=True))
        return sum(
            (menu.cost(index) if index < len(menu.costs) else menu.beyond or 0) * times
            for (menu, index), times in picks.items()
        )

    def loss(self, choice: Integers) -> Exact:
        return self.events.loss([option.error for option in self.options(choice)])

    def settings(self, choice: Integers) -> dict[int, Setting]:
        return self.settings_of(self.options(choice))

    def settings_of(self, options: Sequence[Option]) -> dict[int, Setting]:
        return {
            block: setting
            for variable, option in zip(self.variables, options, strict=True)
            for block, setting in zip(variable.blocks, option.settings, strict=True)
        }

    def least_loss(self) -> tuple[Exact, bool]:
        """A loss that no budget gets below, and whether all the menus are listed to their ends."""
        errors = {
            menu: menu.floor if menu.beyond else menu.option(len(menu.costs) - 1).error
            for menu in set(self.menus)
        }
        complete = not any(menu.beyond for menu in errors)
        return self.events.loss([errors[menu] for menu in self.menus]), complete

    def _loss_floor(self, observations: int) -> Exact:
        """A quick lower bound on the loss of any choice within that many observations."""
        errors = {menu: menu.error_floor(observations) for menu in set(self.menus)}
        return self.events.loss([errors[menu] for menu in self.menus])

    def rounded(self) -> "Problem | None":
        """The same problem on the rounded menus, if any menu has one."""
        if all(menu.rounded is menu for menu in self.menus):
            return None
        variables = (one._replace(menu=one.menu.rounded) for one in self.variables)
        return Problem(self.events, dict(enumerate(variables)))
