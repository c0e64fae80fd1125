"""Accumulators for a bit that decays.

For each value that the bit may have by now, take what passing a turn would save there less what it
would cost. Until the answer is settled these two amounts have opposite signs, and the sum is the
log ratio of their sizes. So it is positive where the turn is passed.

Between observations a table applies the decay. Past a bound the table *latches* the sum: it moves
it so far out that no observation can bring it back.
"""

from collections.abc import Iterator, Sequence
from math import floor
from typing import NamedTuple

import numpy as np

from ..arrays import Integers
from ..gf2 import bits_for
from ..program.accumulator import Accumulator, Zone
from .evidence import Evidence, log_of, log_or_least, rounded
from .one_bit import Turn
from .outcomes import outcomes
from .part import Part
from .policy import Lane, Policy

# A sum latches at these log odds, if decay has not settled the answer sooner.
_DEPTHS = (4, 7, 11, 18, 30)
# The table is the slow part of the core. So first it may see only so many top bits of the sum, and
# the sum may have at most so many in all.
_TABLE_AND_SUM_BITS = ((6, range(2, 10)), (7, range(7, 10)), (11, range(8, 12)))


class _Scale(NamedTuple):
    """The log odds of one unit, and of the two latches. The table moves a sum by whole `grain`s."""

    unit: float
    low: float
    high: float
    grain: int


def latching_sums(
    part: Part, evidence: Evidence, turns: Sequence[Turn], span: int
) -> Iterator[tuple[Accumulator, float]]:
    """For each width and each depth, the finest sums that fit, with the logarithm of their loss."""
    rises, falls = evidence.changes
    with np.errstate(divide="ignore"):
        settled = np.log([rises, 1 - rises]) - np.log([1 - falls, falls])
    ranges = sorted({tuple(settled.clip(-depth, depth)) for depth in _DEPTHS}, key=np.ptp)
    for table_bits, bits in ((one, bits) for one, widths in _TABLE_AND_SUM_BITS for bits in widths):
        grain = 1 << max(0, bits - table_bits)
        for low, high in ranges:
            ratios = evidence.ratios.clip(low - high - 1, high - low + 1)
            finest = (high - low + 2 * np.ptp(ratios)) / max(1, (1 << bits) - 4 * grain)
            for unit in (finest, 1.12 * finest, 1.25 * finest):
                scale = _Scale(unit, low, high, grain)
                yield _latching_sum(part, evidence, turns, span, rounded(ratios / unit), scale)


def _carry(
    evidence: Evidence, scale: _Scale, first: float, steps: range
) -> tuple[Integers, Integers]:
    """All sums that can occur, and what each is carried on as. The sum 0 has the log odds `first`.

    `steps` holds what an observation can add.
    """
    (unit, low, high, grain), (rises, falls) = scale, evidence.changes
    width, middle = unit * grain, first + unit * (grain - 1) / 2
    # The coarse sums from which on it latches, and those that it then holds.
    sinks = min(-1, floor((low - middle) / width))
    soars = max(0, floor((high - middle) / width) + 1)
    lowest, highest = sinks + -steps[-1] // grain, soars - steps[0] // grain
    sums = np.arange(lowest * grain + steps[0], (highest + 1) * grain + steps[-1])
    coarse, fine = np.divmod(sums, grain)
    sizes = np.exp((middle + coarse * width).clip(low, high))
    ones, zeros = (1 - falls) * sizes - rises, 1 - rises - falls * sizes
    decayed = np.log(ones.clip(1e-300)) - np.log(zeros.clip(1e-300))
    moved = rounded((decayed - middle) / width).clip(lowest, highest)
    moved = np.where(coarse <= sinks, lowest, np.where(coarse >= soars, highest, moved))
    return sums, moved * grain + fine


def _latching_sum(
    part: Part,
    evidence: Evidence,
    turns: Sequence[Turn],
    span: int,
    signed: Integers,
    scale: _Scale,
) -> tuple[Accumulator, float]:
    odds = np.array([log_of(turn.if_one / turn.if_zero) for turn in turns])
    # The sum 0 is the lowest that is positive. It lies so that the first lane can start exactly.
    first = scale.unit - (1e-9 - odds[0]) % scale.unit
    steps = range(min(0, int(signed.min())), max(0, int(signed.max())) + 1)
    sums, carried = _carry(evidence, scale, first, steps)
    starts = [
        int(np.abs(carried - wanted).argmin()) for wanted in rounded((odds - first) / scale.unit)
    ]
    # From here on every number counts from its least value.
    cut, weights, carry = int(-sums[0]), signed - steps[0], carried + steps[0] - sums[0]
    reachable = carry[: carry.max() + 1 + weights.max()]
    policies = [
        Lane(evidence, weights, reachable, int(carry[start])).policy([turn], span, cut=cut)
        for turn, start in zip(turns, starts, strict=True)
    ]

    # The sums are renumbered so that the cut is a power of two. The decision is then the adder's
    # top bit and needs no comparison, and the bits below it still tell all the sums apart.
    size = 1 << bits_for(len(carry))
    shift, zones = size - cut, None
    if evidence.price is not None:
        found = (one for at, own in enumerate(policies) for one in own.zones(at, span))
        zones = tuple(Zone(lane, lows + shift, highs + shift) for lane, lows, highs in found)
    unused = np.resize(carry[-scale.grain :], size - len(carry))
    table = np.roll(np.append(carry, unused) + shift, shift)
    cuts, firsts = (np.array([size]),) * len(turns), tuple((one + shift) % size for one in starts)
    rule = Accumulator(span, weights, cuts, size - 1, 0, firsts, table, zones)
    return rule, log_or_least(_joint_loss(part, rule, turns, policies))


def _joint_loss(
    part: Part, rule: Accumulator, turns: Sequence[Turn], policies: Sequence[Policy]
) -> float:
    """Lanes that stop share their observations, so their own losses do not just add up."""
    if len(policies) == 1 or rule.zones is None:
        return sum(policy.loss for policy in policies)
    found = outcomes(
        part, [rule], [tuple(1 << at for at in range(len(turns)))], [0], is_exact=False
    )
    loss = float(part.reads[0].price or 0) * float(found.observations[0])
    for word, (if_zero, if_one) in zip(found.words, found.by_case().T, strict=True):
        for at, turn in enumerate(turns):
            loss += float(turn.if_zero * if_zero if word >> at & 1 else turn.if_one * if_one)
    return loss
