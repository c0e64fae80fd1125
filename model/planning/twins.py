"""Twins are variables that can trade places without changing the loss."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from ..arrays import Integers
from ..gf2 import connected_groups, set_bits, transpose
from .events import ClauseShape, Events, mask
from .menus import Menu


class Twins:
    """The classes of twins in one problem.

    Only one order of twins is searched: the earlier gets at least as many observations.
    """

    def __init__(self, events: Events, menus: Sequence[Menu]) -> None:
        numbers: dict[Hashable, int] = {}
        marks = [0] * len(menus)
        for kind, roles in enumerate(_roles(events)):
            for member, role in roles.items():
                key = (kind, menus[member], frozenset(role))
                marks[member] |= 1 << numbers.setdefault(key, len(numbers))
        classes = connected_groups(marks)
        self._order = np.concatenate(classes)
        # With each class lifted above the next, one sort or running extreme handles them all.
        self._lifts = np.repeat(np.arange(len(classes), 0, -1) << 32, list(map(len, classes)))

    def _restored(self, lifted: Integers) -> Integers:
        values = np.empty_like(lifted)
        values[self._order] = lifted - self._lifts
        return values

    def sort(self, choice: Integers) -> Integers:
        return self._restored(np.sort(choice[self._order] + self._lifts)[::-1])

    def narrow(self, least: Integers, most: Integers) -> tuple[Integers, Integers]:
        raised = np.maximum.accumulate((least[self._order] + self._lifts)[::-1])[::-1]
        lowered = np.minimum.accumulate(most[self._order] + self._lifts)
        return self._restored(raised), self._restored(lowered)


def _roles(events: Events) -> list[dict[int, list[Hashable]]]:
    """Three descriptions of each member. Members with one menu are twins if any of these agrees.

    The first is the outputs that the member flips. The second is the sets of flips that it helps
    to cancel. The third is the other members of the parities that it is in.
    """
    flips, cancels, beside = (defaultdict[int, list[Hashable]](list) for _ in range(3))
    for number, event in enumerate(events.events):
        for at, clause in enumerate(event.clauses):
            alone = len(event.clauses) == 1 and clause.is_parity
            everyone = mask(clause.members)
            for member, column, circuits in zip(
                clause.members, clause.columns, _circuits(clause), strict=True
            ):
                flips[member].append((number, at, column))
                cancels[member].append((number, at, circuits) if circuits else number)
                beside[member].append((event.weight, everyone ^ 1 << member) if alone else ~member)
    return [flips, cancels, beside]


def _circuits(clause: ClauseShape) -> list[int]:
    """Take a basis of the sets whose flips cancel. For each member, mark those that hold it."""
    if clause.is_parity:  # Its members are twins by their flips already.
        return [at + 1 if len(clause.members) > 1 else 0 for at in range(len(clause.members))]
    basis, circuits = list[int](), []
    for at, (column,) in enumerate(clause.columns):
        if column >> len(basis):
            basis.append(at)
        else:
            circuits.append(mask([at, *(basis[bit] for bit in set_bits(column))]))
    return transpose(circuits, len(clause.members))
