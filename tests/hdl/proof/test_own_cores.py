"""Our cores are proved, by induction; and each part of the proof fails on a core that breaks it."""

import re

import pytest
from experiments import VOTE, example
from random_cores import random_core
from sweeps import seeds

from tallygate.hdl.buses.bus import Bus
from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.options import CoreOptions
from tallygate.hdl.proof import prove
from tallygate.hdl.proof.induction import reaches_goal
from tallygate.hdl.proof.invariants import LogicInvariant
from tallygate.hdl.proof.monitor import Monitor
from tallygate.hdl.proof.specification import Specification
from tallygate.hdl.verilog import verilog
from tallygate.model import ReferenceController, paper_experiment, run
from tallygate.model.deadline import Deadline


def assert_inductive(experiment, options=None, **flags):
    proof = prove(experiment, options, **flags)
    assert proof.proved, proof.reason
    assert not any("PDR" in claim for claim in proof.claims)
    assert proof.claims[-1].endswith("is reachable")
    return "\n".join(proof.claims)


def with_logic(source, logic):
    return source.replace("endmodule", f"{logic}\nendmodule")


def flipped(source, port, condition, logic=""):
    """The port's lowest bit is wrong while the condition holds."""
    source, found = re.subn(rf"assign {port} = ([^;]*);", "wire [63:0] meant = \\1;", source)
    assert found == 1
    return with_logic(source, f"{logic}\nassign {port} = meant ^ ({condition});")


@pytest.mark.parametrize(
    ("experiment", "options"),
    [
        (paper_experiment(15, 9).with_interface("prediction"), CoreOptions(optimize="speed")),
        (paper_experiment().with_interface("prediction"), CoreOptions("rom", readmemh=True)),
        (example("early_stopping"), CoreOptions(bus="axis", async_reset=True)),
        (example("unobserved"), CoreOptions(probe_latency=3, restart=True)),
        (example("second_audit"), CoreOptions()),
    ],
    ids=["speed", "rom", "lead-axis", "guess-latency", "dependent"],
)
def test_the_examples_are_proved(experiment, options):
    assert_inductive(experiment, options)


@pytest.mark.parametrize("seed", seeds(5, 8))
def test_random_cores_are_proved(seed):
    assert_inductive(*random_core(seed))


def test_an_xor_of_votes_hides_and_erases_its_secret():
    claims = assert_inductive(example("xor_chain").replace(secret=True))
    assert "shows no result before" in claims
    assert "erases the secret at once" in claims


def test_a_thousand_secret_channels_are_proved_in_block_ram():
    claims = assert_inductive(VOTE.replace(channels=1000, secret=True), netlist=True)
    assert "erases the secret within 1,001 more clocks" in claims
    assert "the iCE40 netlist" in claims


def test_the_netlist_of_the_papers_core_is_proved():
    claims = assert_inductive(paper_experiment(), netlist=True, synthesis_flags="-nodffe")
    assert "the iCE40 netlist equals the reference" in claims


def test_the_rom_cores_netlist_keeps_its_tables():
    """Yosys 0.71 loses contents of an iCE40 block that a table does not fill in width."""
    claims = assert_inductive(example("xor_chain"), CoreOptions("rom"), netlist=True)
    assert "the iCE40 netlist" in claims


def test_a_core_with_another_threshold_is_refuted():
    skewed = VOTE.replace(noise={"zero_to_one": "1/1000", "one_to_zero": "1/2"})
    proof = prove(VOTE, source=verilog(skewed))
    assert proof.verdict == "refuted"
    controllers = map(ReferenceController, (VOTE, skewed))
    assert len({one.readout(run(one, proof.counterexample)) for one in controllers}) == 2


def test_a_core_that_is_wrong_in_one_channel_is_refuted():
    experiment = VOTE.replace(channels=5)
    logic = "reg third; always @(posedge clk) third <= result_channel == 3;"
    proof = prove(experiment, source=flipped(verilog(experiment), "diagnosis", "third", logic))
    assert proof.verdict == "refuted"
    assert len(proof.counterexample) == 15


def test_a_rom_core_with_one_wrong_bit_is_refuted():
    options = CoreOptions("rom")
    spoiled = re.sub(r"(initial readout_table\[1\] =).*", r"\1 0;", verilog(VOTE, options))
    proof = prove(VOTE, options, source=spoiled)
    assert proof.verdict == "refuted"
    assert proof.counterexample.count("1") >= 2


@pytest.mark.parametrize(
    ("claimed", "built"),
    [
        (CoreOptions(probe_latency=2), CoreOptions(probe_latency=3)),
        (CoreOptions(async_reset=True), CoreOptions(restart=True)),
    ],
    ids=["latency", "reset"],
)
def test_a_core_with_other_timing_is_refuted(claimed, built):
    assert prove(VOTE, claimed, source=verilog(VOTE, built)).verdict == "refuted"


def test_a_result_that_changes_while_it_waits_is_refuted():
    options = CoreOptions(bus="axis")
    logic = (
        "reg waits; always @(posedge clk) waits <= m_axis_result_tvalid && !m_axis_result_tready;"
    )
    source = flipped(verilog(VOTE, options), "m_axis_result_tdata", "waits", logic)
    assert "m_axis_result_tdata is" in prove(VOTE, options, source=source).reason


def test_a_secret_that_shows_early_is_refuted():
    proof = prove(VOTE.replace(secret=True), source=verilog(VOTE))
    assert "diagnosis is 1 and must be 0" in proof.reason


def test_a_secret_that_outlasts_reset_is_refuted():
    secret = VOTE.replace(secret=True)
    logic = "(* keep *) reg copy; always @(posedge clk) if (done) copy <= diagnosis;"
    proof = prove(secret, source=with_logic(verilog(secret), logic))
    assert (proof.verdict, proof.counterexample) == ("refuted", None)
    assert "copy may keep" in proof.reason


def test_channels_are_not_erased_sooner_than_stated(monkeypatch):
    monkeypatch.setattr(Bus, "erasure_clocks", 4)
    assert prove(VOTE.replace(channels=5, secret=True)).verdict == "refuted"


def test_an_invariant_is_proved_and_not_assumed(monkeypatch):
    """Assumed, one that excludes the finished run would let a wrong result through."""
    claims = LogicInvariant.claims

    def never_done(self, product, state):
        return [*claims(self, product, state), -product.monitor.run.finished(state.monitor)[0]]

    monkeypatch.setattr(LogicInvariant, "claims", never_done)
    assert prove(VOTE, source=flipped(verilog(VOTE), "diagnosis", "done")).verdict == "refuted"


def test_a_specification_that_never_finishes_is_noticed(monkeypatch):
    def reaches():
        return reaches_goal(Monitor(choose_bus(paper_experiment(1_000_000, 3))), Deadline(60))

    assert reaches()
    step = Specification.step
    monkeypatch.setattr(
        Specification, "step", lambda self, now, bit: step(self, now, bit) | {"block": now["block"]}
    )
    assert not reaches()
