"""The exact solver for any small part.

A forward pass lists the *beliefs* that observations can lead to: masses, up to a factor. Backward
induction then finds where to stop and what to answer, and merges the beliefs that act alike.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import comb, prod
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from ..arrays import Integers, number_rows
from ..deadline import check_time
from ..program.rules import GroupTable
from ..progress import progress
from .part import Part, PricedChoice, Read, Solution, best_words
from .world import Mass, World

MAX_SOLVED_SIZE = 1 << 24
# A slow machine lists about so many numbers in a second. Decay and prices make them long.
_NUMBERS_A_SECOND, _LONG_NUMBERS_A_SECOND = 1 << 20, 1 << 17


def solved_size(part: Part) -> int:
    """An upper bound on the numbers that the solver would list, found without listing any."""
    world, size = World(part), 0
    taken: dict[object, tuple[Read, int]] = {}
    for block, read in enumerate(part.reads):
        # Without decay, blocks that read alike add to one count.
        kind = block if part.decay else (read.values, read.noise, read.noise.varies and read.cell)
        before, repeats = taken.pop(kind, (read, 0))[1], read.repeats or 0
        others = prod(
            _beliefs(one, length, is_over_time=one.price is not None)
            for one, length in taken.values()
        )
        if before or read.cancels:
            own = repeats * _beliefs(read, before + repeats, is_over_time=read.price is not None)
        else:
            own = _beliefs(read, repeats, is_over_time=True)
        size += others * own * read.noise.levels * world.width(block)
        taken[kind] = read, before + repeats
    return size


def _beliefs(read: Read, length: int, *, is_over_time: bool) -> int:
    """The most beliefs after so many observations, or with `is_over_time` after up to so many."""
    levels = read.noise.levels
    if read.names:
        return int(levels ** min(length, 256) * (1 + is_over_time))
    if read.cancels:
        return length * (1 + is_over_time) + 1
    return comb(length + levels - 1 + is_over_time, levels - 1 + is_over_time)


class _Beliefs:
    """Numbers the distinct beliefs among rows of mass."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, ...], int] = {}
        self._shape: tuple[int, ...] = ()

    def add(self, mass: Mass) -> tuple[Integers, NDArray[Any]]:
        """Each row's number, and the factor by which the row exceeds that belief."""
        self._shape, rows = mass.shape[1:], mass.reshape(len(mass), -1)
        factors = np.gcd.reduce(rows, axis=1, initial=0)
        least = map(tuple, (rows // np.maximum(factors, 1)[:, None]).tolist())
        numbers = [self._numbers.setdefault(row, len(self._numbers)) for row in least]
        return np.array(numbers), factors

    def masses(self) -> Mass:
        return np.array(list(self._numbers), object).reshape(-1, *self._shape)


class _Step(NamedTuple):
    """One observation. `successors[belief, level]` is a belief after it, which has the chance
    `factors[belief, level]` over `scale`. `totals` are the sums of the beliefs before it.

    If the block may end here, `exits` and `exit_factors` give each later belief as one of the
    next block's first.
    """

    totals: NDArray[Any]
    successors: Integers
    factors: NDArray[Any]
    scale: int
    exits: Integers | None
    exit_factors: NDArray[Any] | None


def solve(part: Part, choices: Sequence[PricedChoice]) -> Solution:
    """The rules of least expected loss, as tables with the fewest states."""
    are_long = part.decay or any(read.price is not None for read in part.reads)
    check_time(solved_size(part) / (_LONG_NUMBERS_A_SECOND if are_long else _NUMBERS_A_SECOND))
    world, blocks = World(part), []
    mass, _ = world.start(part.prior)
    for index in range(len(part.reads)):
        steps, mass = _list_block(world, index, part.reads[index], mass)
        blocks.append(steps)
    by_case = mass.reshape(len(mass), len(part.prior), -1).sum(axis=2)
    losses, words, scale = best_words(choices, by_case)
    values = losses * mpq(1, scale)
    folds, codes = np.unique(words, return_inverse=True)
    tables, classes = [], codes
    for index, steps in reversed([*enumerate(blocks)]):
        ends, values = _stops(steps, part.reads[index].price, values)
        values = values / world.enter(index, mass[:0])[1]
        table, classes = _merged(steps, ends, classes)
        tables.append(table)
    rules = _as_rules(part, tables[::-1], int(classes[0]), folds)
    return Solution(rules, rules[-1].columns)


def _list_block(world: World, block: int, read: Read, mass: Mass) -> tuple[list[_Step], Mass]:
    """The block's steps, and the beliefs with which it can end."""
    (likelihoods, scale), (move, move_scale) = world.likelihoods(block), world.decay(block)
    mass, steps, exits = world.enter(block, mass)[0], [], _Beliefs()
    for seen in progress(range(read.repeats or 0), "beliefs"):
        weighed, later = mass[:, None] * likelihoods, _Beliefs()
        numbers, factors = later.add(move(weighed.reshape(-1, *weighed.shape[2:])))
        totals, mass = mass.reshape(len(mass), -1).sum(axis=1), later.masses()
        may_end = read.price is not None or seen + 1 == read.repeats
        leaving = exits.add(world.leave(block, mass)) if may_end else (None, None)
        by_level = (one.reshape(len(totals), -1) for one in (numbers, factors))
        steps.append(_Step(totals, next(by_level), next(by_level), scale * move_scale, *leaving))
    return steps, exits.masses()


def _stops(
    steps: Sequence[_Step], price: Fraction | None, exit_values: NDArray[Any]
) -> tuple[list[NDArray[np.bool_]], NDArray[Any]]:
    """By step, the later beliefs at which the block ends; and the loss from each first belief."""
    if price is None:
        sizes = (int(step.successors.max()) + 1 for step in steps)
        return [np.full(size, at + 1 == len(steps)) for at, size in enumerate(sizes)], exit_values
    ends, going = [], None
    for step in reversed(steps):
        stopping = exit_values[step.exits] * step.exit_factors
        stops = np.ones(len(stopping), bool) if going is None else stopping <= going
        best = stopping if going is None else np.where(stops, stopping, going)
        going = (best[step.successors] * step.factors).sum(axis=1) / step.scale
        going += step.totals * mpq(price)
        ends.append(stops)
    assert going is not None
    return ends[::-1], going


# By step: the successors and the ends of each class of beliefs.
_Table = list[tuple[Integers, NDArray[np.bool_]]]


def _merged(
    steps: Sequence[_Step], ends: Sequence[NDArray[np.bool_]], exit_classes: Integers
) -> tuple[_Table, Integers]:
    """Beliefs share a class if they always stop and answer alike. Also the first ones' classes."""
    table, classes = [], np.zeros(len(ends[-1]), np.int64)
    for step, stops in zip(reversed(steps), reversed(ends), strict=True):
        later = (
            classes if step.exits is None else np.where(stops, exit_classes[step.exits], classes)
        )
        successors, stopping = later[step.successors], stops[step.successors]
        classes, firsts = number_rows(*(2 * successors + stopping).T)
        table.append((successors[firsts], stopping[firsts]))
    return table[::-1], classes


def _as_rules(
    part: Part, tables: Sequence[_Table], first: int, folds: NDArray[Any]
) -> tuple[GroupTable, ...]:
    """The classes that a run can reach, numbered from 0. The last block ends in a word's code."""
    rules, classes = list[GroupTable](), np.array([first])
    for read, table in zip(part.reads, tables, strict=True):
        reached = []
        for successors, ends in table:
            reached.append((successors[classes], ends[classes]))
            classes = np.unique(reached[-1][0][~reached[-1][1]])
            if not len(classes):
                break
        classes = np.unique(np.concatenate([later[ends] for later, ends in reached]))
        is_last = len(rules) + 1 == len(tables)
        states, codes = [], []
        for later, ends in reached:
            going_on = np.unique(later[~ends]).searchsorted(later)
            states.append(np.where(ends, 0 if is_last else classes.searchsorted(later), going_on))
            codes.append((later + 1) * ends * is_last)
        words = np.array([0, *(folds if is_last else ())], object)
        stops = None if read.price is None else tuple(ends for _, ends in reached)
        rules.append(GroupTable(tuple(states), tuple(codes), words, stops))
    return tuple(rules)
