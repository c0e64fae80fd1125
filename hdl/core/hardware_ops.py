"""The operations of a rule as gates."""

from amaranth import Cat, Const, Module, Value

from ...model.program.ops import Lookup, Ops, table_entries
from .gates import LOW, all_of, any_of, bits_of, choose, invert, is_constant, parity, wire
from .lookup import lookup


class HardwareOps(Ops[Value]):
    """Every word is unsigned, and wide enough for any value that it can take."""

    def __init__(self, m: Module) -> None:
        self._m = m

    def _term(self, value: Value) -> Value:
        return wire(self._m, "", value)

    def named(self, name: str, word: Value) -> Value:
        return wire(self._m, name, word[:])

    def number(self, value: int) -> Value:
        return Const(int(value))

    def _words(self, *operands: Value | int) -> list[Value]:
        return [self.number(one) if isinstance(one, int) else one for one in operands]

    def add(self, first: Value | int, second: Value | int) -> Value:
        left, right = self._words(first, second)
        if isinstance(left, Const) and isinstance(right, Const):
            return self.number(left.value + right.value)
        return self._term(left + right)

    def subtract(self, first: Value | int, second: Value | int) -> Value:
        left, right = self._words(first, second)
        return self._term(choose(self.less(left, right), LOW, (left - right)[: len(left)]))

    def less(self, first: Value | int, second: Value | int) -> Value:
        left, right = self._words(first, second)
        (least, most), (lowest, highest) = _range(left), _range(right)
        if most < lowest or least >= highest:  # A linter objects to a comparison that cannot vary.
            return self.number(most < lowest)
        if isinstance(second, int) and second.bit_count() == 1:
            return self._term(invert(any_of(*left[second.bit_length() - 1 :])))
        return self._term(left < right)

    def equal(self, first: Value | int, second: Value | int) -> Value:
        left, right = self._words(first, second)
        return self._term(left == right)

    def select(self, condition: Value, if_one: Value | int, if_zero: Value | int) -> Value:
        high, low = self._words(if_one, if_zero)
        return self._term(choose(bits_of(condition)[0], high, low))

    def xor(self, first: Value | int, second: Value | int) -> Value:
        left, right = self._words(first, second)
        if len(left) == len(right) == 1:
            return self._term(parity(left, right))
        if is_constant(left, 0) or is_constant(right, 0):
            return right if is_constant(left, 0) else left
        return self._term(left ^ right)

    def bits(self, word: Value, offset: int, width: int) -> Value:
        if isinstance(word, Const):
            return self.number(word.value >> offset & (1 << width) - 1)
        if not width or offset >= len(word):
            return Const(0)
        return word[offset : offset + width] if offset or width < len(word) else word

    def shifted(self, word: Value, places: int) -> Value:
        return self._term(Cat(Const(0, places), word)) if places else word

    def lookup(self, table: Lookup, *indices: Value) -> Value:
        addresses, values = table_entries(table, [len(index) for index in indices])
        entries = dict(zip(addresses.tolist(), values.tolist(), strict=True))
        address = [bit for index in reversed(indices) for bit in index]
        width = max(1, max(entries.values()).bit_length())
        return self._term(Cat(lookup(self._m, "entry", address, entries, width, as_case=True)))

    def negate(self, condition: Value) -> Value:
        return self._term(invert(bits_of(condition)[0]))

    def all(self, *conditions: Value) -> Value:
        return self._term(all_of(*(bits_of(one)[0] for one in conditions)))

    def any(self, *conditions: Value) -> Value:
        return self._term(any_of(*(bits_of(one)[0] for one in conditions)))


def _range(word: Value) -> tuple[int, int]:
    return (word.value, word.value) if isinstance(word, Const) else (0, (1 << len(word)) - 1)


def padded(word: Value, width: int) -> Value:
    """The word with zeros above it, so that it has at least this many bits."""
    return word if len(word) >= width else Cat(word, Const(0, width - len(word)))
