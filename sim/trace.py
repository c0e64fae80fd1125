"""One run of the emitted Verilog in Icarus, as the value of every port at each clock."""

import random
from typing import NamedTuple

from ..hdl.buses.bus import Bus
from ..hdl.buses.memory_model import closed_module
from ..hdl.core.ports import Port
from ..hdl.verilog import verilog_files
from ..model.program.controller import context_number
from ..model.program.program import Program
from ..model.progress import waiting
from .bench.runner import run_verilog
from .bench.walks import in_words, random_transcript, run_length

_TOP = "tallygate$trace"
# A run of up to _WHOLE observations is shown whole; of a longer one, the start and the end.
_WHOLE, _FIRST_CLOCKS, _LAST_OBSERVATIONS, _RESULT_CLOCKS = 26, 18, 4, 5
_STALL_AT = 6
_TRIES = 8
_MAX_WORK = 2_000_000  # Clocks times the size of the core. Past it only the start is simulated.


class Trace(NamedTuple):
    """`clocks[n][i]` is the bits of `ports[i]` just before edge n. Some clocks may be left out."""

    ports: list[Port]
    clocks: dict[int, list[str]]
    reaches_results: bool


@waiting("timing diagram")
def trace(bus: Bus) -> Trace:
    """A reset, a seeded transcript with one stall, then the listed queries in turn."""
    program, rng = bus.program, random.Random(1)
    clocks = run_length(program, bus.lanes.count) + bus.idle_clocks
    is_whole = clocks * (16 + program.data_bits) <= _MAX_WORK
    if is_whole:
        transcripts = [_telling_transcript(program, rng) for _ in range(program.channels)]
        bits = in_words(bus, transcripts, rng)
    else:
        bits = [rng.getrandbits(1) for _ in range(2 * _WHOLE)]
    _, *ports = bus.ports.values()
    files = verilog_files(program, bus.options)
    source = next(iter(files.values())) + closed_module(bus)
    source += _bench(bus, ports, len(bits), is_whole)
    files["observations.mem"] = "".join(f"{bit:b}\n" for bit in bits + [0] * bus.clocks_a_word)
    rows = (line.split() for line in run_verilog(source, _TOP, files=files).splitlines())
    return Trace(ports, {int(row[1]): row[2:] for row in rows if row[:1] == ["clock"]}, is_whole)


def _telling_transcript(program: Program, rng: random.Random) -> list[int]:
    """A run that ends at once shows little, so where lengths vary it is the longest of several."""
    tries = 1 if program.shape.length else _TRIES
    return max((random_transcript(program, rng) for _ in range(tries)), key=len)


def _scripted(scripts: list[tuple[str, list[dict[str, int]]]]) -> dict[str, str]:
    """Expressions for the inputs that the scripts name. Each plays as its counter runs from 1."""
    inputs: dict[str, str] = {}
    for counter, script in scripts:
        for clock, levels in enumerate(script, 1):
            for name, level in levels.items():
                inputs[name] = f"{counter} == {clock} ? {level} : {inputs.get(name, 0)}"
    return inputs


def _bench(bus: Bus, ports: list[Port], length: int, is_whole: bool) -> str:
    """Its design answers at once whenever the core is ready, but for one clock."""
    experiment, (data, valid, ready) = bus.program.experiment, bus.observation
    queries = [f"'d{context_number(query)}" for query in experiment.queries[:_RESULT_CLOCKS]]
    query = "".join(f"shown == {at} ? {one} : " for at, one in enumerate(queries[:-1]))
    held = bus.clocks_a_word
    word = (f"observations[given / {held} * {held} + {at}]" for at in reversed(range(held)))
    stall = _STALL_AT if held == 1 else 0  # A word stays valid until its last observation.
    inputs = dict.fromkeys(bus.eager_inputs, f"now != {_STALL_AT} && shown != 1") | {
        "rst": "now == 0",
        "rst_n": "now != 0",
        valid: f"now > {bus.idle_clocks} && now != {stall} && given < {length} && core.{ready}",
        data: "{" + ", ".join(word) + "}",
        "query": query + "".join(queries[-1:]),
        "result_channel": f"shown % {bus.lanes.words}",
    }
    opening = bus.opening()
    inputs |= _scripted([("now", opening), ("shown", bus.closing())])
    wires = "\n".join(
        f"  wire [{width - 1}:0] {name}" + (f" = {inputs.get(name, 0)};" if is_input else ";")
        for name, is_input, width, *_ in ports
        if name in bus.checked_ports
    )
    connections = ", ".join(f".{name}({name})" for name in bus.checked_ports)
    names = [f"core.{port.name}" for port in ports]  # An outside memory's ports are wires in there.
    idle_clocks = bus.idle_clocks + len(opening)
    first_clocks = "now + 1" if length + idle_clocks <= _WHOLE else _FIRST_CLOCKS
    # A core that never ends must not keep the simulator running.
    last_clock = 2 * (length + idle_clocks + _WHOLE) if is_whole else _FIRST_CLOCKS
    return f"""
module {_TOP};
  reg clk = 0;
  reg [{bus.plain_ports["obs_data"].width - 1}:0] observations [0:{length + held - 1}];
  integer now = 0, given = 0, shown = 0;
{wires}
  {bus.checked_name} core ({connections});
  initial $readmemb("observations.mem", observations);
  always #5 clk = ~clk;
  always @(posedge clk) begin
    if (now < {first_clocks} || given >= {length - _LAST_OBSERVATIONS})
      $display("clock %0d{" %b" * len(names)}", now, {", ".join(names)});
    now <= now + 1;
    if (now && {valid}) given <= given + 1;
    if (now && (shown || {bus.result_valid})) shown <= shown + 1;
    if (shown == {_RESULT_CLOCKS - 1} || now == {last_clock - 1}) $finish;
  end
endmodule
"""
