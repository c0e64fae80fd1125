"""Cores for priors, prices, levels, decay and formulas, simulated and proved."""

import pytest
from odds import one_bit, random_odds
from sweeps import seeds

from tallygate.hdl import CoreOptions, prove
from tallygate.sim import simulate

SOFT = {"given_0": [40, 30, 15, 10, 5], "given_1": [4, 6, 20, 30, 40]}
FALLS = {"a": {"one_to_zero": "0.02"}}
CASES = {
    "unsure": (one_bit("10%", 9, loss={"unsure": 0.05}, channels=3, secret=True), {}),
    "stops": (
        one_bit("10%", 12, loss={"observation": 0.002, "unsure": 0.1}),
        {"async_reset": True},
    ),
    "levels": (one_bit(SOFT, 12, channels=2), {"probe_latency": 2}),
    "levels that stop": (
        one_bit(SOFT, 16, loss={"observation": 0.005}, secret=True),
        {"bus": "axis"},
    ),
    "decay": (one_bit(SOFT, 12, decay=FALLS, loss={"unsure": 0.1}), {"optimize": "speed"}),
    "a prior": (one_bit("10%", 9, prior={"a": 0.001}), {"core": "rom"}),
}


def check(experiment, options):
    proof = prove(experiment, options)
    assert proof.proved and "by induction" in proof.claims[0], proof


@pytest.mark.parametrize("name", CASES)
def test_one_bit(name):
    experiment, flags = CASES[name]
    check(experiment, CoreOptions(**flags))


@pytest.mark.parametrize("name", ["unsure", "levels", "levels that stop"])
def test_the_benches_take_levels_and_unsure(name):
    experiment, flags = CASES[name]
    simulation = simulate(experiment, CoreOptions(**flags), cycles=300)
    assert simulation.passed, simulation.mismatch


@pytest.mark.parametrize("seed", seeds(3, 6))
def test_random_experiments(seed):
    check(random_odds(seed), CoreOptions(optimize=("registers", "speed")[seed % 2]))
