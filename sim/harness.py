"""The Verilog around a core in simulation, and the words that cocotb exchanges with it.

A call from Python costs far more than a clock of a small core. So cocotb hands over the inputs of
many cycles at once, and the harness shifts them out and shifts each cycle's outputs in.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from ..hdl.options import CoreOptions
from ..hdl.ports import core_ports
from ..model.gf2 import bits_for
from ..model.reference import ReferenceController
from .batches import BATCH_CYCLES
from .contract import Inputs
from .inspection import Inspector

TOP = "tallygate$harness"

# Yosys writes a register's update, and nothing else, as a statement with `<=`.
_UPDATE = re.compile(
    r"^\s*(?:else\s+)?(?:if \(.*?\)\s+)?(?:\\(\S+)|(\w+))\s*(?:\[.*?\])?\s*<=", re.MULTILINE
)


def register_names(source: str) -> frozenset[str]:
    """The flip-flops and writable memories in Verilog that Yosys has written."""
    return frozenset(escaped or plain for escaped, plain in _UPDATE.findall(source))


def public_register_names(source: str) -> frozenset[str]:
    """A ROM core's word of the schedule tells the time alone, so it needs no erasing."""
    return register_names("\n".join(re.findall(r"^.*<= schedule_table\[.*", source, re.MULTILINE)))


class Pins:
    """A core's ports but `clk`: the widths by name."""

    def __init__(self, controller: ReferenceController, options: CoreOptions) -> None:
        self.reset, self.reset_level = "rst", 1
        ports = core_ports(controller)
        self.inputs = {self.reset: 1} | {port.name: port.width for port in ports if port.is_input}
        self.outputs = {port.name: port.width for port in ports if not port.is_input}

    def levels(self, inputs: Inputs) -> dict[str, int | None]:
        """The value of each input port."""
        values = inputs._asdict() | {self.reset: int(inputs.reset == self.reset_level)}
        return {name: values[name] for name in self.inputs}

    def connections(self) -> str:
        return ", ".join(f".{name}({name})" for name in ("clk", *self.inputs, *self.outputs))


class Word:
    """Named fields side by side, the first highest."""

    def __init__(self, widths: Mapping[str, int]) -> None:
        self.widths = dict(widths)
        self.width = offset = sum(widths.values())
        self._places = {}
        for name, width in widths.items():
            offset -= width
            self._places[name] = (offset, (1 << width) - 1 << offset)

    def pack(self, values: Mapping[str, int]) -> tuple[int, int]:
        """The word, and a mask of the fields that were given. Other names are ignored."""
        word = mask = 0
        for name, value in values.items():
            if place := self._places.get(name):
                word |= value << place[0]
                mask |= place[1]
        return word, mask

    def spell(self, values: Mapping[str, int | None]) -> str:
        return "".join(
            "X" * width if values[name] is None else f"{values[name]:0{width}b}"
            for name, width in self.widths.items()
        )

    def split(self, bits: str) -> dict[str, str]:
        return {
            name: bits[self.width - offset - self.widths[name] : self.width - offset]
            for name, (offset, _) in self._places.items()
        }

    def declare(self, kind: str) -> str:
        return "\n".join(f"  {kind} [{width - 1}:0] {name};" for name, width in self.widths.items())

    def concatenation(self) -> str:
        return "{" + ", ".join(self.widths) + "}"


class Harness:
    """`inspector` reads the core's registers; without one only the ports are compared."""

    def __init__(
        self, controller: ReferenceController, options: CoreOptions, inspector: Inspector | None
    ) -> None:
        self._module = options.module_name(controller.experiment)
        self._pins, self.inspector = Pins(controller, options), inspector
        owner_bits = max(1, bits_for(controller.experiment.channels))
        self.stimulus = Word(self._pins.inputs | {"owner": owner_bits})
        self.sample = Word(self._pins.outputs | (inspector.widths if inspector else {}))
        self.spell = lru_cache(1 << 16)(self._spell)

    def _spell(self, inputs: Inputs) -> str:
        return self.stimulus.spell(self._pins.levels(inputs) | {"owner": inputs.owner})

    def verilog(self, variant_port: str | None = None) -> str:
        """A clock takes 10 ns. `variant_port` is a further input, driven by `variant`."""
        width, selection = self.stimulus.width, ""
        if variant_port:
            selection = f", .{variant_port}(variant)"
        return f"""
`timescale 1ns/1ps
module {TOP};
  reg clk;
  reg [31:0] variant;
  reg [{BATCH_CYCLES * width - 1}:0] stimuli;
  reg [{BATCH_CYCLES * self.sample.width - 1}:0] samples;
{self.stimulus.declare("reg")}
{self.sample.declare("wire")}
  {self._module} core ({self._pins.connections()}{selection});
  {self.inspector.instance if self.inspector else ""}
  always begin
    clk = 0;
    #1 {{{self.stimulus.concatenation()}, stimuli}} = {{stimuli, {width}'b0}};
    #3 samples = {{samples, {self.sample.concatenation()}}};
    #1 clk = 1;
    #5;
  end
  wire [31:0] unused = variant;
endmodule
{self.inspector.modules if self.inspector else ""}"""
