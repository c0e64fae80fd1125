"""Designing an `Accumulator` for one hidden bit.

Under one-bit noise the count of ones says everything, so the rule is exact. Otherwise the
log-likelihood ratios must be rounded, and ever finer candidates are offered in turn.
"""

from collections.abc import Iterator, Sequence
from math import ceil, log, sqrt

import numpy as np

from ..arrays import totals_by
from ..errors import LimitError
from ..program.accumulator import Accumulator
from .bounds import Bound
from .evidence import Evidence, log_of, log_or_least, rounded
from .latching import latching_sums
from .one_bit import Turn
from .part import Part
from .policy import Lane
from .sums import log_at_least, log_below

MAX_POLICY_SIZE = 1 << 25
MAX_SOFT_REPEATS = 10_000
_LARGEST_WEIGHTS = (1, 2, 3, 4, 5, 6, 7, 10, 15, 22, 31, 45, 63, 90, 127, 180, 255, 511, 1023, 4095)
# The log odds that one unit of the sum stands for.
_UNITS = 3 * 2 ** (-np.arange(24) / 3)
_MOST_SUMS = 1 << 11

# A rule, and the logarithm of its expected loss.
Candidate = tuple[Accumulator, float]


def stopping_count(evidence: Evidence, turns: Sequence[Turn]) -> Accumulator:
    """The exact rule for one-bit noise without decay, where the block may end early."""
    span = evidence.repeats
    if (size := 2 * len(evidence.laws) * span * (span + 2)) > MAX_POLICY_SIZE:
        raise LimitError(
            f"needs {size:,} numbers to find where to stop, and the limit is {MAX_POLICY_SIZE:,}; "
            "lower its repeats"
        )
    lane = Lane(evidence, np.arange(2), np.minimum(np.arange(span + 2), span), 0)
    policy = lane.policy(turns, span, is_sufficient=True)
    span = lane.longest_run(policy.goes)
    cuts = np.minimum(policy.cuts[:, :span], np.arange(span) + 2)
    zones = policy._replace(cuts=cuts).zones(0, span)
    top = max((int(zone.highs.max()) - 1 for zone in zones), default=0)
    return Accumulator(span, np.arange(2), tuple(cuts), min(top, span - 1), zones=tuple(zones))


def candidates(
    part: Part, evidence: Evidence, turns: Sequence[Turn], bound: Bound, tolerance: float
) -> Iterator[Candidate]:
    """Rules that round the evidence, the cheapest first."""
    if bound.by_reads is None:
        return _plain_sums(evidence, turns, tolerance)
    span = evidence.repeats
    if evidence.price is not None:  # Observations past these could save next to nothing.
        span = 1 + int((bound.by_reads <= bound.by_reads[-1] * (1 + tolerance / 16)).argmax())
    if evidence.decays:
        return latching_sums(part, evidence, turns, span)
    return _stopping_sums(evidence, turns, span)


def _plain_sums(evidence: Evidence, turns: Sequence[Turn], tolerance: float) -> Iterator[Candidate]:
    """Candidates for a block that takes all its repeats and has no decay."""
    repeats, odds = evidence.repeats, [log_of(turn.if_zero / turn.if_one) for turn in turns]
    limits = _ratio_limits(evidence, max(map(abs, odds)), tolerance)
    # The runs that a rule gets wrong show the levels about this often.
    typical = np.sqrt(evidence.law.prod(axis=0)) + 1e-300
    for largest in _LARGEST_WEIGHTS:
        for limit in limits:
            ratios = evidence.ratios.clip(-limit, limit)
            unit = np.ptp(ratios) / largest
            weights = rounded((ratios - ratios.min()) / unit)
            bias = np.average(weights - ratios / unit, weights=typical)
            laws = [totals_by(weights, law) for law in evidence.law]
            reach = np.arange(-2 * largest - 2, 2 * largest + 3)
            cuts, losses = [], []
            for turn, own in zip(turns, odds, strict=True):
                near = np.unique(
                    (round(own / unit + repeats * bias) + reach).clip(0, repeats * largest + 1)
                )
                spent = log_of(turn.if_zero) + log_at_least(laws[0], repeats, near)
                loss = np.logaddexp(spent, log_of(turn.if_one) + log_below(laws[1], repeats, near))
                best = np.flatnonzero(loss <= loss.min() + 1e-9)[-1]
                cuts.append(int(near[best]))
                losses.append(loss[best])
            if cuts == sorted(cuts):
                rule = Accumulator(repeats, weights, tuple(np.array(cuts)[:, None]), cuts[-1])
                yield rule, float(np.logaddexp.reduce(losses))


def _ratio_limits(evidence: Evidence, odds: float, tolerance: float) -> list[float]:
    """Where to clip the log ratios. The levels beyond are too rare, or too sure, to need more."""
    (zero, one), ratios = evidence.law, evidence.ratios
    overlap = np.sqrt(zero * one).sum()
    for limit in 2 ** (np.arange(-8, 28) / 4):
        halves = ratios.clip(-limit, limit) / 2
        blurred = sqrt((zero @ np.exp(halves)) * (one @ np.exp(-halves)))
        if overlap and evidence.repeats * log(blurred / overlap) < max(tolerance, 1e-6) / 4:
            break
    return sorted({float(min(one, np.abs(ratios).max())) for one in (limit, 2 * limit + odds)})


def _stopping_sums(evidence: Evidence, turns: Sequence[Turn], span: int) -> Iterator[Candidate]:
    """Candidates for a block that may end early and has no decay."""
    odds = [log_of(turn.if_zero / turn.if_one) for turn in turns]
    low = min(0, odds[0] - evidence.patience(turns))
    width = max(0, odds[-1] + evidence.patience(turns)) - low
    for unit in _UNITS[width / _UNITS < _MOST_SUMS]:
        signed = rounded(evidence.ratios.clip(-width, width) / unit)
        offset, top, first = max(0, -int(signed.min())), ceil(width / unit), round(-low / unit)
        weights = signed + offset
        carried = (np.arange(top + weights.max() + 1) - offset).clip(0, top)
        policy = Lane(evidence, weights, carried, first).policy(turns, span)
        zones = tuple(policy.zones(0, span))
        rule = Accumulator(span, weights, tuple(policy.cuts), top, offset, (first,), zones=zones)
        yield rule, log_or_least(policy.loss)
