import json
from pathlib import Path

import numpy as np
import pytest
from experiments import EXAMPLES, random_experiment

from tallygate.cli.main import main
from tallygate.model import ReferenceController, paper_experiment
from tallygate.rom import RomImage

# Majorities 1 0 1 1 0 1 0 0: theta10, theta11, theta20, theta21, theta30, theta31, alphaA, alphaB.
TRANSCRIPT = "110 001 011 111 000 101 010 100"
DECIDED = {"response": [0, 1, 0], "diagnosis": [1, 0]}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    RomImage.compile(paper_experiment()).save("audit.rom")

    def run(lines, *words, status=0):
        Path("capture.txt").write_text("\n".join(lines))
        assert main(["run", "--capture", "capture.txt", *map(str, words)]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in words and not status else out, err

    return run


def as_lines(matrix):
    return ["".join(map(str, row)) for row in matrix.tolist()]


@pytest.mark.parametrize("words", [[], ["--rom", "audit.rom"], ["--rom", "audit.rom", "-n", 3]])
def test_the_papers_decisions(run, words):
    assert run([TRANSCRIPT] * 2, "--query", "010", "--json", *words) == ([DECIDED] * 2, "")
    assert run([TRANSCRIPT], "--json", *words)[0] == [DECIDED | {"response": []}]
    prediction = run([TRANSCRIPT], "--query", "010", "--json", "--interface", "prediction", *words)
    assert prediction[0] == [DECIDED | {"diagnosis": []}]


def test_the_table_gives_lines_decisions_and_blocks(run):
    out, err = run(["Board 7", TRANSCRIPT], "--query", "010")
    assert out.startswith("line  response  diagnosis\n2     010       10\n\nblock")
    assert "skipped as a heading: line 1" in err


def test_an_experiment_without_queries(run):
    printed = run(["11100 00011 00000"], EXAMPLES / "xor_chain.toml", "--json")
    assert printed[0] == [{"response": [], "diagnosis": [1]}]


@pytest.mark.parametrize("words", [[], ["--rom", "audit.rom"]])
def test_channels(run, monkeypatch, words):
    monkeypatch.setattr("tallygate.cli.run_decisions._CHUNK_BYTES", 400)
    flags = ("--query", "101", "--json", "--channels", 12, *words)
    singly = np.random.default_rng(0).integers(0, 2, (24, 24))
    sweeps = np.array([singly[:12].T.ravel(), singly[12:].T.ravel()])
    alone = run(as_lines(singly), *flags)[0]
    expected = [{"channel": row % 12} | entry for row, entry in enumerate(alone)]
    assert len(alone) == 24 and "channel" not in alone[0]
    assert run(as_lines(sweeps), *flags)[0] == expected


@pytest.mark.parametrize("seed", range(12))
def test_ragged_lines_and_guesses_follow_the_reference(run, seed):
    experiment = random_experiment(seed, lead=True, unobserved=True)
    experiment.save("random.toml")
    reference, rng = ReferenceController(experiment), np.random.default_rng(seed)
    query = experiment.queries[0] if experiment.queries else None
    lines, states = [], []
    for _ in range(20):
        line, state = "", reference.initial
        while not reference.finished(state):
            line += str(bit := int(rng.integers(2)))
            state = reference.step(state, bit)
        lines.append(line)
        states.append(state)
    entries, _ = run(lines, "random.toml", "--json", *(["--query", query] if query else []))
    for entry, state in zip(entries, states, strict=True):
        expected = reference.readout(state, query, *entry.get("random_bits", []))
        assert (tuple(entry["response"]), tuple(entry["diagnosis"])) == expected


def test_guesses_are_seeded_or_given(run):
    experiment = paper_experiment()
    hidden = {"diagnoses": ["delta"], "unobserved": {"delta": "guess"}}
    experiment.replace(unknowns=[*experiment.unknowns, "delta"], **hidden).save("guess.toml")

    def guesses(*words):
        return [
            one["diagnosis"][0]
            for one in run([TRANSCRIPT] * 200, "guess.toml", "--json", *words)[0]
        ]

    assert guesses() == guesses("--seed", 0) != guesses("--seed", 1)
    assert 70 < sum(guesses()) < 130
    assert guesses("--random-bits", 1) == [1] * 200


def test_other_noise_is_a_warning_beside_the_list(run):
    lines = as_lines((np.random.default_rng(0).random((500, 24)) < 0.35).astype(int))
    entries, err = run(lines, "--json")
    assert len(entries) == 500 and "warning: block 7 (port F1 at context 110)" in err
    assert run(lines, "--json", "--noise", 0.35)[1] == ""
    blocks, _ = run([TRANSCRIPT], "--json", "--blocks")
    assert [one["disagreement"] for one in blocks] == ["1/3"] * 3 + ["0"] * 2 + ["1/3"] * 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--query", "10"], "query: '10' is not a context"),
        (["--query", "10", "--rom", "audit.rom"], "the image's contexts are 3"),
        (["--interface", "prediction"], "give a context"),
        (["--interface", "prediction", "--query", "000"], "cannot be answered"),
        ([EXAMPLES / "xor_chain.toml", "--query", "00"], "lists no queries"),
        (["-n", 5], "capture.txt: line 1 has 24 observations, but a run takes 36"),
        (["--rom", "audit.rom", "-n", 1, "-r", 9], "its probes are not the schedule"),
        (["--rom", "audit.rom", "--blocks"], "give its experiment"),
        (["--rom", "audit.rom", "--channels", 0], "--channels: expected a whole number"),
        (["--rom", "capture.txt"], "capture.txt: signature"),
        (["--random-bits", "1"], "each guessed unknown (0 here)"),
        (["--seed", -1], "--seed: give 0 or more"),
    ],
)
def test_bad_input_prints_no_decision(run, words, message):
    out, err = run([TRANSCRIPT], "--json", *words, status=2)
    assert not out and message in err
