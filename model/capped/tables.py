"""A machine as a rule for each of its blocks."""

from itertools import islice

import numpy as np

from ..arrays import Integers
from ..parts.part import Solution
from ..program.rules import GroupTable
from .passes import CappedProblem, ClockedMachine


def as_solution(problem: CappedProblem, machine: ClockedMachine) -> Solution:
    """Equal tables become one object, by which the hardware knows that it can share them."""
    known: dict[tuple[tuple[int, ...], bytes], Integers] = {}

    def shared(tables: list[Integers]) -> tuple[Integers, ...]:
        return tuple(known.setdefault((one.shape, one.tobytes()), one) for one in tables)

    rules, steps, constant = [], iter(machine.moves), 0
    for block, read in enumerate(problem.part.reads):
        moves = list(islice(steps, read.repeats))
        ends = [(table < 0) | (at + 1 == len(moves)) for at, table in enumerate(moves)]
        ends = ends[: 1 + [bool(one.all()) for one in ends].index(True)]
        moves = [np.where(table < 0, ~table, table) for table in moves[: len(ends)]]
        successors, codes, folds = moves, list(map(np.zeros_like, moves)), [0]
        if problem.toggles:
            successors = [one >> 1 for one in moves]
            codes, folds = [one & 1 for one in moves], [0, 1]
        elif block + 1 == len(problem.part.reads):
            used = np.unique(
                np.concatenate([one[end] for one, end in zip(moves, ends, strict=True)])
            )
            constant = machine.words[used[0]]
            folds = [machine.words[at] ^ constant for at in used]
            codes = [used.searchsorted(one) * end for one, end in zip(moves, ends, strict=True)]
            successors = [one * ~end for one, end in zip(moves, ends, strict=True)]
        stops = None if read.price is None else tuple(ends)
        rules.append(GroupTable(shared(successors), shared(codes), np.array(folds, object), stops))
    return Solution(tuple(rules), rules[-1].columns, constant)
