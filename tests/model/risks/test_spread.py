"""A spread of rates, and `two_runs_differ`, against a list of every draw and transcript."""

import random
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import prod

import pytest
from brute_force import majority_error, mean, mechanisms
from experiments import example, random_experiment
from risk_by_enumeration import BURSTS, chances, losses_by_mechanism

from tallygate.model import Experiment, ReferenceController, run
from tallygate.model.errors import ExperimentError, LimitError
from tallygate.model.experiment.noise import Flips, Noise
from tallygate.model.risks import Bursts, error_budget, risk, simulate
from tallygate.model.witness.separation import fewest_repeats

SPREADS = [
    Noise.parse({"rates": [0, "1/2"], "shares": [3, 1]}),
    Noise.parse({"rates": ["0.01", "1/7", "0.45"], "shares": [5, 2, 1]}),
]


def small(seed, kind, spread=True):
    """Few enough transcripts to list. Most blocks get a spread, and every lead a cap."""
    rng, features = random.Random(seed), dict.fromkeys(kind.split(), True)
    sizes = {"blocks": 2, "repeats": 2} if "dependent" in kind else {"blocks": 3, "repeats": 3}
    experiment = random_experiment(seed, **sizes, **features)
    schedule = [
        replace(
            block,
            repeats=block.repeats or 3,
            noise=rng.choice(SPREADS) if spread and rng.random() < 0.6 else block.noise,
        )
        for block in experiment.schedule
    ]
    if "dependent" in kind and seed % 2:  # One probe is read twice, and keeps its rate.
        schedule[-1] = schedule[0]
        experiment = experiment.replace(queries=(), diagnoses=[reading(experiment, schedule[0])])
    return experiment.replace(schedule=schedule)


def reading(experiment, block):
    return experiment.spell(experiment.reading(block.context, block.port))


def systems(experiment, true_noise=None):
    """Each way in which the probes can draw rates: its chance, and an experiment with them."""
    cells = [(one.context, one.port, true_noise or one.noise) for one in experiment.schedule]
    options = {
        cell: list(zip(law.shares, map(Flips.at, law.rates), strict=True))
        if hasattr(law := cell[2], "rates")
        else [(1, law)]
        for cell in cells
    }
    for draw in product(*options.values()):
        drawn = dict(zip(options, draw, strict=True))
        system = experiment.replace()
        system.schedule = [
            replace(block, noise=drawn[cell][1])
            for block, cell in zip(experiment.schedule, cells, strict=True)
        ]
        yield prod(share for share, _ in draw), system


def listed(experiment, true_noise=None, bursts=None):
    """By figure, a list by mechanism."""
    controller = ReferenceController(experiment)
    table = defaultdict(lambda: [0] * len(mechanisms(experiment)))
    for chance, system in systems(experiment, true_noise):
        for key, row in losses_by_mechanism(system, controller, None, bursts).items():
            for mechanism, loss in enumerate(row):
                table[key][mechanism] += chance * loss
                if key.startswith("diagnosis"):  # Two runs differ if just one of them is wrong.
                    differing = table[key.replace("diagnosis", "two_runs_differ")]
                    differing[mechanism] += chance * 2 * loss * (1 - loss)
    return table


def assert_matches(risks, table):
    assert risks.observations == mean(table.pop("observations"))
    figures = risks.figures()
    assert figures.keys() == {"mechanism", *table}
    for key, row in table.items():
        assert figures[key].exact == mean(row), key
        if "both skew and a spread" not in risks.reasons.get(key, ""):
            assert figures[key].worst == max(row), key


@pytest.mark.parametrize("kind", ["", "lead", "skewed unobserved", "dependent", "skewed dependent"])
@pytest.mark.parametrize("spread", [False, True])
def test_every_figure_matches_brute_force(kind, spread):
    for seed in range(8):
        experiment = small(seed, kind, spread)
        true_noise = SPREADS[0] if spread and seed % 4 >= 2 else None
        assert_matches(risk(experiment, true_noise=true_noise), listed(experiment, true_noise))


@pytest.mark.parametrize("kind", ["lead", "skewed dependent"])
def test_mechanism_is_the_error_of_the_best_guess(kind):
    for seed in range(8):
        experiment = small(seed, kind)
        odds = defaultdict(lambda: defaultdict(int))
        for (chance, system), mechanism in product(systems(experiment), mechanisms(experiment)):
            for transcript, weight in chances(system, mechanism).items():
                odds[transcript][mechanism] += chance * weight
        right = sum(max(row.values()) for row in odds.values()) / len(mechanisms(experiment))
        assert risk(experiment).mechanism.exact == 1 - right


