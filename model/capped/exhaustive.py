"""Every machine for a small problem, by branch and bound.

A machine's first t steps leave a mass in each state, and the next step is a partition of those
masses, after an observation, into states. A finer partition is never worse, so only those that use
every state are tried. For one bit, the best partitions are known to cut the masses in the order of
their odds, since each mass goes to the vector that is least for it.
"""

from functools import cache
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .beliefs import FullMemory, by_odds, rounded

# Losses that are closer than this share count as equal.
TIE = 1e-9
_MOST_WORK = 1 << 27
_MOST_MACHINES = 1 << 13
_MOST_PARTITIONS = 1 << 16
_MOST_ENTRIES = 1 << 23


class Exhausted(NamedTuple):
    """What trying every machine has shown: none has a loss below `least`.

    `masses` are those of a machine with that loss. They are given only if the search came to its
    end, and beat the loss that it was to beat.
    """

    least: float
    masses: list[Floats] | None = None


def exhaust(beliefs: FullMemory, states: int, to_beat: float) -> Exhausted:
    """Looks for a machine with so many states whose loss is below `to_beat`.

    Machines may answer with any words here. The bound holds even if the search is cut short. The
    beliefs must have futures for all times.
    """
    chain, least, work = beliefs.chain, 0.0, 0
    levels, parents = [chain.start[None]], list[Integers]()
    for time, step in enumerate(chain.steps, 1):
        machines, is_one_bit = levels[-1], chain.width == 2
        rows = chain.observed(machines.reshape(-1, chain.width), step)
        rows = rows.reshape(len(machines), -1, chain.width)
        if is_one_bit:
            rows = np.take_along_axis(rows, by_odds(rows)[..., None], axis=1)
        if not (ways := _partitions(rows.shape[1], min(states, rows.shape[1]), is_one_bit)):
            return Exhausted(least)
        subsets, partitions = ways
        entries = len(rows) * (len(subsets) * beliefs.work(time) + partitions.size)
        if (work := work + entries) > _MOST_WORK or entries > _MOST_ENTRIES:
            return Exhausted(least)

        cells = np.zeros((len(rows), len(subsets), chain.width))
        for at, holds in enumerate(subsets.T):
            cells[:, holds] += rows[:, at, None]
        losses = beliefs.least_losses(cells.reshape(-1, chain.width), time).reshape(len(rows), -1)
        bounds = losses[:, partitions].sum(axis=2).ravel()
        hopeful = np.flatnonzero(bounds < to_beat * (1 - TIE / 16))
        if not len(hopeful):
            return Exhausted(to_beat * (1 - TIE / 16))
        least = float(bounds.min())
        hopeful = hopeful[np.argsort(bounds[hopeful], kind="stable")]
        if time == len(chain.steps):
            hopeful = hopeful[:1]
        if len(hopeful) > _MOST_MACHINES * (8 if is_one_bit else 1):
            return Exhausted(least)
        parent, way = np.divmod(hopeful, len(partitions))
        children = cells[parent[:, None], partitions[way]]
        kept, compared = _undominated(children) if is_one_bit else (_distinct(children), 0)
        levels.append(children[kept])
        parents.append(parent[kept])
        work += compared

    masses, at = [levels[-1][0]], 0
    for level, parent in zip(reversed(levels[:-1]), reversed(parents), strict=True):
        masses.append(level[at := parent[at]])
    return Exhausted(least, masses[::-1])


@cache
def _partitions(rows: int, cells: int, in_order: bool) -> tuple[np.ndarray, Integers] | None:
    """Subsets of the rows, and each partition as a list of those. None if they are too many."""
    if rows == cells:
        return np.eye(rows, dtype=bool), np.arange(rows)[None]
    if in_order:
        if comb(rows - 1, cells - 1) > _MOST_PARTITIONS:
            return None
        edges = ((0, *cuts, rows) for cuts in combinations(range(1, rows), cells - 1))
        ways = [[(1 << own[at + 1]) - (1 << own[at]) for at in range(cells)] for own in edges]
    else:
        ways = [[]]
        for row in range(rows):
            bit = 1 << row
            grown = [
                [*way[:at], way[at] | bit, *way[at + 1 :]] for way in ways for at in range(len(way))
            ]
            grown += [[*way, bit] for way in ways if len(way) < cells]
            ways = [way for way in grown if len(way) + rows - row > cells]
            if len(ways) > _MOST_PARTITIONS // 8:
                return None
    numbers: dict[int, int] = {}
    partitions = [[numbers.setdefault(cell, len(numbers)) for cell in way] for way in ways]
    subsets = [[cell >> row & 1 for row in range(rows)] for cell in numbers]
    return np.array(subsets, bool), np.array(partitions)


def _distinct(machines: Floats) -> Integers:
    """The first of each set of machines that differ only in the order of their states."""
    firsts: dict[tuple[bytes, ...], int] = {}
    for at, masses in enumerate(rounded(machines)):
        firsts.setdefault(tuple(sorted(mass.tobytes() for mass in masses)), at)
    return np.array(list(firsts.values()))


def _undominated(machines: Floats) -> tuple[Integers, int]:
    """For one bit: the machines that no earlier one matches at all prices; and the work done.

    A machine's least loss is concave in the price of a miss, with a corner for each state. If
    another's is no lower at those corners, it is nowhere lower, and no future can make it better.
    """
    left, kept, work = np.arange(len(machines)), [], 0
    while len(left) and work < _MOST_WORK // 4:
        kept.append(left[0])
        corners, others = machines[left[0], :, ::-1], machines[left, :, None]
        corners = corners / np.maximum(corners.max(axis=1, keepdims=True), 1e-300)
        losses = np.minimum(others[..., 0] * corners[:, 0], others[..., 1] * corners[:, 1]).sum(1)
        left = left[(losses < losses[0] * (1 - 1e-13)).any(axis=1)]
        work += 4 * losses.size * len(corners) + (1 << 13)
    return np.array([*kept, *left]), work
