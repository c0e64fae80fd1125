"""The search over repeats whose errors have no formula, and are costly to find.

The usual search runs on menus of the repeats tried so far, with a stand-in for each gap between
them. Wherever it picks a stand-in, more repeats are tried. Once it picks none, it has the best.
"""

import time
from collections import defaultdict
from dataclasses import dataclass

from gmpy2 import mpq

from ...deadline import Deadline, OutOfTime, check_time
from ...risks.exact import Exact
from ..aims import Aim, ReachTarget, WithinBudget
from ..events import Events
from ..goal import EXPECTED_LOSS
from ..menus import Menu
from ..problem import Outcome, Problem, Variable
from ..solver import BudgetSolver
from .part_goal import PartGoal
from .samples import Cluster, TriedRepeats

# Once only the rules' tolerance stands in the way of a proof, the search has so many more rounds.
_ROUNDS_WITHIN_TOLERANCE = 24
_SHORT, _MOST_FILLED = 12, 24


@dataclass
class _Round:
    solver: BudgetSolver
    unused: Exact
    rough: Problem | None = None


class SampleSearch:
    """Takes turns at searching the menus and at trying more repeats.

    No block has more than `longest` repeats, and no part takes over `seconds` to solve.
    """

    def __init__(self, goal: PartGoal, longest: int, seconds: float) -> None:
        self._goal = goal
        self._events, folded = goal.events.fold(
            lambda part: any(goal.judges[at].decisions > 1 for at in part.members)
        )
        self._variables: dict[int, tuple[TriedRepeats, tuple[int, ...]]] = {}
        alike: dict[Cluster, TriedRepeats] = {}
        for member in self._events.members:
            events = folded.get(member, Events.single(member))
            tasks = (goal.tasks[at] for at in events.members)
            cluster = Cluster(
                events.renumbered(),
                tuple(task.with_repeats([1] * len(task.part.reads)) for task in tasks),
                tuple(goal.judges[at] for at in events.members),
            )
            if cluster not in alike:
                alike[cluster] = TriedRepeats(cluster, self._minimises(cluster), longest, seconds)
            blocks = tuple(index for at in events.members for index in goal.sites[at].blocks)
            self._variables[member] = alike[cluster], blocks
        self._best: Outcome | None = None
        self._bounds: dict[Aim, Exact] = defaultdict(mpq)
        self.samples = list(alike.values())
        self._unused = mpq(goal.blocks - sum(len(own) for _, own in self._variables.values()))

    def _minimises(self, cluster: Cluster) -> bool:
        """Whether the cluster's error is the very thing that its controller is designed for."""
        if self._goal.loss == EXPECTED_LOSS:
            return True
        (task, *others), judge = cluster.tasks, cluster.judges[0]
        if others or len(task.choices) > 1 or judge.decisions > 1:
            return False
        (choice,) = task.choices
        is_even = choice.prices[0] == choice.prices[1] and choice.unsure is None
        is_whole = max(choice.truths) == 1 << judge.bits[0] and len(set(choice.truths)) == 2
        return is_even and is_whole and all(read.price is None for read in task.part.reads)

    def _solve(
        self, aim: Aim, menus: dict[TriedRepeats, Menu], deadline: Deadline
    ) -> tuple[Outcome | None, Exact]:
        variables = {
            at: Variable(menus[own], blocks) for at, (own, blocks) in self._variables.items()
        }
        solver = BudgetSolver(Problem(self._events, variables))
        left = deadline.remaining()
        return aim.search(_Round(solver, self._unused), Deadline(max(left / 4, min(left, 1))))

    def _hope(self, aim: Aim, is_strict: bool, deadline: Deadline) -> tuple[Outcome | None, Exact]:
        """Search the menus that have stand-ins. Only if `is_strict` is the result a bound."""
        return self._solve(
            aim, {one: one.hopeful_menu(is_strict) for one in self.samples}, deadline
        )

    def run(self, aim: Aim, deadline: Deadline) -> tuple[Outcome | None, Exact]:
        """The best outcome found, and a lower bound on the first figure of any outcome's rank.

        If a target is shown to be out of reach, the aim is left knowing why.
        """
        self._best = None
        try:
            with deadline.with_grace().enforced():
                self._explore(aim, deadline)
        except OutOfTime:
            if not self._best:
                self._choose(aim, Deadline(0))
            if isinstance(aim, ReachTarget):
                aim.out_of_reach = None  # That would hold only for the repeats tried so far.
        return self._best, self._bounds[aim]

    def _choose(self, aim: Aim, deadline: Deadline) -> Outcome | None:
        """The best outcome among the repeats that have been tried."""
        found = self._solve(aim, {one: one.menu() for one in self.samples}, deadline)[0]
        self._best = min(filter(None, (found, self._best)), key=aim.rank, default=None)
        return self._best

    def _explore(self, aim: Aim, deadline: Deadline) -> None:
        spare = self._goal.most_observations
        if isinstance(aim, WithinBudget):
            if self._goal.experiment.length is not None:
                spare = int(aim.limit) - self._goal.blocks
            shares = {
                one: min(int(aim.limit) * one.blocks // self._goal.blocks, one.most)
                for one in self.samples
            }
            for one, share in shares.items():
                one.work_on(share)
                check_time()
            for one, share in shares.items():
                if not deadline.passed:
                    one.work_on(share - 1)
        elif not self._hope(aim, True, deadline)[0]:
            return
        while not deadline.passed:
            start = time.process_time()
            hoped = self._hope(aim, False, deadline)[0]
            if not hoped or not self._follow(hoped, spare, False, start, deadline):
                break
        self._prove(aim, spare, deadline)
        best, bound = self._best, self._bounds[aim]
        has_fixed_length = self._goal.experiment.length is not None
        if best and isinstance(aim, ReachTarget) and best.cost <= bound and has_fixed_length:
            # Of the plans that are as short, the one with the least loss is taken.
            self._prove(WithinBudget(self._goal, int(best.cost)), spare, deadline)

    def _prove(self, aim: Aim, spare: int, deadline: Deadline) -> None:
        """Try more repeats until the best outcome meets the bound, or nothing is left to try."""
        rounds = _ROUNDS_WITHIN_TOLERANCE
        slack = (1 + mpq(self._goal.experiment.tolerance)) ** 2
        round_number = 0
        while True:
            start, round_number = time.process_time(), round_number + 1
            best = self._choose(aim, deadline)
            hoped, least = self._hope(aim, True, deadline)
            self._bounds[aim] = bound = max(self._bounds[aim], least)
            is_proved = best and aim.rank(best)[0] <= bound
            if is_proved or not hoped or not rounds or deadline.passed:
                return
            if best and isinstance(aim, WithinBudget) and self.is_approximate:
                rounds -= best.loss <= bound * slack
            for one in self.samples:
                if one.is_approximate and not deadline.passed:
                    # A short block has an exact rule, which may beat a long one's rounded rule.
                    one.work_on(one.blocks + min(round_number, _SHORT, spare))
            # The splits of the best totals come first, since they improve the plan most.
            polished = best and [one.work_on(total) for one, total, _ in self._picks(best)]
            followed = self._follow(hoped, spare, True, start, deadline)
            if not (followed or any(polished or ())):
                return

    @property
    def is_approximate(self) -> bool:
        return any(one.is_approximate for one in self.samples)

    def _picks(self, outcome: Outcome) -> list[tuple[TriedRepeats, int, bool]]:
        """The distinct totals that an outcome has, and whether each is a stand-in's."""
        picks = []
        for samples, blocks in self._variables.values():
            settings = [outcome.settings[index] for index in blocks]
            gap = settings and settings[0].lead
            picks.append((samples, gap or sum(one.repeats or 0 for one in settings), bool(gap)))
        return list(dict.fromkeys(picks))

    def _follow(
        self, hoped: Outcome, spare: int, is_strict: bool, start: float, deadline: Deadline
    ) -> bool:
        """Works on the gaps that were picked, for at least as long as the search took."""
        gaps = [(one, total) for one, total, is_gap in self._picks(hoped) if is_gap]
        until = 2 * time.process_time() - start
        for one, total in gaps:
            if not deadline.passed:
                one.narrow(total, one.blocks + spare, is_strict)
        for step in range(_MOST_FILLED):
            for one, total in gaps:
                if time.process_time() < until and not deadline.passed:
                    one.work_on(min(total + step, one.blocks + spare))
        return bool(gaps)
