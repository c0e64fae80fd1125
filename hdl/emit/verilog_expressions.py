"""Expressions as Verilog-2001, on one line where they fit."""

from collections.abc import Mapping
from itertools import islice

from ..core.marks import CaseTable, bit_range
from .comments import LINE_WIDTH, filled
from .expressions import (
    Expression,
    Number,
    Operation,
    Operator,
    Slice,
    WordArray,
    chain_of,
    walk,
)

_PREFIXES = {Operator.NOT: "~", Operator.ALL: "&", Operator.ANY: "|", Operator.PARITY: "^"}
_GATES = {Operator.AND: "&", Operator.OR: "|", Operator.XOR: "^"}
_ARITHMETIC = {
    Operator.ADD: "+",
    Operator.SUBTRACT: "-",
    Operator.MULTIPLY: "*",
    Operator.SHIFT_UP: "<<",
    Operator.SHIFT_DOWN: ">>",
    Operator.LESS: "<",
    Operator.AT_MOST: "<=",
    Operator.GREATER: ">",
    Operator.AT_LEAST: ">=",
}
_SIGNS = _GATES | _ARITHMETIC | {Operator.EQUAL: "==", Operator.UNEQUAL: "!="}
_LONGEST_BINARY = 16


def literal(value: int, width: int) -> str:
    if width <= _LONGEST_BINARY:
        return f"{width}'b{value:0{width}b}"
    return f"{width}'h{value:x}"


class VerilogExpressions:
    """Brackets stand wherever two kinds of operator meet, so no reader needs their precedence.

    They also keep the grouping of a chain of gates, since another one can cost cells.
    """

    def __init__(self, tables: Mapping[CaseTable, str]) -> None:
        self._tables = tables

    def text(self, expression: Expression, indent: int = 0, column: int | None = None) -> str:
        """It starts at `column` of a line with this indent. Without a column it is one line."""
        if isinstance(expression, Number):
            return literal(expression.value, expression.width)
        if isinstance(expression, Slice):
            return _slice(expression)
        # An expression of so many parts cannot fit, and trying at each level would be slow.
        if column is None or not any(islice(walk(expression), LINE_WIDTH // 3, None)):
            line = self._operation(expression, 0, None)
            if column is None or column + len(line) + 2 <= LINE_WIDTH:
                return line
        return self._operation(expression, indent, indent + 4)

    def _operation(self, expression: Operation, indent: int, column: int | None) -> str:
        operator, operands, inner = expression.operator, expression.operands, indent + 2
        gap = " " if column is None else "\n" + " " * inner

        def operand(part: Expression, indent: int = inner) -> str:
            if isinstance(part, Number) and operator in _ARITHMETIC and part.width <= 64:
                return f"{part.width}'d{part.value}"
            text = self.text(part, indent, column)
            return f"({text})" if _needs_brackets(part, expression) else text

        def listed() -> str:
            parts = [operand(part) for part in reversed(operands)]
            if column is None:
                return ", ".join(parts)
            return f"{gap}{filled(parts, inner)}\n{' ' * indent}"

        if isinstance(operator, CaseTable):
            return f"{self._tables[operator]}({listed()})"
        if isinstance(operator, WordArray):
            return f"{operator.name}[{listed()}]"
        if operator is Operator.JOIN:
            return f"{{{listed()}}}"
        if operator is Operator.REPEAT:
            return f"{{{expression.width}{{{operand(operands[0], indent)}}}}}"
        if operator is Operator.CHOOSE:
            select, high, low = map(operand, operands)
            return f"{select}{gap}? {high}{gap}: {low}"
        if operator in _PREFIXES:
            return _PREFIXES[operator] + operand(operands[0], indent)
        operands = chain_of(expression) if operator in _GATES else operands
        return f"{gap}{_SIGNS[operator]} ".join(map(operand, operands))


def _needs_brackets(part: Expression, parent: Operation) -> bool:
    inner, outer = part.operator if isinstance(part, Operation) else None, parent.operator
    is_infix = outer in _SIGNS
    if inner is Operator.CHOOSE and outer is Operator.CHOOSE:
        return part is not parent.operands[2]
    if inner in _PREFIXES:
        return outer in _PREFIXES or (is_infix and inner is not Operator.NOT)
    if inner in _SIGNS or inner is Operator.CHOOSE:
        return is_infix or outer in _PREFIXES or outer is Operator.CHOOSE
    return False


def _slice(bits: Slice) -> str:
    vector = bits.vector
    if bits.width == vector.width:
        return vector.name
    low = vector.lowest + bits.start
    return bit_range(vector.name, low, low + bits.width)
