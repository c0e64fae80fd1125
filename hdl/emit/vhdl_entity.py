"""A `Design` as one VHDL-93 file: a package with its component, the entity and its architecture."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from ..core.marks import CaseTable
from .comments import filled, indented_comment
from .design import Assignment, Branch, Design, Passage, Process
from .expressions import (
    Expression,
    Number,
    Operator,
    Role,
    Slice,
    Vector,
    WordArray,
    operands_of,
    walk,
)
from .naming import WATCHED
from .phrases import Phrase, infix, laid_out, wrapped
from .vhdl_expressions import VhdlExpressions, is_comparison, literal
from .vhdl_functions import FUNCTIONS
from .vhdl_names import ARCHITECTURE, VhdlScope, inner_signals, with_vhdl_names

_LIBRARY = ("library ieee;", "use ieee.std_logic_1164.all;")
_BITS_IN_NOTE = re.compile(r"(?<=\w)\[(\d+)(?::(\d+))?\]")


def entity_text(design: Design) -> str:
    """The design's signals are renamed in place, where VHDL needs that."""
    scope = VhdlScope(design)
    return "\n".join([*_Printer(with_vhdl_names(design, scope), scope).file(), ""])


def vhdl_type(width: int, lowest: int = 0) -> str:
    return f"std_logic_vector({lowest + width - 1} downto {lowest})" if width > 1 else "std_logic"


def _comment(text: str) -> Iterator[str]:
    def in_vhdl(bits: re.Match[str]) -> str:
        return f"({bits[1]} downto {bits[2]})" if bits[2] else f"({bits[1]})"

    return indented_comment(_BITS_IN_NOTE.sub(in_vhdl, text), "--")


def _port_clause(ports: list[Vector], indent: str) -> str:
    room = max(len(port.name) for port in ports)
    lines = (
        f"{indent}  {port.name:{room}} : {'in ' if port.role is Role.INPUT else 'out'} "
        + vhdl_type(port.width)
        for port in ports
    )
    return f"{indent}port (\n" + ";\n".join(lines) + f"\n{indent});"


