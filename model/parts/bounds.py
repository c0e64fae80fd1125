"""Losses that no rule for one hidden bit can beat.

Both bounds rest on one fact: the least loss is concave in the belief. So spreading a belief over
its neighbours on a grid can only lower it, and the error is of second order in the grid's step.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import ceil, floor, log, sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, totals_by
from ..deadline import check_time
from .evidence import Evidence, log_of
from .one_bit import Turn
from .sums import log_at_least, log_below

# Far more than the rounding errors of the floats.
_MARGIN = 1e-9
_SETTLED = 1e-5
_ROUGH_ENTRIES, _MOST_ENTRIES, _WORK = 1 << 15, 1 << 23, 1 << 29
_LONGEST_AXIS = {1: 4000, 2: 300, 3: 100}  # By the number of axes.
_CROWDING = 2.0
_WINDOW = 1 << 16


class Bound(NamedTuple):
    """`by_reads[n - 1]` is the bound for a cap of n observations, as far as it still falls."""

    log_loss: float
    by_reads: Floats | None = None


def least_loss(evidence: Evidence, turns: Sequence[Turn]) -> Bound:
    """Under a spread, the bound is that for a rule which is told the rate."""
    if evidence.price is None and not evidence.decays:
        logs = [_least_by_sum(evidence.law, evidence.repeats, turn) for turn in turns]
        return Bound(float(np.logaddexp.reduce(logs)) - _MARGIN)
    curves = []
    for share, law in evidence.laws:
        if evidence.price is None:
            curves += [share * _least_under_decay(evidence, law, turn) for turn in turns]
        else:
            curves.append(share * _least_with_stops(evidence, law, turns))
    longest = max(map(len, curves))
    total = np.sum([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves], axis=0)
    return Bound(log(total[-1]) - _MARGIN if total[-1] > 0 else -np.inf, total)


def _least_by_sum(law: Floats, repeats: int, turn: Turn) -> float:
    """Each level is split between the two nearest log ratios of a fine grid, and those add up.

    A level that only one value can show settles the bit, so runs that have one cost nothing.
    """
    zero, one = law[:, law.all(axis=0)]
    if not len(zero):
        return -np.inf
    ratios = np.log(one / zero)
    spread = max(float(np.ptp(ratios)), 1e-9)
    step = min(0.05 / sqrt(repeats), spread * min(repeats, 24 + sqrt(repeats)) / _WINDOW)
    below = np.floor(ratios / step).astype(np.int64)
    raised = np.expm1(ratios - below * step) / np.expm1(step)
    places = np.concatenate([below, below + 1]) - below.min()
    if_zero = totals_by(places, np.concatenate([zero * (1 - raised), zero * raised]).clip(0))
    if_one = if_zero * np.exp((np.arange(len(if_zero)) + below.min()) * step)
    odds = log_of(turn.if_zero / turn.if_one)
    cut = np.array([floor(odds / step) + 1 - repeats * int(below.min())])
    spent = log_of(turn.if_zero) + log_at_least(if_zero, repeats, cut)[0]
    return float(np.logaddexp(spent, log_of(turn.if_one) + log_below(if_one, repeats, cut)[0]))


def _least_under_decay(evidence: Evidence, law: Floats, turn: Turn) -> Floats:
    """For each present value, take what passing the turn saves there less what it costs.

    Until the answer is settled these two have opposite signs. Their sizes move linearly, the loss
    of answering is the smaller of them, and each step loses what decay cancels between them.
    """
    rises, falls = evidence.changes
    decay = np.array([[1 - rises, -falls], [-rises, 1 - falls]])
    start = np.array([turn.if_zero, turn.if_one], float)
    reach = 12 - min(log(rate) for rate in evidence.changes if rate) + abs(log(start[0] / start[1]))
    maps = decay * law.T[:, None, :]
    induction = _Induction(maps, start, partial(np.min, axis=-1), evidence.changes, reach, False)
    return induction.losses(evidence.repeats)


def _least_with_stops(evidence: Evidence, law: Floats, turns: Sequence[Turn]) -> Floats:
    """A belief has a mass for each first value and present value that can occur together."""
    assert evidence.price is not None
    rises, falls = evidence.changes
    states = [(0, 0), (1, 1), *[(0, 1)] * bool(rises), *[(1, 0)] * bool(falls)]
    firsts, presents = np.array(states).T
    moves = np.array([[1 - rises, falls], [rises, 1 - falls]])
    decay = moves[presents[:, None], presents] * (firsts[:, None] == firsts)
    prices = np.array([turn[:2] for turn in turns], float) / evidence.prior

    def answering(beliefs: Floats) -> Floats:
        by_first = np.stack([beliefs[..., firsts == first].sum(axis=-1) for first in (0, 1)], -1)
        least: Floats = (by_first[..., None, :] * prices).min(axis=-1).sum(axis=-1)
        return least

    start = np.where(firsts == presents, evidence.prior[firsts], 0)
    reach = evidence.patience(turns) + float(np.abs(np.log(prices[:, 0] / prices[:, 1])).max()) + 2
    maps, paid = decay * law.T[:, None, presents], np.full(len(states), evidence.price)
    return _Induction(maps, start, answering, paid, reach, True).losses(evidence.repeats)


class _Induction(NamedTuple):
    """Backward induction on a grid of beliefs.

    `maps[level]` moves a belief, and an observation costs `paid` times the belief. A belief with a
    negative entry is settled. The grid has the ratios of the other entries to the first, out to
    e^`reach`. The loss rises with every entry, so to cut a larger ratio down also only lowers it.
    """

    maps: Floats
    start: Floats
    answering: Callable[[Floats], Floats]
    paid: Floats
    reach: float
    is_price: bool  # Whether what follows an observation never repays any of `paid`.

    def losses(self, repeats: int) -> Floats:
        """The loss from `start` under each cap. A rough grid tells how fine a one is affordable."""
        steps = len(self._on_grid(repeats, _ROUGH_ENTRIES))
        return self._on_grid(repeats, min(_MOST_ENTRIES, max(_ROUGH_ENTRIES, _WORK // steps)))

    def _on_grid(self, repeats: int, entries: int) -> Floats:
        axes = len(self.start) - 1
        points = min(_LONGEST_AXIS[axes], ceil((entries / len(self.maps) / 2**axes) ** (1 / axes)))
        # The loss bends most at moderate odds, so the points lie closest there.
        spaced = np.sinh(np.linspace(-_CROWDING, _CROWDING, points)) / np.sinh(_CROWDING)
        axis = np.append(0, np.exp(self.reach * spaced))
        grid = np.stack(np.meshgrid([1.0], *[axis] * axes, indexing="ij"), -1).reshape(-1, axes + 1)
        beliefs = np.vstack([grid, self.start])
        later = beliefs @ self.maps.transpose(0, 2, 1)
        stopping, floor = self.answering(later), later @ self.paid * self.is_price
        # Where to stop costs less than one more observation, no look at the grid is needed.
        is_open = (later >= 0).all(axis=-1) & (floor < stopping)
        rows, paid = np.nonzero(is_open)[1], beliefs @ self.paid
        settled = paid + np.where(is_open, 0, stopping).sum(axis=0)
        values = paid + stopping.sum(axis=0)
        corners, shares = _neighbours(later[is_open], axis)
        stopping, floor = stopping[is_open], floor[is_open]

        losses = [values[-1]]
        for left in reversed(range(repeats - 1)):
            check_time()
            going, before = np.einsum("cn,cn->n", shares, values[corners]), values
            values = settled + np.bincount(rows, going.clip(floor, stopping), len(settled))
            losses.append(values[-1])
            # No later step can lower a value by a larger share than this step has lowered any.
            if left and np.allclose(values, before, rtol=_SETTLED / left, atol=0):
                losses[-1] -= abs(losses[-1]) * _SETTLED
                break
        return np.array(losses)


def _neighbours(beliefs: Floats, axis: Floats) -> tuple[Integers, Floats]:
    """Each belief as a sum of the grid's beliefs around it: their numbers, and their factors."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = np.nan_to_num(beliefs[:, 1:] / beliefs[:, :1]).clip(0, axis[-1]).T
    lower = (axis.searchsorted(ratios, "right") - 1).clip(0, len(axis) - 2)
    raised = (ratios - axis[lower]) / (axis[lower + 1] - axis[lower])
    corners, shares = [], []
    for corner in product((0, 1), repeat=len(ratios)):
        check_time()
        is_up = np.array(corner)[:, None]
        corners.append(np.ravel_multi_index(tuple(lower + is_up), (len(axis),) * len(ratios)))
        shares.append(np.where(is_up, raised, 1 - raised).prod(axis=0) * beliefs[:, 0])
    return np.array(corners), np.array(shares)
