"""The closed form, the push and brute force, held equal on random experiments."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest
from brute_force import mean
from experiments import example, random_experiment
from parity_experiments import each, parity_experiment
from risk_by_enumeration import BURSTS, best_guess_errors, chances, least_error, losses_by_mechanism
from sweeps import seeds

from tallygate.model import ReferenceController, paper_experiment
from tallygate.model.compile.factors import Factors
from tallygate.model.errors import InputError, LimitError
from tallygate.model.experiment.noise import Flips, Noise
from tallygate.model.risks import Bursts, risk, simulate
from tallygate.model.risks.burst_form import BurstForm
from tallygate.model.risks.collection import collect
from tallygate.rom import RomImage

KINDS = [
    "",
    "skewed",
    "lead",
    "dependent",
    "unobserved",
    "skewed dependent",
    "skewed lead unobserved",
    "skewed dependent unobserved",
]
TRUE_NOISES = [None, None, ("1/7", "1/7"), ("0.7", "0.1"), ("1/2", "1"), ("0", "0.9")]


def draw(seed, kind, **sizes):
    return random_experiment(seed, **sizes, **dict.fromkeys(kind.split(), True))


def small(seed, kind):
    """Few enough transcripts to list, so every lead has a cap."""
    experiment = draw(seed, kind, blocks=3, repeats=2 if "dependent" in kind else 3)
    capped = [replace(block, repeats=block.repeats or 3) for block in experiment.schedule]
    return experiment.replace(schedule=capped)


def true_noise_for(seed):
    rates = TRUE_NOISES[seed % len(TRUE_NOISES)]
    return rates and Flips(*map(Fraction, rates))


def assert_matches(risks, table):
    assert risks.observations == mean(table["observations"])
    found = {
        key: (one.exact, one.worst) for key, one in risks.losses().items() if key != "mechanism"
    }
    assert found == {
        key: (mean(row), max(row)) for key, row in table.items() if key != "observations"
    }


@pytest.mark.parametrize("kind", KINDS)
def test_both_routes_match_brute_force(kind):
    for seed in seeds(9, 18):
        experiment, noise = small(seed, kind), true_noise_for(seed)
        controller = ReferenceController(experiment)
        table = losses_by_mechanism(experiment, controller, noise)
        risks = risk(experiment, true_noise=noise)
        assert_matches(risks, table)
        assert risk(experiment, controller, true_noise=noise) == risks
        for value, given in enumerate(risks.unobserved.get("hidden", ())):
            half = len(table["observations"]) // 2
            assert_matches(given, {key: row[value * half :][:half] for key, row in table.items()})
        assert len(risks.unobserved) == ("unobserved" in kind)


@pytest.mark.parametrize("kind", KINDS)
def test_mechanism_is_the_error_of_the_best_guess(kind):
    for seed in seeds(8, 18):
        experiment, noise = small(seed, kind), true_noise_for(seed)
        if seed % 2:
            experiment = experiment.replace(unknowns=[*experiment.unknowns, "never_read"])
        errors = best_guess_errors(experiment, noise)
        loss = risk(experiment, true_noise=noise).mechanism
        assert (loss.exact, loss.worst) == (mean(errors), max(errors))


def test_counts_that_the_declared_noise_rules_out_leave_a_fair_guess():
    experiment, noise = example("hamming").replace(noise=0), Noise.parse("1/10")
    errors = best_guess_errors(experiment, noise)
    assert risk(experiment, true_noise=noise).mechanism.exact == mean(errors)


@pytest.mark.parametrize("kind", KINDS)
def test_no_rule_decides_better(kind):
    for seed in range(8):
        experiment = small(seed, kind)
        least = [least_error(experiment, parity) for _, parity in experiment.targets()]
        risks, diagnoses = risk(experiment), len(experiment.diagnoses)
        assert [loss.exact for loss in risks.diagnosis] == least[:diagnoses]
        assert not experiment.queries or risks.hamming.exact == mean(least[diagnoses:])


@pytest.mark.parametrize("kind", KINDS)
def test_the_routes_agree_past_brute_force(kind):
    for seed in seeds(6, 18, first=100):
        sizes = {"blocks": 4, "repeats": 3} if "dependent" in kind else {"blocks": 7, "repeats": 6}
        experiment, noise = draw(seed, kind, **sizes), true_noise_for(seed)
        pushed = risk(experiment, ReferenceController(experiment), true_noise=noise)
        assert pushed == risk(experiment, true_noise=noise)


@pytest.mark.parametrize("kind", ["skewed", "skewed dependent unobserved"])
def test_the_worst_mechanism_over_many_queries_with_errors_past_a_half(kind):
    for seed in seeds(16, 60):
        experiment = draw(seed, kind, blocks=5, repeats=2)
        experiment = experiment.replace(queries=list(experiment.system))
        noise = true_noise_for(seed % 2 * 3)
        pushed = risk(experiment, ReferenceController(experiment), true_noise=noise)
        assert pushed == risk(experiment, true_noise=noise)


@pytest.mark.parametrize("kind", KINDS)
def test_bursts_match_brute_force(kind):
    for seed in seeds(6, 10):
        experiment, bursts = small(seed, kind), BURSTS[seed % 2]
        controller, noise = ReferenceController(experiment), true_noise_for(seed // 2)
        table = losses_by_mechanism(experiment, controller, noise, bursts)
        assert_matches(risk(experiment, true_noise=noise, bursts=bursts), table)
        assert_matches(risk(experiment, controller, true_noise=noise, bursts=bursts), table)


def test_the_factored_burst_form_takes_skew_and_leads_without_a_cap():
    for seed in range(12):
        experiment, bursts = draw(seed, "skewed lead"), BURSTS[seed % 2]
        noises = [block.noise for block in experiment.schedule]
        factored = collect(BurstForm(Factors(experiment), noises, bursts))
        pushed = risk(experiment, ReferenceController(experiment), bursts=bursts)
        assert factored.observations == pushed.observations
        for key, loss in pushed.losses().items():
            assert key == "mechanism" or factored.losses()[key].exact == loss.exact


def test_mechanism_under_bursts_is_that_of_the_same_guess():
    for seed in range(6):
        experiment = small(seed, "lead")
        errors = best_guess_errors(experiment, bursts=BURSTS[0])
        assert risk(experiment, bursts=BURSTS[0]).mechanism.exact == mean(errors)


def test_bursts_no_worse_than_the_usual_noise_change_nothing():
    experiment = example("early_stopping")
    assert risk(experiment, bursts=Bursts(0.1, 0.3, 0.2)).losses() == risk(experiment).losses()


def test_a_block_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr("tallygate.model.risks.noisy_runs._PATIENCE", 100)
    experiment = example("qubit").replace(noise=0, schedule=[{"lead": 2}])
    with pytest.raises(LimitError, match="never end"):
        risk(experiment, bursts=Bursts(1, 1, 1))
    with pytest.raises(LimitError, match="has not ended"):
        simulate(experiment, runs=2, bursts=Bursts(1, 1, 1))


@pytest.mark.parametrize("level", ["1/2", "0.9", "0.999"])
def test_the_length_quantile_is_the_least_that_suffices(level):
    for seed in range(12):
        experiment, noise = small(seed, "lead"), true_noise_for(seed)
        laws = [chances(experiment, one, noise) for one in range(1 << len(experiment.unknowns))]
        found = risk(experiment, true_noise=noise, quantile=level).length_quantile
        below, within = (
            mean([sum(p for run, p in law.items() if len(run) <= most) for law in laws])
            for most in (found - 1, found)
        )
        assert below < Fraction(level) <= within


def test_the_length_quantile_without_a_cap():
    # A pair of observations leaves a lead of 2 undecided 8 times in 25.
    experiment = example("qubit").replace(noise="1/5", schedule=[{"lead": 2}])
    assert 0.32**7 < 0.001 < 0.32**6
    assert risk(experiment).length_quantile == 14
    assert risk(experiment, quantile=1 - Fraction(8, 25) ** 3).length_quantile == 6


def test_an_image_achieves_its_experiment_s_risks():
    for seed in range(12):
        experiment = draw(seed, "skewed dependent", blocks=3, repeats=3)
        assert risk(experiment, RomImage.compile(experiment).controller()) == risk(experiment)


def test_an_image_is_judged_by_its_own_schedule_and_outputs():
    made_for = paper_experiment(5, 1).with_interface("prediction")
    assert risk(paper_experiment(), RomImage.compile(made_for).controller()) == risk(made_for)


def test_any_machine_is_judged_as_it_is():
    class Scrambled(ReferenceController):
        def step(self, state, observation):
            data = random.Random(str((*state, observation))).randrange(8)
            return state._replace(clock=state.clock + 1, data=data)

        def step_many(self, clock, data, observation):
            moved = data.copy()
            moved[:] = [
                self.step(self.initial._make((clock, int(d))), observation).data for d in data
            ]
            return moved

    for seed in range(8):
        experiment = small(seed, "skewed")
        controller = Scrambled(experiment)
        if controller.program.kept_bits >= 3:
            table = losses_by_mechanism(experiment, controller)
            assert_matches(risk(experiment, controller), table)
            assert risk(experiment, controller) != risk(experiment)
            return
    pytest.fail("no experiment kept enough bits")


def test_a_controller_of_another_shape_is_refused():
    with pytest.raises(InputError, match="it has 2 context bits, and the experiment 3"):
        risk(paper_experiment(), ReferenceController(example("xor_chain")))


def many(size, diagnoses, noise):
    return parity_experiment(each(size), diagnoses, noises=[noise])


def test_the_worst_of_a_long_xor_has_one_negative_bias():
    noise = {"zero_to_one": "0.05", "one_to_zero": "0.7"}
    (loss,) = risk(many(128, [range(128)], noise)).diagnosis
    assert loss.worst == (1 + Fraction("0.4") * Fraction("0.9") ** 127) / 2


def test_a_long_chain_of_overlapping_parities_in_any_order():
    order = random.Random(1).sample(range(128), 128)
    links = [order[at : at + 2] for at in range(127)]
    # All links are right just if all blocks are right, or all are wrong.
    loss = risk(many(128, links, {"zero_to_one": "0.05", "one_to_zero": "0.7"})).any_diagnosis
    right = [
        Fraction("0.95") ** k * Fraction("0.3") ** (128 - k)
        + Fraction("0.05") ** k * Fraction("0.7") ** (128 - k)
        for k in range(129)
    ]
    assert loss.exact == 1 - Fraction("0.625") ** 128 - Fraction("0.375") ** 128
    assert loss.worst == 1 - min(right)


def test_a_loss_past_the_size_is_none_with_its_reason():
    rng = random.Random(2)
    risks = risk(many(128, [rng.sample(range(128), 40) for _ in range(64)], "1/10"))
    assert risks.any_diagnosis is None
    assert "limit is 8,388,608" in risks.reasons["any_diagnosis"]
    assert risks.diagnosis[5].exact == (1 - Fraction(4, 5) ** 40) / 2


def test_jobs_past_the_limits_are_refused():
    with pytest.raises(LimitError, match="bits each"):
        risk(paper_experiment(10**7, 10**7))
    wide = many(40, [[index] for index in range(40)], "1/5")
    with pytest.raises(LimitError, match="too large to push"):
        risk(wide, ReferenceController(wide))
