"""The operations of a rule as C expressions."""

import re
from collections.abc import Sequence

from ...model.program.ops import Lookup, Ops
from .arrays import literal, type_for
from .tables import CTables, flattened
from .words import CStatement, CWord, c_lines


class COps(Ops[CWord]):
    """Builds one function's expressions. What the bounds settle is worked out here, not in C.

    Comparisons and choices are calls, so that a secret's header can define them without branches.
    """

    def __init__(self, tables: CTables) -> None:
        self._tables = tables
        self._words: dict[tuple[str, tuple[CWord, ...]], CWord] = {}
        self._names: dict[CWord, str] = {}

    @property
    def largest(self) -> int:
        """No word so far exceeds this."""
        return max(word.top for word in self._words.values())

    def parameter(self, name: str, top: int, *, is_secret: bool = False) -> CWord:
        word = CWord(name, top, is_secret=is_secret) if top else self.number(0)
        return self._words.setdefault((word.pattern, ()), word)

    def number(self, value: int) -> CWord:
        word = CWord(literal(int(value)), int(value), value=int(value))
        return self._words.setdefault((word.pattern, ()), word)

    def _pair(self, first: CWord | int, second: CWord | int) -> tuple[CWord, CWord]:
        left, right = (
            one if isinstance(one, CWord) else self.number(one) for one in (first, second)
        )
        return left, right

    def _made(self, pattern: str, top: int, *operands: CWord) -> CWord:
        if not top:
            return self.number(0)
        word = CWord(pattern, top, operands, any(one.is_secret for one in operands))
        return self._words.setdefault((pattern, operands), word)

    def add(self, first: CWord | int, second: CWord | int) -> CWord:
        left, right = self._pair(first, second)
        if left.value is not None and right.value is not None:
            return self.number(left.value + right.value)
        if not left.top or not right.top:
            return left if left.top else right
        return self._made("{} + {}", left.top + right.top, left, right)

    def subtract(self, first: CWord | int, second: CWord | int) -> CWord:
        left, right = self._pair(first, second)
        if not right.top:
            return left
        top = max(0, left.top - (right.value or 0))
        if left.value is not None and right.value is not None:
            return self.number(top)
        return self._made("NAME_minus({}, {})", top, left, right)

    def less(self, first: CWord | int, second: CWord | int) -> CWord:
        left, right = self._pair(first, second)
        if left.top < (right.value or 0) or right.top <= (left.value or 0):
            return self.number(left.top < (right.value or 0))
        return self._made("NAME_less({}, {})", 1, left, right)

    def equal(self, first: CWord | int, second: CWord | int) -> CWord:
        left, right = self._pair(first, second)
        if left is right or left.top < (right.value or 0) or right.top < (left.value or 0):
            return self.number(left is right)
        if left.top == 1 and right.value is not None:
            return left if right.value else self.negate(left)
        return self._made("NAME_equal({}, {})", 1, left, right)

    def select(self, condition: CWord, if_one: CWord | int, if_zero: CWord | int) -> CWord:
        one, zero = self._pair(if_one, if_zero)
        if condition.value is not None or one is zero:
            return one if condition.value else zero
        if one.value == 1 and zero.top <= 1:
            return self._made("{} | {}", 1, zero, condition) if zero.top else condition
        if one.top == 1 and not zero.top:
            return self._made("{} & {}", 1, one, condition)
        return self._made("NAME_choose({}, {}, {})", max(one.top, zero.top), condition, one, zero)

    def xor(self, first: CWord | int, second: CWord | int) -> CWord:
        left, right = self._pair(first, second)
        if left.value is not None and right.value is not None:
            return self.number(left.value ^ right.value)
        if not left.top or not right.top:
            return left if left.top else right
        return self._made("{} ^ {}", (1 << (left.top | right.top).bit_length()) - 1, left, right)

    def bits(self, word: CWord, offset: int, width: int) -> CWord:
        mask = (1 << width) - 1
        if word.value is not None:
            return self.number(word.value >> offset & mask)
        if offset:
            word = self._made(f"{{}} >> {offset}", word.top >> offset, word)
        return word if word.top <= mask else self._made("{} & {}", mask, word, self.number(mask))

    def shifted(self, word: CWord, places: int) -> CWord:
        return self._times(word, 1 << places)

    def _times(self, word: CWord, factor: int) -> CWord:
        if word.value is not None:
            return self.number(word.value * factor)
        if factor == 1:
            return word
        step = f"<< {factor.bit_length() - 1}" if factor.bit_count() == 1 else f"* {factor}u"
        return self._made(f"{{}} {step}", word.top * factor, word)

    def lookup(self, table: Lookup, *indices: CWord) -> CWord:
        first, *others = indices
        flat = flattened(table)
        if min(flat.entries) == max(flat.entries):
            return self.number(flat.entries[0])
        within = self.number(0)
        for index, stride in zip(others, flat.strides, strict=True):
            within = self.add(within, self._times(index, stride))
        if isinstance(flat.sizes, int):
            start, size = self._times(first, flat.sizes), self.number(flat.sizes)
        else:
            start = self.lookup(flat.starts, first)
            is_scanned = within.is_secret and not first.is_secret
            size = self.lookup(flat.sizes, first) if is_scanned else start
        return self._entry(flat.entries, start, size, within)

    def _entry(self, entries: tuple[int, ...], start: CWord, size: CWord, within: CWord) -> CWord:
        """A secret index reads its whole row, or the whole table if the row is a secret too."""
        address, top = self.add(start, within), max(entries)
        if address.value is not None:
            return self.number(entries[address.value])
        name = self._tables.name(entries)
        if not address.is_secret:
            return self._made(f"(NAME_word){name}[{{}}]", top, address)
        if start.is_secret:
            start, size, within = self.number(0), self.number(len(entries)), address
        self._tables.scanned.add(kind := type_for(top))
        return self._made(
            f"NAME_scan_{kind[:-2]}(&{name}[{{}}], {{}}, {{}})", top, start, size, within
        )

    def named(self, name: str, word: CWord) -> CWord:
        self._names.setdefault(word, "_".join(re.findall("[a-z]+", name.lower())) or "term")
        return word

    def data_bit(self, index: CWord) -> CWord:
        """A bit of the data register, in a function that has it as `data`."""
        return self._made("NAME_read(data, (uint32_t)({}), 1)", 1, index)

    def lines(self, statements: Sequence[CStatement]) -> list[str]:
        """The statements, after the variables that they need."""
        return list(c_lines(statements, list(self._words.values()), self._names))
