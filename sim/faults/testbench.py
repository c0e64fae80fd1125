"""A self-checking test bench in plain Verilog-2001 that detects a core's stuck-at faults."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...hdl.buses.choice import choose_bus
from ...hdl.buses.plain import PlainBus
from ...hdl.options import CoreOptions
from ...hdl.verilog import verilog
from ...model.errors import InputError, LimitError
from ...model.experiment import Experiment
from ...model.program.program import Program
from ..bench.pins import Pins, Word
from .cover import ChosenTests, FaultCover
from .sites import Fault, FaultSites

MAX_STATE_BITS = 512


@dataclass(frozen=True)
class FaultBench:
    """`bench` tests `core`, or any netlist of it. The faults are those of the netlist `gates`.

    `undetectable` faults were shown so by search or by induction; `undetected` ones remain open.
    """

    bench: str
    core: str
    gates: str
    tests: int
    cycles: int
    faults: int
    undetectable: list[Fault]
    undetected: list[Fault]

    @property
    def detected(self) -> int:
        return self.faults - len(self.undetectable) - len(self.undetected)


def fault_bench(
    experiment: Experiment | Program,
    options: CoreOptions | None = None,
    *,
    seed: int = 0,
    words: Sequence[str] | None = None,
) -> FaultBench:
    """The bench is the module `NAME_tb`. `words` go to `verilog`, for the header of the core."""
    bus = choose_bus(experiment, options)
    if type(bus) is not PlainBus:
        raise InputError("`bus`, `probe_latency`: this bench drives the plain ports; drop them")
    if bus.options.continuous:
        raise InputError(
            "`continuous`: this bench tests one run after each reset; drop it, or test the core "
            "with `sim` and `prove`"
        )
    if bus.options.memory_ports:
        raise InputError(
            "`memory_ports`: this bench has no memory to put behind them; drop it, or test the "
            "core with `sim` and `prove`"
        )
    if bus.options.core != "logic":
        raise InputError(
            '`core="rom"`: a ROM core is mostly memory, which stuck-at faults in gates do not '
            'describe; use `core="logic"`, or test it with `sim`'
        )
    if (bits := bus.program.channels * bus.program.data_bits) > MAX_STATE_BITS:
        fewer = "use fewer channels, or " if bus.program.channels > 1 else ""
        raise LimitError(
            f"the core holds {bits:,} data bits, and the limit for fault simulation is "
            f"{MAX_STATE_BITS:,}; {fewer}test it with `sim`"
        )
    module, pins = bus.module_name, Pins(bus)
    core = verilog(bus.program, options, words)
    sites = FaultSites(core, module, pins.inputs, pins.outputs)
    selection = FaultCover(bus, sites, seed).select()
    return FaultBench(
        _bench_text(module, pins, selection),
        core,
        sites.verilog(),
        len(selection.tests),
        sum(map(len, selection.tests)),
        len(sites.faults()),
        selection.undetectable,
        selection.undetected,
    )


def _bench_text(module: str, pins: Pins, selection: ChosenTests) -> str:
    inputs, outputs = Word(pins.inputs), Word(pins.outputs)

    def literal(word: Word, value: int) -> str:
        return f"{word.width}'b" + "_".join(word.split(f"{value:0{word.width}b}").values())

    calls = []
    for number, test in enumerate(selection.tests, 1):
        calls.append(f"    // Test {number}")
        calls += (
            f"    cycle({literal(inputs, one.inputs)}, {literal(outputs, one.expected)}, "
            f"{literal(outputs, one.meaningful)});"
            for one in test
        )
    body = "\n".join(calls)
    return f"""\
// Self-checking test bench for {module}, written by `tallygate testbench`.
// Compile it with the core or with a netlist of the core. Its last line begins with PASS or FAIL.
`timescale 1ns/1ps
module {module}_tb;
  reg clk;
{inputs.declare("reg")}
{outputs.declare("wire")}
  wire [{outputs.width - 1}:0] outputs = {outputs.concatenation()};
  integer cycles, errors;

  {module} core ({pins.connections()});

  // Just before the rising edge, the outputs must equal `expected` where `meaningful` has a 1.
  task cycle;
    input [{inputs.width - 1}:0] inputs;
    input [{outputs.width - 1}:0] expected, meaningful;
    begin
      clk = 1'b0;
      #1 {inputs.concatenation()} = inputs;
      #3 if ((outputs & meaningful) !== expected) begin
        errors = errors + 1;
        $display("cycle %0d: outputs %b, expected %b where %b", cycles, outputs, expected, meaningful);
      end
      #1 clk = 1'b1;
      #5 cycles = cycles + 1;
    end
  endtask

  initial begin
    cycles = 0;
    errors = 0;
{body}
    if (errors == 0) $display("PASS: %0d cycles", cycles);
    else $display("FAIL: %0d of %0d cycles are wrong", errors, cycles);
    $finish(0);
  end
endmodule
"""  # noqa: E501
