"""The fewest observations at which every diagnosis keeps to limits on both of its errors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from ... import fields
from ...deadline import Deadline, OutOfTime
from ...errors import ExperimentError, InputError, LimitError
from ...experiment import Experiment, Number
from ...parts.evidence import log_of
from ...risks import Risks, risk
from ...risks.exact import to_fraction
from ..freedom import Freedom
from ..goal import EXPECTED_LOSS
from ..restrictions import NO_EARLY_END, basic_restrictions
from ..result import Plan
from .error_rates import error_rates, worst_rates
from .fixed_rates import FixedRates
from .prices import Rates, diagnoses_of, priced_tasks, short_price
from .rescheduling import check_plannable, tolerance_restriction, with_repeats
from .stopping_rates import stopping_prices
from .tasks import Task

_PLAIN_PRICES: dict[str, Any] = {"false_alarm": Fraction(1), "unsure": None, "joint": False}
_CAP_FACTORS = (2, 1.25, 4)
_PRICES_TRIED = 16


def plan_rates(
    experiment: Experiment,
    miss: Number | None,
    false_alarm: Number | None,
    freedom: Freedom,
    seconds: float,
) -> Plan:
    check_plannable(experiment, freedom)
    limits = _limits(experiment, miss, false_alarm)
    deadline = Deadline(seconds)
    search = _RateSearch(experiment, limits, freedom, deadline)
    rivals: list[Experiment] = []
    refusal: Exception | None = None
    if freedom.allows_repeats(experiment) and (freedom.sequential or experiment.length):
        rivals.append(experiment)
    try:
        with deadline.with_grace().enforced():
            rivals += search.plans()
    except OutOfTime:
        refusal = LimitError("no plan that meets both limits was found in time; raise `time_limit`")
    except (ExperimentError, LimitError) as error:
        refusal = error
    if search.has_joined_blocks:
        rivals += _even_handed(experiment, limits, freedom, min(seconds / 2, deadline.remaining()))

    found: list[tuple[Experiment, Risks]] = []
    for rival in rivals:
        if not any(rival.length and risks.observations <= rival.length for _, risks in found):
            with suppress(ExperimentError, LimitError):
                if worst_rates(risks := risk(rival)).within(limits):
                    found.append((rival, risks))
    if not found:
        raise refusal or ExperimentError(
            "`miss` and `false_alarm`: no one price of a miss was found that suits every part; "
            "plan parts with unlike priors apart, or allow more of one error"
        )
    best, risks = min(found, key=lambda one: one[1].observations)
    assert risks.expected_loss
    is_proved = not freedom.sequential and risks.observations <= search.fewest
    return Plan(
        best,
        EXPECTED_LOSS,
        risks.expected_loss.mean,
        risks.observations,
        optimal=is_proved,
        bound=None if is_proved else Fraction(0 if freedom.sequential else search.fewest),
        restrictions=search.restrictions(),
        exact=risks.expected_loss.is_exact,
        doubt="because only some prices and repeats were tried",
        rates=error_rates(best, risks),
    )


def _limits(experiment: Experiment, miss: Number | None, false_alarm: Number | None) -> Rates:
    if not experiment.diagnoses:
        raise ExperimentError("`miss` and `false_alarm` limit diagnoses, and there are none")
    own = worst_rates(risk(experiment)) if miss is None or false_alarm is None else None
    limits = []
    for name, given in zip(Rates._fields, (miss, false_alarm), strict=True):
        limit = getattr(own, name) if given is None else fields.probability(given, f"`{name}`")
        if given is None and limit in (0, 1):
            raise InputError(f"`{name}`: the experiment's own is {limit}, so give a limit for it")
        if not limit:
            raise InputError(f"`{name}`: give a chance above 0")
        limits.append(mpq(limit))
    return Rates(*limits)


def _even_handed(
    experiment: Experiment, limits: Rates, freedom: Freedom, seconds: float
) -> list[Experiment]:
    """Equal prices keep the terms of an XOR apart, so they suit XORs that are too long to join."""
    from ..planner import plan  # Late: that module imports this one.

    try:
        options: dict[str, Any] = {"loss": "diagnosis", "time_limit": seconds} | freedom._asdict()
        target = to_fraction(min(limits))
        return [plan(experiment.replace(loss={}), target=target, **options).experiment]
    except (ExperimentError, LimitError):
        return []


class _RateSearch:
    """Finds repeats for each part, and then one price of a miss that suits them all.

    No plan of fixed length whose rules prices can build has fewer than `fewest` observations.
    """

    def __init__(
        self, experiment: Experiment, limits: Rates, freedom: Freedom, deadline: Deadline
    ) -> None:
        self._experiment, self._limits = experiment, limits
        self._freedom, self._deadline = freedom, deadline
        self.fewest, self.has_joined_blocks = len(experiment.schedule), True
        self._searches: dict[Task, FixedRates] = {}

    def plans(self) -> Iterator[Experiment]:
        experiment, longest = self._experiment, self._freedom.longest
        once = with_repeats(experiment, [1] * len(experiment.schedule), observation=None)
        parts = [one for one in priced_tasks(once, **_PLAIN_PRICES) if diagnoses_of(one[0])]
        self.has_joined_blocks = any(len(blocks) > 1 for _, blocks in parts)
        for task in dict.fromkeys(task for task, _ in parts):
            self._searches[task] = FixedRates(task, self._limits, longest, self._deadline)
            self._searches[task].search()
        self.fewest += sum(self._searches[task].fewest - len(blocks) for task, blocks in parts)

        found: list[tuple[list[int], Fraction]] = []
        for ratio in self._ratios():
            if found and (self._deadline.passed or sum(found[-1][0]) == self.fewest):
                break
            by_task = {task: one.repeats_at(ratio) for task, one in self._searches.items()}
            if None not in by_task.values():
                counts = {
                    at: n
                    for task, own in parts
                    for at, n in zip(own, by_task[task] or (), strict=True)
                }
                repeats = [counts.get(at, 1) for at in range(len(experiment.schedule))]
                if not found or sum(repeats) < sum(found[-1][0]):
                    found.append((repeats, ratio))
        if not found:
            return
        repeats, ratio = found[-1]
        if self._freedom.sequential:
            with suppress(LimitError, OutOfTime):
                yield from self._stopping(once, repeats)
            # At no price a block ends once its answer is settled.
            yield with_repeats(once, repeats, miss=ratio, observation=Fraction(0), **_PLAIN_PRICES)
        if once.loss.unsure is None:  # The user's own prices are kept if they serve.
            yield with_repeats(once, repeats)
        yield with_repeats(once, repeats, miss=ratio, **_PLAIN_PRICES)

    def _ratios(self) -> list[Fraction]:
        """Prices that suit single parts, those with the most repeats first; then some between."""
        searches = sorted(self._searches.values(), key=lambda one: -sum(one.repeats))
        own = list(dict.fromkeys(one.ratio for one in searches)) or [Fraction(1)]
        if len(searches) < 2:
            return own
        low, high = log_of(min(own)) - 1, log_of(max(own)) + 1
        between = (low + (high - low) * at / _PRICES_TRIED for at in range(_PRICES_TRIED + 1))
        middle = sorted(between, key=lambda one: abs(2 * one - low - high))
        return [own[0], *map(short_price, middle), *own[1:_PRICES_TRIED]]

    def _stopping(self, once: Experiment, repeats: Sequence[int]) -> Iterator[Experiment]:
        parts, found = priced_tasks(once, observation=Fraction(1), **_PLAIN_PRICES), []
        for factor in _CAP_FACTORS if self._searches else ():
            caps = [min(int(factor * count) + 1, self._freedom.longest) for count in repeats]
            tasks = Counter(task.with_repeats([caps[at] for at in own]) for task, own in parts)
            with suppress(LimitError, OutOfTime):
                for stopping in stopping_prices(tasks, self._limits, self._deadline):
                    found.append((stopping, caps))
        if found:
            best, caps = min(found, key=lambda one: (one[0].observations, sum(one[1])))
            yield with_repeats(once, caps, miss=best.ratio, observation=best.price, **_PLAIN_PRICES)

    def restrictions(self) -> tuple[str, ...]:
        sentences = basic_restrictions(self._freedom)
        sentences.append(
            "The controller is one that a price of a miss builds, with three digits and the same "
            "for all diagnoses. New prices replace [loss], and leave no diagnosis unsure."
        )
        if self._freedom.sequential:
            sentences.append("The mean number of observations is that under the stated prior.")
        elif self._experiment.channels == 1:
            sentences.append(NO_EARLY_END)
        if any(one.is_approximate for one in self._searches.values()):
            sentences.append(tolerance_restriction(self._experiment))
        return tuple(sentences)
