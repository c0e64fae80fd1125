"""Cores with lanes, gapless runs and memory ports are simulated and proved, and wrong ones fail."""

import re

import pytest
from experiments import VOTE, guessing_example
from parity_experiments import each, parity_experiment
from shells import shell

from tallygate.hdl import CoreOptions, prove
from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.verilog import verilog
from tallygate.sim import simulate

SECRET = VOTE.replace(secret=True)
GUESSED = guessing_example()

BANKED = parity_experiment(each(4), [[0], [1, 2], [2]], [[[3], [0, 3]]], repeats=(3, 1))
CORES = {
    "banks": (BANKED.replace(channels=19, secret=True), CoreOptions(lanes=16)),
    "one word": (SECRET.replace(channels=3), CoreOptions(lanes=3, continuous=True)),
    "two memories": (
        GUESSED.replace(channels=5),
        CoreOptions(lanes=2, continuous=True, memory_ports=True, bus="axis"),
    ),
}


@pytest.mark.parametrize(("experiment", "options"), CORES.values(), ids=CORES)
def test_it_is_proved_and_simulated(experiment, options):
    proof = prove(experiment, options)
    assert proof.proved and "by induction" in proof.claims[0], proof
    simulation = simulate(experiment, options, cycles=300)
    assert simulation.passed, simulation.mismatch


def test_finished_decisions_go_to_banks():
    assert len(choose_bus(*CORES["banks"]).storage.banks) == 3


WRONG = {
    "spare field shows": (
        VOTE.replace(channels=3),
        CoreOptions(lanes=2),
        {"diagnosis": "inner_diagnosis | inner_diagnosis << 1 & {2{was_last}}"},
        "diagnosis",
    ),
    "a sample lost": (
        VOTE,
        CoreOptions(continuous=True),
        {"obs_valid": "obs_valid && !done"},
        "done|diagnosis",
    ),
    "a gap in the stream": (
        VOTE,
        CoreOptions(bus="axis"),
        {"s_axis_obs_tready": "inner_s_axis_obs_tready && !m_axis_result_tvalid"},
        "s_axis_obs_tready",
    ),
    "needs the memory's output to hold": (
        VOTE.replace(channels=3),
        CoreOptions(memory_ports=True),
        {"mem_read": "inner_mem_read && (obs_valid || done)"},
        "diagnosis",
    ),
}


def spoiled(experiment, options, changes):
    logic = "reg was_last; always @(posedge clk) was_last <= result_channel;"
    return shell(experiment, options, changes, logic * ("diagnosis" in changes))


@pytest.mark.parametrize(("experiment", "options", "changes", "port"), WRONG.values(), ids=WRONG)
def test_a_wrong_core_is_refuted(experiment, options, changes, port):
    source = spoiled(experiment, options, changes)
    proof = prove(experiment, options, source=source)
    assert proof.verdict == "refuted" and re.match(f"in the Verilog, ({port}) is", proof.reason)
    assert len(proof.counterexample) == 3 * experiment.channels


@pytest.mark.parametrize("name", ["spare field shows", "a sample lost"])
def test_simulation_sees_it_too(name):
    experiment, options, changes, port = WRONG[name]
    source = spoiled(experiment, options, changes)
    assert re.match(port, simulate(experiment, options, source=source, cycles=300).mismatch.signal)


def test_a_secret_that_outlasts_its_clock_of_results_is_refuted():
    options = CoreOptions(continuous=True)
    logic = "(* keep *) reg copy; always @(posedge clk) copy <= !rst && (copy || diagnosis);"
    source = verilog(SECRET, options).replace("endmodule", f"{logic}\nendmodule")
    assert (
        "copy may keep a secret after its results" in prove(SECRET, options, source=source).reason
    )
