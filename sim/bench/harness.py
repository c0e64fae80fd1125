"""The Verilog around a core in simulation.

A call from Python costs far more than a clock of a small core. So cocotb hands over the inputs of
many cycles at once, and the harness shifts them out and shifts each cycle's outputs in.
"""

from functools import lru_cache

from ...hdl.buses.bus import Bus
from ...hdl.buses.memory_model import closed_module
from ...model.gf2 import bits_for
from .batches import BATCH_CYCLES
from .inspection import Inspector
from .pins import Inputs, Pins, Word

TOP = "tallygate$harness"


class Harness:
    """`inspector` reads the core's registers; without one only the ports are compared."""

    def __init__(self, bus: Bus, inspector: Inspector | None) -> None:
        self._module, self._pins, self.inspector = bus.checked_name, Pins(bus), inspector
        self.bus = bus
        owner_bits = max(1, bits_for(bus.lanes.words))
        self.levels = lru_cache(1 << 16)(self._pins.known_levels)
        self.stimulus = Word(self._pins.inputs | {"owner": owner_bits})
        self.sample = Word(self._pins.outputs | (inspector.widths if inspector else {}))
        self.spell = lru_cache(1 << 16)(self._spell)

    def _spell(self, inputs: Inputs) -> str:
        return self.stimulus.spell(self._pins.levels(inputs) | {"owner": inputs.owner})

    def verilog(self, variant_port: str | None = None) -> str:
        """A clock takes 10 ns. `variant_port` is a further input, driven by `variant`.

        Only the rising edge may count. So for the instant of the falling edge the observation is
        inverted, which exposes a register on that edge and does not show in a waveform.
        """
        width, selection = self.stimulus.width, ""
        if variant_port:
            selection = f", .{variant_port}(variant)"
        return f"""{closed_module(self.bus)}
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
    #1 {{obs_valid, obs_data}} = ~{{obs_valid, obs_data}};
    #0 clk = 0;
    #0 {{{self.stimulus.concatenation()}, stimuli}} = {{stimuli, {width}'b0}};
    #4 samples = {{samples, {self.sample.concatenation()}}};
    #1 clk = 1;
    #4;
  end
  wire [31:0] unused = variant;  // Icarus drops a register that nothing reads.
endmodule
{self.inspector.modules if self.inspector else ""}"""
