"""Round robins, where each bit keeps a running count from sweep to sweep."""

import random

import pytest
from brute_force import least_widths, likelihood, mechanisms, transcripts, truth
from sweeps import seeds

from tallygate.hdl import CoreOptions, prove, verilog_files
from tallygate.model import Experiment, ReferenceController, memory, run
from tallygate.model.compile import group_machine

NOISES = [
    "1/5",
    {"zero_to_one": "1/100", "one_to_zero": "2/5"},
    {"zero_to_one": "2/5", "one_to_zero": "1/100"},
]


@pytest.fixture(autouse=True)
def count_short_votes_too(monkeypatch):
    monkeypatch.setattr(group_machine, "SHORT_VOTE", 0)


def round_robin(ports, repeats, noise="1/5", diagnoses=("a", "b")):
    return Experiment(
        name="robin",
        unknowns=["a", "b"],
        ports=["a", "not_a", "b"],
        system={"0": ["a", "a ^ 1", "b"]},
        noise=noise,
        diagnoses=diagnoses,
        schedule=[{"port": port, "repeats": one} for port, one in zip(ports, repeats, strict=True)],
    )


def random_round_robin(seed):
    rng = random.Random(seed)
    ports = ["a", "b", *rng.choices(["a", "not_a", "b"], k=rng.randint(2, 4))]
    rng.shuffle(ports)
    repeats = [1] * len(ports)
    repeats[rng.randrange(len(ports))] = rng.randint(1, 3)
    diagnoses = rng.choice([["a", "b"], ["a ^ b"], ["b ^ 1", "a ^ b"]])
    return round_robin(ports, repeats, NOISES[seed % 3], diagnoses)


@pytest.mark.parametrize("seed", seeds(15, 30))
def test_the_decisions_are_bayes_and_the_widths_are_least(seed):
    experiment = random_round_robin(seed)
    controller = ReferenceController(experiment)
    answers = []
    for seen in transcripts(experiment):
        answers.append(controller.readout(run(controller, seen)).diagnosis)
        chances = [likelihood(experiment, one, seen) for one in mechanisms(experiment)]
        for target, bit in zip(experiment.diagnoses, answers[-1], strict=True):
            right = sum(chance for one, chance in enumerate(chances) if truth(target, one) == bit)
            assert 2 * right >= sum(chances)
    assert memory(experiment).widths == least_widths(answers)


@pytest.mark.parametrize("seed", range(4))
def test_the_core_is_proved(seed):
    experiment = random_round_robin(seed).replace(channels=1 + 2 * (seed == 3), secret=seed == 2)
    assert prove(experiment, CoreOptions(optimize=["registers", "speed"][seed % 2])).proved


def test_more_sweeps_add_little_to_the_core():
    few, many = (verilog_files(round_robin(["a", "b"] * n, [1] * 2 * n)) for n in (15, 60))
    assert len(many["robin.v"]) < 2 * len(few["robin.v"])
