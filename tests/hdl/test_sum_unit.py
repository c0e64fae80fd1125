"""The accumulators' own hardware, proved against their rule."""

import random

import pytest
from checked_words import word_experiment
from lint import complaints
from sweeps import seeds

from tallygate.hdl import CoreOptions, prove, verilog_files
from tallygate.hdl.core.sum_unit import suits_a_sum_unit
from tallygate.model import compile_program

SOFT = {"given_0": [40, 30, 15, 10, 5], "given_1": [4, 6, 20, 30, 40]}
SKEW = {"zero_to_one": "1/10", "one_to_zero": "1/4"}
UNSURE, PRICED = {"unsure": "0.1"}, {"observation": "0.002"}
CASES = {
    "a lone sum": word_experiment(["a"], [20], [SOFT], loss=UNSURE, secret=True),
    "counts with their own priors": word_experiment(
        ["a", "b", "c"], [9, 6], ["1/10"], loss=UNSURE, prior={"a": "1/20", "c": "2/3"}
    ),
    "levels and decay between votes": word_experiment(
        ["a", "b", "c", "d", "e"],
        [3, 20, 5, 24, 3],
        ["1/5", SOFT],
        decay={"d": {"one_to_zero": "0.02"}},
    ),
    "stops of unequal lengths": word_experiment(
        ["a", "b", "c"], [9, 14, 20], ["1/5", SKEW, SOFT], loss=PRICED | UNSURE
    ),
}


def sum_stages(program):
    return sum(suits_a_sum_unit(stage.rule, program) for stage in program.stages)


def random_sums(seed):
    rng = random.Random(seed)
    names = list("abc"[: rng.randint(1, 3)])
    return word_experiment(
        names,
        [rng.randint(2, 18) for _ in names],
        rng.sample(["1/10", "3/10", SKEW, SOFT], 2),
        loss=rng.choice([UNSURE, PRICED, PRICED | {"unsure": "0.05", "miss": 5}]),
        prior={name: rng.choice(["1/2", "1/10", "9/10"]) for name in names},
    )


def check(program, options, folder):
    proof = prove(program, options)
    assert proof.proved and "by induction" in proof.claims[0], proof
    (folder / "word.v").write_text(verilog_files(program, options)["word.v"])
    assert not complaints(folder / "word.v")


@pytest.mark.parametrize("name", CASES)
def test_the_core_is_proved_and_clean(name, tmp_path):
    program = compile_program(CASES[name])
    assert sum_stages(program) >= min(2, len(program.stages))
    check(program, CoreOptions(continuous=name.startswith("counts")), tmp_path)


@pytest.mark.parametrize("seed", seeds(1, 2))
def test_random_sums(seed, tmp_path):
    check(compile_program(random_sums(seed)), CoreOptions(optimize="speed"), tmp_path)
