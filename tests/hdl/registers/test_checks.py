"""`sim` and `prove` on APB and AXI4-Lite, and that they see a wrong core."""

import re

import lint
import pytest
from experiments import example, guessing_example
from odds import one_bit
from random_cores import random_core
from wrong_cores import replaced

from tallygate.hdl import CoreOptions, prove, verilog_files
from tallygate.hdl.buses.choice import choose_bus
from tallygate.model import ReferenceController, run
from tallygate.sim import simulate
from tallygate.sim.trace import trace

APB, AXIL = CoreOptions(bus="apb"), CoreOptions(bus="axil", restart=True)
SECRET = one_bit("1/5", 3, secret=True)


def edited(options, *edits):
    return replaced(verilog_files(SECRET, options)["lone.v"], *edits)


def test_a_secret_in_block_ram_is_simulated_proved_and_clean(tmp_path):
    experiment = guessing_example().replace(channels=3, secret=True)
    options = CoreOptions(bus="axil", async_reset=True)
    result = simulate(experiment, options, cycles=500)
    assert result.passed and result.readouts, result.mismatch
    proof = prove(experiment, options)
    assert proof.proved and "by induction" in proof.claims[0]
    assert any("START or ERASE erases the secret" in claim for claim in proof.claims)
    name, source = next(iter(verilog_files(experiment, options).items()))
    (tmp_path / name).write_text(source)
    assert not lint.complaints(tmp_path / name)


@pytest.mark.parametrize("seed", range(2))
def test_random_cores_are_proved(seed):
    experiment, options = random_core(seed)
    own = {"bus": ("apb", "axil")[seed % 2], "probe_latency": 0, "continuous": False}
    proof = prove(experiment, CoreOptions(**vars(options) | own))
    assert proof.proved and "by induction" in proof.claims[0], proof.reason


@pytest.mark.parametrize(
    ("options", "edit", "reason"),
    [
        (
            APB,
            (
                " & ~was_done) | (irq_pending & ~clears_irq)",
                " & ~was_done | irq_pending) & ~clears_irq",
            ),
            "irq is 0 and must be 1|prdata",
        ),
        (AXIL, ("(draining & ~read_open)", "draining"), "s_axil_"),
    ],
    ids=["a clear that loses an event", "an erasure beside an open read"],
)
def test_a_wrong_core_is_refuted(options, edit, reason):
    proof = prove(SECRET, options, source=edited(options, edit))
    assert proof.verdict == "refuted" and re.search(reason, proof.reason), proof.reason


def test_a_result_that_outlives_a_restart_is_refuted():
    source = edited(AXIL, ("(~rst_n | restarting) read_word", "(~rst_n) read_word"))
    proof = prove(SECRET, AXIL, source=source)
    assert proof.verdict == "refuted" and "s_axil_rdata" in proof.reason


def test_a_written_observation_that_outlives_an_erasure_is_refuted():
    """The ports are right, since the condition under which they would show it never holds."""
    kept = """
      reg stale;
      always @(posedge clk) begin
        if (!rst_n) stale <= 0;
        else if (bus_writes & at_obs_data) stale <= s_apb_pwdata[0];
      end
      assign irq = irq_pending & irq_enable | stale & from_cpu & listening;
    endmodule"""
    source = edited(APB, ("assign irq = irq_pending & irq_enable;", ""), ("endmodule", kept))
    proof = prove(SECRET, APB, source=source)
    assert proof.verdict == "refuted" and "stale may keep" in proof.reason, proof.reason


def test_a_response_that_does_not_wait_fails_in_simulation():
    source = edited(AXIL, ("write_open & ~s_axil_bready", "1'b0"))
    assert simulate(SECRET, AXIL, source=source).mismatch.signal == "s_axil_bvalid"


def test_the_diagram_shows_a_true_run():
    experiment = example("qubit").replace(secret=True)
    ports, clocks, _ = trace(choose_bus(experiment, AXIL))
    names = [port.name for port in ports]
    rows = [dict(zip(names, values, strict=True)) for values in clocks.values()]
    taken = [row["obs_data"] for row in rows if row["obs_valid"] == row["obs_ready"] == "1"]
    controller = ReferenceController(experiment)
    read = [int(row["s_axil_rdata"], 2) for row in rows if row["s_axil_rvalid"] == "1"]
    assert read == list(controller.readout(run(controller, taken)).diagnosis)
