"""AXI4-Stream and pipelined probes, and that their benches see a wrong core."""

import json
import re

import pytest
from experiments import example, guessing_example
from shells import shell

from tallygate.cli.main import main
from tallygate.hdl import CoreOptions, verilog_files
from tallygate.model import paper_experiment
from tallygate.model.errors import LimitError
from tallygate.sim import simulate, simulate_transcripts
from tallygate.sim.bench.runner import run_verilog

AXIS, LATE = CoreOptions(bus="axis"), CoreOptions(probe_latency=3)
PAPER = paper_experiment()
GUESSED = guessing_example()


def test_the_command_simulates_the_streams(capsys):
    """At the default length the AXI bench crosses all 54 combinations of its patterns."""
    assert main(["sim", "--bus", "axis", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["passed"] and report["runs"] >= 2 * 54


@pytest.mark.parametrize(
    ("experiment", "options"),
    [
        (PAPER, CoreOptions("rom", bus="axis", readmemh=True, restart=True)),
        (example("early_stopping").replace(secret=True), CoreOptions(bus="axis", async_reset=True)),
        (GUESSED.replace(channels=3, secret=True), AXIS),
        (PAPER, CoreOptions("rom", probe_latency=1, active_low_reset=True)),
        (example("qubit"), CoreOptions(optimize="speed", probe_latency=8, restart=True)),
        (GUESSED.replace(channels=2, secret=True), CoreOptions(probe_latency=4, async_reset=True)),
    ],
    ids=["axis rom", "axis lead", "axis channels", "late rom", "later than a run", "late channels"],
)
def test_variants_equal_the_reference(experiment, options):
    result = simulate(experiment, options, cycles=800)
    assert result.passed, result.mismatch


def test_a_capture_is_replayed_on_a_bus():
    assert simulate_transcripts(PAPER, ["110" * 8], AXIS).readouts == 4
    with pytest.raises(LimitError, match="limit"):
        simulate(paper_experiment(10**6), AXIS)


@pytest.mark.parametrize(
    ("options", "changes", "signal"),
    [
        (AXIS, {}, None),
        (AXIS, {"m_axis_result_tready": "1"}, "m_axis_result_t"),
        (
            AXIS,
            {"m_axis_probe_tvalid": "inner_m_axis_probe_tvalid & m_axis_probe_tready"},
            "probe_tvalid",
        ),
        (AXIS, {"m_axis_probe_tvalid": "inner_m_axis_probe_tvalid | !rst_n"}, "probe_tvalid"),
        (AXIS, {"s_axis_obs_tdata": "|s_axis_obs_tdata"}, "m_axis_result_tdata"),
        (AXIS, {"m_axis_result_tlast": "1"}, "tlast"),
        (LATE, {"obs_data": "previous"}, "response|diagnosis"),
        (LATE, {"obs_ready": "!done"}, "obs_ready"),
        (LATE, {"probe_port": "0"}, "probe_port"),
    ],
)
def test_a_wrong_core_fails(options, changes, signal):
    extra = "reg previous; always @(posedge clk) previous <= obs_data;" * (options is LATE)
    result = simulate(PAPER, options, source=shell(PAPER, options, changes, extra), cycles=600)
    assert result.passed if signal is None else re.search(signal, result.mismatch.signal)


def test_the_streams_have_the_documented_layout():
    """Tied to a system without a register or a wait, here a table of what each probe reads."""
    mechanism = 0b01_100110  # gammaA, theta11, theta20 and theta31 are 1.
    reads = sum(
        parity.value(mechanism) << (port << 8 | int(context, 2))
        for context, row in PAPER.system.items()
        for port, parity in enumerate(row)
    )
    source = verilog_files(PAPER, AXIS)["audit.v"]
    source += f"""
    module bench;
      reg clk = 0, rst_n = 0;
      wire [15:0] probe;
      wire [23:0] result;
      wire [1023:0] reads = 1024'h{reads:x};
      wire valid, ready, shown, last;
      audit core (clk, rst_n, probe, valid, ready, {{7'b0, reads[probe]}}, valid, ready,
                  result, shown, 1'b1, last);
      always #5 clk = ~clk;
      always @(posedge clk) begin rst_n <= 1; if (shown) $display("%h %b", result, last); end
      initial #600 $finish(0);
    endmodule
    """
    packet = ["020101 0", "030105 0", "040103 0", "050107 1"]
    assert run_verilog(source, "bench").splitlines() == packet * 2


def test_a_streamed_secret_is_gone_after_its_packet():
    """Two cores take opposite keys. One clock after their packets, all registers agree."""
    experiment = example("early_stopping").replace(secret=True)
    (source,) = verilog_files(experiment, AXIS).values()
    registers = re.findall(r"\breg (?:\[\d+:0\] )?(\w+)", source)
    assert {"clock", "data", "answer"} <= set(registers)
    cores = "".join(
        f"""{experiment.name} core{bit} (.clk(clk), .rst_n(rst_n), .m_axis_probe_tready(slow),
        .s_axis_obs_tdata(8'd{bit}), .s_axis_obs_tvalid(!core{bit}.m_axis_result_tvalid && !ended),
        .m_axis_result_tready(1'b1));"""
        for bit in (0, 1)
    )
    same = " && ".join(f"core0.{name} === core1.{name}" for name in registers)
    source += f"""
    module bench;
      reg clk = 0, rst_n = 0, slow = 0, ended = 0;
      {cores}
      always #5 clk = ~clk;
      always @(posedge clk) begin
        {{rst_n, slow}} <= {{1'b1, !slow}};
        if (ended || core0.m_axis_result_tvalid && core0.m_axis_result_tlast) begin
          ended <= 1;
          $display("%b", {same});
          if (ended) $finish(0);
        end
      end
      initial #100000 $finish(0);
    endmodule
    """
    assert run_verilog(source, "bench").split() == ["0", "1"]
