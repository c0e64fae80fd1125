"""The least machine for a dependent group's decisions.

A backward pass puts two prefixes in one *class* if, whatever follows, their decisions differ by
the same constant. A forward pass then carries that constant along as the *pending* decisions, and
moves them into the kept bits as soon as those have room. So no two states of the whole controller
are equivalent.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Integers, number_rows
from ..gf2 import Span, combine
from ..program.rules import GroupTable
from .factors import Factors, Group
from .group_decisions import decide_group
from .running_count import RunningCount
from .tallies import group_tallies

# Up to this many observations, a vote's least machine has small tables too.
SHORT_VOTE = 8


class _Step(NamedTuple):
    """By class: the next class for each observation, and the decisions that a 1 flips."""

    successors: Integers
    flips: Integers


class GroupMachine:
    """Builds the tables of a group's least machine, one block after another.

    `columns[i]` is the mask of the outputs that the decision on part i flips.
    """

    def __init__(self, factors: Factors, group: Group, columns: Sequence[int]) -> None:
        lengths = [factors.experiment.schedule[index].repeats or 0 for index in group.blocks]
        pauses = [following != index + 1 for index, following in pairwise(group.blocks)]
        self._blocks = zip(lengths, [*pauses, True], strict=True)
        self._columns = columns
        self._steps, first_pending = _merge_futures(factors, group)
        self._classes: Integers = np.zeros(1, np.int64)
        self._pending: Integers = np.array([first_pending])

    @property
    def constant(self) -> int:
        """After the last block: the outputs that the kept bits show inverted."""
        return combine(self._columns, int(self._pending[0]))

    def next_rule(self, kept: Span) -> GroupTable:
        """The next block's rule. `kept` grows by what that block settles."""
        length, pauses = next(self._blocks)
        successors, codes = [], []
        folds = {0: 0}
        for seen in range(length):
            step = self._steps.pop()
            classes = step.successors[self._classes].ravel()
            flipped = self._pending ^ step.flips[self._classes]
            pending = np.stack([self._pending, flipped], axis=1).ravel()
            if pauses and seen == length - 1:
                # Make room now: other blocks come next, and could cancel a pending decision.
                numbers, firsts = number_rows(classes)
                for difference in np.unique(pending ^ pending[firsts][numbers]).tolist():
                    kept.add(combine(self._columns, difference))

            pending, fold_codes = self._fold_into(kept, pending, folds)
            numbers, firsts = number_rows(classes, pending)
            self._classes, self._pending = classes[firsts], pending[firsts]
            successors.append(numbers.reshape(-1, 2))
            codes.append(fold_codes.reshape(-1, 2))
        return GroupTable(tuple(successors), tuple(codes), np.array(list(folds), object))

    def _fold_into(
        self, kept: Span, pending: Integers, folds: dict[int, int]
    ) -> tuple[Integers, Integers]:
        """What stays pending, and the code of the fold that moves the rest into the kept bits.

        Values that the kept bits can tell apart all become the least of them, their *leader*.
        """
        which, firsts = number_rows(pending)
        leaders: dict[int, tuple[int, int]] = {}
        remainders, codes = [], []
        for value in pending[firsts].tolist():
            residue, selection = kept.reduce(combine(self._columns, value))
            leader, leader_selection = leaders.setdefault(residue, (value, selection))
            remainders.append(leader)
            codes.append(folds.setdefault(selection ^ leader_selection, len(folds)))
        return np.array(remainders)[which], np.array(codes)[which]


def group_machine(
    factors: Factors, group: Group, columns: Sequence[int]
) -> GroupMachine | RunningCount:
    """A group that is one long vote gets a plain count. Any other gets its least machine."""
    first, *others = group_tallies(factors, group)
    if others or first.length <= SHORT_VOTE:
        return GroupMachine(factors, group, columns)
    return RunningCount(factors, first, columns[0])


def _merge_futures(factors: Factors, group: Group) -> tuple[list[_Step], int]:
    """The step of each observation, last first, and the decisions of the all-zero transcript.

    It works backwards over tables with an axis for each tally's count so far. `classes` numbers the
    counts' futures, and `base` holds the decisions that result if only zeros follow.
    """
    tallies = group_tallies(factors, group)
    axis_of = {index: axis for axis, tally in enumerate(tallies) for index in tally.blocks}
    taken = [tally.length for tally in tallies]
    base = decide_group(factors, group, tallies)
    classes = np.zeros_like(base)
    steps = []
    for index in reversed(group.blocks):
        axis, inverted = axis_of[index], factors.readings[index].constant
        tally = tallies[axis]
        for _ in range(factors.experiment.schedule[index].repeats or 0):
            unmoved = np.arange(taken[axis])  # Where each count stays if nothing is counted.
            if tally.split and taken[axis] == tally.length:
                unmoved[tally.length // 2 :] += 1
            taken[axis] -= 1
            after = (unmoved + inverted, unmoved + 1 - inverted)  # After a 0, and after a 1.
            on_zero, on_one = (classes.take(counts, axis).ravel() for counts in after)
            base, base_on_one = (base.take(counts, axis) for counts in after)
            flips = (base ^ base_on_one).ravel()
            numbers, firsts = number_rows(on_zero, on_one, flips)
            classes = numbers.reshape(base.shape)
            steps.append(_Step(np.stack([on_zero[firsts], on_one[firsts]], 1), flips[firsts]))
    return steps, int(base.item())
