"""The fewest repeats, and the price of a miss, at which one part keeps to limits on both errors."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction

from gmpy2 import mpq

from ...deadline import Deadline, OutOfTime
from ...errors import ExperimentError, LimitError
from ...notation import rate_text
from ...parts.evidence import log_of
from ...risks.exact import Exact, to_fraction
from ..pools import Repeats, evenly, moves
from .floors import loss_floor
from .prices import (
    LOG_LIMIT,
    Rates,
    at_ratio,
    chances_of_values,
    diagnoses_of,
    prior_odds,
    rates_at,
    short_price,
)
from .tasks import Task, answers

_FINEST_STEP = 5e-4
# From so many repeats on it pays to ask whether any number would do.
_LONG = 32


class FixedRates:
    """The search for one part. `ratio` is the price of a miss, counted in false alarms.

    After `search`, `repeats` and `ratio` meet the limits, and no total below `fewest` can.
    """

    def __init__(self, task: Task, limits: Rates, longest: int, deadline: Deadline) -> None:
        self.task, self._limits, self._longest, self._deadline = task, limits, longest, deadline
        self._blocks = len(task.part.reads)
        self.repeats: Repeats = (1,) * self._blocks
        self.fewest, self.is_approximate = self._blocks, False
        self.ratio = self._last_ratio = short_price(log_of(prior_odds(task)))
        self._met: dict[Repeats, Fraction] = {}

    def _allowed_loss(self, task: Task) -> Exact:
        """The most that a controller can lose on the diagnoses if it keeps to the limits."""
        total = mpq(0)
        for choice, marked in zip(task.choices, self.task.choices, strict=True):
            if marked in diagnoses_of(self.task):
                zero, one = chances_of_values(task, choice)
                total += mpq(zero * choice.prices[0]) * self._limits.false_alarm
                total += mpq(one * choice.prices[1]) * self._limits.miss
        return total

    def _is_hopeless(self, repeats: Repeats) -> bool:
        """Whether it is shown that no rule at all meets the limits with these repeats or fewer.

        It bisects the price of a miss, and notes any that meets them. A rule that met them would
        lose at most `_allowed_loss` at every price, so a least loss above that rules them all out.
        """
        self._deadline.check()
        task, limits = self.task.with_repeats(repeats), self._limits
        low, high, step, here = -LOG_LIMIT, LOG_LIMIT, 1.0, log_of(self._last_ratio)
        while high - low > _FINEST_STEP:
            self._last_ratio = ratio = short_price(here)
            rates, priced = rates_at(task, ratio), at_ratio(task, ratio)
            found = answers(priced)
            self.is_approximate |= found.least_share < 1
            if rates.within(limits):
                self._met[repeats] = ratio
                return False
            kept = diagnoses_of(task)
            asked = at_ratio(task._replace(choices=tuple(kept)), ratio).choices
            is_bounded = found.least_share == 1 or len(asked) == len(task.choices)
            least = sum(map(found.loss, asked)) * found.least_share
            if is_bounded and least > self._allowed_loss(priced):
                return True
            if rates.miss > limits.miss:
                low, here = here, min(here + step, (here + high) / 2)
            else:
                high, here = here, max(here - step, (here + low) / 2)
            step *= 2
        return False

    def _meets(self, repeats: Repeats) -> bool:
        return not self._is_hopeless(repeats) and repeats in self._met

    def search(self) -> None:
        """Raises `OutOfTime` if no repeats were found in time."""
        blocks, most = self._blocks, self._blocks * self._longest
        short, total = blocks - 1, blocks
        while self._is_hopeless(evenly(total, blocks)):
            self._check_reach(total, most)
            short, total = total, min(2 * total, most)
        totals = range(short + 1, total)
        total = totals.start + bisect_left(
            totals, True, key=lambda one: not self._is_hopeless(evenly(one, blocks))
        )
        self.fewest = total if blocks == 1 else blocks
        # Prices build only some of the rules, so the limits may need a few observations more.
        tries = 0
        while not self._meets(evenly(total, blocks)):
            self._check_reach(total, most)
            is_settled = not self.is_approximate and len(diagnoses_of(self.task)) == blocks == 1
            self.fewest += is_settled and self.fewest == total
            tries += 1
            total = min(total + (1 if is_settled else 1 + tries // 4), most)
        self.repeats = evenly(total, blocks)
        self.ratio = self._met[self.repeats]
        with suppress(OutOfTime, LimitError):
            while shorter := next(filter(self._meets, self._shorter()), None):
                self.repeats, self.ratio = shorter, self._met[shorter]

    def _shorter(self) -> Iterator[Repeats]:
        """Repeats with a smaller total: less in one block, and perhaps more in another."""
        for less, more in ((2, 0), (1, 0), (2, 1), (3, 2)):
            for moved in moves(self.repeats, less, more):
                if min(moved) > 0 and max(moved) <= self._longest:
                    yield moved

    def _check_reach(self, total: int, most: int) -> None:
        if total < min(_LONG, most) and self._blocks == 1:
            return
        task = self.task.with_repeats(evenly(total, self._blocks))
        asked = at_ratio(task._replace(choices=tuple(diagnoses_of(task))), self._last_ratio)
        is_endless = loss_floor(asked) > self._allowed_loss(at_ratio(task, self._last_ratio))
        if is_endless or total >= most:
            miss, false_alarm = (
                rate_text(to_fraction(one)) for one in rates_at(task, self._last_ratio)
            )
            within = "with any number of observations" if is_endless else "within `max_repeats`"
            raise ExperimentError(
                f"`miss` and `false_alarm`: they are out of reach {within}. {total:,} observations "
                f"can give a miss of {miss} with a false alarm of {false_alarm}; allow more of one"
            )

    def repeats_at(self, ratio: Fraction) -> Repeats | None:
        """Repeats that meet the limits at a price which other parts need. None if none is found."""

        def lengthened(more: int) -> Repeats:
            pairs = zip(self.repeats, evenly(more, self._blocks), strict=True)
            return tuple(min(own + extra, self._longest) for own, extra in pairs)

        def meets(more: int) -> bool:
            task = self.task.with_repeats(lengthened(more))
            return rates_at(task, ratio).within(self._limits)

        try:
            more = _first(meets, 16 * sum(self.repeats) + _LONG)
        except (LimitError, OutOfTime):
            return None
        return None if more is None else lengthened(more)


def _first(holds: Callable[[int], bool], most: int) -> int | None:
    """A small number for which it holds. The steps grow slowly, since it may fail again later."""
    number = 0
    while number <= most:
        if holds(number):
            return number
        number += 1 + number // 16
    return None
