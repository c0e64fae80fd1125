"""The price of an observation that ends blocks early enough for a budget or a target."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache

from gmpy2 import mpq

from ...deadline import Deadline, OutOfTime
from ...errors import LimitError
from ...experiment import Experiment
from ...parts.evidence import log_of
from ..aims import Aim, ReachTarget
from ..problem import Outcome
from .part_goal import PartGoal
from .prices import LOG_LIMIT, short_price
from .rescheduling import with_repeats
from .tasks import answers

_FINEST_STEP = 0.02


def stopping_plans(
    fixed: PartGoal, aim: Aim, repeats: Sequence[int], longest: int, deadline: Deadline
) -> list[Experiment]:
    """The best plan found with caps of several times these fixed repeats, if there is one.

    A higher price gives fewer observations and more loss, so it is found by bisection.
    """
    prices = fixed.experiment.loss
    highest = max(prices.miss, prices.false_alarm, Fraction(1)) / min(
        filter(None, fixed.experiment.cost.values()), default=1
    )
    found: list[tuple[Outcome, list[int], Fraction]] = []
    try:
        priced = with_repeats(fixed.experiment, repeats, observation=highest)
        goal = PartGoal(priced, fixed.loss)
    except LimitError:  # A price joins the parts of each output, and they became too large.
        return []

    def bisect(caps: list[int]) -> None:
        pairs = zip(goal.tasks, goal.sites, strict=True)
        tasks = [task.with_repeats([caps[at] for at in site.blocks]) for task, site in pairs]

        def admits(price: Fraction) -> bool:
            repriced = cache(lambda task: task.with_observation_price(price / highest))
            own = list(map(repriced, tasks))
            with Deadline(deadline.remaining() / 2).enforced():
                length = mpq(sum(answers(one).observations for one in own))
                outcome = Outcome({}, length, goal.loss_of(own))
            if is_admitted := aim.admits(outcome):
                found.append((outcome, caps, price))
            return is_admitted

        # The step doubles until the price is too low, since the range spans many magnitudes.
        high, low, step = log_of(highest), None, 8.0
        while (
            not deadline.passed and high > -LOG_LIMIT and (low is None or high - low > _FINEST_STEP)
        ):
            middle, step = high - step if low is None else (low + high) / 2, 2 * step
            if admits(short_price(middle)) == isinstance(aim, ReachTarget):
                low = middle
            else:
                high = middle
        if low is None and not deadline.passed:
            admits(Fraction(0))

    for times in (4, 2, 1):
        with suppress(LimitError, OutOfTime):
            bisect([min(times * (count + 1), longest) for count in repeats])
    if not found:
        return []
    _, caps, price = min(found, key=lambda one: aim.rank(one[0]))
    return [with_repeats(fixed.experiment, caps, observation=price)]
