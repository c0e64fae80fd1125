"""Plans under a deadline: the risk that one gives, and the least that reaches a target."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import ceil

from .. import fields
from ..adaptive.bounds import least_loss
from ..adaptive.choice import useful_blocks
from ..deadline import Deadline
from ..errors import ExperimentError, InputError, LimitError
from ..experiment import Experiment, Number
from ..experiment.prices import Prices
from ..experiment.schedule import MAX_REPEATS
from ..notation import (
    rate_text,
)
from ..risks.exact import log10
from ..risks.losses import Loss
from ..risks.priced import named_loss
from .goal import EXPECTED_LOSS, planned_loss
from .result import OUT_OF_TIME, Plan

_NOT_SOLVED = "since the best controller for this loss is not known"
# A deadline that doubles and saves less than this share of the risk has met a floor.
_STALLED = Fraction(1, 1000)


class DeadlinePlanner:
    """Under a deadline the repeats are caps, and stay. Those of a fixed schedule are dropped."""

    def __init__(self, experiment: Experiment, loss: str | None, max_repeats: int | None) -> None:
        self.loss = planned_loss(experiment, loss)
        if self.loss in ("mechanism", "any_channel"):
            raise InputError(
                f"`loss`: {self.loss} is not computed under a deadline; choose another"
            )
        if max_repeats is not None:
            fields.count(max_repeats, "`max_repeats`", MAX_REPEATS)
        schedule = []
        for block in experiment.schedule:
            caps = (max_repeats, experiment.deadline and block.repeats)
            schedule.append(
                replace(block, lead=None, repeats=min(filter(None, caps), default=None))
            )
        self._experiment = experiment.replace(schedule=schedule, deadline=1)
        self._figures = cache(self._judge)

    def _at(self, deadline: int) -> Experiment:
        return self._experiment.replace(deadline=deadline)

    def _judge(self, deadline: int) -> tuple[Loss, Fraction]:
        return named_loss(self._at(deadline), self.loss)

    def _risk(self, deadline: int) -> Fraction:
        return self._figures(deadline)[0].mean

    def _least(self, deadline: int) -> Fraction:
        """A bound on the expected loss holds for the named one only where they are the same."""
        experiment = self._experiment
        has_one_word = experiment.loss.joint or len(experiment.diagnoses) == 1
        is_same = {
            "hamming": not experiment.diagnoses,
            "any_diagnosis": not experiment.queries and has_one_word,
        }.get(self.loss) and replace(experiment.loss, joint=False) == Prices()
        if is_same or self.loss == EXPECTED_LOSS:
            return least_loss(self._at(deadline))
        return Fraction(0)

    def _plan(self, deadline: int, bound: Fraction | None, doubt: str = _NOT_SOLVED) -> Plan:
        risk, observations = self._figures(deadline)
        has_caps = any(block.repeats for block in self._experiment.schedule)
        restriction = "The probes are the schedule's" + ", each within its cap" * has_caps + "."
        return Plan(
            self._at(deadline),
            self.loss,
            risk.mean,
            observations,
            optimal=bound is None,
            bound=bound,
            restrictions=(restriction,),
            exact=risk.is_exact,
            doubt=doubt,
        )

    def within(self, budget: Number) -> Plan:
        deadline = fields.count(
            int(fields.exact_number(budget, "`budget`")), "`budget`", MAX_REPEATS
        )
        least = self._least(deadline)
        return self._plan(deadline, None if least == self._risk(deadline) else least)

    def curve(self, budgets: Iterable[Number], seconds: float) -> list[Plan]:
        """It leaves out the budgets for which the time does not suffice."""
        time, plans = Deadline(seconds), list[Plan]()
        for budget in budgets:
            if plans and not time.remaining():
                break
            plans.append(self.within(budget))
        return plans

    def reaching(self, target: object, seconds: float) -> Plan:
        """The search goes on past its time until it has one deadline that is enough."""
        goal = fields.exact_number(target, "`target`", fields.MAX_RISK_DIGITS)
        time, (short, enough) = Deadline(seconds), self._bracket(goal)
        while enough - short > 1 and time.remaining():
            middle = self._between(short, enough, goal)
            short, enough = (short, middle) if self._risk(middle) <= goal else (middle, enough)
        if enough - short > 1:
            return self._plan(enough, Fraction(0), OUT_OF_TIME)
        if not short or self._least(short) > goal:
            return self._plan(enough, None)

        def may_reach(deadline: int) -> bool:
            return not time.remaining() or self._least(deadline) <= goal

        return self._plan(enough, Fraction(bisect_left(range(short), True, 1, key=may_reach)))

    def _bracket(self, goal: Fraction) -> tuple[int, int]:
        """A deadline that is too short, or 0; and one that is enough."""
        short, deadline, stalls = 0, len(useful_blocks(self._experiment)), 0
        while (risk := self._risk(deadline)) > goal:
            stalls = stalls + 1 if short and risk > self._risk(short) * (1 - _STALLED) else 0
            best = f"a deadline of {deadline:,} gives {rate_text(risk, 3)}"
            if stalls > 2 or 2 * deadline > MAX_REPEATS:
                raise ExperimentError(f"`target` is out of reach: {best}, and more hardly helps")
            short, deadline = deadline, 2 * deadline
            try:
                self._risk(deadline)
            except LimitError as error:
                raise LimitError(f"`target`: {best}, and at twice that {error}") from None
        return short, deadline

    def _between(self, short: int, enough: int, goal: Fraction) -> int:
        """The logarithm of the risk falls nearly in a line, which says where to look next."""
        share = 0.5
        high, low, aim = map(log10, (self._risk(short or enough), self._risk(enough), goal))
        if short and high is not None and low is not None and aim is not None and low < high:
            share = min(max((high - aim) / (high - low), 0.05), 0.95)
        return min(max(short + ceil(share * (enough - short)), short + 1), enough - 1)
