"""The planner's quick routes to a loss, against `risk` and against sums in closed form."""

from dataclasses import replace
from itertools import product
from math import log

import numpy as np
import pytest
from parity_experiments import parity_experiment

from tallygate.model import risk
from tallygate.model.compile.factors import Factors
from tallygate.model.planning.events import ClauseShape
from tallygate.model.planning.freedom import Freedom
from tallygate.model.planning.group_goal import GroupGoal
from tallygate.model.planning.overlap import Overlap
from tallygate.model.planning.trials import Trials

SKEW = {"zero_to_one": "0.05", "one_to_zero": "0.3"}
SPREAD = {"rates": ["0.01", "0.3", "0.5"], "shares": [5, 2, 1]}


@pytest.mark.parametrize("loss", ["hamming", "vector", "mechanism"])
@pytest.mark.parametrize("noises", [["1/5"], [SKEW, "1/5"], [SPREAD, "1e-30"]])
def test_a_splits_bound_is_the_risk_of_the_best_guess(noises, loss):
    """The controller makes that guess for single bits, and `mechanism` is its risk for all."""
    reads = [[0], [1], [2], [0, 1, 2]]
    experiment = parity_experiment(reads, queries=[[[0], [1]], [[0]], [[2]]], noises=noises)
    factors = Factors(experiment)
    goal = GroupGoal(factors, loss)
    trials = Trials(factors, goal, Freedom(False, None, None), goal.events, [0])
    for first in product((1, 2), repeat=3):
        split = (*first, 3)
        pairs = zip(experiment.schedule, split, strict=True)
        one = experiment.replace(schedule=[replace(block, repeats=n) for block, n in pairs])
        exact = getattr(risk(one), loss).exact
        assert trials.bound(split) < exact
        assert loss == "vector" or trials.bound(split) == pytest.approx(float(exact), 1e-8, 0)


@pytest.mark.parametrize(("low", "high"), [(0, 1e-9), (0.1, 0.1001), (0.01, 0.45)])
def test_an_overlap_keeps_its_digits_from_tiny_rises_to_ones_past_any_float(low, high):
    """Two parities of n blocks each: Z is the square of ((1 + odds)^n + (1 - odds)^n) / 2."""
    size = 1000
    overlap = Overlap(ClauseShape(tuple(range(2 * size)), ((1,), (2,)) * size))

    def log_z(error):
        if error < 1e-6:
            return size * (size - 1) * error**2
        return 2 * (log((1 + (1 - 2 * error) ** size) / 2) - size * log(1 - error))

    rise = overlap.cancelled(np.full(2 * size, low), np.full(2 * size, high))
    assert rise == pytest.approx(log_z(high) - log_z(low), rel=1e-8, abs=0)
