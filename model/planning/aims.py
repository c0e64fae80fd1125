"""The aims of a plan: the least loss within a budget, or the fewest observations for a target."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from gmpy2 import mpq

from .. import fields
from ..deadline import Deadline, OutOfTime
from ..errors import ExperimentError, LimitError
from ..experiment import Number
from ..risks.exact import Exact
from .goal import Goal
from .out_of_reach import OutOfReach
from .own_schedule import OwnSchedule
from .problem import Budget, Outcome, Problem
from .solver import BudgetSolver, search
from .target import TargetSearch


class Searchable(Protocol):
    """What an aim searches: the variables of one plan, with their menus.

    `solver` holds a problem, and `rough` may be a quicker one that lacks some of its options.

    `unused` counts the blocks that belong to no variable.
    """

    solver: BudgetSolver
    rough: Problem | None
    unused: Exact


class Aim(ABC):
    """What a plan is to achieve, and how to search for it.

    Here an outcome's cost counts every block, also those that the loss does not use.
    """

    @abstractmethod
    def rank(self, outcome: Outcome) -> tuple[Exact, Exact]:
        """The figure to make least, and then the figure that breaks ties."""

    @abstractmethod
    def admits(self, outcome: Outcome) -> bool:
        """Whether the outcome keeps to the budget, or meets the target."""

    @abstractmethod
    def search(self, variables: Searchable, deadline: Deadline) -> tuple[Outcome | None, Exact]:
        """The best outcome found, and a lower bound on the first figure of any outcome's rank."""

    @abstractmethod
    def is_rival(self, own: OwnSchedule, found: Sequence[Outcome]) -> bool:
        """Whether the experiment's own schedule meets this aim, and may beat what was found."""

    @abstractmethod
    def shown(self, bound: Exact) -> Exact:
        """A bound from `search` as the user sees it."""

    @abstractmethod
    def reach(self, best: Outcome) -> Exact:
        """The most observations that a better plan could have."""

    def refusal(self, own: OwnSchedule) -> Exception:
        """Why there is no plan."""
        return LimitError("no plan was found in time; raise `time_limit`")


class WithinBudget(Aim):
    """The least loss in at most `limit` observations."""

    def __init__(self, goal: Goal, budget: Number) -> None:
        self._goal, self.limit = goal, mpq(fields.exact_number(budget, "`budget`"))
        if self.limit < goal.blocks:
            raise ExperimentError(
                f"`budget`: {fields.show(budget)} is too small; each of the {goal.blocks:,} blocks "
                "takes one observation at least"
            )
        if self.limit > goal.most_observations:
            raise LimitError(
                f"`budget`: {fields.show(budget)} is past the limit of {goal.most_observations:,}"
            )

    def rank(self, outcome: Outcome) -> tuple[Exact, Exact]:
        return outcome.loss, outcome.cost

    def admits(self, outcome: Outcome) -> bool:
        return bool(outcome.cost <= self.limit)

    def search(self, variables: Searchable, deadline: Deadline) -> tuple[Outcome, Exact]:
        budget, rough = Budget(self.limit - variables.unused), variables.rough
        first = search(rough, budget, deadline, nodes=0) if rough else None
        outcome = variables.solver.solve(budget, deadline)
        if first:
            outcome = outcome.joined(first._replace(bound=mpq(0)))
        bound = outcome.bound
        if not outcome.proved:
            with suppress(OutOfTime), deadline.with_grace().enforced():
                bound = max(bound, variables.solver.problem.loss_floor(int(self.limit)))
        return outcome._replace(cost=outcome.cost + variables.unused), bound

    def is_rival(self, own: OwnSchedule, found: Sequence[Outcome]) -> bool:
        return bool(own.cost <= self.limit)

    def shown(self, bound: Exact) -> Exact:
        return self._goal.rounded_risk(bound)

    def reach(self, best: Outcome) -> Exact:
        return self.limit


class ReachTarget(Aim):
    """The fewest observations that meet a target. `out_of_reach` says why a search found none."""

    def __init__(self, goal: Goal, target: Exact) -> None:
        self._goal, self._target = goal, target
        self._fewest = mpq(goal.blocks)
        self.out_of_reach: OutOfReach | None = None

    def rank(self, outcome: Outcome) -> tuple[Exact, Exact]:
        return outcome.cost, outcome.loss

    def admits(self, outcome: Outcome) -> bool:
        return self._goal.meets(outcome.loss, self._target)

    def search(self, variables: Searchable, deadline: Deadline) -> tuple[Outcome | None, Exact]:
        closing, self.out_of_reach = TargetSearch(self._goal, self._target, deadline), None
        try:
            closing.run(variables.rough, variables.solver)
        except OutOfReach as reason:
            self.out_of_reach = reason
        self._fewest = max(mpq(self._goal.blocks), closing.fewest + variables.unused)
        best = closing.best and closing.best._replace(cost=closing.best.cost + variables.unused)
        return best, self._fewest

    def is_rival(self, own: OwnSchedule, found: Sequence[Outcome]) -> bool:
        is_short = all(own.cost <= one.cost for one in found)
        return is_short and self.admits(own.outcome)

    def shown(self, bound: Exact) -> Exact:
        return bound

    def reach(self, best: Outcome) -> Exact:
        return best.cost

    def refusal(self, own: OwnSchedule) -> Exception:
        if self.out_of_reach:
            return self.out_of_reach.explained(self._goal, self._target, own)
        return LimitError(
            "`target`: no plan that reaches it was found in time, and none has fewer than "
            f"{int(self._fewest):,} observations; raise `time_limit` or the target"
        )
