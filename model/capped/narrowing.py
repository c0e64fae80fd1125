"""Choosing a few vectors that serve many masses well."""

from functools import reduce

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
    if len(groups) <= most:
        return nearest
    by_group = losses.reshape(len(losses), -1, copies).take(groups, axis=1)
    best = _nearest_kept(reduce(np.minimum, np.moveaxis(by_group, 2, 0)), most)
    chosen: Integers = groups[best] * copies + by_group[np.arange(len(best)), best].argmin(axis=1)
    return chosen


def _nearest_kept(losses: Floats, most: int) -> Integers:
    """Each row's best column, once all but `most` columns have been dropped."""
    rows, kept = np.arange(len(losses)), np.arange(losses.shape[1])
    first, second = _best_two(losses, rows, kept)
    while len(kept) > most:
        regrets = np.bincount(first, losses[rows, second] - losses[rows, first], losses.shape[1])
        order = kept[np.argsort(regrets[kept], kind="stable")[: (len(kept) - most + 1) // 2]]
        is_dropped = _unlinked(order, first, second, losses.shape[1])
        kept = kept[~is_dropped[kept]]
        # The other rows still have their best two columns.
        moved = np.flatnonzero(is_dropped[first] | is_dropped[second])
        first[moved], second[moved] = _best_two(losses, moved, kept)
    return first


def _best_two(losses: Floats, rows: Integers, columns: Integers) -> tuple[Integers, Integers]:
    """For each of these rows, the best of these columns and its fallback."""
    own = losses[rows].take(columns, axis=1)
    first = own.argmin(axis=1)
    own[np.arange(len(own)), first] = np.inf
    return columns[first], columns[own.argmin(axis=1)]


def _unlinked(order: Integers, first: Integers, second: Integers, columns: int) -> np.ndarray:
    """Marks the columns of `order` in turn, but not the fallback of one that is marked."""
    linked = np.zeros((columns, columns), bool)
    linked[first, second] = linked[second, first] = True
    is_marked, is_needed = np.zeros((2, columns), bool)
    for column in order.tolist():
        if not is_needed[column]:
            is_marked[column] = True
            is_needed |= linked[column]
    return is_marked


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
