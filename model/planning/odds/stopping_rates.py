"""Prices and caps at which blocks that end early keep to limits on misses and false alarms.

Measured in observations, a dearer miss makes misses rarer in about that proportion, and leaves the
false alarms much as they were; and the reverse. So each price is raised until its limit is met,
and then lowered for as long as both limits hold.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from math import log
from typing import NamedTuple

import gmpy2

from ...deadline import Deadline
from ...parts.evidence import log_of
from ...risks.exact import Exact
from .prices import Rates, at_ratio, diagnoses_of, prior_odds, rates_at, short_price
from .tasks import Task, answers

_RAISES = 8
_STEPS = (2.0, 1.0, 0.5, 0.25, 0.1, 0.03)
_DIRECTIONS = ((1, 0), (0, 1), (1, 1))


class Stopping(NamedTuple):
    """The prices of a miss and of an observation, where a false alarm costs 1, and their result."""

    ratio: Fraction
    price: Fraction
    rates: Rates
    observations: Exact


def stopping_prices(tasks: Counter[Task], limits: Rates, deadline: Deadline) -> Iterator[Stopping]:
    """Prices that meet the limits, each at least as good as the last. The tasks' own price is 1."""

    def tried(miss: float, false_alarm: float) -> Stopping:
        ratio, price = short_price(miss - false_alarm), short_price(-false_alarm)
        priced = {task.with_observation_price(price): times for task, times in tasks.items()}
        with Deadline(deadline.remaining() / 2).enforced():
            length = sum(
                answers(at_ratio(one, ratio)).observations * n for one, n in priced.items()
            )
        return Stopping(ratio, price, Rates.worst(rates_at(one, ratio) for one in priced), length)

    def excess(rate: Exact, limit: Exact) -> float:
        return float(gmpy2.log(rate / limit)) + log(1.5) if rate > limit else 0.0

    odds = log_of(prior_odds(next(filter(diagnoses_of, tasks))))
    miss = max(odds, 0) - float(gmpy2.log(limits.miss))
    false_alarm = max(-odds, 0) - float(gmpy2.log(limits.false_alarm))
    for _ in range(_RAISES):
        if (best := tried(miss, false_alarm)).rates.within(limits) or deadline.passed:
            break
        miss += excess(best.rates.miss, limits.miss)
        false_alarm += excess(best.rates.false_alarm, limits.false_alarm)
    if not best.rates.within(limits):
        return
    yield best
    for step in _STEPS:
        for first, second in _DIRECTIONS:
            for _ in range(_RAISES):
                if deadline.passed:
                    return
                lower = miss - first * step, false_alarm - second * step
                other = tried(*lower)
                if not other.rates.within(limits) or other.observations > best.observations:
                    break
                best, (miss, false_alarm) = other, lower
                yield best
