"""The plan for a budget or a target, where the experiment has its own odds."""

from contextlib import suppress
from functools import cached_property

from gmpy2 import mpq

from ...deadline import Deadline
from ...errors import ExperimentError, LimitError
from ...experiment import Experiment
from ...risks import Risks, risk
from ...risks.exact import Exact, to_fraction
from ..aims import Aim
from ..freedom import Freedom
from ..goal import EXPECTED_LOSS
from ..menus import Setting
from ..problem import Outcome
from ..restrictions import NO_EARLY_END, basic_restrictions
from ..result import OUT_OF_TIME, Plan
from .part_goal import PartGoal
from .rescheduling import TOO_LARGE, check_plannable, tolerance_restriction, with_repeats
from .sample_search import SampleSearch
from .stopping import stopping_plans

# Where the file prices an observation, caps are tried up to this, or four times its own.
_LONGEST_CAP = 64


class _Checked:
    """An experiment with the figures that `risk` gives for it."""

    def __init__(self, experiment: Experiment, goal: PartGoal, freedom: Freedom) -> None:
        self.experiment, self._goal, self.freedom = experiment, goal, freedom

    @cached_property
    def risks(self) -> Risks:
        return risk(self.experiment, tolerate=self._goal.tolerate)

    @property
    def allowed(self) -> bool:
        may_stop = self.freedom.sequential or self.experiment.length is not None
        return may_stop and self.freedom.allows_repeats(self.experiment)

    @property
    def cost(self) -> Exact:
        return mpq(self.experiment.length or self.risks.observations)

    @property
    def outcome(self) -> Outcome:
        return Outcome({}, self.cost, mpq(self._goal.figure(self.risks).mean))


class PartPlanner:
    """Searches for fixed repeats, and then for a price that ends blocks early if that is wanted."""

    def __init__(
        self, experiment: Experiment, loss: str | None, tolerate: int, freedom: Freedom
    ) -> None:
        check_plannable(experiment, freedom)
        price = experiment.loss.observation if freedom.sequential else None
        once = with_repeats(experiment, [1] * len(experiment.schedule), observation=price)
        if loss is None and not tolerate:
            loss = EXPECTED_LOSS  # Also if the price of an observation was its only own odds.
        self.goal, self._freedom = PartGoal(once, loss, tolerate), freedom
        self._own = _Checked(experiment, self.goal, freedom)
        self._longest = freedom.longest
        if price is not None and not freedom.max_repeats:
            self._longest = max(
                _LONGEST_CAP, *(4 * (one.repeats or 0) for one in experiment.schedule)
            )
        self._chooses_price = freedom.sequential and price is None
        self._search: SampleSearch | None = None

    def best(self, aim: Aim, seconds: float) -> Plan:
        deadline, goal = Deadline(seconds), self.goal
        self._search = search = self._search or SampleSearch(
            goal, self._longest, max(seconds / 2, 1)
        )
        outcome, bound = search.run(aim, Deadline(seconds / (1 + self._chooses_price)))
        timed_out, planned = deadline.passed, []
        if outcome:
            repeats = [
                outcome.settings.get(at, Setting(1)).repeats or 1 for at in range(goal.blocks)
            ]
            planned.append(with_repeats(goal.experiment, repeats))
            if self._chooses_price:
                stopping, timed_out = stopping_plans(goal, aim, repeats, self._longest, deadline)
                planned += stopping
        found = [_Checked(one, goal, self._freedom) for one in planned]
        found = [one for one in found if aim.admits(one.outcome)]
        is_admitted = bool(found)
        with suppress(LimitError, ExperimentError):  # A schedule without a controller is no rival.
            if self._own.allowed and aim.is_rival(self._own, [one.outcome for one in found]):
                found.append(self._own)
        if not found:
            raise self._refusal(aim, search)
        best = min(found, key=lambda one: aim.rank(one.outcome))

        # The search's own figure is compared with its bound, since `risk` may round differently.
        is_proved = bool(is_admitted and outcome and aim.rank(outcome)[0] <= bound)
        doubt = OUT_OF_TIME
        if self._chooses_price:
            is_proved, bound = False, mpq(0)
            doubt = doubt if timed_out else "because only some prices and caps were tried"
        elif search.is_approximate and not timed_out:
            doubt = "because the rules for levels and decay are only within the tolerance"
        bound = min(bound, aim.rank(best.outcome)[0])
        figure = goal.figure(best.risks, "any_channel" if goal.channels > 1 else None)
        return Plan(
            best.experiment,
            goal.loss,
            figure.mean,
            best.risks.observations,
            optimal=is_proved,
            bound=None if is_proved else to_fraction(aim.shown(bound)),
            restrictions=self._restrictions(search, figure.is_exact or goal.channels > 1),
            tolerate=goal.tolerate,
            channel_risk=goal.figure(best.risks).mean if goal.channels > 1 else None,
            exact=figure.is_exact,
            doubt=doubt,
        )

    def _restrictions(self, search: SampleSearch, is_exact: bool) -> tuple[str, ...]:
        sentences, experiment = basic_restrictions(self._freedom), self._own.experiment
        if self._chooses_price:
            sentences.append(
                "Blocks end early by a price on each observation, which the plan chooses and "
                "expected_loss includes. No new lead is tried."
            )
        elif self._freedom.sequential:
            sentences.append(
                f"The prices stay, and no lead or cap above {self._longest:,} is tried."
            )
        elif experiment.channels == 1:
            sentences.append(NO_EARLY_END)
        if not self._freedom.sequential and experiment.loss.observation is not None:
            sentences.append("So the price of an observation is dropped.")
        if search.is_approximate:
            sentences.append(tolerance_restriction(experiment))
        if any(one.is_cut_short for one in search.samples):
            sentences.append(TOO_LARGE)
        if not is_exact:
            sentences.append("The figures are rounded to about 9 digits.")
        return tuple(sentences)

    def _refusal(self, aim: Aim, search: SampleSearch) -> Exception:
        refusal = aim.refusal(self._own)
        if any(one.is_cut_short for one in search.samples):
            return LimitError(f"{refusal}. {TOO_LARGE}")
        if self._longest < self._freedom.longest:
            return LimitError(f"{refusal}, or allow caps above {self._longest:,} by `max_repeats`")
        return refusal
