"""Choosing a few vectors that serve many masses well."""

import numpy as np

from ..arrays import Floats, Integers
from .products import NARROW

_SMOOTHING, _TINY = 1e-14, 1e-300


def nearest_few(losses: Floats, most: int, copies: int = 1) -> Integers:
    """For each row, a column of low loss, such that the columns lie in at most `most` groups.

    A group is `copies` columns in a row. The groups that would be missed least are dropped.
    """
    nearest: Integers = losses.argmin(axis=1)
    if losses.shape[1] <= most * copies:
        return nearest
    groups = np.flatnonzero(np.bincount(nearest // copies))
    by_group = losses.reshape(len(losses), -1, copies)
    least, rows = by_group.min(axis=2), np.arange(len(losses))
    while len(groups) > most:
        groups = np.delete(groups, _least_missed(least[:, groups], len(groups) - most))
    best = groups[least[:, groups].argmin(axis=1)]
    chosen: Integers = best * copies + by_group[rows, best].argmin(axis=1)
    return chosen


def _least_missed(losses: Floats, excess: int) -> list[int]:
    """Up to half of the excess, of which none is the fallback of another. Alters `losses`."""
    rows, first = np.arange(len(losses)), losses.argmin(axis=1)
    least = losses[rows, first]
    losses[rows, first] = np.inf
    second = losses.argmin(axis=1)
    regrets = np.bincount(first, losses[rows, second] - least, losses.shape[1])
    order = np.argsort(regrets, kind="stable")[: (excess + 1) // 2].tolist()
    if len(order) == 1:
        return list(order)
    linked = np.zeros((losses.shape[1],) * 2, bool)
    linked[first, second] = linked[second, first] = True
    dropped, needed = [], np.zeros(losses.shape[1], bool)
    for column in order:
        if not needed[column]:
            dropped.append(column)
            needed |= linked[column]
    return dropped


def tangents(masses: Floats, most: int) -> Floats:
    """Vectors for up to `most` of the masses, where no loss to come is known yet.

    They touch the squared sum of a mass's square roots. That grows when unlike masses are merged,
    and for one bit it is the factor by which the merge raises the error of a long vote.
    """
    chosen = masses[:: 1 + len(masses) // (most + 1)]
    # Products of wide rows keep fewer digits, so their slopes must not be too steep.
    floor = chosen.sum(axis=1, keepdims=True) * (_SMOOTHING if masses.shape[1] > NARROW else 0)
    roots = np.sqrt(chosen + floor + _TINY)
    slopes: Floats = roots.sum(axis=1, keepdims=True) / roots
    return slopes
