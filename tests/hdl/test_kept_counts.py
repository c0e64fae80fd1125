"""Logic cores for dependent groups that keep their counts."""

import numpy as np
import pytest
from brute_force import transcripts
from checked_words import HAMMING, SKEWS, random_word, word_experiment
from lint import complaints
from sweeps import seeds

from tallygate.cli.main import main
from tallygate.hdl import CoreOptions, prove, verilog_files
from tallygate.model import ReferenceController, compile_program, replay, risk
from tallygate.model.compile.for_logic import for_logic
from tallygate.model.compile.joint_advice import joint_advice
from tallygate.model.program.kept_counts import KeptCounts
from tallygate.sim import simulate

JOINT = {"loss": {"joint": True}}
KEYS = [
    {},
    JOINT,
    {"diagnoses": ["a ^ b", "b"]},
    {"prior": {"a": "1/10"}, "loss": {"unsure": "1/5"}},
]
TRIANGLE = ["a", "b", "a ^ b"]
CODE = ["a", "b", "c", "a ^ b", "b ^ c ^ 1", "a ^ c"]


def verdicts(program):
    rules = (stage.rule for stage in for_logic(program).stages)
    deciding = (rule for rule in rules if isinstance(rule, KeptCounts) and rule.decides)
    return [type(rule.group.verdict).__name__ for rule in deciding]


@pytest.mark.parametrize("seed", seeds(12, 24))
def test_no_decision_changes(seed):
    experiment = random_word(seed, 11, **KEYS[seed % 4])
    if "x" in experiment.unknowns and seed % 4 == 2:  # The groups share their outputs.
        experiment = experiment.replace(diagnoses=["a ^ x", "b ^ x"])
    program, every = compile_program(experiment), list(transcripts(experiment))
    own, built = (replay(ReferenceController(one), every) for one in (program, for_logic(program)))
    assert np.array_equal(own.diagnosis, built.diagnosis)


CORES = {
    "corrections": (word_experiment(HAMMING, [3]), ["CorrectionTable"]),
    "corrections of a trellis": (word_experiment(CODE, [2, 3], **JOINT), ["CorrectionTable"]),
    "skew": (word_experiment(TRIANGLE, [3], SKEWS, secret=True), ["CountTable"]),
    "a trellis with breaks": (
        word_experiment(["x", *CODE[:4], "y", CODE[4], "z", CODE[5], "w"], [7, 5], **JOINT),
        ["LikeliestWord"],
    ),
    "two words in turn": (
        word_experiment([*TRIANGLE, "x", "y", "x ^ y"], [40], **JOINT),
        ["LikeliestWord"] * 2,
    ),
    "decisions that flip the same kept bit": (
        word_experiment(["x", "y", *TRIANGLE], [3], diagnoses=["a ^ x", "b ^ x ^ y"]),
        ["CorrectionTable"],
    ),
    "unlike words in one slot": (
        word_experiment([*TRIANGLE, "x", "y", "x ^ y"], [3, 3, 3, 5, 4, 5], **JOINT),
        ["CorrectionTable"] * 2,
    ),
    "channels": (word_experiment(TRIANGLE, [3], channels=3, **JOINT), ["CorrectionTable"]),
}


@pytest.mark.parametrize("name", CORES)
def test_the_core_is_proved_and_clean(name, tmp_path):
    experiment, expected = CORES[name]
    program = compile_program(experiment)
    assert verdicts(program) == expected
    options = CoreOptions(optimize=["registers", "speed"][list(CORES).index(name) % 2])
    proof = prove(program, options)
    assert proof.proved and "by induction" in proof.claims[0], proof
    (tmp_path / "word.v").write_text(verilog_files(program, options)["word.v"])
    assert not complaints(tmp_path / "word.v")


def test_a_pipelined_trellis_survives_stalls_and_resets():
    assert simulate(CORES["a trellis with breaks"][0], cycles=1000).passed


@pytest.mark.parametrize(
    ("rows", "repeats", "keys", "is_advised"),
    [(HAMMING, 3, {}, True), (HAMMING, 3, JOINT, False), (TRIANGLE, 3, {}, False)],
)
def test_joint_is_advised_only_where_it_saves_much(rows, repeats, keys, is_advised):
    experiment = word_experiment(rows, [repeats], **keys)
    assert bool(joint_advice(experiment, for_logic(compile_program(experiment)))) == is_advised


def test_the_refusal_of_a_large_table_offers_joint(tmp_path, capsys):
    word_experiment(HAMMING, [9]).save(tmp_path / "word.toml")
    assert main(["verilog", str(tmp_path / "word.toml"), "-o", str(tmp_path)])
    assert "joint = true" in capsys.readouterr().err


@pytest.mark.parametrize("keys", [{}, JOINT])
def test_a_cap_that_the_least_machine_fits_keeps_it(keys):
    free = word_experiment(TRIANGLE, [3], **keys)
    capped = free.replace(state_bits=5)
    assert for_logic(compile_program(free)).data_bits > 5
    assert for_logic(compile_program(capped)).data_bits <= 5
    assert risk(capped).expected_loss == risk(free).expected_loss
