"""A `Design` as one Verilog-2001 module."""

import json
from collections.abc import Iterator, Mapping

from ...model.experiment.names import KEYWORDS
from ..core.marks import CaseTable
from .comments import LINE_WIDTH, filled, indented_comment
from .design import Assignment, Design, Passage, Process
from .expressions import (
    Expression,
    Number,
    Operation,
    Operator,
    Role,
    Vector,
    WordArray,
    operands_of,
    walk,
)
from .verilog_expressions import VerilogExpressions, literal

_DIRECTIONS = {Role.INPUT: "input  ", Role.OUTPUT: "output ", Role.INNER: ""}
_OWN_NAMES = ("address", "unused")
RESERVED = KEYWORDS.union(_OWN_NAMES)


def module_text(design: Design, loads: Mapping[str, str], timescale: str | None = None) -> str:
    """`loads` names the $readmemh file of each memory whose words are not to be written out."""
    waivers = {}
    if not timescale:
        waivers["TIMESCALEMOD"] = "There are no delays, so any timescale will do."
    if design.name in _declared_names(design):
        waivers["VARHIDDEN"] = "A signal has the module's name."
    if _mixes_resets(design):
        waivers["SYNCASYNCNET"] = "Registers that can drive a block RAM are reset at an edge."
    lines = [f"`timescale {timescale}"] if timescale else []
    lines += [f"/* verilator lint_off {rule} */ // {reason}" for rule, reason in waivers.items()]
    lines += _Printer(design, loads).module()
    lines += [f"/* verilator lint_on {rule} */" for rule in waivers]
    return "\n".join([*lines, ""])


def _declared_names(design: Design) -> set[str]:
    names = {*_OWN_NAMES, *design.tables.values(), *(one.name for one in design.declared_first)}
    for statement in design.statements():
        if isinstance(statement, Assignment | WordArray):
            names.add((statement.target if isinstance(statement, Assignment) else statement).name)
    return names


def _mixes_resets(design: Design) -> bool:
    """Whether a reset acts at once on some registers, and at an edge on others."""
    conditions: dict[bool, set[Expression]] = {False: set(), True: set()}
    for process in design.processes():
        if first := process.branches[0].condition:
            conditions[process.is_asynchronous].update(walk(first))
    return not conditions[False].isdisjoint(conditions[True])


def _range(width: int, lowest: int = 0) -> str:
    return f"[{lowest + width - 1}:{lowest}] " if width > 1 else ""


def _declaration(vector: Vector) -> str:
    keep = "(* keep *) " if vector.is_kept else ""
    kind = _DIRECTIONS[vector.role] + ("reg" if vector.is_register else "wire")
    return f"{keep}{kind} {_range(vector.width, vector.lowest)}{vector.name}"


def _comment(text: str) -> Iterator[str]:
    return indented_comment(text, "//")


class _Printer:
    def __init__(self, design: Design, loads: Mapping[str, str]) -> None:
        self._design, self._loads = design, loads
        self._expressions = VerilogExpressions(design.tables)
        self._declared = {*design.ports, *design.declared_first}

    def module(self) -> Iterator[str]:
        design = self._design
        yield f"module {design.name}("
        yield ",\n".join(f"  {_declaration(port)}" for port in design.ports)
        yield ");"
        yield from (f"  {_declaration(vector)};" for vector in design.declared_first)
        for passage in design.passages:
            yield from self._passage(passage)
        if design.unread:
            yield ""
            yield from _comment("Nothing needs these bits. The wire's name tells lint so.")
            bits = Operation(Operator.JOIN, (*reversed(design.unread), Number(0, 1)), 0)
            yield self._statement("  wire unused = &", bits)
        for memory in design.statements():
            if isinstance(memory, WordArray) and memory.contents:
                yield from self._contents(memory, memory.contents)
        yield "endmodule"

    def _passage(self, passage: Passage) -> Iterator[str]:
        yield ""
        yield from _comment(f"---- {passage.title} ----")
        for note in passage.notes:
            yield from _comment(note)
        for statement in passage.statements:
            if isinstance(statement, Assignment):
                target, value = statement
                is_declared = target in self._declared
                start = f"assign {target.name}" if is_declared else _declaration(target)
                yield self._statement(f"  {start} = ", value)
            elif isinstance(statement, Process):
                yield from self._process(statement)
            elif isinstance(statement, CaseTable):
                yield from self._table(statement)
            else:
                yield from _memory(statement)

    def _statement(self, start: str, value: Expression) -> str:
        indent = len(start) - len(start.lstrip())
        return f"{start}{self._expressions.text(value, indent, len(start))};"

    def _process(self, process: Process) -> Iterator[str]:
        text, edges = self._expressions.text, "posedge clk"
        if process.is_asynchronous and (reset := process.branches[0].condition):
            inverted = operands_of(reset, Operator.NOT)
            edge = f"negedge {text(inverted[0])}" if inverted else f"posedge {text(reset)}"
            edges += f" or {edge}"
        yield f"  always @({edges})"
        for place, (condition, value) in enumerate(process.branches):
            start = ("else " if place else "") + (f"if ({text(condition)}) " if condition else "")
            yield self._statement(f"    {start}{text(process.target)} <= ", value)

    def _table(self, table: CaseTable) -> Iterator[str]:
        """It is a function, since an `always @*` block can stay at X until an input changes."""
        name = self._design.tables[table]
        if table.is_completed:
            yield from _comment("Addresses that never occur hold whatever takes least logic.")
        yield f"  function {_range(table.width)}{name}(input {_range(table.address_width)}address);"
        yield '    (* rom_style = "logic" *) case (address)'
        for word, addresses in [*table.addresses_by_word().items(), (table.default, [])]:
            listed = [f"{table.address_width}'d{one}" for one in addresses] or ["default"]
            labels, result = filled(listed, 6), f"{name} = {literal(word, table.width)};"
            fits = len(labels.rpartition("\n")[2]) + len(result) + 8 <= LINE_WIDTH
            yield f"      {labels}: {result}" if fits else f"      {labels}:\n        {result}"
        yield "    endcase"
        yield "  endfunction"

    def _contents(self, memory: WordArray, words: list[int]) -> Iterator[str]:
        """Each word gets a statement, since Yosys takes quadratic time to read one long block."""
        yield ""
        yield from _comment(f"---- Contents of {memory.name} ----")
        if memory.name in self._loads:
            yield f'  initial $readmemh("{self._loads[memory.name]}", {memory.name});'
        else:
            for address, word in enumerate(words):
                yield f"  initial {memory.name}[{address}] = {memory.width}'h{word:x};"


def _memory(memory: WordArray) -> Iterator[str]:
    """The range ascends: $readmemh fills a descending one differently in Verilog-2001 and -2005."""
    for name, value in memory.attributes.items():
        yield f"  (* {name} = {json.dumps(value)} *)"
    yield f"  reg {_range(memory.width)}{memory.name} [0:{memory.depth - 1}];"
