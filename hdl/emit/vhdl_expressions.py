"""Expressions as VHDL-93. One bit is a `std_logic`, and more are a `std_logic_vector`.

Nothing here makes numeric_std warn of a metavalue: equality is that of the vectors themselves,
and an order is asked only after `to_01`.
"""

from collections.abc import Mapping

from ..core.marks import CaseTable
from .expressions import (
    BITWISE,
    Expression,
    Number,
    Operation,
    Operator,
    Slice,
    WordArray,
    chain_of,
    operands_of,
    walk,
)
from .phrases import Phrase, call, infix, wrapped

_GATES = {Operator.AND: "and", Operator.OR: "or", Operator.XOR: "xor"}
_REDUCTIONS = {Operator.ALL: "and_reduce", Operator.ANY: "or_reduce", Operator.PARITY: "xor_reduce"}
_EQUALITIES = {Operator.EQUAL: "=", Operator.UNEQUAL: "/="}
_ORDERS = {
    Operator.LESS: "<",
    Operator.AT_MOST: "<=",
    Operator.GREATER: ">",
    Operator.AT_LEAST: ">=",
}
_SUMS = {Operator.ADD: "+", Operator.SUBTRACT: "-"}
_SHIFTS = {Operator.SHIFT_UP: "shift_left", Operator.SHIFT_DOWN: "shift_right"}
_ARITHMETIC = (*_SUMS, *_SHIFTS, Operator.MULTIPLY)
_LONGEST_BINARY, _NATURAL_BITS = 16, 31


def literal(value: int, width: int) -> str:
    if width == 1:
        return f"'{value}'"
    if width > _LONGEST_BINARY and width % 4 == 0:
        return f'x"{value:0{width // 4}x}"'
    return f'"{value:0{width}b}"'


def _operator(expression: Expression) -> Operator | CaseTable | WordArray | None:
    return expression.operator if isinstance(expression, Operation) else None


def is_comparison(expression: Expression) -> bool:
    return _operator(expression) in (*_EQUALITIES, *_ORDERS)


