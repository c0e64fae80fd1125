"""`tallygate plan`, as a user runs it."""

import shutil
from fractions import Fraction

import pytest
from command_line import run_verb
from experiments import EXAMPLES, example
from released import SAMPLES

from tallygate.cli.plan_report import risk_plot
from tallygate.model import paper_experiment
from tallygate.model.planning import risk_curve


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *words, verb="plan": run_verb(capsys, verb, *words)


def test_blocks_that_the_loss_does_not_use_get_one_observation(run):
    status, report = run("--budget", 20, "--loss", "hamming", "--json")
    assert (status, report["repeats"], report["observations"]) == (0, [1, 1, 3, 3, 3, 3, 3, 3], 20)
    assert (Fraction(report["risk"]), report["optimal"]) == (Fraction("0.104"), True)
    assert run("--target", "0.104", "--json")[1] == report


@pytest.mark.parametrize("flags", [[], ["--sequential"]])
def test_the_written_file_has_the_planned_risk(run, flags):
    _, report = run("--budget", 60, "--loss", "vector", "--write", "a plan.toml", "--json", *flags)
    _, risks = run("a plan.toml", "--json", verb="risk")
    assert risks["vector"]["exact"] == report["risk"]
    assert Fraction(risks["observations"]) == Fraction(report["observations"]) <= 60


def test_the_experiment_file_is_never_overwritten(run, tmp_path):
    shutil.copy(EXAMPLES / "audit.toml", "audit.toml")
    assert run("audit.toml", "--write", "./audit.toml")[0] == 2
    assert (tmp_path / "audit.toml").read_text() == (EXAMPLES / "audit.toml").read_text()


def test_the_sram_key(run):
    status, text = run(SAMPLES / "examples/sram_puf.toml", "--target", "1e-6")
    assert status == 0
    assert all(words in text for words in ("47 a channel", "9.84451761e-7", "Proved optimal"))


def test_an_unproved_plan_is_not_called_optimal(run):
    words = (EXAMPLES / "hamming.toml", "--budget", 21, "--time-limit", 0)
    assert "Not proved optimal" in run(*words)[1]
    _, report = run(*words, "--json")
    assert (report["optimal"], report["bound"]) == (False, {"risk": "0"})


def test_the_comparison_has_the_papers_rom_sizes(run, tmp_path):
    _, rows = run("--compare", "--json")
    assert [(row["n"], row["r"], row["rom_bytes"]) for row in rows][1] == (3, 3, 22_689)
    status, text = run("--compare", "--budget", 48, "--plot", "front.svg")
    assert status == 0
    assert all(words in text for words in ("0.07075", "1,152", "0.04514", "768"))
    assert "<svg" in (tmp_path / "front.svg").read_text()


def test_the_risk_plot(run, tmp_path):
    assert run("--budget", 48, "--plot", "risk.png")[0] == 0
    assert (tmp_path / "risk.png").read_bytes().startswith(b"\x89PNG")
    (line,) = risk_plot(risk_curve(paper_experiment(), [8, 20])).lines
    assert 10 ** line.get_xydata()[:, 1] == pytest.approx([0.2, 0.104])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--budget", "many"], "not a number"),
        (["--budget", 3], "too small"),
        (["--compare", "--budget", 3], "too small"),
        (["--compare", "--target", 0.1], "--compare"),
        (["--max-state-bits", 0], "whole number"),
        ([EXAMPLES / "early_stopping.toml"], "give --budget"),
    ],
)
def test_bad_input_exits_with_2(run, words, cause):
    status, text = run(*words)
    assert (status, cause in text) == (2, True)


def test_a_missing_goal_names_the_file(run):
    status, text = run(EXAMPLES / "early_stopping.toml")
    assert status == 2
    assert "early_stopping.toml: the experiment has no fixed length" in text


def test_the_verdict_comes_with_its_assumptions_and_restrictions(run):
    words = (EXAMPLES / "hamming.toml", "--budget", 9, "--sequential")
    text, report = run(*words)[1], run(*words, "--json")[1]
    assert "Proved optimal for this model of the noise" in text
    assert report["notes"][0].startswith("Assumes:")
    assert report["restrictions"][-1].startswith("--sequential has no effect on blocks 0, 1, 2")
    assert all(line in text for line in report["notes"] + report["restrictions"])


def test_a_file_with_leads_is_planned_with_leads(run):
    words = (EXAMPLES / "early_stopping.toml", "--budget", 40, "--json")
    assert any(run(*words)[1]["leads"])
    assert not any(run(*words, "--no-sequential")[1]["leads"])


def test_real_cells_need_an_outer_code(run):
    words = (EXAMPLES / "sram_puf.toml", "--target", "1e-6")
    status, text = run(*words)
    assert (status, "--tolerate 16 with the experiment's own 47" in text) == (2, True)
    _, report = run(*words, "--tolerate", 16, "--write", "key.toml", "--json")
    _, risks = run("key.toml", "--tolerate", 16, "--json", verb="risk")
    assert report["risk"] == risks["any_channel"]["exact"]
    assert report["channel_risk"] == risks["any_diagnosis"]["exact"]


def test_a_fitted_file_of_many_cells(run):
    cells = example("sram_puf").replace(channels=1 << 20)
    law = {
        "noise": cells.noise.to_value(),
        "cells": 999,
        "reads": 50,
        "votes": [1],
        "errors": [0.2],
    }
    cells.replace(fitted={"laws": [law]}).save("cells.toml")
    _, report = run("cells.toml", "--budget", 101, "--json")
    assert (report["repeats"], report["risk"], report["value"]) == ([101], None, 1)
    assert "longer votes extrapolate" in report["notes"][1]  # The file's own 47 do not.
    text = run("cells.toml", "--budget", 101)[1]
    assert all(words in text for words in ("nearly 1", report["notes"][1]))
