"""The plan for a budget or a target, where the experiment has no odds of its own."""

from contextlib import suppress

from gmpy2 import mpq

from ..compile.checked_factors import checked_factors
from ..deadline import Deadline
from ..errors import ExperimentError, LimitError
from ..experiment import Experiment
from ..risks.exact import to_fraction
from .aims import Aim
from .freedom import Freedom, data_bits
from .group_goal import GroupGoal
from .menus import Setting
from .own_schedule import OwnGroups
from .problem import Outcome
from .result import Plan
from .trials import with_settings
from .variables import Variables


class GroupPlanner:
    """Searches for the repeats, and compares the result with the experiment's own schedule."""

    def __init__(
        self, experiment: Experiment, loss: str | None, tolerate: int, freedom: Freedom
    ) -> None:
        self._freedom = freedom
        once = [Setting(1).applied_to(block) for block in experiment.schedule]
        self._factors = checked_factors(experiment.replace(schedule=once))
        self.goal = GroupGoal(self._factors, loss, tolerate)
        self._own = OwnGroups(experiment, self._factors, self.goal, freedom)
        self._searches = [Variables(self._factors, self.goal, freedom)]
        if self._searches[0].coupled:
            # That search is slow. The best plan without the limit may fit, and at least bounds it.
            unlimited = freedom._replace(max_state_bits=None)
            self._searches.insert(0, Variables(self._factors, self.goal, unlimited))

    def best(self, aim: Aim, seconds: float) -> Plan:
        deadline, found, bound = Deadline(seconds), list[Outcome](), mpq(0)
        for place, variables in enumerate(self._searches):
            share = deadline.remaining() / (len(self._searches) - place)
            outcome, least = aim.search(variables, Deadline(share))
            bound = max(bound, least)
            if outcome and self._fits(outcome):
                found.append(outcome)
            if any(aim.rank(one)[0] <= bound for one in found):
                break
        with suppress(LimitError):  # A schedule whose risk cannot be worked out is no rival.
            if self._own.allowed and aim.is_rival(self._own, found):
                found.append(self._own.outcome)
        if not found:
            raise self._refusal(aim)
        best = min(found, key=aim.rank)
        proved = aim.rank(best)[0] <= bound
        risk = self.goal.risk(best.loss)
        planned = with_settings(self._factors, best.settings).experiment
        return Plan(
            planned.replace(),  # A fresh experiment, checked as a loaded one is.
            self.goal.loss,
            risk.mean,
            to_fraction(best.cost),
            optimal=proved,
            bound=None if proved else to_fraction(aim.shown(bound)),
            restrictions=variables.restrictions(aim.reach(best)),
            tolerate=self.goal.tolerate,
            channel_risk=(
                to_fraction(self.goal.of_channel(best.loss)) if self.goal.channels > 1 else None
            ),
            exact=risk.is_exact,
        )

    def _fits(self, outcome: Outcome) -> bool:
        """Only a coupled search can return a plan that takes too many state bits."""
        if not self._searches[-1].coupled:
            return True
        return self._freedom.has_room(with_settings(self._factors, outcome.settings))

    def _refusal(self, aim: Aim) -> Exception:
        if not self._freedom.has_room(self._factors):
            return ExperimentError(
                f"`max_state_bits`: one observation a block takes {data_bits(self._factors)} state "
                "bits, and no longer plan was found that fits and meets the goal; allow more"
            )
        return aim.refusal(self._own)
