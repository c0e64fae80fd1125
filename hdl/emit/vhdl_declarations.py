"""What a VHDL architecture declares: functions, tables, memories and signals."""

import json
from collections.abc import Collection, Iterator

from ..core.marks import CaseTable
from .comments import filled
from .design import Design
from .expressions import WordArray
from .naming import WATCHED
from .phrases import infix, laid_out, wrapped
from .vhdl_expressions import literal
from .vhdl_functions import FUNCTIONS
from .vhdl_names import VhdlScope, inner_signals

_MAX_PADDING = 24


def vhdl_type(width: int, lowest: int = 0) -> str:
    return f"std_logic_vector({lowest + width - 1} downto {lowest})" if width > 1 else "std_logic"


class VhdlDeclarations:
    def __init__(self, design: Design, scope: VhdlScope) -> None:
        self._design, self._scope = design, scope
        self._attributes: set[str] = set()

    def lines(self, functions: Collection[str]) -> Iterator[str]:
        """`functions` are the keys of those that the statements call."""
        for key, function in FUNCTIONS.items():
            if key in functions:
                yield from (*(f"  {line}" for line in function.splitlines()), "")
        for statement in self._design.statements():
            if isinstance(statement, CaseTable):
                yield from (*self._table(statement), "")
            elif isinstance(statement, WordArray):
                yield from (*self._memory(statement), "")
        yield from self._signals()

    def _signals(self) -> Iterator[str]:
        """GHDL's synthesis drops a signal that only a proof reads, unless it is marked `keep`."""
        signals = list(inner_signals(self._design))
        room = min(_MAX_PADDING, max((len(one.name) for one in signals), default=0))
        for one in signals:
            yield f"  signal {one.name:{room}} : {vhdl_type(one.width, one.lowest)};"
        unread = {bits.vector for bits in self._design.unread if bits.width == bits.vector.width}
        for one in signals:
            if one.is_kept or (one.name in WATCHED and one in unread):
                yield from self._attribute("keep", f"{one.name} : signal", "true")

    def _attribute(self, name: str, owner: str, value: int | str) -> Iterator[str]:
        if name not in self._attributes:
            self._attributes.add(name)
            yield f"  attribute {name} : {'string' if isinstance(value, str) else 'integer'};"
        yield f"  attribute {name} of {owner} is {json.dumps(value)};"

    def _constant(
        self, name: str, depth: int, width: int, choices: list[str], *, starts_with_zeros: bool
    ) -> Iterator[str]:
        """The array descends, or GHDL's synthesis would put a subtractor before its address.

        One whose lower half is all zeros ascends, since GHDL 2.0 can take a constant for 0 if all
        its ones are in its leftmost 32 bits.
        """
        kind = self._scope.claim(f"{name}_type")
        span = f"0 to {depth - 1}" if starts_with_zeros else f"{depth - 1} downto 0"
        yield f"  type {kind} is array ({span}) of {vhdl_type(width)};"
        yield from (f"  constant {name} : {kind} := (", f"    {filled(choices, 4)}", "  );")

    def _table(self, table: CaseTable) -> Iterator[str]:
        """It is an array, since GHDL 2.0 loses the `others` of a `case` when it writes Verilog."""
        choices = []
        for word, addresses in [*table.addresses_by_word().items(), (table.default, [])]:
            listed = list(map(str, addresses)) or ["others"]
            choice = wrapped("", infix("|", listed), f" => {literal(word, table.width)},")
            choices.append(laid_out(choice, 4).strip(" ,"))
        if table.is_completed:
            yield "  -- Addresses that never occur hold whatever takes least logic."
        name = self._design.tables[table]
        depth, words = 1 << table.address_width, dict(table.entries)
        is_zero = not any(words.get(at, table.default) for at in range(depth // 2))
        yield from self._constant(name, depth, table.width, choices, starts_with_zeros=is_zero)

    def _memory(self, memory: WordArray) -> Iterator[str]:
        name, depth, width = memory.name, memory.depth, memory.width
        if words := memory.contents:
            choices = [f"{at} => {literal(word, width)}" for at, word in enumerate(words)]
            is_zero = not any(words[: depth // 2])
            yield from self._constant(name, depth, width, choices, starts_with_zeros=is_zero)
        else:
            kind = self._scope.claim(f"{name}_type")
            yield f"  type {kind} is array (0 to {depth - 1}) of {vhdl_type(width)};"
            yield f"  signal {name} : {kind};"
        for attribute, value in memory.attributes.items():
            yield from self._attribute(
                attribute, f"{name} : {'constant' if words else 'signal'}", value
            )
