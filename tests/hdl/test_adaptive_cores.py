"""Cores that choose their probes under a deadline, simulated and proved."""

from importlib import import_module
from pathlib import Path

import pytest
from deadlines import bits, bits_table, random_bits, random_deadline
from experiments import example

from tallygate.hdl import CoreOptions, prove
from tallygate.model import Experiment
from tallygate.model.adaptive.designs import in_rounds, in_shares
from tallygate.sim import simulate

PAPER = example("adaptive_audit")
CASES = {
    "the paper's": (lambda: PAPER, {}),
    "many bits": (lambda: bits(66, 140, secret=True), {"optimize": "speed"}),
    "unequal rounds": (lambda: in_rounds(Experiment(**random_bits(1, 12)), 12), {"bus": "axis"}),
    "rounds that stop": (lambda: in_rounds(bits(3, 30, loss={"observation": 0.02}), 30), {}),
    "a diagram": (lambda: Experiment(**random_deadline(11)).replace(deadline=6), {}),
    "shares": (lambda: in_shares(bits(3, 10, loss={"unsure": 0.1}), 10), {"optimize": "speed"}),
}
SIMULATED = ("many bits", "unequal rounds", "a diagram")


@pytest.mark.parametrize("name", CASES)
def test_the_core_equals_the_reference(name):
    build, flags = CASES[name]
    source, options = build(), CoreOptions(**flags)
    if name in SIMULATED:
        simulation = simulate(source, options, cycles=300)
        assert simulation.passed, simulation.mismatch
    proof = prove(source, options)
    assert proof.proved and "by induction" in proof.claims[0], proof


def test_the_benchmark_s_plain_rounds_are_the_same_controller(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    source = import_module("baseline.adaptive").plain_rounds("bits", 3, 9)
    table = bits_table(3, 9) | {"system": {"": ["b0", "b1", "b2"]}}
    table["schedule"] = [{"port": name} for name in table["ports"]]
    assert prove(Experiment(**table), source=source).proved