class _Printer:
    def __init__(self, design: Design, scope: VhdlScope) -> None:
        self._design, self._scope = design, scope
        self._expressions = VhdlExpressions(design.tables)
        self._attributes: set[str] = set()

    def file(self) -> Iterator[str]:
        design, name = self._design, self._design.name
        body = [line for passage in design.passages for line in self._passage(passage)]
        yield from (*_LIBRARY, "")
        yield "-- The component also fits the Verilog module that has the same flags."
        yield from (f"package {name}_pkg is", f"  component {name} is")
        yield from (_port_clause(design.ports, "    "), "  end component;", "end package;", "")
        yield from (*_LIBRARY, "use ieee.numeric_std.all;", "")
        yield from (f"entity {name} is", _port_clause(design.ports, "  "), "end entity;", "")
        yield f"architecture {ARCHITECTURE} of {name} is"
        for key, function in FUNCTIONS.items():
            if key in self._expressions.functions:
                yield from (*(f"  {line}" for line in function.splitlines()), "")
        for statement in design.statements():
            if isinstance(statement, CaseTable):
                yield from (*self._table(statement), "")
            elif isinstance(statement, WordArray):
                yield from (*self._memory(statement), "")
        yield from self._signals()
        yield from ("begin", *body[1:], "end architecture;")

    def _signals(self) -> Iterator[str]:
        """GHDL's synthesis drops a signal that nothing reads, unless it is marked `keep`."""
        signals = list(inner_signals(self._design))
        room = min(24, max((len(one.name) for one in signals), default=0))
        for one in signals:
            yield f"  signal {one.name:{room}} : {vhdl_type(one.width, one.lowest)};"
        unread = {bits.vector for bits in self._design.unread if bits.width == bits.vector.width}
        for one in signals:
            if one.is_kept or (one.name in WATCHED and one in unread):
                yield from self._attribute("keep", one.name, "signal", "true")

    def _attribute(self, name: str, owner: str, kind: str, value: int | str) -> Iterator[str]:
        if name not in self._attributes:
            self._attributes.add(name)
            yield f"  attribute {name} : {'string' if isinstance(value, str) else 'integer'};"
        yield f"  attribute {name} of {owner} : {kind} is {json.dumps(value)};"

    def _array_type(self, name: str, depth: int, width: int) -> tuple[str, str]:
        """Its name, and its declaration."""
        kind = self._scope.claim(f"{name}_type")
        return kind, f"  type {kind} is array (0 to {depth - 1}) of {vhdl_type(width)};"

    def _constant(self, name: str, depth: int, width: int, words: list[str]) -> Iterator[str]:
        kind, declaration = self._array_type(name, depth, width)
        yield from (declaration, f"  constant {name} : {kind} := (")
        yield from (f"    {filled(words, 4)}", "  );")

    def _table(self, table: CaseTable) -> Iterator[str]:
        """An array, since GHDL 2.0 loses the `others` of a `case` when it writes Verilog."""
        addresses = defaultdict(list)
        for address, word in table.entries:
            addresses[word].append(str(address))
        if table.is_completed:
            yield from _comment("Addresses that never occur hold whatever takes least logic.")
        words = []
        for word, listed in [*addresses.items(), (table.default, ["others"])]:
            choice = wrapped("", infix("|", listed), f" => {literal(word, table.width)}")
            words.append(laid_out(choice, 4).lstrip())
        depth = 1 << table.address_width
        yield from self._constant(self._design.tables[table], depth, table.width, words)

    def _memory(self, memory: WordArray) -> Iterator[str]:
        if memory.contents:
            words = [
                f"{at} => {literal(one, memory.width)}" for at, one in enumerate(memory.contents)
            ]
            yield from self._constant(memory.name, memory.depth, memory.width, words)
        else:
            kind, declaration = self._array_type(memory.name, memory.depth, memory.width)
            yield from (declaration, f"  signal {memory.name} : {kind};")
        for name, value in memory.attributes.items():
            yield from self._attribute(
                name, memory.name, "constant" if memory.contents else "signal", value
            )

    def _passage(self, passage: Passage) -> Iterator[str]:
        yield from ("", f"  ---- {passage.title} ----")
        for note in passage.notes:
            yield from _comment(note)
        for statement in passage.statements:
            if isinstance(statement, Assignment):
                yield self._assignment(*statement)
            elif isinstance(statement, Process):
                yield from self._process(statement)

    def _assignment(self, target: Vector, value: Expression) -> str:
        """A choice or a comparison at the top reads best as `when` and `else`."""
        expressions, arms = self._expressions, list[Phrase]()
        while choice := operands_of(value, Operator.CHOOSE):
            select, high, value = choice
            arms.append(infix("when", [expressions.value(high), expressions.condition(select)]))
        if is_comparison(value):
            arms += [infix("when", ["'1'", expressions.condition(value)]), "'0'"]
        else:
            arms.append(expressions.value(value))
        return laid_out(wrapped(f"{target.name} <= ", infix("else", arms), ";"), 2)

    def _process(self, process: Process) -> Iterator[str]:
        target, branches = process.target, process.branches
        if process.is_asynchronous and (reset := branches[0].condition):
            senses = dict.fromkeys(one.vector.name for one in walk(reset) if isinstance(one, Slice))
            yield from (f"  process (clk, {', '.join(senses)})", "  begin")
            yield self._test("if", reset, 4)
            yield self._update(target, branches[0].value, 6)
            yield "    elsif rising_edge(clk) then"
            branches = branches[1:]
        else:
            yield from ("  process (clk)", "  begin", "    if rising_edge(clk) then")
        yield from self._branches(target, branches)
        yield from ("    end if;", "  end process;")

    def _branches(self, target: Expression, branches: list[Branch]) -> Iterator[str]:
        """A choice at the top of the last branch becomes further branches."""
        branches = [*branches]
        while not branches[-1].condition and (
            choice := operands_of(branches[-1].value, Operator.CHOOSE)
        ):
            select, high, low = choice
            branches[-1:] = [Branch(select, high), *[Branch(None, low)] * (low != target)]
        if not branches[0].condition:
            yield self._update(target, branches[0].value, 6)
            return
        for place, (condition, value) in enumerate(branches):
            yield (
                self._test("elsif" if place else "if", condition, 6) if condition else "      else"
            )
            yield self._update(target, value, 8)
        yield "      end if;"

    def _test(self, keyword: str, condition: Expression, indent: int) -> str:
        return laid_out(
            wrapped(f"{keyword} ", self._expressions.condition(condition), " then"), indent
        )

    def _update(self, target: Expression, value: Expression, indent: int) -> str:
        new = self._expressions.value(value)
        if isinstance(value, Number) and value.width > 1 and not value.value:
            new = "(others => '0')"
        place = self._expressions.value(target)
        if isinstance(place, str):
            return laid_out(wrapped(f"{place} <= ", new, ";"), indent)
        return laid_out(wrapped("", infix("<=", [place, new]), ";"), indent)
