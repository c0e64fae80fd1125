"""Expressions in no particular language.

All values are unsigned, and nothing is extended implicitly: the operands of an operator are equally
wide, except for a select, a shift's distance and the parts of a join.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from ..core.marks import CaseTable

Operator = Enum(
    "Operator",
    "NOT AND OR XOR ALL ANY PARITY ADD SUBTRACT MULTIPLY SHIFT_UP SHIFT_DOWN "
    "EQUAL UNEQUAL LESS AT_MOST GREATER AT_LEAST "
    "CHOOSE "  # The operands are the select, the value if it is high, and the value if it is low.
    "JOIN "  # The lowest part comes first.
    "REPEAT",  # One bit fills the width.
)
BITWISE = (Operator.NOT, Operator.AND, Operator.OR, Operator.XOR)
_CARRYING = (Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY)
_CHAINS = {Operator.ALL: Operator.AND, Operator.ANY: Operator.OR, Operator.PARITY: Operator.XOR}
_LONGEST_CHAIN = 6


class Role(Enum):
    INPUT = auto()
    OUTPUT = auto()
    INNER = auto()


@dataclass(eq=False)
class Vector:
    """A port, wire or register. Its bits are numbered from `lowest`."""

    name: str
    width: int
    lowest: int = 0
    role: Role = Role.INNER
    is_register: bool = False
    is_kept: bool = False


@dataclass(eq=False)
class WordArray:
    """A memory. Only one that is never written has `contents`."""

    name: str
    width: int
    depth: int
    attributes: dict[str, int | str]
    contents: list[int] | None


@dataclass(frozen=True, slots=True)
class Number:
    value: int
    width: int


@dataclass(frozen=True, slots=True)
class Slice:
    """`start` counts from the vector's lowest bit."""

    vector: Vector
    start: int
    width: int


@dataclass(frozen=True, slots=True)
class Operation:
    """A table or a memory as the operator gives its word at the address in the one operand."""

    operator: Operator | CaseTable | WordArray
    operands: tuple["Expression", ...]
    width: int


Expression = Number | Slice | Operation


def whole(vector: Vector) -> Slice:
    return Slice(vector, 0, vector.width)


def operands_of(expression: Expression, operator: Operator) -> tuple[Expression, ...]:
    """Its operands if it applies that operator, and otherwise none."""
    applies = isinstance(expression, Operation) and expression.operator is operator
    return expression.operands if isinstance(expression, Operation) and applies else ()


def chain_of(gate: Operation) -> tuple[Expression, ...]:
    """The operands of a gate, with those of the same gate on its left."""
    operands = gate.operands
    while isinstance(gate.operator, Operator) and (left := operands_of(operands[0], gate.operator)):
        operands = (*left, *operands[1:])
    return operands


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all that it is made of, from left to right."""
    pending = [expression]
    while pending:
        yield (found := pending.pop())
        if isinstance(found, Operation):
            pending += reversed(found.operands)


def operation(
    operator: Operator | CaseTable | WordArray, operands: list[Expression], width: int
) -> Expression:
    """The operation as a person would write it, such as `a & b & c` for a reduction."""
    if operator is Operator.NOT and (inverted := operands_of(operands[0], Operator.NOT)):
        return inverted[0]
    if operator in (Operator.AND, Operator.OR, Operator.XOR):
        neutral = Number((1 << width) - 1 if operator is Operator.AND else 0, width)
        if neutral in operands:
            return operands[1 - operands.index(neutral)]
    if isinstance(operator, Operator) and operator in _CHAINS:
        bits = operands_of(operands[0], Operator.JOIN)
        if operands[0].width == 1:
            return operands[0]
        if operator is Operator.ALL and (match := _as_match(bits or operands)):
            return match
        if len(bits) == operands[0].width <= _LONGEST_CHAIN:
            return Operation(_CHAINS[operator], bits, 1)
    return Operation(operator, tuple(operands), width)


def _as_match(parts: Sequence[Expression]) -> Operation | None:
    """That all these bits are high, as `x == 3'b010`, if they are bits of x and their inverses."""
    plain: list[Expression] = []
    pattern: list[Expression] = []
    for part in parts:
        inverted = operands_of(part, Operator.NOT)
        plain += inverted or [part]
        pattern.append(Number(0 if inverted else (1 << part.width) - 1, part.width))
    bits = joined(plain)
    if not isinstance(bits, Slice) or plain == list(parts):
        return None
    return Operation(Operator.EQUAL, (bits, joined(pattern)), 1)


def joined(parts: Iterable[Expression]) -> Expression:
    """The parts side by side, lowest first. Neighbours that one select chooses share a choice."""
    flat = [one for part in parts for one in operands_of(part, Operator.JOIN) or [part]]
    merged: list[Expression] = []
    for select, group in groupby(flat, lambda part: operands_of(part, Operator.CHOOSE)[:1]):
        run = list(group)
        if select and len(run) > 1:
            _, high, low = zip(*(operands_of(part, Operator.CHOOSE) for part in run), strict=True)
            arms = joined(high), joined(low)
            run = [Operation(Operator.CHOOSE, (*select, *arms), arms[0].width)]
        for part in run:
            if merged and (both := _fused(merged[-1], part)):
                merged[-1] = both
            else:
                merged.append(part)
    width = sum(part.width for part in merged)
    return merged[0] if len(merged) == 1 else Operation(Operator.JOIN, tuple(merged), width)


def _fused(low: Expression, high: Expression) -> Expression | None:
    """One part in place of two neighbours, if there is one."""
    width = low.width + high.width
    if isinstance(low, Number) and isinstance(high, Number):
        return Number(low.value | high.value << low.width, width)
    if isinstance(low, Slice) and high == Slice(low.vector, low.start + low.width, high.width):
        return Slice(low.vector, low.start, width)
    if high.width == 1 and (low == high or operands_of(low, Operator.REPEAT) == (high,)):
        return Operation(Operator.REPEAT, (high,), width)
    for gate in BITWISE:
        lows, highs = operands_of(low, gate), operands_of(high, gate)
        if lows and len(lows) == len(highs):
            operands = tuple(filter(None, map(_fused, lows, highs)))
            return Operation(gate, operands, width) if len(operands) == len(lows) else None
    return None


def sliced(expression: Expression, start: int, width: int) -> Expression | None:
    """An expression for some of the bits, or None if they can only be cut from a named wire."""
    if width == expression.width:
        return expression
    if isinstance(expression, Number):
        return Number(expression.value >> start & (1 << width) - 1, width)
    if isinstance(expression, Slice):
        return Slice(expression.vector, expression.start + start, width)
    operator, operands = expression.operator, expression.operands
    if operator is Operator.REPEAT:
        return joined(operands * width)
    if operator is Operator.JOIN:
        cuts = list(_overlaps(operands, start, width))
    elif operator is Operator.CHOOSE:
        cuts = [operands[0], *(sliced(arm, start, width) for arm in operands[1:])]
    elif operator in BITWISE or (operator in _CARRYING and start == 0):
        cuts = [sliced(operand, start, width) for operand in operands]
    else:
        return None
    found = [cut for cut in cuts if cut]
    if len(found) < len(cuts):
        return None
    return joined(found) if operator is Operator.JOIN else operation(operator, found, width)


def _overlaps(parts: Iterable[Expression], start: int, width: int) -> Iterator[Expression | None]:
    for part in parts:
        first, end = max(start, 0), min(start + width, part.width)
        if first < end:
            yield sliced(part, first, end - first)
        start -= part.width
