"""The classes of a group of tables or of an accumulator, and the offsets that they carry.

Two states are in one class if, whatever follows, their folds differ by the same constant.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from operator import xor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers, number_rows
from ..gf2 import Span, combine
from ..program.accumulator import Accumulator
from ..program.program import Stage
from ..program.rule import Rule
from ..program.rules import GroupTable
from .offset_sums import POINT, Classes, Offsets

MAX_LISTED_STEPS = 1 << 24


class _Step(NamedTuple):
    """By state and observation: the next state, the offset that it folds, and whether it ends."""

    successors: Integers
    folds: Integers
    ends: NDArray[np.bool_]


class TableClasses:
    """Lists the classes of each group, and remembers them for groups that are alike.

    `is_least` turns false once an accumulator is too large to list. Each of its states then counts
    as a class, which gives an upper bound.
    """

    def __init__(self) -> None:
        self.is_least = True
        self._known: dict[object, list[list[Classes]]] = {}

    def of(self, stages: Sequence[Stage]) -> list[list[Classes]]:
        """For each stage of a group, its classes after each observation."""
        # Offsets in this basis fit a machine word, and equal groups look alike.
        directions = Span()
        key = tuple((one.rule, tuple(map(directions.add, one.columns))) for one in stages)
        if key not in self._known:
            self._known[key] = self._in_own_basis(key)
        placed = {
            offsets: frozenset(combine(directions.basis, offset) for offset in offsets)
            for offsets in {
                one for block in self._known[key] for classes in block for one in classes
            }
        }
        return [
            [{placed[offsets]: times for offsets, times in classes.items()} for classes in block]
            for block in self._known[key]
        ]

    def _in_own_basis(self, rules: Sequence[tuple[Rule, Sequence[int]]]) -> list[list[Classes]]:
        rule, columns = rules[0]
        if not isinstance(rule, Accumulator):
            return _classes([_table_steps(*one) for one in rules])
        if steps := _accumulator_steps(rule, columns):
            *early, last = _classes([steps])[0]
            return [[*early, *[{}] * (rule.span - len(steps)), last]]
        self.is_least = False
        largest = int(rule.weights.max()) if rule.is_plain_sum else rule.states
        going: list[Classes] = [
            {POINT: min(rule.states, seen * largest + 1)} for seen in range(1, rule.span)
        ]
        return [[*going, {frozenset([0, *accumulate(columns, xor)]): 1}]]


def _table_steps(rule: Rule, columns: Sequence[int]) -> list[_Step]:
    assert isinstance(rule, GroupTable)
    folds = np.array([combine(columns, word) for word in rule.decisions])
    return [
        _Step(rule.successors[seen], folds[rule.codes[seen]], rule.ends_at(seen))
        for seen in range(rule.span)
    ]


def _accumulator_steps(rule: Accumulator, columns: Sequence[int]) -> list[_Step] | None:
    """Its reachable states, with one level for each weight. None if they are too many."""
    levels = np.unique(rule.weights, return_index=True)[1]
    if rule.span * (rule.top + 1) * len(levels) > 2 * MAX_LISTED_STEPS:
        return None
    folds = np.array([combine(columns, word) for word in range(1 << len(columns))])
    states, steps, listed = np.zeros(1, np.int64), list[_Step](), 0
    while len(states):
        if (listed := listed + len(states) * len(levels)) > MAX_LISTED_STEPS:
            return None
        step = rule.step_many(states.repeat(len(levels)), len(steps), np.tile(levels, len(states)))
        following, words, ends = (one.reshape(len(states), -1) for one in step)
        states = np.unique(following[ends == 0])
        steps.append(_Step(states.searchsorted(following) * (ends == 0), folds[words], ends != 0))
    return steps


def _classes(blocks: Sequence[Sequence[_Step]]) -> list[list[Classes]]:
    # A *future* has each state's class, and what it goes on to fold if only zeros follow.
    entering = np.zeros((2, 1), np.int64)
    futures: list[list[Integers]] = []
    for steps in reversed(blocks):
        own = [leaving := entering]
        for step in reversed(steps):
            classes, folded = _following(step, own[-1], leaving)
            folded = folded ^ step.folds
            numbers = number_rows(*classes.T, *(folded[:, 1:] ^ folded[:, :1]).T)[0]
            own.append(entering := np.stack([numbers, folded[:, 0]]))
        futures.append(own[-2::-1])

    states = offsets = np.zeros(1, np.int64)
    by_block = []
    for steps, own in zip(blocks, reversed(futures), strict=True):
        by_time, ended = [], []
        for step, future in zip(steps, own, strict=True):
            pairs = np.stack([step.successors[states], offsets[:, None] ^ step.folds[states]])
            ends = step.ends[states]
            ended.append(pairs[:, ends])
            reached = np.hstack(ended) if step is steps[-1] else pairs[:, ~ends]
            states, offsets, classes = _distinct(reached[0], reached[1], future)
            by_time.append(classes)
        by_block.append(by_time)
    return by_block


def _following(step: _Step, going: Integers, leaving: Integers) -> Integers:
    """The future of each successor. Those that end the block get classes of their own."""
    if step.ends.all() or not step.ends.any():
        return going[:, step.successors]
    both = np.hstack([going, leaving + np.array([[going.shape[1]], [0]])])
    return both[:, step.successors + step.ends * going.shape[1]]


def _distinct(
    states: Integers, offsets: Integers, future: Integers
) -> tuple[Integers, Integers, Classes]:
    """One pair of a state and an offset for each that has another future; and their classes."""
    classes, folded = future
    final_offsets = offsets ^ folded[states]
    _, distinct = number_rows(classes[states], final_offsets)
    numbers = number_rows(classes[states[distinct]])[0]
    return states[distinct], offsets[distinct], _collect(numbers, final_offsets[distinct])


def _collect(numbers: Integers, offsets: Integers) -> Classes:
    """From pairs of a class and an offset, sorted by class."""
    sizes = np.bincount(numbers)
    if len(sizes) == len(numbers):
        return {POINT: len(numbers)}
    starts = np.cumsum(sizes) - sizes
    classes: Counter[Offsets] = Counter()
    for size in set(sizes.tolist()):
        rows = offsets[starts[sizes == size, None] + np.arange(size)]
        for row, times in Counter(map(tuple, (rows ^ rows[:, :1]).tolist())).items():
            classes[frozenset(row)] += times
    return classes