@pytest.mark.parametrize("kind", ["", "lead"])
@pytest.mark.parametrize("spread", [False, True])
def test_bursts_fall_on_top_of_the_drawn_rates(kind, spread):
    for seed in range(5):
        experiment = small(seed, kind, spread)
        assert_matches(risk(experiment, bursts=BURSTS[0]), listed(experiment, None, BURSTS[0]))


@pytest.mark.parametrize("kind", ["lead", "skewed dependent unobserved"])
def test_the_push_and_the_simulation_keep_each_probe_s_rate(kind):
    for seed in range(6):
        experiment, bursts = small(seed, kind), BURSTS[1] if seed >= 4 else None
        table = listed(experiment, None, bursts)
        pushed = risk(experiment, ReferenceController(experiment), bursts=bursts).losses()
        for key, estimate in simulate(experiment, runs=20_000, bursts=bursts).losses.items():
            assert (pushed[key].exact, pushed[key].worst) == (mean(table[key]), max(table[key]))
            assert estimate.low <= mean(table[key]) <= estimate.high


def test_the_noise_inside_a_burst_is_no_spread():
    with pytest.raises(ExperimentError, match="inside a burst cannot take a spread"):
        Bursts(0.1, 0.1, SPREADS[0])


def test_two_runs_differ_by_its_definition():
    experiment = example("qubit").replace(noise=SPREADS[1], schedule=[{"repeats": 4}])
    controller, differ = ReferenceController(experiment), 0
    for (chance, system), mechanism in product(systems(experiment), (0, 1)):
        for pair in product(chances(system, mechanism).items(), repeat=2):
            first, second = (controller.readout(run(controller, seen))[1] for seen, _ in pair)
            differ += chance / 2 * pair[0][1] * pair[1][1] * (first != second)
    assert risk(experiment).two_runs_differ[0].exact == differ


def test_the_length_quantile_where_two_blocks_share_a_drawn_rate():
    block = {"port": "zero", "lead": 2, "repeats": 4}
    experiment = Experiment(
        name="shared",
        unknowns=["u"],
        ports=["u", "zero"],
        system={"0": ["u", "0"]},
        noise=SPREADS[0],
        schedule=[block, block | {"port": "u"}, block],
        diagnoses=["u"],
    )
    law = defaultdict(int)
    for chance, system in systems(experiment):
        for transcript, weight in chances(system, 0).items():
            law[len(transcript)] += chance * weight
    for level in (Fraction(percent, 100) for percent in range(50, 100, 3)):
        least = min(most for most in law if sum(law[one] for one in law if one <= most) >= level)
        assert risk(experiment, quantile=level).length_quantile == least


def test_the_error_budget_of_an_xor_of_spread_votes():
    def error(repeats):
        law = SPREADS[1]
        return sum(
            s * majority_error(repeats, r) for r, s in zip(law.rates, law.shares, strict=True)
        )

    budget = error_budget(example("xor_chain").replace(noise=SPREADS[1]))
    bias = 1 - 2 * error(5)
    assert budget.total == (1 - bias**3) / 2
    assert budget.blocks[1].caused == budget.total - (1 - bias**2) / 2
    assert budget.blocks[1].gain == (error(5) - error(7)) * bias**2


def test_a_witness_under_a_spread_stops_at_the_floor():
    law = Noise.parse({"rates": ["0.1", "0.4", "0.5"], "shares": [8, 1, 1]})

    def error(repeats):
        return sum(
            s * majority_error(repeats, r) for r, s in zip(law.rates, law.shares, strict=True)
        )

    vote = fewest_repeats(law, "0.0501")
    assert vote.error == error(vote.repeats) <= Fraction("0.0501") < error(vote.repeats - 2)
    with pytest.raises(LimitError, match=r"no number of repeats errs 0\.05 or less"):
        fewest_repeats(law, "0.05")


def test_a_sum_over_rates_that_would_be_slow_is_refused():
    noise = {"rates": [f"{at}/2003" for at in range(1000)], "shares": [1] * 1000}
    with pytest.raises(LimitError, match="use fewer repeats"):
        risk(example("qubit").replace(noise=noise, schedule=[{"repeats": 100_001}]))
