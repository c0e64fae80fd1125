"""A memory with a word for each word of channels: inside the core, or the user's own."""

from collections.abc import Mapping
from typing import NamedTuple

from amaranth import Module, Signal, Value
from amaranth.lib.memory import Memory

from ...model.gf2 import bits_for
from .gates import all_of
from .marks import Topic, describe
from .ports import Port


class Access(NamedTuple):
    """What one port of a memory does at an edge."""

    enable: Value
    address: Value


class Ram(NamedTuple):
    """It has a write port and a read port, whose register is called `register`.

    With a `prefix` it lies outside the core, behind ports whose names start so.
    """

    name: str
    register: str
    width: int
    depth: int
    prefix: str = ""

    def ports(self) -> list[Port]:
        if not self.prefix:
            return []
        prefix, address = self.prefix, bits_for(self.depth)
        return [
            Port(f"{prefix}_write", False, 1, "the memory writes a word at this edge"),
            Port(f"{prefix}_write_address", False, address, "which word to write"),
            Port(f"{prefix}_write_data", False, self.width, "its new contents"),
            Port(f"{prefix}_read", False, 1, "the memory reads a word at this edge"),
            Port(f"{prefix}_read_address", False, address, "which word to read"),
            Port(f"{prefix}_read_data", True, self.width, "the word read at the last edge"),
        ]

    def build(
        self, m: Module, pins: Mapping[str, Signal], write: Access, data: Value, read: Access
    ) -> Value:
        """Returns the word that was read. It is undefined if that edge also wrote it.

        `pins` are the core's ports. A memory behind them never sees such a read at all.
        """
        if self.prefix:
            *outputs, word = (pins[port.name] for port in self.ports())
            clashes = all_of(write.enable, write.address == read.address)
            values = (*write, data, read.enable & ~clashes, read.address)
            m.d.comb += [pin.eq(value) for pin, value in zip(outputs, values, strict=True)]
            describe(Topic.CHANNELS, *outputs)
            return word
        memory = Memory(shape=self.width, depth=self.depth, init=[], attrs={"no_rw_check": 1})
        m.submodules[self.name] = memory
        writer, reader = memory.write_port(), memory.read_port()
        word = Signal(self.width, name=self.register)
        m.d.comb += [
            writer.en.eq(write.enable),
            writer.addr.eq(write.address),
            writer.data.eq(data),
            reader.en.eq(read.enable),
            reader.addr.eq(read.address),
            word.eq(reader.data),
        ]
        describe(Topic.CHANNELS, word)
        return word
