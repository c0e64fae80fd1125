"""What vendors' block RAM needs of a core."""

from collections import defaultdict

import pytest
from experiments import VOTE

from tallygate.hdl import CoreOptions
from tallygate.hdl.flow.tools import yosys_module
from tallygate.hdl.verilog import verilog
from tallygate.model import paper_experiment
from tallygate.sim.bench.runner import run_verilog

RAM_PINS = ("RD_ADDR", "RD_EN", "WR_ADDR", "WR_EN")


def kinds_that_drive_the_ram(module):
    """The kinds of flip-flop from which logic alone leads to a memory's address or enable."""
    drivers, pending = defaultdict(list), []
    for cell in module["cells"].values():
        pins, directions = cell["connections"], cell["port_directions"]
        inputs = [net for pin in pins if directions[pin] == "input" for net in pins[pin]]
        for pin in pins:
            for net in pins[pin] if directions[pin] == "output" else ():
                drivers[net].append((cell["type"], inputs))
        if cell["type"] == "$mem_v2":
            pending += [net for pin in RAM_PINS for net in pins[pin]]
    kinds, visited = set(), set()
    while pending:
        if (net := pending.pop()) not in visited:
            visited.add(net)
            for kind, inputs in drivers[net]:
                is_register = "dff" in kind or kind == "$mem_v2"
                kinds |= {kind} if is_register else set()
                pending += [] if is_register else inputs
    return kinds


@pytest.mark.parametrize(
    ("experiment", "flags"),
    [
        (VOTE.replace(channels=300, secret=True), {}),
        (paper_experiment().replace(channels=64), {"bus": "axis"}),
        (VOTE, {"core": "rom", "probe_latency": 2}),
    ],
)
def test_no_register_with_an_asynchronous_reset_drives_a_ram(experiment, flags, tmp_path):
    options = CoreOptions(async_reset=True, **flags)
    (tmp_path / "core.v").write_text(verilog(experiment, options))
    script = "read_verilog core.v; proc -norom; opt_clean; memory_collect"
    module = yosys_module(script, options.module_name(experiment), tmp_path)
    assert "$adff" in {cell["type"] for cell in module["cells"].values()}
    kinds = kinds_that_drive_the_ram(module)
    assert "$dff" in kinds and "$adff" not in kinds


def test_a_reset_pulse_between_two_edges_still_starts_a_run():
    source = verilog(VOTE.replace(channels=2), CoreOptions(async_reset=True))
    source += """
    module bench;
      reg clk = 0, rst = 1, value = 1;
      integer taken = 0;
      wire done, ready, diagnosis;
      vote core (.clk(clk), .rst(rst), .restart(1'b0), .obs_valid(1'b1), .obs_data(value),
                 .obs_ready(ready), .result_channel(1'b0), .done(done), .diagnosis(diagnosis));
      always #5 clk = ~clk;
      always @(posedge clk) if (ready && !rst) taken = taken + 1;
      initial begin
        @(negedge clk) rst = 0;
        while (done !== 1) @(negedge clk);
        $display("%0d:%b", taken, diagnosis);
        #1 rst = 1; #1 rst = 0; value = 0;
        #1 $display("%b", done);
        while (done !== 1) @(negedge clk);
        $display("%0d:%b", taken, diagnosis);
        $finish(0);
      end
    endmodule
    """
    assert run_verilog(source, "bench").split() == ["6:1", "0", "12:0"]


def test_the_header_of_a_core_with_block_ram_waits_for_it_after_power_up():
    def waits(*arguments):
        return "15 microseconds" in verilog(*arguments).replace("\n//    ", "")

    assert waits(VOTE, CoreOptions("rom")) and waits(VOTE.replace(channels=2))
    assert not waits(VOTE)
