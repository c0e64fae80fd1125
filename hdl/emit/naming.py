"""Choosing the name under which each net is read. A label that only repeats another is dropped."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..core.marks import Topic
from .cells import Cell, Cells
from .conversion import Label, Nets
from .expressions import BITWISE, Number, Operator, Role, Vector

# Benches and proofs read these wires by name, so they stay even if no logic reads them.
WATCHED = ("clock", "data", "word", "schedule_word")


@dataclass(eq=False)
class Named:
    """A vector and its nets. An input or a register is a *source*: no expression defines it."""

    vector: Vector
    nets: Nets
    scope: str
    topic: Topic | None = None
    is_field: bool = False
    is_minor: bool = False

    @property
    def is_source(self) -> bool:
        return self.vector.is_register or self.vector.role is Role.INPUT

    @property
    def is_required(self) -> bool:
        vector = self.vector
        is_port = vector.role is not Role.INNER
        return is_port or vector.is_register or vector.is_kept or vector.name in WATCHED


class Piece(NamedTuple):
    """Some neighbouring bits of a named vector, or of a cell's output."""

    origin: Named | Cell
    start: int
    width: int


def candidates(labels: list[Label], cells: Cells) -> list[Named]:
    """The labels that may be printed. Of those with the same nets, the best one comes first."""
    registers = {one.target: one.name for one in cells.clocked if not one.memory}
    read = {net for cell, place in cells.drivers.values() if not place for net in _inputs(cell)}
    for one in cells.clocked:
        read.update(one.target, *(nets for branch in one.branches for nets in branch))
    read.update(*(label.nets for label in labels if label.role is Role.OUTPUT))
    groups: dict[Nets, list[Label]] = defaultdict(list)
    for label in labels:
        groups[label.nets].append(label)

    found = []
    for nets, group in groups.items():
        register = next((label.name for label in group if label.is_register), None)
        topic = next((label.topic for label in group if label.topic), None)
        fields = {label.name for label in group if label.is_field}
        group.sort(key=lambda label: _preference(label, register, fields))
        for label in group:
            vector = Vector(label.name, len(nets), role=label.role, is_kept=label.is_kept)
            named = Named(vector, nets, label.scope, topic, is_minor=label.is_minor)
            if label is group[0]:
                vector.is_register = nets in registers
                named.is_field = not named.is_source and bool(fields)
                found.append(named if named.is_required else _trimmed(named, read, cells))
            elif named.is_required and label.name != group[0].name:
                found.append(named)
    for nets, name in registers.items():
        if nets not in groups:
            found.append(Named(Vector(name, len(nets), is_register=True), nets, ""))
    return found


def _inputs(cell: Cell) -> Iterator[int | str]:
    for operand in cell.operands:
        yield from operand


def _preference(label: Label, register: str | None, fields: set[str]) -> tuple[bool, ...]:
    return (
        label.role is not Role.INPUT,
        label.name != register,
        not label.is_kept,
        label.name not in WATCHED,
        label.name not in fields,
        label.role is not Role.OUTPUT,
        label.is_minor,
    )


def _trimmed(named: Named, read: set[int | str], cells: Cells) -> Named:
    """The wire without the bits at its ends that nothing reads, if its logic can drop them."""
    places = [place for place, net in enumerate(named.nets) if net in read]
    operators = (cells.drivers[net][0].operator for net in named.nets if net in cells.drivers)
    if places and all(one in BITWISE or one is Operator.CHOOSE for one in operators):
        named.nets = named.nets[places[0] : places[-1] + 1]
        named.vector.lowest, named.vector.width = places[0], len(named.nets)
    return named


class Naming:
    """Each net has one *home*, the vector whose assignment holds its logic. Others read it there.

    Two vectors can each read bits of the other, though no bit depends on itself. The caller breaks
    such a loop by listing one of them in `demoted`, and that one is then the home of no net.
    """

    def __init__(self, names: list[Named], cells: Cells, demoted: Collection[Named]) -> None:
        self._drivers = cells.drivers
        self._homes: dict[int | str, tuple[Named, int]] = {}
        self._fields: dict[int | str, tuple[Named, int]] = {}
        self._starting_at: dict[int | str, list[Named]] = defaultdict(list)
        best = {named.nets: named for named in reversed(names)}
        chosen = [named for named in names if best[named.nets] is named and named not in demoted]
        self._ranks = {named: rank for rank, named in enumerate(sorted(chosen, key=self._rank))}
        for named in self._ranks:
            homes = self._fields if named.is_field else self._homes
            claimed = len(homes)
            for place, net in enumerate(named.nets):
                if named.is_source or named.is_field or net in cells.drivers:
                    homes.setdefault(net, (named, place))
            gathers = len(named.nets) > 1 and all(net in cells.drivers for net in named.nets)
            if len(homes) > claimed or (gathers and named.vector.role is Role.INNER):
                self._starting_at[named.nets[0]].append(named)
        for starting in self._starting_at.values():
            starting.sort(key=lambda named: -len(named.nets))

    def _rank(self, named: Named) -> tuple[int, int]:
        """The order in which vectors become homes.

        It is sources, the widest wire of one cell, ever wider collections of bits, outputs, and
        last of all minor wires and fields.
        """
        if named.is_source or named.vector.is_kept:
            return 0, 0
        cells = {self._drivers.get(net, (None,))[0] for net in named.nets}
        if named.is_field or named.is_minor:
            return 4, named.is_field
        if named.vector.role is Role.OUTPUT:
            return 3, len(named.nets)
        return (1, -len(named.nets)) if len(cells) == 1 else (2, len(named.nets))

    def pieces(self, nets: Nets, defined: Named | None = None) -> list[Piece | Number]:
        """How to read these nets: as an operand or, given `defined`, in its own assignment."""
        found: list[Piece | Number] = []
        at = 0
        while at < len(nets):
            if nets[at] in ("0", "1"):
                found.append(Number(int(nets[at]), 1))
                at += 1
                continue
            origin, start = self._origin(nets, at, defined)
            own = origin.nets if isinstance(origin, Named) else origin.output
            width, room = 1, min(len(own) - start, len(nets) - at)
            while width < room and nets[at + width] == own[start + width]:
                width += 1
            found.append(Piece(origin, start, width))
            at += width
        return found

    def _origin(self, nets: Nets, at: int, defined: Named | None) -> tuple[Named | Cell, int]:
        """Where the net at place `at` is read from, and its place there.

        A whole vector whose nets come next is best. Failing that, it is the net's field, its home
        or its cell. To avoid loops, an assignment reads only whole vectors of a lower rank than its
        own, and no field reads another field.
        """
        net, home = nets[at], self._homes.get(nets[at])
        if home and home[0] is defined:
            return self._drivers[net]
        own_rank = self._ranks.get(defined, len(self._ranks)) if defined else len(self._ranks)
        reads_fields = not (defined and defined.is_field and defined in self._ranks)
        for named in self._starting_at.get(net, ()):
            may_read = reads_fields if named.is_field else self._ranks[named] < own_rank
            if may_read and nets[at : at + len(named.nets)] == named.nets:
                return named, 0
        if net in self._fields and reads_fields:
            return self._fields[net]
        return home or self._drivers[net]
