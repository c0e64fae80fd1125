"""An Amaranth design as one flat netlist, by Amaranth's built-in Yosys."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth import Elaboratable, Fragment, Instance, Shape, Signal
from amaranth.back import rtlil
from amaranth.hdl import MemoryData, MemoryInstance
from amaranth.hdl._ast import SignalDict, SignalSet
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

from ..core.marks import CaseTable, Topic, WholeTables
from ..flow.tools import run_builtin_yosys
from .expressions import Role, WordArray

# By name: the signal, and whether it is an input.
Ports = dict[str, tuple[Signal, bool]]
# A net is a number in Yosys's JSON, or the constant "0" or "1". The lowest bit comes first.
Nets = tuple[int | str, ...]

_SCRIPT = "proc -norom -noopt; memory_collect; write_json -compat-int"
# The attribute that gives a memory cell's place in `Converted.memories`.
MEMORY_INDEX = "index"


@dataclass(eq=False)
class Label:
    """A name that the design gives to some nets. `scope` is the submodule that it comes from."""

    name: str
    nets: Nets
    scope: str
    role: Role
    is_register: bool
    is_kept: bool
    is_field: bool
    is_minor: bool
    topic: Topic | None
    note: str


class Converted(NamedTuple):
    """`cells` are in Yosys's JSON form. The ports lead the labels, and the rest are by age."""

    cells: dict[str, Any]
    labels: list[Label]
    tables: list[CaseTable]
    memories: list[WordArray]


def converted(design: Elaboratable, ports: Ports) -> Converted:
    platform, scopes = WholeTables(), SignalDict()
    fragment = Fragment.get(design, platform)
    _flatten(fragment, "", scopes)
    memories = _take_out_memories(fragment)
    clocked = SignalSet()
    for domain, statements in fragment.statements.items():
        if domain != "comb":
            clocked |= statements._lhs_signals()
    flows = {True: PortDirection.Input, False: PortDirection.Output}
    listed = {name: (signal, flows[is_input]) for name, (signal, is_input) in ports.items()}
    text, names = rtlil.convert_fragment(fragment, listed, "top", emit_src=False)
    text = run_builtin_yosys(f"read_rtlil <<rtlil\n{text}\nrtlil\n{_SCRIPT}")
    module = json.loads(text)["modules"]["top"]

    def label(signal: Signal, name: str, wire: str, role: Role) -> Label:
        marks = signal.attrs
        return Label(
            name,
            tuple(module["netnames"][wire]["bits"]),
            scopes.get(signal, ""),
            role,
            is_register=signal in clocked,
            is_kept="keep" in marks,
            is_field="field" in marks,
            is_minor="minor" in marks,
            topic=Topic(marks["topic"]) if "topic" in marks else None,
            note=marks.get("note", ""),
        )

    labels = [
        label(signal, name, name, Role.INPUT if is_input else Role.OUTPUT)
        for name, (signal, is_input) in ports.items()
    ]
    for signal, (_, *path) in sorted(names.items(), key=lambda item: item[0].duid):
        # Amaranth puts two underscores in the names that it makes up for a memory's ports.
        if len(signal) and "__" not in signal.name and path[0] not in ports:
            labels.append(label(signal, signal.name, path[0], Role.INNER))
    return Converted(module["cells"], labels, platform.tables, memories)


def _flatten(fragment: Fragment, scope: str, scopes: SignalDict) -> None:
    """Move submodules' logic up, so that two cores never share a module's name. Memories stay.

    `scopes` gains the submodule that each signal is a port of, or else is driven in.
    """
    own = [statements._lhs_signals() for statements in fragment.statements.values()]
    children, fragment.subfragments = fragment.subfragments, []
    for child, name, source in children:
        if type(child) is Fragment:
            _flatten(child, name or scope, scopes)
            for domain, statements in child.statements.items():
                fragment.add_statements(domain, statements)
            fragment.subfragments += child.subfragments
        else:
            fragment.subfragments.append((child, name, source))
        if isinstance(child, Instance):
            own.append([signal for signal, flow in child.ports.values() if flow == "o"])
    for origin in fragment.origins or ():
        if isinstance(origin, wiring.Component):
            own.append([getattr(origin, port) for port in origin.signature.members])
    for signals in own:
        for signal in signals:
            scopes.setdefault(signal, scope)


def _take_out_memories(fragment: Fragment) -> list[WordArray]:
    """The design's memories. Each leaves its ports behind, on a memory of one word.

    Amaranth and Yosys spend over a hundred bytes on every bit of a memory, even an empty one.
    """
    memories: list[WordArray] = []
    for child, name, _ in fragment.subfragments:
        if isinstance(child, MemoryInstance):
            data, attributes = child._data, child._attrs
            contents = None if child._write_ports else data.init._raw
            width = Shape.cast(data.shape).width
            memories.append(WordArray(name, width, data.depth, attributes, contents))
            child._data = MemoryData(shape=width, depth=1, init=[])
            child._attrs = {MEMORY_INDEX: len(memories) - 1}
    return memories
