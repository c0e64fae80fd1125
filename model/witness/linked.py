"""Readings, split into sets that say nothing about each other.

Every reading is a function of some XORs of unknowns. Two readings are *linked* if their XORs depend
on each other. A set that reads a formula is listed as a table; the rest is left to linear algebra.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ..experiment.essential_rows import beyond, essential_rows, lies_in
from ..experiment.readings import Formula, Parity, Reading
from ..gf2 import Span, combine, connected_groups, set_bits
from .linked_set import LinkedSet
from .spanning_parts import support


class Links:
    """The `known` readings, further `probes` and the `targets`, split into linked sets.

    `sets` are those that read a formula and hold a share of a target. `rows` has the XORs that are
    read outside any set with a formula, and `wanted` what those must span. The targets are
    determined exactly when `wanted` and all the shares are.
    """

    def __init__(
        self, known: Sequence[Reading], targets: Iterable[Reading], probes: Iterable[Reading] = ()
    ) -> None:
        readings, targets = dict.fromkeys([*known, *probes]), dict.fromkeys(targets)
        self.sets: list[LinkedSet] = []
        self.rows: dict[Reading, int] = {
            one: one.row for one in readings if isinstance(one, Parity)
        }
        if formulas := [one for one in readings if isinstance(one, Formula)]:
            # A formula of what is known anyway tells nothing and asks nothing.
            free = Span(one.row for one in known if isinstance(one, Parity))
            formulas = [one for one in formulas if not lies_in(free, one)]
            targets = dict.fromkeys(one for one in targets if not lies_in(free, one))
        if not formulas:
            self.wanted = [row for target in targets for row in essential_rows(target)]
            return

        self._span, self._set_of = Span(), dict[int, LinkedSet]()
        whole = self._link(formulas, [one for one in targets if isinstance(one, Formula)])
        self.wanted = []
        for target in targets:
            for row in [] if target in whole else essential_rows(target):
                self.wanted.append(self._share_out(target, row))
        self.sets = [linked for linked in self.sets if linked.shares]

    def _about(self, reading: Reading) -> int:
        return support(map(self._span.add, reading.rows))

    def _link(self, formulas: list[Formula], targets: list[Formula]) -> set[Formula]:
        """Builds the sets, and gives the targets that lie whole in one."""
        readings: list[Reading] = [*formulas, *self.rows]
        about = [self._about(one) for one in readings]
        groups = [group for group in connected_groups(about) if group[0] < len(formulas)]
        tabled = support(about[at] for group in groups for at in group)
        # A formula of which only XORs are read is determined when its essential rows are.
        whole = [
            one
            for one in targets
            if lies_in(self._span, one)
            and any(self._span.reduce(row)[1] & tabled for row in essential_rows(one))
        ]
        about += [self._about(one) for one in whole]
        for group in connected_groups(about):
            if group[0] >= len(formulas):
                continue
            linked = LinkedSet(self._span, support(about[at] for at in group), formulas[group[0]])
            self.sets.append(linked)
            self._set_of |= dict.fromkeys(set_bits(linked.bits), linked)
            linked.readings += [readings[at] for at in group if at < len(readings)]
            for target in (whole[at - len(readings)] for at in group if at >= len(readings)):
                linked.shares.append((target, target))
        taken = {one for linked in self.sets for one in linked.readings}
        self.rows = {one: row for one, row in self.rows.items() if one not in taken}
        return set(whole)

    def _share_out(self, target: Reading, row: int) -> int:
        """Gives each set its share of a row that the target needs, and returns what is left."""
        selection = self._span.reduce(row)[1]
        for linked in {self._set_of[at] for at in set_bits(selection) if at in self._set_of}:
            share = combine(self._span.basis, selection & linked.bits)
            linked.shares.append((target, Parity(share)))
            row ^= share
        return row


class LookAlikes:
    """The targets that some readings leave `open`, and for each two mechanisms that show it."""

    def __init__(self, readings: Sequence[Reading], targets: Iterable[Reading]) -> None:
        self._span = Span(row for one in dict.fromkeys(readings) for row in essential_rows(one))
        reached = {target: lies_in(self._span, target) for target in dict.fromkeys(targets)}
        self._cases: dict[Reading, tuple[LinkedSet, int, int]] = {}
        for linked in Links(readings, filter(reached.get, reached)).sets:
            alike = linked.alike(linked.readings)
            for target, share in linked.shares:
                values = linked.values(share)
                for case in np.flatnonzero(values != values[alike])[:1].tolist():
                    self._cases.setdefault(target, (linked, int(alike[case]), case))
        self.open = {target for target in reached if not reached[target] or target in self._cases}

    def mechanisms(self, target: Reading) -> tuple[int, int]:
        if target not in self._cases:
            return beyond(self._span, target)
        linked, first, second = self._cases[target]
        return linked.mechanism(first), linked.mechanism(second)
