"""Controllers within `state_bits` through the back ends."""

import re

import pytest
from experiments import random_experiment
from odds import one_bit, random_odds
from parity_experiments import each, parity_experiment

from tallygate.hdl import CoreOptions, prove
from tallygate.hdl.verilog import verilog
from tallygate.model import compile_program, paper_experiment, risk
from tallygate.model.capped import compiler
from tallygate.rom import RomImage
from tallygate.sim import simulate

CASES = {
    "channels": one_bit("1/5", 21, state_bits=2, channels=3),
    "flips of a kept bit": parity_experiment(each(3), [range(3)], repeats=(7,)).replace(
        state_bits=2
    ),
    "dropped and merged bits": parity_experiment(each(12), each(12)).replace(state_bits=3),
    "slots": parity_experiment(each(9) * 2, each(9), repeats=(3,)).replace(state_bits=15),
    "leads": random_experiment(1, lead=True).replace(state_bits=1),
    "stops": one_bit("1/5", 12, loss={"observation": 0.002, "unsure": 0.1}, state_bits=2),
    "own odds": random_odds(3).replace(state_bits=1),
}


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(compiler, "EFFORT", 0.01)


@pytest.mark.parametrize("name", CASES)
def test_the_core_is_proved(name):
    assert compile_program(CASES[name]).is_capped
    assert prove(CASES[name], CoreOptions()).proved


@pytest.mark.parametrize(
    ("channels", "flags"), [(1, {"optimize": "speed"}), (32, {"lanes": 16})], ids=["speed", "lanes"]
)
def test_no_flag_takes_the_data_past_the_cap(channels, flags):
    experiment = paper_experiment(15, 3).replace(channels=channels)
    cap = compile_program(experiment).data_bits
    text = verilog(experiment.replace(state_bits=cap), CoreOptions(**flags))
    (top,) = re.findall(r"(?:reg|wire) \[(\d+):0\] data\b", text)
    assert int(top) + 1 <= cap * flags.get("lanes", 1)


def test_the_core_is_simulated():
    simulation = simulate(CASES["channels"], CoreOptions(), cycles=1000)
    assert simulation.passed, simulation.mismatch


def test_the_image_has_the_capped_risks():
    experiment = one_bit("1/5", 21, state_bits=2)
    image = RomImage.compile(experiment)
    assert image.layout.states == 4
    assert risk(experiment, image.controller()) == risk(experiment)
