"""From an Amaranth design to a `Design`: each statement in a section, and each name used once."""

import gc
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby

from amaranth import Elaboratable

from ..core.marks import CaseTable, Topic
from .cells import Cells
from .conversion import Ports, converted
from .design import Assignment, Design, Passage, Process, Statement
from .expressions import Expression, Operation, Operator, Role, Slice, Vector, WordArray, walk
from .inlining import Inlined
from .naming import Named, candidates


@contextmanager
def _without_collection() -> Iterator[None]:
    """A large design is millions of small objects, and scanning them again and again is slow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def design_of(top: Elaboratable, name: str, ports: Ports, reserved: Collection[str]) -> Design:
    """No wire, table or memory gets one of the `reserved` names."""
    netlist = converted(top, ports)
    cells = Cells(netlist)
    names = candidates(netlist.labels, cells)
    layout = _Layout(Inlined(names, cells), names)
    passages = []
    for topic in Topic:
        notes = [label.note for label in netlist.labels if label.note and label.topic is topic]
        if statements := layout.section(topic):
            passages.append(Passage(topic.value, list(dict.fromkeys(notes)), statements))

    by_name = {named.vector.name: named.vector for named in names if _is_port(named.vector)}
    registers = [named.vector for named in names if named.vector.is_register]
    first = [vector for vector in (*registers, *layout.read_early) if not _is_port(vector)]
    inner = [vector for vector in layout.placed if not _is_port(vector)]
    tables = _rename(names, inner, layout.tables, {*reserved, *ports, *layout.memories})
    listed = [by_name[port] for port in ports]
    sources = [vector for vector in listed if vector.role is Role.INPUT]
    return Design(name, listed, first, passages, tables, layout.unread([*sources, *inner]))


def _is_port(vector: Vector) -> bool:
    return vector.role is not Role.INNER


class _Layout:
    """A wire stands just before its first reader, unless the design gave it a later section."""

    def __init__(self, logic: Inlined, names: list[Named]) -> None:
        self._values = logic.values
        self._topics = {named.vector: named.topic for named in names if named.topic}
        self._processes = {process.stored: process for process in logic.processes}
        self._required = {named.vector for named in names if named.is_required}
        # Within a section the fields come first, then the outputs and wires, then the registers.
        self._roots = [
            named.vector
            for named in sorted(names, key=lambda one: (not one.is_field, one.vector.is_register))
            if named.vector in self._values or named.vector.is_register
        ]
        self.placed: dict[Vector, None] = {}
        self.read_early: dict[Vector, None] = {}
        self.tables: dict[CaseTable, Vector | WordArray] = {}  # With the first to read each.
        self.memories: set[str] = set()
        self._shown_tables: set[CaseTable] = set()
        self._read_bits: dict[Vector, int] = defaultdict(int)

    def section(self, topic: Topic) -> list[Statement]:
        """The last section takes all that is required and has no topic."""
        statements: list[Statement] = []
        for root in self._roots:
            fallback = Topic.INTERFACE if root in self._required else None
            if self._topics.get(root, fallback) is topic:
                statements += self._with_operands(root, topic)
        return statements

    def _with_operands(self, root: Vector, topic: Topic) -> Iterator[Statement]:
        pending: list[Vector | Statement] = [root]
        while pending:
            item = pending.pop()
            if isinstance(item, Vector):
                if item not in self.placed:
                    self.placed[item] = None
                    own = self._processes.get(item) or Assignment(item, self._values[item])
                    pending += [own, *reversed(list(self._needs(own, item, topic)))]
            elif not isinstance(item, CaseTable):
                yield item
            elif item not in self._shown_tables:
                self._shown_tables.add(item)
                yield item

    def _needs(
        self, statement: Assignment | Process, target: Vector | WordArray, topic: Topic
    ) -> Iterator[Vector | Statement]:
        """What must stand above a statement."""
        read: Iterable[Expression]
        read = statement.expressions() if isinstance(statement, Process) else [statement.value]
        for part in (part for expression in read for part in walk(expression)):
            if isinstance(part, Slice):
                vector = part.vector
                self._read_bits[vector] |= (1 << part.width) - 1 << part.start
                if vector in self._values and vector not in self.placed:
                    if self._topics.get(vector, topic) is topic:
                        yield vector
                    else:
                        self.read_early[vector] = None
            elif isinstance(part, Operation) and not isinstance(part.operator, Operator):
                yield from self._stored(part.operator, target, topic)

    def _stored(
        self, store: CaseTable | WordArray, reader: Vector | WordArray, topic: Topic
    ) -> Iterator[Vector | Statement]:
        if isinstance(store, WordArray):
            self.memories.add(store.name)
            yield store
            if write := self._processes.get(store):
                yield from (*self._needs(write, store, topic), write)
        else:
            self.tables.setdefault(store, reader)
            yield store

    def unread(self, vectors: list[Vector]) -> list[Slice]:
        """An edge of `clk` is a use of it."""
        found = []
        for vector in vectors:
            if vector.name == "clk" and self._processes:
                continue
            start = 0
            for digit, run in groupby(f"{self._read_bits[vector]:0{vector.width}b}"[::-1]):
                width = len(list(run))
                if digit == "0":
                    found.append(Slice(vector, start, width))
                start += width
        return found


def _rename(
    names: list[Named],
    inner: list[Vector],
    readers: dict[CaseTable, Vector | WordArray],
    taken: set[str],
) -> dict[CaseTable, str]:
    """Where names clash, the later one gains its submodule's name or, failing that, a number."""
    numbers: Counter[str] = Counter()

    def unique(stem: str) -> str:
        name = stem
        while name in taken:
            numbers[stem] += 1
            name = f"{stem}_{numbers[stem] + 1}"
        taken.add(name)
        return name

    printed, scopes = set(inner), dict.fromkeys(taken, "")
    for named in sorted(names, key=lambda one: not one.is_required):
        if named.vector in printed:
            printed.remove(vector := named.vector)
            is_foreign = named.scope not in ("", scopes.setdefault(vector.name, named.scope))
            vector.name = unique(f"{named.scope}_{vector.name}" if is_foreign else vector.name)
    for vector in filter(printed.__contains__, inner):
        vector.name = unique(vector.name)
    return {table: unique(f"{reader.name}_table") for table, reader in readers.items()}
