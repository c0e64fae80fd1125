"""An accumulator's arithmetic, rearranged so that it needs no clamp and few comparisons."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import Integers
from ...model.gf2 import bits_for
from ...model.program.accumulator import Accumulator


class SumPlan(NamedTuple):
    """The register starts at `start`, and holds the rule's sum less `bases[seen]`.

    Each observation makes a *total* of the register (or its entry of the rule's `carry`), its entry
    of `weights`, and `drift[seen]`. The lowest `width` bits of that are the next value. Decision i
    is whether the total has reached `cuts[i][seen]`, and each of `zones` has the totals at which
    the block goes on. A table by `seen` that never changes has a single entry.
    """

    start: int
    width: int
    bases: Integers
    weights: Integers
    drift: Integers
    cuts: tuple[Integers, ...]
    zones: tuple[tuple[Integers, Integers], ...]


def has_a_plan(rule: Accumulator) -> bool:
    """Whether it has one sum and rising cuts, and clamps no sum where that could matter."""
    if len(rule.starts) > 1 or not rule.cuts or (np.diff(rule.cuts, axis=0) < 0).any():
        return False
    if rule.carry is not None or rule.is_plain_sum:
        return True
    going = [
        bounds[:-1][(lows < highs)[:-1]]
        for _, lows, highs in rule.zones or ()
        for bounds in (lows, highs - 1)
    ]
    totals = np.concatenate([*going, np.zeros(0, np.int64)])
    return bool(
        len(totals) and totals.min() >= rule.offset and totals.max() <= rule.top + rule.offset
    )


def sum_plan(rule: Accumulator, *, may_align: bool) -> SumPlan:
    """With `may_align`, a plain sum starts so that its first cut is a power of two."""
    nothing, cuts = np.zeros(1, np.int64), tuple(cut[-1:] for cut in rule.cuts)
    if rule.is_plain_sum:
        first, most = int(cuts[0][0]), rule.span * int(rule.weights.max())
        start = ((1 << bits_for(first)) - first) * (may_align and first > 0)
        start *= (start + most).bit_length() == most.bit_length()
        cuts = tuple(cut + start for cut in cuts)
        return SumPlan(start, most.bit_length(), nothing - start, rule.weights, nothing, cuts, ())
    cuts, zones = _shared_bounds(rule) if rule.zones else (cuts, ())
    if rule.carry is not None:
        return SumPlan(rule.starts[0], rule.lane_bits, nothing, rule.weights, nothing, cuts, zones)
    return _stopping_plan(rule, cuts, zones)


def _shared_bounds(
    rule: Accumulator,
) -> tuple[tuple[Integers, ...], tuple[tuple[Integers, Integers], ...]]:
    """No block ends within a zone, so a cut that lies in one can be that zone's upper bound.

    Every zone is empty at the last observation.
    """
    zones, cuts = [(lows.copy(), highs.copy()) for _, lows, highs in rule.zones or ()], []
    for own in rule.cuts:
        cut = np.resize(own, rule.span)
        for lows, highs in zones:
            if ((lows <= cut) & (cut <= highs))[:-1].all():
                highs[-1] = cut[-1]
                cut = highs.copy()
                break
        cuts.append(cut)
    for lows, highs in zones:
        lows[-1] = highs[-1]
    return tuple(cuts), tuple(zones)


def _stopping_plan(
    rule: Accumulator, cuts: tuple[Integers, ...], zones: tuple[tuple[Integers, Integers], ...]
) -> SumPlan:
    """Totals count from a *floor*, with a bias so that falling below it shows in the top bits.

    A count's bounds rise with time, so its floor is the lowest bound. The register then needs only
    the width of the zones. A sum of signed weights has a fixed floor.
    """
    floors = np.min([lows for lows, _ in zones], axis=0)
    if rule.offset:
        floors = np.full(rule.span, floors.min())
    width = bits_for(max(2, *(int((highs - floors)[:-1].max()) for _, highs in zones)))
    bases = np.append(rule.starts[0], floors[:-1] - rule.offset)
    start = 0
    if rule.offset and 0 <= bases[0] - bases[1] < 1 << width:
        start, bases[0] = int(bases[0] - bases[1]), bases[1]
    lowest_cut = min(int((cut - floors).min()) for cut in cuts)
    bias = 1 << max(width, bits_for(max(1, int((floors - bases).max()), -lowest_cut)))
    drift = bias + bases - floors
    least = int(drift.min())

    def moved(bound: Integers) -> Integers:
        totals: Integers = bound - floors + bias
        return totals

    zones = tuple((moved(lows), moved(highs)) for lows, highs in zones)
    return SumPlan(
        start, width, bases, rule.weights + least, drift - least, tuple(map(moved, cuts)), zones
    )
