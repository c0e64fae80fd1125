"""The price of an observation that ends blocks early enough for a budget or a target."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from gmpy2 import mpq

from ...deadline import Deadline, OutOfTime
from ...errors import LimitError
from ...experiment import Experiment
from ...parts.evidence import log_of
from ...risks.exact import Exact, to_fraction
from ..aims import Aim, ReachTarget
from ..problem import Outcome
from .part_goal import PartGoal
from .prices import LOG_LIMIT, short_price
from .rescheduling import with_repeats
from .tasks import answers

# The first step down from the highest price, on a logarithmic scale. Later steps double.
_FIRST_STEP = 6.0


class _Trial(NamedTuple):
    """`answering` is what the wrong answers cost, and `effort` what the price is paid for."""

    caps: list[int]
    price: Fraction
    outcome: Outcome
    answering: Exact
    effort: Exact


def stopping_plans(
    fixed: PartGoal, aim: Aim, repeats: Sequence[int], longest: int, deadline: Deadline
) -> tuple[list[Experiment], bool]:
    """The best plan found in which blocks end early, if any; and whether the time ran out.

    Its caps are several times the fixed `repeats`.
    """
    prices = fixed.experiment.loss
    cheapest = min(filter(None, fixed.experiment.cost.values()), default=1)
    highest = max(prices.miss, prices.false_alarm, Fraction(1)) / cheapest
    try:
        goal = PartGoal(with_repeats(fixed.experiment, repeats, observation=highest), fixed.loss)
    except LimitError:  # A price joins the parts of each output, and they became too large.
        return [], False
    trials: list[_Trial] = []

    def attempt(caps: list[int], price: Fraction) -> _Trial:
        repriced = cache(lambda task: task.with_observation_price(price / highest))
        tasks = [
            repriced(task.with_repeats([caps[at] for at in site.blocks]))
            for task, site in zip(goal.tasks, goal.sites, strict=True)
        ]
        with Deadline(deadline.remaining() / 2).enforced():
            found = [(task, answers(task)) for task in tasks]
            outcome = Outcome(
                {}, mpq(sum(one.observations for _, one in found)), goal.loss_of(tasks)
            )
        answering = sum(one.loss(choice) for task, one in found for choice in task.choices)
        effort = sum(one.paid for _, one in found) / mpq(price or 1)
        trials.append(_Trial(caps, price, outcome, answering, effort))
        return trials[-1]

    is_late = False
    # A shorter cap fills the gaps between the few rules that one-bit noise has. Rules for levels
    # and decay lie closer together and are slow to find, so for them it is only a fallback.
    is_rounded = fixed.experiment.decay or fixed.experiment.levels > 2
    for times in (4, 2, 1):
        caps = [min(times * (count + 1), longest) for count in repeats]
        try:
            _close_in(partial(attempt, caps), highest, aim)
        except LimitError:
            continue
        except OutOfTime:
            is_late = True
            continue
        if is_rounded:
            break
    admitted = [one for one in trials if aim.admits(one.outcome)]
    if not admitted:
        return [], is_late
    best = min(admitted, key=lambda one: aim.rank(one.outcome))
    return [with_repeats(fixed.experiment, best.caps, observation=best.price)], is_late


def _close_in(attempt: Callable[[Fraction], _Trial], highest: Fraction, aim: Aim) -> None:
    """Tries prices until two neighbouring rules lie on either side of the aim.

    A higher price gives fewer observations and more loss. At the price for which two rules cost the
    same, any rule between them costs less, so that price finds one if there is any.
    """

    def is_low(trial: _Trial) -> bool:
        return aim.admits(trial.outcome) == isinstance(aim, ReachTarget)

    high = low = attempt(highest)
    step = _FIRST_STEP
    while not is_low(low):
        if not low.price:
            return
        logarithm, step = log_of(low.price) - step, 2 * step
        high, low = low, attempt(short_price(logarithm) if logarithm > -LOG_LIMIT else Fraction(0))
    while low.price and low.effort > high.effort and high.answering > low.answering:
        even = (high.answering - low.answering) / (low.effort - high.effort)
        if not low.price < (price := short_price(log_of(to_fraction(even)))) < high.price:
            return
        trial = attempt(price)
        if not high.effort < trial.effort < low.effort:
            return
        low, high = (trial, high) if is_low(trial) else (low, trial)
