"""What a plan is when its time runs out, on a clock that advances at each look."""

from fractions import Fraction
from itertools import count

import pytest
from odds import one_bit
from parity_experiments import each, parity_experiment

from tallygate.model import deadline, paper_experiment
from tallygate.model.errors import LimitError
from tallygate.model.planning import plan
from tallygate.model.risks import risk

OVERLAPPING = parity_experiment(
    each(6), [[0, 1, 2, 3], [2, 3, 4], [0, 4, 5]], noises=["1/5", "1/9"]
)
PRICED = one_bit("0.2", 3, prior={"a": "0.1"})
CASES = [
    (OVERLAPPING, {"target": "1e-4"}),
    (OVERLAPPING, {"budget": 60}),
    (paper_experiment(), {"target": "1e-3", "sequential": True}),
    (PRICED, {"budget": 30}),
    (PRICED, {"target": "1e-3"}),
]


def test_running_out_of_time_is_not_called_out_of_reach():
    checked = parity_experiment([[0], [1], [0, 1]], each(2))
    with pytest.raises(LimitError, match="found in time"):
        plan(checked, target="1e-6", time_limit=0)


def figure(best, goal):
    return best.risk if "budget" in goal else best.observations


@pytest.mark.parametrize(("experiment", "goal"), CASES)
def test_a_search_that_is_cut_anywhere_claims_only_what_is_true(experiment, goal, monkeypatch):
    best = plan(experiment, time_limit=100, **goal)
    assert best.optimal
    monkeypatch.setattr(deadline, "GRACE", 2)
    for looks in (0, 3, 10, 30, 100, 300):
        clock = count()
        monkeypatch.setattr(deadline, "monotonic", clock.__next__)
        try:
            hasty = plan(experiment, time_limit=looks, **goal)
        except LimitError as error:
            assert experiment is PRICED and "`time_limit`" in str(error)
            continue
        assert next(clock) < 2 * looks + 100
        assert hasty.risk == getattr(risk(hasty.experiment), hasty.loss).mean
        assert hasty.risk <= Fraction(goal.get("target", 1))
        assert hasty.observations <= goal.get("budget", hasty.observations)
        is_restricted = hasty.restrictions != best.restrictions
        least = figure(hasty, goal) if hasty.optimal else hasty.bound
        assert is_restricted or least <= figure(best, goal) <= figure(hasty, goal)


@pytest.mark.parametrize("goal", [{"target": "0.02"}, {"budget": 9}])
def test_a_deadline_is_planned_within_the_time_limit(goal, monkeypatch):
    experiment = parity_experiment(each(2), each(2), noises=["1/5", "1/9"])
    options = {"adaptive": True, "loss": "expected_loss", **goal}
    best = plan(experiment, time_limit=100, **options)
    assert best.optimal
    monkeypatch.setattr(deadline, "GRACE", 0)
    results = set()
    for looks in (0, 10, 30, 100, 300, 3000):
        monkeypatch.setattr(deadline, "monotonic", count().__next__)
        try:
            hasty = plan(experiment, time_limit=looks, **options)
        except LimitError as error:
            assert "found in time" in str(error)
            results.add("refused")
            continue
        results.add(hasty.optimal)
        assert hasty.risk <= Fraction(goal.get("target", 1))
        assert hasty.experiment == best.experiment if hasty.optimal else "time" in hasty.doubt
    assert results >= {True, "refused" if "target" in goal else False}
