"""The controller, its risks and the bound on them, beside a listing of every transcript."""

from fractions import Fraction

import numpy as np
import pytest
from odds import NOISES, Listed, assert_same, one_bit, random_odds, random_table
from sweeps import seeds

from tallygate.model import UNSURE, Experiment, ReferenceController, memory, replay, risk
from tallygate.model.program.layers import classes_by_clock
from tallygate.model.risks import simulate
from tallygate.rom import RomImage


@pytest.mark.parametrize("seed", range(60))
def test_the_controller_has_the_least_loss_and_its_risks_are_exact(seed):
    table = random_table(seed, most_observations=5)
    experiment, listed = Experiment(**table), Listed(table)
    controller, risks = ReferenceController(experiment), risk(experiment)
    assert_same(risks, listed.figures(controller), experiment)
    least = listed.least_loss()
    assert least * Fraction(99, 100) <= risks.least_loss <= least
    assert risks.expected_loss.exact <= least * Fraction(101, 100)
    assert risks.expected_loss.exact == least or not risks.is_optimal
    assert risks.is_optimal or experiment.decay or any(b.noise.is_soft for b in experiment.schedule)

    runs = list(listed.runs(controller))
    lengths = [len(transcript) for transcript, *_ in runs]
    rows = np.array([[*one, *[0] * (max(lengths) - len(one))] for one, *_ in runs])
    answers = [controller.readout(state).diagnosis for _, state, *_ in runs]
    expected = [[UNSURE if one is None else one for one in row] for row in answers]
    assert replay(controller, rows, lengths=lengths).diagnosis.tolist() == expected


@pytest.mark.parametrize("seed", range(40))
def test_the_formula_for_the_widths_agrees_with_refinement(seed):
    experiment = random_odds(seed, most_observations=9 if seed % 2 else 6)
    least, by_clock = memory(experiment), classes_by_clock(ReferenceController(experiment))
    assert least.is_least and least.peak_states == max(by_clock.values())
    assert least.terminal_states == by_clock[max(by_clock)]
    assert least.widths in (None, [by_clock[clock] for clock in sorted(by_clock)])


@pytest.mark.parametrize("seed", seeds(10, 20, first=100))
def test_a_controller_is_judged_in_a_world_that_it_was_not_built_for(seed):
    table = random_table(seed, most_observations=5)
    decay = {table["unknowns"][-1]: {"one_to_zero": "1/8"}}
    experiment = Experiment(**table)
    listed = Listed(table | {"decay": decay}).figures(ReferenceController(experiment))
    assert_same(risk(experiment, true_decay=decay), listed, experiment)


@pytest.mark.parametrize("seed", range(12))
def test_simulated_runs_agree_with_the_exact_risks(seed):
    experiment = random_odds(seed)
    risks, sampled = risk(experiment), simulate(experiment, runs=4000, seed=seed)
    exact = risks.losses() | {f"unsure[{at}]": loss for at, loss in enumerate(risks.unsure)}
    for key, (value, low, high) in sampled.losses.items():
        assert abs(exact[key].value - value) <= 1.5 * (high - low) / 2, key
    assert sampled.observations == pytest.approx(float(risks.observations), rel=0.05)


@pytest.mark.parametrize("noise", ["1/5", NOISES[3], NOISES[5]])
@pytest.mark.parametrize("loss", [{}, {"miss": 5, "unsure": "1/4"}, {"joint": True}])
def test_an_image_and_a_plain_experiment_get_the_same_figures(noise, loss):
    table = {
        "name": "pair",
        "unknowns": ["a", "b"],
        "ports": ["p"],
        "system": {"0": ["a"], "1": ["a ^ b"]},
        "schedule": [{"context": key, "port": "p", "repeats": 2, "noise": noise} for key in "010"],
        "diagnoses": ["a", "b"],
        "queries": ["1"],
    }
    plain, priced = Experiment(**table), Experiment(**table, loss=loss)
    listed = Listed(table | {"loss": loss}).figures(ReferenceController(plain))
    image = RomImage.compile(plain).controller()
    for risks in (risk(priced, image), *[risk(plain)] * (not loss)):
        for at in range(2):
            assert risks.miss[at].exact == listed["wrong", at, 1] / listed["truth", at, 1]
        assert risks.expected_loss.exact == listed["expected_loss"]
        assert risks.least_loss <= Listed(table | {"loss": loss}).least_loss()


@pytest.mark.parametrize("loss", [{"miss": 4}, {"unsure": "1/8"}, {"observation": "1/50"}])
@pytest.mark.parametrize("noise", ["1/5", NOISES[5]])
def test_a_lead_with_a_cap(noise, loss):
    table = one_bit(noise, 6, loss=loss).to_table() | {"noise": noise}
    table["schedule"][0]["lead"] = 3
    experiment, listed = Experiment(**table), Listed(table)
    risks = risk(experiment)
    assert_same(risks, listed.figures(ReferenceController(experiment)), experiment)
    assert risks.expected_loss.exact == listed.least_loss()
    assert (risks.unsure[0].exact > 0) == ("unsure" in loss)