class VhdlExpressions:
    """`functions` gathers the keys of the `FUNCTIONS` that the text has called so far."""

    def __init__(self, tables: Mapping[CaseTable, str]) -> None:
        self._tables = tables
        self.functions: set[str] = set()

    def value(self, expression: Expression) -> Phrase:
        """For a place whose type is known, such as the right of an assignment."""
        if isinstance(expression, Number):
            if expression.width > _LONGEST_BINARY and not expression.value:
                return f"({expression.width - 1} downto 0 => '0')"
            return literal(expression.value, expression.width)
        if isinstance(expression, Slice):
            return _slice(expression)
        operator, operands, width = expression.operator, expression.operands, expression.width
        if isinstance(operator, CaseTable | WordArray):
            return self._word(operator, operands[0])
        if operator is Operator.NOT:
            return wrapped("not ", self._primary(operands[0]), "")
        if operator in _GATES:
            return infix(_GATES[operator], map(self._factor, chain_of(expression)))
        if operator is Operator.JOIN:
            return self._join(operands[::-1])
        if operator is Operator.REPEAT:
            return wrapped(f"({width - 1} downto 0 => ", self.value(operands[0]), ")")
        if operator is Operator.CHOOSE:
            kind = "std_logic_vector" if width > 1 else "std_logic"
            select, *arms = operands
            return self._call(f"choose {kind}", self.condition(select), *map(self.value, arms))
        if operator in _REDUCTIONS:
            return self._call(_REDUCTIONS[operator], self._vector(operands[0]))
        if is_comparison(expression):
            return self._call("to_std_logic", self.condition(expression))
        if width == 1:  # VHDL-93 cannot index a conversion, and one bit is its own parity.
            return self._call("xor_reduce", call("std_logic_vector", self._arithmetic(expression)))
        return call("std_logic_vector", self._arithmetic(expression))

    def condition(self, expression: Expression) -> Phrase:
        """A `boolean` that is true where this one bit is high."""
        operator = _operator(expression)
        if isinstance(expression, Operation):
            first, last = expression.operands[0], expression.operands[-1]
            if operator in _EQUALITIES:
                return infix(_EQUALITIES[operator], [self._typed(first), self._factor(last)])
            if operator in _ORDERS:
                return infix(_ORDERS[operator], self._numbers(first, last, are_compared=True))
            if operator is Operator.AND or operator is Operator.OR:
                return infix(_GATES[operator], map(self._clause, chain_of(expression)))
            if operator is Operator.NOT and is_comparison(first):
                return wrapped("not (", self.condition(first), ")")
            if operator is Operator.NOT:
                return infix("=", [self._typed(first), "'0'"])
        return infix("=", [self._typed(expression), "'1'"])

    def _join(self, parts: tuple[Expression, ...]) -> Phrase:
        """GHDL 2.0's synthesis cannot join two constant bits, so the first is then a vector."""
        phrases = list(map(self._factor, parts))
        if all(one.width == 1 and _is_constant(one) for one in parts[:2]):
            phrases[0] = wrapped("std_logic_vector'", self._vector(parts[0]), "")
        return infix("&", phrases)

    def _clause(self, expression: Expression) -> Phrase:
        is_compound = _operator(expression) in (Operator.AND, Operator.OR)
        condition = self.condition(expression)
        return wrapped("(", condition, ")") if is_compound else condition

    def _call(self, function: str, *arguments: Phrase) -> Phrase:
        self.functions.add(function)
        return call(function.split()[0], *arguments)

    def _factor(self, expression: Expression) -> Phrase:
        """An operand of an infix operator. Brackets stand wherever two kinds of those meet."""
        is_infix = _operator(expression) in (*_GATES, Operator.JOIN)
        return wrapped("(", self.value(expression), ")") if is_infix else self.value(expression)

    def _primary(self, expression: Expression) -> Phrase:
        if _operator(expression) is Operator.NOT:
            return wrapped("(", self.value(expression), ")")
        return self._factor(expression)

    def _typed(self, expression: Expression, *, is_argument: bool = False) -> Phrase:
        """For a place that does not say which type it wants."""
        if not _shows_type(expression):
            kind = "std_logic_vector" if expression.width > 1 else "std_logic"
            return call(f"{kind}'", self.value(expression))
        return self.value(expression) if is_argument else self._factor(expression)

    def _vector(self, expression: Expression) -> Phrase:
        """As the argument of one of our functions, which is a vector even if it has one bit."""
        if expression.width == 1:
            return wrapped("(0 => ", self.value(expression), ")")
        return self.value(expression)

    def _word(self, store: CaseTable | WordArray, address: Expression) -> Phrase:
        name = self._tables[store] if isinstance(store, CaseTable) else store.name
        return call(name, self._call("to_index", self._vector(address), f"{name}'high"))

    def _unsigned(self, expression: Expression) -> Phrase:
        if isinstance(expression, Operation) and expression.operator in _ARITHMETIC:
            phrase = self._arithmetic(expression)
            return wrapped("(", phrase, ")") if expression.operator in _SUMS else phrase
        if expression.width == 1:
            return wrapped("unsigned'(0 => ", self.value(expression), ")")
        # The zeros above a number are an extension of it.
        match operands_of(expression, Operator.JOIN):
            case (low, Number(value=0)):
                return call("resize", self._unsigned(low), str(expression.width))
        return call("unsigned", self._typed(expression, is_argument=True))

    def _numbers(self, first: Expression, last: Expression, *, are_compared: bool) -> list[Phrase]:
        """Both as `unsigned`, but for one small constant, which is a `natural`."""

        def number(one: Expression, other: Expression) -> Phrase:
            may_be_natural = not isinstance(other, Number)
            if isinstance(one, Number) and may_be_natural and one.value < 1 << _NATURAL_BITS:
                return str(one.value)
            return call("to_01", self._unsigned(one)) if are_compared else self._unsigned(one)

        return [number(first, last), number(last, first)]

    def _arithmetic(self, expression: Operation) -> Phrase:
        """An `unsigned` of the expression's width."""
        operator, (first, last) = expression.operator, expression.operands
        if operator in _SHIFTS:
            distance = call("to_integer", call("to_01", self._unsigned(last)))
            return call(_SHIFTS[operator], self._unsigned(first), distance)
        operands = self._numbers(first, last, are_compared=False)
        if operator in _SUMS:
            return infix(_SUMS[operator], operands)
        if operator is Operator.MULTIPLY:
            return call("resize", infix("*", operands), str(expression.width))
        raise NotImplementedError(f"the VHDL printer does not know {operator}")


def _is_constant(expression: Expression) -> bool:
    return not any(isinstance(part, Slice) for part in walk(expression))


def _shows_type(expression: Expression) -> bool:
    """A literal, an aggregate or a join could also be an `unsigned`, among others."""
    if isinstance(expression, Operation) and expression.operator in BITWISE:
        return any(map(_shows_type, expression.operands))
    is_built = _operator(expression) in (Operator.JOIN, Operator.REPEAT)
    return not (is_built or isinstance(expression, Number))


def _slice(bits: Slice) -> str:
    vector, low = bits.vector, bits.vector.lowest + bits.start
    if bits.width == vector.width:
        return vector.name
    span = f"{low + bits.width - 1} downto {low}" if bits.width > 1 else low
    return f"{vector.name}({span})"
