"""For a contract: which register an address means, and what a write does to it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic

from ....model.program.ops import Ops, W
from .layout import WORD_BITS, WORD_BYTES, FieldAccess, Register, RegisterWord

_READABLE = (FieldAccess.READING, FieldAccess.SETTING, FieldAccess.EVENT)


class Addressed(Generic[W]):
    """An address in bytes. Any of a word's four means that word."""

    def __init__(self, ops: Ops[W], address: W) -> None:
        self._ops, self._address = ops, address

    def _is_within(self, first: int, words: int) -> W:
        ops, end = self._ops, first + words * WORD_BYTES
        return ops.all(ops.negate(ops.less(self._address, first)), ops.less(self._address, end))

    def is_at(self, *registers: Register) -> W:
        return self._ops.any(*(self._is_within(one.address, one.length) for one in registers))

    def word(self, registers: Iterable[Register], values: Mapping[str, W]) -> W:
        """What a read gives if it is of one of these registers, and otherwise 0."""
        ops, found = self._ops, self._ops.number(0)
        for register in registers:
            whole = ops.number(0)
            for field in register.fields:
                if field.access in _READABLE:
                    whole = ops.xor(whole, ops.shifted(values[field.name], field.low))
            for index in range(register.length):
                is_read = self._is_within(register.address + index * WORD_BYTES, 1)
                found = ops.select(is_read, ops.bits(whole, index * WORD_BITS, WORD_BITS), found)
        return found


class OfferedWrite(Addressed[W]):
    """The write on the bus's wires. It has an effect only in a clock where it `is_made`."""

    def __init__(self, ops: Ops[W], address: W, is_made: W, data: W, strobes: W) -> None:
        super().__init__(ops, address)
        self.is_made, self._data = is_made, data
        self._strobes = [ops.bits(strobes, byte, 1) for byte in range(WORD_BYTES)]

    def sets(self, register: Register, bit: int) -> W:
        """Whether it is made, and writes a 1 there."""
        is_one = self._ops.bits(self._data, bit, 1)
        return self._ops.all(self.is_made, self.is_at(register), self._strobes[bit // 8], is_one)

    def covers(self, word: RegisterWord) -> W:
        """Whether it is at that word, with a strobe for every byte that holds a field."""
        needed = self._strobes[: word.strobes.bit_length()]
        return self._ops.all(self._is_within(word.address, 1), *needed)

    def over(self, register: Register, old: W) -> W:
        """A register's value, with the addressed and strobed bytes replaced."""
        ops, parts = self._ops, []
        for offset in range(-(-register.width // 8)):
            byte = offset % WORD_BYTES
            is_here = self._is_within(register.address + offset - byte, 1)
            is_written = ops.all(is_here, self._strobes[byte])
            new = ops.bits(self._data, 8 * byte, 8)
            parts.append(ops.select(is_written, new, ops.bits(old, 8 * offset, 8)))
        return self._joined(parts)

    def _joined(self, parts: Sequence[W]) -> W:
        """Bytes as one word, lowest first. Halving keeps the work down for a wide one."""
        if not (half := len(parts) // 2):
            return parts[0]
        high = self._ops.shifted(self._joined(parts[half:]), 8 * half)
        return self._ops.xor(self._joined(parts[:half]), high)

    def piece(self, index: W, width: int) -> W:
        """The data's bits from `index * width` up."""
        ops, found = self._ops, self._ops.number(0)
        for at in range(WORD_BITS // width):
            found = ops.select(ops.equal(index, at), ops.bits(self._data, at * width, width), found)
        return found
