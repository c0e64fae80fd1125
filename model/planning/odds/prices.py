"""A part's misses and false alarms as the price of a miss varies."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from math import exp
from typing import Any, NamedTuple

from gmpy2 import mpq

from ...errors import ExperimentError
from ...experiment import Experiment
from ...parts.part import PricedChoice
from ...parts.questions import Questions
from ...risks.exact import Exact
from .rescheduling import check_observed
from .tasks import Task, answers

# A file holds numbers of 100 digits, so the logarithm of a price stays within this.
LOG_LIMIT = 200.0


class Rates(NamedTuple):
    """The chances of a miss and of a false alarm, each given the true value."""

    miss: Exact
    false_alarm: Exact

    @classmethod
    def worst(cls, listed: Iterable["Rates"]) -> "Rates":
        return cls(*map(max, zip(cls(mpq(0), mpq(0)), *listed, strict=True)))

    def within(self, limits: "Rates") -> bool:
        return bool(self.miss <= limits.miss and self.false_alarm <= limits.false_alarm)


def short_price(logarithm: float) -> Fraction:
    """A price with three significant digits, as a person would write it."""
    return Fraction(f"{exp(max(-LOG_LIMIT, min(logarithm, LOG_LIMIT))):.3g}")


def priced_tasks(experiment: Experiment, **prices: Any) -> list[tuple[Task, tuple[int, ...]]]:
    """Each part's task and its blocks.

    A miss is priced at two false alarms here. That is only a mark, by which `diagnoses_of` tells
    the diagnoses from the other choices, and `at_ratio` sets the real price.
    """
    if not experiment.diagnoses:
        raise ExperimentError("misses and false alarms are wrong diagnoses, and there are none")
    check_observed(experiment)
    table = experiment.loss.to_value() | {"joint": False} | prices
    table["miss"] = 2 * Fraction(table.get("false_alarm", 1))
    priced = experiment.replace(loss={key: one for key, one in table.items() if one is not None})
    sites = Questions(priced).by_site.items()
    return [(Task.at(priced, site, question), site.blocks) for site, question in sites]


def diagnoses_of(task: Task) -> list[PricedChoice]:
    return [choice for choice in task.choices if choice.prices[0] != choice.prices[1]]


def at_ratio(task: Task, ratio: Fraction) -> Task:
    """One of the `priced_tasks`, where a miss costs so many false alarms."""
    diagnoses = diagnoses_of(task)
    choices = (
        one._replace(prices=(one.prices[0], one.prices[0] * ratio)) if one in diagnoses else one
        for one in task.choices
    )
    return task._replace(choices=tuple(choices))


@lru_cache(maxsize=1 << 14)
def rates_at(task: Task, ratio: Fraction) -> Rates:
    """The worst of the part's diagnoses."""
    found, listed = answers(at_ratio(task, ratio)), []
    for choice in diagnoses_of(task):
        totals, wrong = [mpq(0), mpq(0)], [mpq(0), mpq(0)]
        for (truth, answer), chance in found.by_truth(choice).items():
            totals[truth != 0] += chance
            wrong[truth != 0] += chance * (answer != truth and not answer & choice.flags)
        listed.append(Rates(*(wrong[value] / (totals[value] or 1) for value in (1, 0))))
    return Rates.worst(listed)


def chances_of_values(task: Task, choice: PricedChoice) -> tuple[Fraction, Fraction]:
    """The prior chances that a diagnosis is 0, and that it is 1."""
    pairs = zip(task.part.prior, choice.truths, strict=True)
    one = sum((chance for chance, truth in pairs if truth), Fraction(0))
    return 1 - one, one


def prior_odds(task: Task) -> Fraction:
    """The ratio of prices at which the part's first diagnosis is an even bet."""
    zero, one = chances_of_values(task, diagnoses_of(task)[0])
    return zero / one if zero and one else Fraction(1)
