"""Plans for experiments with their own odds, against trying every schedule."""

from fractions import Fraction
from itertools import product

import pytest
from odds import Listed, one_bit, random_table

from tallygate.model import Experiment, ExperimentError, ReferenceController
from tallygate.model.planning import plan
from tallygate.model.risks import error_budget, risk

QUBIT = {"zero_to_one": "0.00146", "one_to_zero": "0.0161"}
DECAY = {"a": {"one_to_zero": "0.01"}}


def with_repeats(table, repeats):
    pairs = zip(table["schedule"], repeats, strict=True)
    return table | {"schedule": [block | {"repeats": count} for block, count in pairs]}


def listed_figures(table):
    figures = Listed(table).figures(ReferenceController(Experiment(**table)))
    figures["diagnosis"] = max(figures["diagnosis", at] for at in range(len(table["diagnoses"])))
    return figures


def every_schedule(table, most):
    """By brute force, the figures of all repeats that sum to `most` or less."""
    splits = product(range(1, most + 1), repeat=len(table["schedule"]))
    return [listed_figures(with_repeats(table, one)) for one in splits if sum(one) <= most]


def check_against_every_schedule(seed):
    table = random_table(seed, 4)
    table["loss"].pop("observation", None)
    budget = max(4, len(table["schedule"]) + 1)
    experiment, tried = Experiment(**table), every_schedule(table, budget)
    responses = ["hamming", "vector"] if table["queries"] else []
    for loss in ("expected_loss", "any_diagnosis", "diagnosis", *responses):
        least = min(one[loss] for one in tried)
        best = plan(experiment, budget=budget, loss=loss)
        assert (best.risk, best.optimal) == (least, True), loss
        shortest = plan(experiment, target=least, loss=loss)
        assert shortest.risk <= least and shortest.optimal, loss
        assert shortest.observations == min(o["observations"] for o in tried if o[loss] <= least)


@pytest.mark.parametrize("seed", (1, 2, 4, 5, 7, 8))
def test_a_plan_is_the_best_of_all_schedules(seed):
    check_against_every_schedule(seed)


def test_a_decaying_qubit_has_a_floor():
    qubit = one_bit(QUBIT, 1, decay=DECAY)
    with pytest.raises(ExperimentError, match=r"out of reach.* 8\.95\d*e-4"):
        plan(qubit, target="1e-9")
    best = plan(qubit, target="9e-4")
    assert best.observations <= 5 and best.risk == risk(best.experiment).expected_loss.mean


def test_equal_parts_share_the_budget():
    names = [f"u{at}" for at in range(40)]
    bank = Experiment(
        name="bank",
        unknowns=names,
        ports=names,
        system={"0": names},
        diagnoses=names,
        noise="0.1",
        schedule=[{"port": name, "repeats": 1} for name in names],
        prior=dict.fromkeys(names, "1e-4"),
        loss={"miss": 100},
    )
    best = plan(bank, budget=9 * 40)
    assert best.optimal and best.risk <= 40 * Fraction("1.47545e-4")


def test_ending_early_lowers_the_loss_within_the_same_mean():
    lone = one_bit("0.1", 5, prior={"a": "0.01"}, loss={"miss": 100})
    fixed, early = (plan(lone, budget=5, sequential=flag) for flag in (False, True))
    figures = risk(early.experiment)
    assert (early.risk, early.observations) == (figures.expected_loss.mean, figures.observations)
    assert early.observations <= 5 and early.risk < fixed.risk and not early.optimal


@pytest.mark.parametrize("seed", range(20, 26))
def test_an_error_budget_is_what_longer_blocks_save(seed):
    table = random_table(seed, 3)
    repeats = [block["repeats"] for block in table["schedule"]]
    now = listed_figures(table)
    budgets = {
        key: error_budget(Experiment(**table), key) for key in ("expected_loss", "any_diagnosis")
    }
    for at in range(len(repeats)):
        longer = [count + 2 * (at == index) for index, count in enumerate(repeats)]
        then = listed_figures(with_repeats(table, longer))
        for key, budget in budgets.items():
            assert (budget.total, budget.blocks[at].gain) == (now[key], now[key] - then[key])


def test_a_noiseless_block_leaves_only_what_decay_causes():
    levels = {"given_0": [6, 3, 1], "given_1": [1, 2, 5]}
    budget = error_budget(one_bit(levels, 3, prior={"a": "0.3"}))
    assert budget.blocks[0].caused == budget.total > 0
    budget = error_budget(one_bit("0.2", 3, decay=DECAY))
    # The majority of three is wrong if a 1 decays after the first observation.
    assert budget.total - budget.blocks[0].caused == Fraction(1, 2) * Fraction(1, 100)
