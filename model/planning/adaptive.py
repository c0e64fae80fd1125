"""Plans under a deadline: the risk that one gives, and the least that reaches a target."""

from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import ceil

from .. import fields
from ..adaptive.bounds import least_loss
from ..adaptive.choice import useful_blocks
from ..deadline import Deadline, OutOfTime, check_time
from ..errors import ExperimentError, InputError, LimitError
from ..experiment import Experiment, Number
from ..experiment.prices import Prices
from ..experiment.schedule import MAX_REPEATS
from ..notation import rate_text
from ..risks.exact import log10
from ..risks.losses import Loss
from ..risks.priced import named_loss
from .goal import EXPECTED_LOSS, planned_loss
from .result import OUT_OF_TIME, Plan

_NOT_SOLVED = "since the best controller for this loss is not known"
# A deadline that doubles and saves less than this share of the risk has met a floor.
_STALLED = Fraction(1, 1000)


class DeadlinePlanner:
    """Chooses the deadline of a controller that picks its own probes.

    Under a deadline the repeats are caps, and stay. Those of a fixed schedule are dropped.
    """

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
        self._at, self._figures = cache(self._with_deadline), cache(self._judge)

    def _with_deadline(self, deadline: int) -> Experiment:
        return self._experiment.replace(deadline=deadline)

    def _judge(self, deadline: int) -> tuple[Loss, Fraction]:
        return named_loss(self._at(deadline), self.loss)

    def _risk(self, deadline: int) -> Fraction:
        return self._figures(deadline)[0].mean

    def _least(self, deadline: int) -> Fraction:
        """A bound on the expected loss holds for the named one only where they are the same."""
        experiment = self._experiment
        has_one_word = experiment.loss.joint or len(experiment.diagnoses) == 1
        counts_every_output = (self.loss == "hamming" and not experiment.diagnoses) or (
            self.loss == "any_diagnosis" and not experiment.queries and has_one_word
        )
        has_plain_prices = replace(experiment.loss, joint=False) == Prices()
        if self.loss == EXPECTED_LOSS or (counts_every_output and has_plain_prices):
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

    def within(self, budget: Number, seconds: float) -> Plan:
        """The controller and its risk are the plan, so only the bound can be cut short."""
        whole = int(fields.exact_number(budget, "`budget`"))
        deadline = fields.count(whole, "`budget`", MAX_REPEATS)
        last_moment, risk = Deadline(seconds).with_grace(), self._risk(deadline)
        try:
            with last_moment.enforced():
                least = self._least(deadline)
        except OutOfTime:
            return self._plan(deadline, Fraction(0), OUT_OF_TIME)
        return self._plan(deadline, None if least == risk else least)

    def curve(self, budgets: Iterable[Number], seconds: float) -> list[Plan]:
        """It leaves out the budgets, but for the first, for which the time does not suffice."""
        time, listed = Deadline(seconds), list(budgets)
        plans = [self.within(budget, seconds) for budget in listed[:1]]
        with suppress(OutOfTime), time.with_grace().enforced():
            for budget in listed[1:]:
                time.check()
                plans.append(self.within(budget, time.remaining()))
        return plans

    def reaching(self, target: object, seconds: float) -> Plan:
        """The shortest deadline that was found in time to meet the target."""
        goal = fields.exact_number(target, "`target`", fields.MAX_RISK_DIGITS)
        time = Deadline(seconds)
        short, enough = self._bracket(goal, time)
        try:
            with time.with_grace().enforced():
                while enough - short > 1:
                    time.check()
                    middle = self._between(short, enough, goal)
                    is_enough = self._risk(middle) <= goal
                    short, enough = (short, middle) if is_enough else (middle, enough)
                fewest = self._fewest(short, goal, time)
        except OutOfTime:
            return self._plan(enough, Fraction(0), OUT_OF_TIME)
        return self._plan(enough, None if fewest == enough else Fraction(fewest))

    def _fewest(self, short: int, goal: Fraction, time: Deadline) -> int:
        """No controller meets the goal within a deadline below this, which is at most short + 1."""
        if not short or self._least(short) > goal:
            return short + 1

        def may_reach(deadline: int) -> bool:
            with suppress(OutOfTime):
                return time.passed or self._least(deadline) <= goal
            return True

        return bisect_left(range(short), True, 1, key=may_reach)

    def _bracket(self, goal: Fraction, time: Deadline) -> tuple[int, int]:
        """A deadline that is too short, or 0; and one that is enough."""
        short, deadline, stalls = 0, len(useful_blocks(self._experiment)), 0
        while (risk := self._risk(deadline)) > goal:
            stalls = stalls + 1 if short and risk > self._risk(short) * (1 - _STALLED) else 0
            best = f"a deadline of {deadline:,} gives {rate_text(risk, 3)}"
            if stalls > 2 or 2 * deadline > MAX_REPEATS:
                raise ExperimentError(f"`target` is out of reach: {best}, and more hardly helps")
            short, deadline = deadline, 2 * deadline
            try:
                with time.with_grace().enforced():
                    check_time()
                    self._risk(deadline)
            except LimitError as error:
                raise LimitError(f"`target`: {best}, and at twice that {error}") from None
            except OutOfTime:
                raise LimitError(
                    f"`target`: no plan that reaches it was found in time, and {best}; raise "
                    "`time_limit` or the target"
                ) from None
        return short, deadline

    def _between(self, short: int, enough: int, goal: Fraction) -> int:
        """The logarithm of the risk falls nearly in a line, which says where to look next."""
        share = 0.5
        high, low, aim = map(log10, (self._risk(short or enough), self._risk(enough), goal))
        if short and high is not None and low is not None and aim is not None and low < high:
            share = min(max((high - aim) / (high - low), 0.05), 0.95)
        return min(max(short + ceil(share * (enough - short)), short + 1), enough - 1)
