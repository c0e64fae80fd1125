import itertools
import random
import sys
from fractions import Fraction

import numpy as np
import pytest

from tallygate.model.errors import InputError, LimitError, ToolError
from tallygate.model.witness import cheapest_cover, cover_search


def brute_force(matrix, costs):
    coverable = matrix.any(axis=0)
    return min(
        sum(costs[query] for query in chosen)
        for size in range(len(matrix) + 1)
        for chosen in itertools.combinations(range(len(matrix)), size)
        if (matrix[list(chosen)].any(axis=0) == coverable).all()
    )


def affine_lines(dimension):
    """Points against the lines of a space over three elements: small, and hard for set cover."""
    points = list(itertools.product(range(3), repeat=dimension))
    lines = [
        line
        for line in itertools.combinations(points, 3)
        if all(sum(axis) % 3 == 0 for axis in zip(*line, strict=True))
    ]
    return np.array([[point in line for line in lines] for point in points])


@pytest.mark.parametrize("solver_only", [False, True])
def test_random_covers_match_brute_force(solver_only, monkeypatch):
    if solver_only:
        monkeypatch.setattr(cover_search, "_SEARCH_STEPS", 0)
    for seed in range(60):
        chance = random.Random(seed)
        matrix = np.random.default_rng(seed).random((chance.randint(1, 9), 14)) < 0.35
        costs = [Fraction(chance.randint(0, 9), chance.randint(1, 3)) for _ in matrix]
        found = cheapest_cover(matrix, costs)
        assert found.proved_cheapest
        assert found.cost == sum(costs[q] for q in found.queries) == brute_force(matrix, costs)
        missed = np.flatnonzero(~matrix[list(found.queries)].any(axis=0))
        assert tuple(missed) == found.uncovered == tuple(np.flatnonzero(~matrix.any(axis=0)))


def test_an_unfinished_search_is_marked_and_still_covers():
    matrix = affine_lines(4)
    found = cheapest_cover(matrix, time_limit=0.2)
    assert matrix[list(found.queries)].any(axis=0).all()
    # The largest cap set in four dimensions has 20 of the 81 points.
    assert found.lower_bound < 81 - 20 <= found.cost
    assert not found.proved_cheapest


def test_only_a_hard_cover_needs_the_solver(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.sat.python.cp_model", None)
    assert cheapest_cover(affine_lines(2)).cost == 9 - 4
    assert not cheapest_cover(affine_lines(4), time_limit=0).proved_cheapest
    with pytest.raises(ToolError, match="'solve' extra"):
        cheapest_cover(affine_lines(4))


def test_costs_too_fine_for_the_solver_keep_a_true_bound(monkeypatch):
    monkeypatch.setattr(cover_search, "_SEARCH_STEPS", 0)
    matrix = affine_lines(2)
    costs = [1 + Fraction(point, 10**30) for point in range(9)]
    found = cheapest_cover(matrix, costs)
    assert 4.99 < found.lower_bound <= brute_force(matrix, costs) <= found.cost < 5.01


def test_nothing_to_cover():
    assert cheapest_cover(np.zeros((3, 0), bool)).queries == ()
    assert cheapest_cover(np.zeros((0, 2), bool)).uncovered == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (([[1, 0], [1]],), "a row for each query"),
        (([[1, 2]],), "true or false"),
        (([[1]], [1, 2]), "2 costs for 1 queries"),
        (([[1]], [-1]), "0 or more"),
        (([[1]], [float("nan")]), "not a number"),
        (([[1]], [1], float("nan")), "time limit"),
    ],
)
def test_bad_covers_are_refused(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        cheapest_cover(*arguments)


def test_a_huge_exponent_is_refused_and_not_worked_out():
    with pytest.raises(LimitError, match="400 digits"):
        cheapest_cover([[1]], ["1e999999999"])
