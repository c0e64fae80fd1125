"""The fewest observations that reach a target, by bisection over budgets."""

from collections.abc import Callable
from contextlib import suppress

from gmpy2 import mpq

from ..deadline import Deadline, OutOfTime
from ..risks.exact import Exact
from .first_plan import first_plan
from .goal import Goal
from .out_of_reach import OutOfReach
from .problem import Budget, Outcome, Problem
from .solver import BudgetSolver, search

# A budget that is tried is at least this share of the best plan's observations.
_STEP = mpq(7, 8)


class TargetSearch:
    """Closes in on the fewest observations, from above and from below.

    `best` is the cheapest plan found that meets the target. None costs less than `fewest`.
    """

    def __init__(self, goal: Goal, target: Exact, deadline: Deadline) -> None:
        self._goal, self._target, self._deadline = goal, target, deadline
        self.best: Outcome | None = None
        self.fewest = mpq(0)
        self._last_moment = deadline.with_grace()

    def run(self, rough: Problem | None, solver: BudgetSolver) -> None:
        """Raises `OutOfReach` if no schedule meets the target."""
        problem = solver.problem
        self._check_reach(problem)
        self.fewest = problem.fewest
        self.best = first_plan(rough or problem, self._meets)
        rounded = None if rough else problem.rounded()
        with suppress(OutOfTime), self._last_moment.enforced():
            if rough:
                self._approach(rough)
            elif rounded:
                # Exact errors are slow here, so find the place with errors that are a little low.
                guide = TargetSearch(self._goal, self._target, self._deadline)
                guide._approach(rounded)
                self.fewest = guide.fewest
                self._approach(problem, guide.best and guide.best.cost)
            if not self.best or not (rough or rounded):
                self._approach(problem)
            self._settle(solver)
            if rough:  # What the full menus have listed by now raises `fewest`.
                self._approach(problem)

    def _meets(self, loss: Exact) -> bool:
        return self._goal.meets(loss, self._target)

    def _attempt(
        self, solve: Callable[[Budget], Outcome], problem: Problem, budget: Budget
    ) -> bool:
        """Whether the plan found within the budget meets the target."""
        self._last_moment.check()
        outcome = solve(budget)
        if self._meets(outcome.loss):
            self.best = min(outcome, self.best or outcome, key=lambda one: one.cost)
            return True
        if not problem.rough and not self._meets(outcome.bound):
            self.fewest = max(self.fewest, problem.usable(budget).limit + problem.step)
        return False

    def _approach(self, problem: Problem, guess: Exact | None = None) -> None:
        """Raise the budget until it is enough, then bisect, with searches that do not branch."""

        def solve(budget: Budget) -> Outcome:
            return search(problem, budget, self._deadline, nodes=0)

        self.fewest = max(self.fewest, problem.fewest)
        short, limit = problem.fewest, guess or problem.fewest
        stride = mpq(problem.step or 1) if guess else limit
        while not self.best or (guess and limit < self.best.cost):
            if self._attempt(solve, problem, Budget(limit)):
                break
            if not self._may_go_past(problem, limit):
                return
            short, limit = limit, mpq(min(limit + stride, self._goal.most_observations))
            stride *= 2
        short = max(short, self.fewest - problem.step)
        while self.best and self.best.cost - short > (problem.step or mpq(1, 8)):
            # The best plan is mostly near the end, and budgets far below it are slow to search.
            middle = max(short + problem.step, (short + self.best.cost) / 2, self.best.cost * _STEP)
            if not self._attempt(solve, problem, Budget(middle)):
                short = problem.usable(Budget(middle)).limit

    def _may_go_past(self, problem: Problem, tried: Exact) -> bool:
        most = self._goal.most_observations
        if problem.rough:
            return (
                self._meets(problem.least_loss()[0]) and tried < most and not self._deadline.passed
            )
        # Menus that have grown to their end may show a higher floor than they did at first.
        # After the deadline they stop growing, so a budget that fails then shows nothing.
        self._check_reach(problem, is_exhausted=tried >= most and not self._deadline.passed)
        return tried < most and not self._last_moment.passed

    def _check_reach(self, problem: Problem, is_exhausted: bool = False) -> None:
        goal = self._goal
        floor, complete = problem.least_loss()
        practical = max(floor, problem.loss_floor(goal.most_observations))
        # An open menu only nears its floor, but the worst diagnosis may not depend on that menu.
        endless = not complete and (goal.loss != "diagnosis" or not self._target)
        if not self._meets(floor) or (endless and goal.equals(floor, self._target)):
            raise OutOfReach(floor, practical, endless)
        if is_exhausted or not self._meets(practical):
            most = min(goal.most_observations, sum(menu.most for menu in problem.menus))
            raise OutOfReach(practical, practical, most=most)

    def _settle(self, solver: BudgetSolver) -> None:
        """Prove that no cheaper plan meets the target, then take the best at that cost."""
        problem = solver.problem

        def solve(budget: Budget) -> Outcome:
            return solver.solve(budget, self._deadline)

        while self.best and self.fewest < self.best.cost and not self._deadline.passed:
            cheaper = self._attempt(solve, problem, Budget(self.best.cost, strict=True))
            if cheaper and self.fewest < self.best.cost:
                self._attempt(solve, problem, Budget((self.fewest + self.best.cost) / 2))
        self._last_moment.check()
        if self.best:
            self.best = solve(Budget(self.best.cost)).joined(self.best._replace(bound=mpq(0)))
