"""The paper's open problem, large experiments, plans, and what a deadline refuses."""

from fractions import Fraction

import numpy as np
import pytest
from command_line import run_verb
from deadlines import bits
from experiments import example

from tallygate.hdl import CoreOptions, verilog_files
from tallygate.model import (
    Experiment,
    ReferenceController,
    TallygateError,
    fit,
    memory,
    paper_experiment,
    plan,
    replay,
    risk,
    run,
)
from tallygate.model.adaptive import round_risks
from tallygate.model.fitting import check_noise
from tallygate.model.risks import Bursts, error_budget, simulate
from tallygate.rom import RomImage

PAPER = example("adaptive_audit")
SOFT = {"given_0": [50, 30, 15, 5], "given_1": [5, 15, 30, 50]}


def test_the_paper_s_predictions_reach_the_optimum_of_the_dynamic_program():
    risks = risk(PAPER)
    assert risks.hamming.exact == Fraction(108873374598313, 2384185791015625)
    assert risks.is_optimal
    assert plan(PAPER, budget=48, loss="vector").observations == 48
    assert risk(PAPER.replace(deadline=48)).hamming.value <= 0.00482


@pytest.mark.parametrize(
    "experiment",
    [
        bits(128, 512),
        bits(16, 48, SOFT),
        bits(20, 60, "1/10", prior={f"b{at}": 0.02 for at in range(20)}, loss={"miss": 20}),
    ],
)
def test_many_bits_beat_a_fixed_schedule_and_agree_with_a_simulation(experiment):
    risks, share = risk(experiment), experiment.deadline // len(experiment.schedule)
    schedule = [block | {"repeats": share} for block in experiment.to_table()["schedule"]]
    fixed = risk(experiment.replace(deadline=None, schedule=schedule))
    assert not risks.is_optimal and risks.observations == experiment.deadline
    assert 0.6 * risks.expected_loss.value < risks.least_loss < risks.expected_loss.value
    assert risks.expected_loss.value < 0.7 * fixed.expected_loss.value
    sampled = simulate(experiment, runs=4000).losses
    for key in ("any_diagnosis", "diagnosis[0]", "diagnosis[15]"):
        assert sampled[key].low <= risks.losses()[key].value <= sampled[key].high


def test_rounded_figures_agree_with_exact_ones(monkeypatch):
    experiment = bits(7, 30, diagnoses=["b0 ^ b6", "b1", "b2 ^ b3 ^ b4", "b5"])
    exact = risk(experiment)
    monkeypatch.setattr(round_risks, "_EXACT_WORK", 0)
    for key, loss in risk(experiment).losses().items():
        assert not loss.is_exact and exact.losses()[key].is_exact
        assert loss.value == pytest.approx(exact.losses()[key].value, rel=1e-11)


def test_a_wide_controller_replays_as_it_steps():
    controller = ReferenceController(bits(70, 200))
    rows = np.random.default_rng(0).integers(2, size=(3, 200))
    stepped = [list(controller.readout(run(controller, row)).diagnosis) for row in rows.tolist()]
    assert replay(controller, rows).diagnosis.tolist() == stepped
    least = memory(controller.program)
    assert not least.is_least and least.terminal_bits == 70


def test_the_least_deadline_for_a_target(capsys, tmp_path):
    words = "plan", "--interface", "prediction", "--adaptive", "--target", "0.046", "--json"
    _, found = run_verb(capsys, *words, "--write", tmp_path / "planned.toml")
    assert (found["deadline"], found["optimal"]) == (24, True)
    assert Experiment.load(tmp_path / "planned.toml") == PAPER.replace(name="audit")
    assert risk(PAPER.replace(deadline=23)).hamming.value > 0.046


def test_a_plan_for_many_bits_is_not_called_optimal():
    found = plan(bits(24, 1), target=0.3, loss="expected_loss", time_limit=1000)
    deadline = found.experiment.deadline
    assert found.risk <= 0.3 < risk(bits(24, deadline - 1)).expected_loss.value
    assert not found.optimal and 0.8 * deadline < found.bound < deadline


def test_a_capture_is_tested_against_the_declared_noise():
    def capture(flip):
        controller, rng, rows = ReferenceController(bits(4, 20)), np.random.default_rng(1), []
        for _ in range(100):
            truth, state, row = rng.integers(2, size=4), controller.initial, []
            while not controller.finished(state):
                row.append(int(truth[controller.probe(state).port] ^ (rng.random() < flip)))
                state = controller.step(state, row[-1])
            rows.append(row)
        return np.array(rows, np.uint8)

    assert not check_noise(bits(4, 20), capture(0.2)).findings
    assert check_noise(bits(4, 20), capture(0.04)).findings


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (lambda: PAPER.replace(channels=2), "all channels are read in one order"),
        (lambda: verilog_files(PAPER, CoreOptions(probe_latency=1)), "no probe can be requested"),
        (lambda: RomImage.compile(PAPER), "lists its probes by time"),
        (lambda: bits(2, 4, schedule=[{"port": "b0", "lead": 2}]), "drop lead or deadline"),
        (lambda: risk(bits(2, 4, schedule=[{"port": "b0"}])), "cannot determine"),
        (lambda: risk(PAPER, bursts=Bursts(0.1, 0.1)), "or a deadline"),
        (lambda: error_budget(PAPER), "no block has repeats"),
        (lambda: fit(np.zeros((9, 24), int), PAPER), "fixed schedule"),
        (lambda: plan(paper_experiment(), target=1e-3, adaptive=True, max_repeats=3), "of reach"),
    ],
)
def test_refusals(job, cause):
    with pytest.raises(TallygateError, match=cause):
        job()
