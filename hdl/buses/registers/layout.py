"""What a register is: fields that lie in one or more words of 32 bits."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from ....model.gf2 import bits_for

WORD_BITS, WORD_BYTES = 32, 4


class FieldAccess(Enum):
    """What software may do with a field. The values are the usual words of a datasheet."""

    READING = "R"
    SETTING = "RW"
    COMMAND = "W1"
    EVENT = "RW1C"
    OBSERVATION = "W"


class RegisterField(NamedTuple):
    """No two fields of a map have the same name."""

    name: str
    low: int
    width: int
    access: FieldAccess
    meaning: str


class RegisterWord(NamedTuple):
    """One word of a register, with the parts of the fields that lie in it."""

    name: str
    address: int
    fields: tuple[RegisterField, ...]

    @property
    def strobes(self) -> int:
        """A mask of the bytes that hold its fields."""
        top = max(field.low + field.width for field in self.fields)
        return (1 << -(-top // 8)) - 1


class Register(NamedTuple):
    """`address` is in bytes. A register of several words has one field, with its lowest bits first.

    Such a register is aligned to a power of two, so the address's low bits number its words.
    """

    name: str
    address: int
    fields: tuple[RegisterField, ...]

    @property
    def width(self) -> int:
        return self.fields[-1].low + self.fields[-1].width

    @property
    def length(self) -> int:
        return -(-self.width // WORD_BITS)

    @property
    def index_bits(self) -> int:
        return bits_for(self.length)

    def has(self, *accesses: FieldAccess) -> bool:
        return any(field.access in accesses for field in self.fields)

    def words(self) -> Iterator[RegisterWord]:
        if self.length == 1:
            yield RegisterWord(self.name, self.address, self.fields)
            return
        (field,) = self.fields
        for index in range(self.length):
            part = field._replace(width=min(WORD_BITS, field.width - index * WORD_BITS))
            yield RegisterWord(f"{self.name}_{index}", self.address + index * WORD_BYTES, (part,))
