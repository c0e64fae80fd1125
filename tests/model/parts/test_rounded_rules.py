"""Accumulators, and the bound that vouches for them, beside the exact solver and plain sums."""

import random
from fractions import Fraction
from math import comb, log

import numpy as np
import pytest
from odds import Listed, one_bit

from tallygate.model import ReferenceController, compile_program, risk
from tallygate.model.parts import block_outcomes, design, outcomes
from tallygate.model.parts.sums import log_at_least, log_below
from tallygate.model.program.accumulator import Accumulator
from tallygate.model.risks import by_parts


def soft_case(seed):
    rng = random.Random(seed)
    levels = rng.choice((3, 4))
    noise = {
        "given_0": sorted((rng.randint(0, 30) for _ in range(levels)), reverse=True),
        "given_1": sorted(rng.randint(1, 30) for _ in range(levels)),
    }
    decay = rng.choice(
        ({}, {"one_to_zero": "1/20"}, {"one_to_zero": "1/30", "zero_to_one": "1/50"})
    )
    loss = rng.choice(({}, {"miss": 5}, {"unsure": "1/5"}))
    if len(decay) < 2:
        loss |= rng.choice(({}, {"observation": "1/200"}))
    prior = {"a": rng.choice(("1/2", "1/5"))}
    keys = {"decay": {"a": decay}, "loss": loss, "prior": prior, "tolerance": "2%"}
    return one_bit(noise, 8 - levels, **keys).to_table() | {"noise": noise}


@pytest.fixture
def no_exact_tables(monkeypatch):
    monkeypatch.setattr(design, "_QUICK_SIZE", 0)
    design.design.cache_clear()
    yield
    design.design.cache_clear()


@pytest.mark.parametrize("seed", range(14))
def test_an_accumulator_lies_within_the_tolerance_of_brute_force(seed, no_exact_tables):
    table = soft_case(seed)
    experiment, listed = one_bit("1/5", 1).replace(**table), Listed(table)
    assert isinstance(compile_program(experiment).stages[0].rule, Accumulator)
    risks, least = risk(experiment), listed.least_loss()
    figures = listed.figures(ReferenceController(experiment))
    assert risks.expected_loss.exact == figures["expected_loss"] <= least * Fraction(102, 100)
    assert least * Fraction(995, 1000) <= risks.least_loss <= least


@pytest.mark.parametrize(("count", "cut"), [(40, 1), (40, 30), (3000, 400), (3000, 2900)])
def test_far_tails_are_those_of_the_binomial_sum(count, cut):
    terms = [comb(count, ones) * 9 ** (count - ones) for ones in range(count + 1)]
    chances, cuts = np.array([0.9, 0, 0.1]), np.array([2 * cut])
    above, below = (log(sum(part)) - count * log(10) for part in (terms[cut:], terms[:cut]))
    assert log_at_least(chances, count, cuts)[0] == pytest.approx(above, abs=1e-9)
    assert log_below(chances, count, cuts)[0] == pytest.approx(below, abs=1e-9)


@pytest.mark.parametrize("keys", [{}, {"decay": {"a": {"one_to_zero": 0.02}}}])
def test_rounded_figures_say_so_and_agree_with_exact_ones(keys, monkeypatch):
    noise = {"given_0": [50, 30, 15, 5], "given_1": [5, 15, 30, 50]}
    experiment = one_bit(noise, 40, loss={"unsure": 0.1}, channels=3, **keys)
    exact = risk(experiment)
    monkeypatch.setattr(block_outcomes, "_MAX_POLYNOMIAL_BITS", 0)
    monkeypatch.setattr(outcomes, "MAX_EXACT_WORK", 0)
    by_parts.part_outcomes.cache_clear()
    rounded = risk(experiment)
    by_parts.part_outcomes.cache_clear()
    assert "rounded" in rounded.reasons and "rounded" not in exact.reasons
    for key, loss in rounded.figures().items():
        assert loss.exact is None and loss.value == pytest.approx(exact.figures()[key].value, 1e-9)
    assert rounded.unsure[0].value == pytest.approx(exact.unsure[0].value, 1e-9)
