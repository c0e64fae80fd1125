"""An expected loss that no controller can beat within a deadline."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np
from gmpy2 import mpq

from ..arrays import Floats
from ..errors import LimitError
from ..experiment import Experiment
from ..parts.part import Part, PricedChoice
from ..parts.questions import Questions
from ..risks.exact import to_fraction
from ..risks.priced import expected_loss
from .beliefs import Beliefs, most_reads, reach
from .choice import useful_blocks
from .designs import exactly
from .equal_bits import least_for_equal_bits
from .parts import block_prices, narrowed, with_price
from .sources import sources_of

_MAX_SIZE = 1 << 21
_POINTS, _PASSES = 10, 5
# Far more than the rounding of the sums.
_SLACK = 1e-9


def least_loss(experiment: Experiment) -> Fraction:
    """The optimum itself where that can be found, and otherwise a lower bound on it."""
    assert experiment.deadline
    deadline, narrow = experiment.deadline, narrowed(experiment, useful_blocks(experiment))
    if (least := least_for_equal_bits(narrow, deadline)) is not None:
        return least
    if optimum := exactly(narrow, deadline):
        return to_fraction(mpq(expected_loss(sources_of(narrow, optimum))))
    bounds = [0.0]
    # With a price, parts that share a target are joined. Without one they are weighed apart.
    joined = with_price(narrow, narrow.loss.observation or Fraction(0))
    apart = with_price(narrow, None)
    for factored in (apart, joined):
        with suppress(LimitError):
            questions = Questions(factored)
            sharing = _sharing(questions)
            bounds.append(_by_prices(narrow, questions, sharing, deadline))
            if max(sharing, default=1) == 1:
                break
    return Fraction(max(bounds))


def _sharing(questions: Questions) -> list[int]:
    """For each part, the most parts that one of its targets depends on.

    A target is wrong at least as often as any one part's share of it, so also as their mean. A
    joint word counts as one target.
    """
    experiment = questions.experiment
    word = len(experiment.diagnoses) if experiment.loss.joint else 0
    targets = [{max(place, word - 1) for place in site.shares} for site in questions.by_site]
    parts = Counter(target for own in targets for target in own)
    return [max((parts[target] for target in own), default=1) for own in targets]


class _Relaxed:
    """A part that pays a toll for each observation, in place of sharing the deadline."""

    def __init__(
        self,
        part: Part,
        choices: Sequence[PricedChoice],
        prices: Sequence[Fraction],
        sharing: int,
        *,
        depth: int,
        deadline: int,
    ) -> None:
        self._beliefs = Beliefs(part, choices, depth)
        losses, self._chances = self._beliefs.chances()
        self._losses, self._prices = losses[:, None] / sharing, np.array(prices, float)[:, None]
        self._is_cut_short = depth < most_reads(part, deadline)

    def least(self, tolls: Floats) -> Floats:
        """The part's least loss under each toll, with the tolls included.

        Where the beliefs were cut short, one more observation is taken to settle everything, which
        keeps this a lower bound.
        """
        beliefs = self._beliefs
        values = np.minimum(self._losses, tolls if self._is_cut_short else np.inf * tolls)
        for size in reversed(beliefs.within[:-1]):
            later = values[beliefs.successors[:size]] * self._chances[:size, :, None]
            going = np.add.reduceat(later, beliefs.starts, axis=1) + self._prices + tolls
            going[~beliefs.is_open[:size]] = np.inf
            values = np.minimum(self._losses[:size], going.min(axis=1))
        return values[0]  # type: ignore[no-any-return]


def _by_prices(
    experiment: Experiment, questions: Questions, sharing: Sequence[int], deadline: int
) -> float:
    """A lower bound from charging a *toll* for each observation, in place of the deadline.

    The parts are then independent, and each can be solved alone. No run pays more than the toll
    times the deadline, so the sum of their least losses, less that amount, is a bound for any toll.
    It is concave in the toll, and a search finds its peak.
    """
    kinds, unread = Counter[tuple[Part, tuple[PricedChoice, ...], tuple[Fraction, ...], int]](), 0.0
    for (site, question), parts in zip(questions.by_site.items(), sharing, strict=True):
        if question.choices and site.blocks:
            kinds[site.part, tuple(question.choices), block_prices(experiment, site), parts] += 1
        elif question.choices:
            unread += float(sum(one.by_prior(site.part).loss for one in question.choices)) / parts
    relaxed = []
    for kind, count in kinds.items():
        generous = min(deadline, 16 + 8 * deadline * len(kind[2]) // len(experiment.schedule))
        if depth := reach(kind[0], generous, _MAX_SIZE // len(kinds)):
            relaxed.append((_Relaxed(*kind, depth=depth, deadline=deadline), count))
    loss = experiment.loss
    low, high, best = 1e-30, float(loss.miss + loss.false_alarm) * len(experiment.targets()), 0.0
    for _ in range(_PASSES):
        tolls = np.geomspace(low, high, _POINTS)
        total = unread + sum(count * part.least(tolls) for part, count in relaxed)
        bounds = total * (1 - _SLACK) - tolls * deadline
        peak = int(bounds.argmax())
        low, high = tolls[max(peak - 1, 0)], tolls[min(peak + 1, _POINTS - 1)]
        best = max(best, float(bounds[peak]))
    return best
