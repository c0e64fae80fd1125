"""A menu: the ways to spend observations on one variable, cheapest first, listed as needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import gmpy2
import numpy as np

from ..arrays import Floats
from ..deadline import Deadline
from ..experiment.schedule import MAX_REPEATS, Block
from ..risks.exact import Exact


class Setting(NamedTuple):
    """The repeats and the lead of one block, as in the experiment file."""

    repeats: int | None
    lead: int | None = None

    def applied_to(self, block: Block) -> Block:
        return replace(block, repeats=self.repeats, lead=self.lead)


class Option(NamedTuple):
    """Expected observations, the chance of an error, and a setting for each block."""

    cost: Exact
    error: Exact
    settings: tuple[Setting, ...]


class Menu(ABC):
    """The options of one variable.

    Along a menu the costs rise, and the errors never do.

    `costs` and `logs` (the logarithms of the errors) are floats, for filtering only. Every useful
    option that is not yet listed costs at least `beyond`, which is None once there is no such
    option. Costs differ by multiples of `step`, or by any fraction if `step` is 0. No option costs
    more than `most` or has an error below `floor`.
    """

    costs: Floats
    logs: Floats
    beyond: Exact | None
    step: int
    most: int = MAX_REPEATS
    floor: Exact = gmpy2.mpq(0)

    @abstractmethod
    def option(self, index: int) -> Option: ...

    @abstractmethod
    def grow(self, deadline: Deadline) -> None:
        """Raise `beyond`. Listed options keep their places."""

    def cost(self, index: int) -> Exact:
        return self.option(index).cost

    def enough(self, error: Exact) -> Option | None:
        """An option that errs about this seldom, if one is quick to find. It may be too long."""
        places = np.flatnonzero(self.logs <= float(gmpy2.log(error)))
        return self.option(int(places[0])) if len(places) else None

    def error_floor(self, observations: int) -> Exact:
        """A quick lower bound on the error of any option within that cost, listed or not."""
        return self.floor

    @property
    def rounded(self) -> "Menu":
        """A copy whose errors are a little too low but far quicker to find, or else this menu."""
        return self


class ListedMenu(Menu):
    """A menu whose options are each worked out exactly."""

    def __init__(self, first: Option, beyond: Exact | None, step: int) -> None:
        self._options: list[Option] = []
        self.costs = self.logs = np.zeros(0)
        self.step = step
        self._extend([first], beyond)

    def option(self, index: int) -> Option:
        return self._options[index]

    def _extend(self, options: Iterable[Option], beyond: Exact | None) -> None:
        """List the options that err less than all cheaper ones."""
        for option in sorted(options, key=lambda one: (one.cost, one.error)):
            if not self._options or option.error < self._options[-1].error:
                self._options.append(option)
                self.costs = np.append(self.costs, float(option.cost))
                self.logs = np.append(self.logs, float(gmpy2.log(option.error)))
        self.beyond = beyond if self._options[-1].error > self.floor else None
