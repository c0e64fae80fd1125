"""A bus's address and data as gates: which register is meant, and what a write does to it."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from operator import or_
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Value

from ....model.gf2 import bits_for
from ...core.gates import HIGH, all_of, any_of, wire
from ...core.hardware_ops import padded
from .layout import WORD_BITS, WORD_BYTES, Register, RegisterWord
from .register_map import RegisterMap


class AddressDecoder:
    """A wire for each register, high while `address` lies in it, at any byte of a word."""

    def __init__(self, m: Module, registers: RegisterMap, address: Value, prefix: str) -> None:
        self._m, self._registers, self._number = m, registers, address[2:]
        self.at = {one.name: wire(m, f"{prefix}_{one.name}", self._holds(one)) for one in registers}

    def _holds(self, register: Register) -> Value:
        bits, first = register.index_bits, register.address // WORD_BYTES
        has_gap = register.length < 1 << bits
        is_within = self._number[:bits] < register.length if has_gap else HIGH
        return all_of(self._number[bits:] == first >> bits, is_within)

    def at_word(self, register: Register, word: RegisterWord) -> Value:
        if register.length == 1:
            return self.at[register.name]
        return wire(self._m, "", self._number == word.address // WORD_BYTES)

    def at_any(self, registers: Sequence[Register]) -> Value:
        return any_of(*(self.at[register.name] for register in registers))

    def word(self, values: Mapping[str, Value], is_valid: Mapping[str, Value]) -> Value:
        """The addressed word. `values` are by field, and one that is not there reads 0.

        So does a register while its entry in `is_valid` is low.
        """
        shown = []
        for register in self._registers:
            bits = Cat()
            for field in register.fields:
                if field.name in values:
                    bits = Cat(padded(bits, field.low), values[field.name])
            if len(bits):
                is_read = all_of(self.at[register.name], is_valid.get(register.name, HIGH))
                shown.append(padded(Mux(is_read, self._picked(bits), 0), WORD_BITS))
        return reduce(or_, shown)

    def _picked(self, bits: Value) -> Value:
        """The word of a register that the address's low bits number."""
        words = words_of(self._m, bits)
        for bit in self._number[: bits_for(len(words))]:
            pairs = zip_longest(words[::2], words[1::2])
            words = [even if odd is None else Mux(bit, odd, even) for even, odd in pairs]
        return words[0]


class BusWrite(NamedTuple):
    """The write on the bus's wires. It has an effect only in a clock where it `is_made`."""

    m: Module
    target: AddressDecoder
    is_made: Value
    data: Value
    strobes: Value

    def over(self, old: Value, enable: Value = HIGH) -> Value:
        """Up to a word's bits, with the strobed bytes replaced if `enable` is high."""
        spans = (slice(low, min(low + 8, len(old))) for low in range(0, len(old), 8))
        return Cat(
            Mux(all_of(enable, self.strobes[byte]), self.data[span], old[span])
            for byte, span in enumerate(spans)
        )

    def covers(self, word: RegisterWord) -> Value:
        return all_of(*self.strobes[: word.strobes.bit_length()])

    def stored(self, register: Register, held: Value, enable: Value = HIGH) -> Value:
        """The next value of `held`, which has a register's first words."""
        stored = []
        for old, word in zip(words_of(self.m, held), register.words(), strict=False):
            is_set = all_of(self.is_made, enable, self.target.at_word(register, word))
            stored.append(self.over(old, wire(self.m, f"sets_{word.name}", is_set)))
        return Cat(stored)

    def reaches(self, register: str, bit: int) -> Value:
        """Whether it is made, at that register and with a strobe for that bit."""
        return all_of(self.is_made, self.target.at[register], self.strobes[bit // 8])

    def from_piece(self, index: Value, width: int) -> Value:
        """The data from bit `index * width` up, where the width is a power of two."""
        return self.data >> Cat(Const(0, bits_for(width)), index)


def words_of(m: Module, value: Value) -> list[Value]:
    """Each is built once, since Amaranth copies a whole value for each use of a slice."""
    if len(value) <= WORD_BITS:
        return [value]
    return [wire(m, "", value[low : low + WORD_BITS]) for low in range(0, len(value), WORD_BITS)]
