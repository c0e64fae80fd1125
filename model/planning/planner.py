"""`plan`: the best schedule of an experiment's blocks, and whether that is proved."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from gmpy2 import mpq

from .. import fields
from ..deadline import Deadline
from ..errors import InputError
from ..experiment import Experiment, Number
from ..progress import progress, waiting
from ..risks.true_noise import Bursts, NoiseValue
from .aims import ReachTarget, WithinBudget
from .bursts.burst_planner import BurstPlanner
from .freedom import Freedom, check_uncapped
from .goal import EXPECTED_LOSS
from .group_planner import GroupPlanner
from .result import Plan, PricedRates

if TYPE_CHECKING:
    from .adaptive import DeadlinePlanner
    from .odds.part_planner import PartPlanner

TIME_LIMIT = 10.0


@waiting("planning")
def plan(
    experiment: Experiment,
    *,
    budget: Number | None = None,
    target: Number | None = None,
    miss: Number | None = None,
    false_alarm: Number | None = None,
    loss: str | None = None,
    tolerate: int = 0,
    sequential: bool | None = None,
    adaptive: bool = False,
    max_state_bits: int | None = None,
    max_repeats: int | None = None,
    bursts: Bursts | None = None,
    true_noise: NoiseValue | None = None,
    time_limit: float = TIME_LIMIT,
) -> Plan:
    """The least risk within `budget` observations, or the fewest that bring the risk to `target`.

    The blocks and their order stay, and their repeats are chosen. So are their leads if
    `sequential` is true, as it is by default where the experiment has a lead. The plan is never
    worse than the experiment's own schedule, if that meets the same demands.

    The default `loss` is hamming or, without queries, a wrong diagnosis in any channel. For an
    experiment with its own odds it is `expected_loss`, and blocks end early by a price on each
    observation. With `tolerate`, it is a wrong diagnosis in more than that many channels. The loss
    `diagnosis` means the worst of them. The search stops after about `time_limit` seconds.

    With `miss` or `false_alarm`, the plan has the fewest observations at which every diagnosis
    meets both, and the prices that build its controller. One that is left out is the worst that
    the experiment itself has.

    Under `bursts`, with `true_noise` between them as in `risk`, the probes take turns where that
    pays. Without a budget or a target, each probe then keeps its number of observations.

    If `adaptive`, or if the experiment has a deadline, the plan chooses a deadline in place of the
    repeats.
    """
    has_rates = miss is not None or false_alarm is not None
    goals = [budget is not None, target is not None, has_rates].count(True)
    if goals > 1 or not (goals or bursts):
        raise InputError(
            "give either a `budget` of observations or a `target` risk, or else `miss` and "
            "`false_alarm`"
        )
    _check_time_limit(time_limit)
    options = _Options(loss, tolerate, sequential, max_state_bits, max_repeats, bursts, true_noise)
    if adaptive or experiment.deadline:
        _refuse_with_a_deadline(miss=miss, false_alarm=false_alarm)
        deadlines = options.deadline_planner(experiment)
        if budget is None:
            return deadlines.reaching(target, time_limit)
        return deadlines.within(budget, time_limit)
    if has_rates:
        from .odds.rate_planner import plan_rates  # Late: most plans never need it.

        freedom = options.freedom(experiment)
        if loss is not None or tolerate:
            raise InputError("`miss` and `false_alarm` are the goal, so drop `loss` and `tolerate`")
        if bursts or true_noise is not None:
            raise InputError(
                "`miss` and `false_alarm` are met by prices, which cannot go with `bursts` or "
                "`true_noise`; give a `target`"
            )
        return plan_rates(experiment, miss, false_alarm, freedom, time_limit)
    planner = options.schedule_planner(experiment)
    if budget is not None:
        return planner.best(WithinBudget(planner.goal, budget), time_limit)
    if target is None:
        assert isinstance(planner, BurstPlanner)
        return planner.best_order(time_limit)
    read = fields.exact_number if planner.goal.loss == EXPECTED_LOSS else fields.probability
    risk = mpq(read(target, "`target`", fields.MAX_RISK_DIGITS))
    return planner.best(ReachTarget(planner.goal, risk), time_limit)


def risk_curve(
    experiment: Experiment,
    budgets: Iterable[Number],
    *,
    loss: str | None = None,
    tolerate: int = 0,
    sequential: bool | None = None,
    adaptive: bool = False,
    max_state_bits: int | None = None,
    max_repeats: int | None = None,
    bursts: Bursts | None = None,
    true_noise: NoiseValue | None = None,
    time_limit: float = TIME_LIMIT,
) -> list[Plan]:
    """The plan for each budget. They share the time equally."""
    _check_time_limit(time_limit)
    options = _Options(loss, tolerate, sequential, max_state_bits, max_repeats, bursts, true_noise)
    if adaptive or experiment.deadline:
        return options.deadline_planner(experiment).curve(budgets, time_limit)
    planner = options.schedule_planner(experiment)
    aims = [WithinBudget(planner.goal, budget) for budget in budgets]
    return [planner.best(aim, time_limit / len(aims)) for aim in progress(aims, "budgets")]


def rate_curve(experiment: Experiment, time_limit: float = TIME_LIMIT) -> list[PricedRates]:
    """Misses against false alarms as the price of a miss rises. Each point is a new controller.

    The schedule and the other prices stay, but for `joint`. After about `time_limit` seconds it
    adds no more points.
    """
    from .odds.error_rates import priced_rates  # Late: most plans never need it.

    check_uncapped(experiment)
    _check_time_limit(time_limit)
    return priced_rates(experiment, Deadline(time_limit))


def _check_time_limit(seconds: float) -> None:
    if not seconds >= 0:
        raise InputError(f"`time_limit`: {seconds} is no time; give 0 seconds or more")


def _refuse_with_a_deadline(**arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise InputError(f"`{name}` needs a fixed schedule, so it cannot go with a deadline")


class _Options(NamedTuple):
    """The parameters that `plan` and `risk_curve` share, and the planner that they call for."""

    loss: str | None
    tolerate: int
    sequential: bool | None
    max_state_bits: int | None
    max_repeats: int | None
    bursts: Bursts | None
    true_noise: NoiseValue | None

    def freedom(self, experiment: Experiment) -> Freedom:
        return Freedom.checked(experiment, self.sequential, self.max_state_bits, self.max_repeats)

    def deadline_planner(self, experiment: Experiment) -> "DeadlinePlanner":
        from .adaptive import DeadlinePlanner  # Late: most plans never need it.

        _refuse_with_a_deadline(
            sequential=self.sequential,
            max_state_bits=self.max_state_bits,
            tolerate=self.tolerate or None,
            bursts=self.bursts,
            true_noise=self.true_noise,
        )
        return DeadlinePlanner(experiment, self.loss, self.max_repeats)

    def schedule_planner(
        self, experiment: Experiment
    ) -> "GroupPlanner | PartPlanner | BurstPlanner":
        shared = experiment, self.loss, self.tolerate, self.freedom(experiment)
        if self.bursts:
            return BurstPlanner(*shared, (self.bursts, self.true_noise))
        if self.true_noise is not None:
            raise InputError(
                "`true_noise` is the noise outside the `bursts`; without them, put it in the "
                "experiment"
            )
        if not experiment.has_own_odds and self.loss != EXPECTED_LOSS:
            return GroupPlanner(*shared)
        from .odds.part_planner import PartPlanner  # Late: most plans never need it.

        return PartPlanner(*shared)
