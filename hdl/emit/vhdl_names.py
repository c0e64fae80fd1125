"""A `Design` with names and ports that VHDL-93 can take."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.experiment.names import VHDL_KEYWORDS, VHDL_LIBRARY_NAMES
from .design import Assignment, Design, Passage
from .expressions import Role, Slice, Vector, WordArray, walk, whole
from .naming import WATCHED
from .verilog_module import RESERVED
from .vhdl_functions import FUNCTION_NAMES

ARCHITECTURE = "rtl"
_OUTPUTS_NOTE = "VHDL-93 cannot read an output, so each of these has a signal inside."


class VhdlScope:
    """Hands out names that differ from all others in more than their case.

    Verilog's keywords are avoided too, since GHDL's synthesis writes the names as Verilog.
    """

    def __init__(self, design: Design) -> None:
        self._entity = design.name.lower()
        self._taken = {*RESERVED, *VHDL_KEYWORDS, *VHDL_LIBRARY_NAMES, *FUNCTION_NAMES}
        self._taken |= {ARCHITECTURE, "keep", *(port.name for port in design.ports)}

    def claim(self, wish: str, *, may_hide_entity: bool = False) -> str:
        name = stem = "_".join(re.findall("[a-z0-9]+", wish.lower()))
        number = 1
        while name in self._taken or (name == self._entity and not may_hide_entity):
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def inner_signals(design: Design) -> Iterator[Vector]:
    """The registers, and then the wires in the order of their assignments."""
    assigned = (one.target for one in design.statements() if isinstance(one, Assignment))
    signals = dict.fromkeys([*design.declared_first, *assigned])
    return (vector for vector in signals if vector.role is Role.INNER)


def with_vhdl_names(design: Design, scope: VhdlScope) -> Design:
    """The design's vectors and memories are renamed in place, so it no longer serves for Verilog.

    A proof reads registers by their names, so those stay even if the entity has the same.
    """
    for memory in design.statements():
        if isinstance(memory, WordArray):
            memory.name = scope.claim(memory.name, may_hide_entity=True)
    for vector in inner_signals(design):
        is_watched = vector.is_register or vector.name in WATCHED
        vector.name = scope.claim(vector.name, may_hide_entity=is_watched)
    tables = {table: scope.claim(name) for table, name in design.tables.items()}
    return _without_read_outputs(replace(design, tables=tables), scope)


def _without_read_outputs(design: Design, scope: VhdlScope) -> Design:
    expressions = [one.value for one in design.statements() if isinstance(one, Assignment)]
    expressions += [one for process in design.processes() for one in process.expressions()]
    read = {part.vector for one in expressions for part in walk(one) if isinstance(part, Slice)}
    ports, inside, copies = [], [], []
    for port in design.ports:
        if port.role is Role.OUTPUT and port in read:
            inner, port = port, Vector(port.name, port.width, role=Role.OUTPUT)
            inner.name, inner.role = scope.claim(f"{port.name}_int"), Role.INNER
            inside.append(inner)
            copies.append(Assignment(port, whole(inner)))
        ports.append(port)
    outputs = [Passage("Outputs", [_OUTPUTS_NOTE], [*copies])] if copies else []
    return replace(
        design,
        ports=ports,
        declared_first=[*design.declared_first, *(one for one in inside if one.is_register)],
        passages=[*design.passages, *outputs],
    )
