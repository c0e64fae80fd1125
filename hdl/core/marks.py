"""What a core tells the printers about itself. No mark changes any logic."""

from dataclasses import dataclass
from enum import Enum

from amaranth import Instance, Module, Signal, Value


class Topic(Enum):
    """The sections of a printed module, in order."""

    CLOCK = "Clock"
    COUNT = "Count"
    DECISIONS = "Decisions"
    STATE = "State"
    CHANNELS = "Channels"
    ERASURE = "Erasure"
    READOUT = "Readout"
    REQUESTS = "Requests"
    INTERFACE = "Interface"


def describe(topic: Topic, *signals: Value, note: str = "") -> None:
    """Print these signals in a section. The logic behind them goes to the first that needs it.

    The note joins that section's comment, unless the first signal is absent or has no bits.
    """
    for signal in signals:
        if isinstance(signal, Signal):
            signal.attrs["topic"] = topic.value
    if note and signals and isinstance(signals[0], Signal):
        signals[0].attrs["note"] = note


def field(m: Module, name: str, bits: Value) -> Signal:
    """Give some bits of a register a name, under which the printed logic reads them."""
    signal = Signal(len(bits), name=name, attrs={"field": 1})
    m.d.comb += signal.eq(bits)
    return signal


def bit_range(name: str, start: int, stop: int) -> str:
    """Bits `start` to `stop` - 1 of a register, as a note writes them."""
    return f"{name}[{start}]" if stop == start + 1 else f"{name}[{stop - 1}:{start}]"


@dataclass(frozen=True)
class CaseTable:
    """`entries` pairs addresses with words. Every other address gives `default`.

    If it `is_completed`, some addresses never occur, and have the words that take least logic.
    """

    address_width: int
    width: int
    entries: tuple[tuple[int, int], ...]
    default: int
    is_completed: bool

    def addresses_by_word(self) -> dict[int, list[int]]:
        addresses: dict[int, list[int]] = {}
        for address, word in self.entries:
            addresses.setdefault(word, []).append(address)
        return addresses


class WholeTables:
    """The platform for which a printer elaborates a core: each table stays one cell."""

    CELL = "whole_table"

    def __init__(self) -> None:
        self.tables: list[CaseTable] = []

    def cell(self, table: CaseTable, address: Value, word: Signal) -> Instance:
        self.tables.append(table)
        return Instance(self.CELL, p_INDEX=len(self.tables) - 1, i_A=address, o_Y=word)
