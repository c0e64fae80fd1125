"""The engine against the paper's definitions, written out directly."""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from tallygate.model.errors import InputError, LimitError
from tallygate.model.witness import (
    OutcomeTable,
    best_query,
    cheapest_suite,
    cheapest_witness,
    compare_choosers,
    identify,
    pair_profile,
    pairs,
    score,
)


def random_problem(seed):
    chance = random.Random(seed)
    count, queries = chance.randint(1, 9), chance.randint(1, 7)
    rows = [[chance.randrange(chance.randint(1, 4)) for _ in range(count)] for _ in range(queries)]
    costs = [Fraction(chance.randint(0, 6), 2) for _ in rows]
    decisions = {name: [Fraction(chance.randint(-9, 5), 3) for _ in range(count)] for name in "xyz"}
    table = OutcomeTable(range(count), range(queries), np.array(rows) if seed % 2 else rows, costs)
    return table, rows, costs, decisions


def classes(row):
    return sorted({tuple(c for c, other in enumerate(row) if other == seen) for seen in row})


def value_of(row, decisions):
    def best(group):
        return max(sum(utility[c] for c in group) for utility in decisions.values())

    return (sum(map(best, classes(row))) - best(range(len(row)))) / len(row)


def test_scores_and_best_queries_follow_the_definitions():
    for seed in range(150):
        table, rows, costs, decisions = random_problem(seed)
        keys = {"identification": [], "information": [], "value": []}
        for query, (row, cost) in enumerate(zip(rows, costs, strict=True)):
            sizes = [len(group) for group in classes(row)]
            found = score(table, query, decisions)
            assert table.partition(query) == classes(row)
            assert found.r_max == max(sizes)
            assert found.r_avg == Fraction(sum(size**2 for size in sizes), len(row))
            shares = [size / len(row) for size in sizes]
            assert found.information == pytest.approx(-sum(p * math.log2(p) for p in shares))
            assert found.value == value_of(row, decisions)
            keys["identification"].append((found.r_max, found.r_avg, cost))
            keys["information"].append((math.prod(size**size for size in sizes), cost))
            keys["value"].append((-found.value, cost))
        budget = sorted(costs)[len(costs) // 2]
        for objective, ranking in keys.items():
            choice = best_query(table, budget, objective, decisions)
            assert choice.objective == objective
            assert ranking[choice.query] == min(key for key in ranking if key[-1] <= budget)


def test_equal_information_from_different_shapes_goes_to_the_cheaper_query():
    rows = [[0, 0, 0, 0, 1, 2, 3, 4], [0, 0, 1, 1, 2, 2, 3, 3]]
    for costs, cheaper in (([1, 2], "a"), ([2, 1], "b")):
        table = OutcomeTable(range(8), "ab", rows, costs)
        assert best_query(table, objective="information").query == cheaper


def test_huge_utilities_stay_exact():
    table = OutcomeTable("ab", ["q"], [[0, 1]])
    assert score(table, "q", {0: [10**30 + 1, 0], 1: [0, 10**30 + 1]}).value * 2 == 10**30 + 1


def test_query_classes_and_pair_witnesses_match_brute_force():
    for seed in range(100):
        table, rows, costs, _ = random_problem(seed)
        expected = {}
        for query, row in enumerate(rows):
            expected.setdefault(tuple(classes(row)), set()).add(query)
        assert {(frozenset(each.queries), each.cost) for each in table.query_classes()} == {
            (frozenset(alike), min(costs[q] for q in alike)) for alike in expected.values()
        }
        profile = Counter()
        for a, b in itertools.combinations(table.candidates, 2):
            least = min((costs[q] for q, row in enumerate(rows) if row[a] != row[b]), default=None)
            profile[least] += 1
            witness = cheapest_witness(table, a, b)
            assert (witness and witness.cost) == least
            assert witness is None or rows[witness.query][a] != rows[witness.query][b]
        assert pair_profile(table).inseparable == profile.pop(None, 0)
        assert pair_profile(table).pairs_by_cost == profile


@pytest.mark.parametrize("as_if_large", [False, True])
def test_suites_match_brute_force(as_if_large, monkeypatch):
    if as_if_large:
        monkeypatch.setattr(pairs, "_PAIRS_A_ROUND", 2)
        monkeypatch.setattr(pairs, "_GREEDY_CELLS", 0)
    for seed in range(80):
        table, rows, costs, _ = random_problem(seed)

        def left_by(chosen, rows=rows):
            return classes([tuple(rows[q][c] for q in chosen) for c in range(len(rows[0]))])

        finest = left_by(table.queries)
        least = min(
            sum(costs[q] for q in chosen)
            for size in range(len(rows) + 1)
            for chosen in itertools.combinations(table.queries, size)
            if left_by(chosen) == finest
        )
        suite = cheapest_suite(table)
        assert (suite.cost, suite.proved_cheapest) == (least, True)
        assert left_by(suite.queries) == finest
        assert list(suite.inseparable) == [group for group in finest if len(group) > 1]


def test_a_suite_for_eight_million_pairs():
    # Each bit costs 2 alone, and 3 with its neighbour.
    masks = [1 << bit for bit in range(12)] + [3 << bit for bit in range(11)]
    outcomes = np.array(masks)[:, None] & np.arange(4096)
    suite = cheapest_suite(OutcomeTable(range(4096), masks, outcomes, [2] * 12 + [3] * 11))
    assert (suite.cost, suite.proved_cheapest) == (18, True)


@pytest.mark.parametrize("objective", ["identification", "information", "random"])
def test_the_loop_ends_with_exactly_the_candidates_like_the_truth(objective):
    for seed in range(60):
        table, rows, costs, _ = random_problem(seed)
        truth = seed % len(table.candidates)
        inquiry = identify(table, [row[truth] for row in rows].__getitem__, objective)
        alike = tuple(c for c in table.candidates if all(row[c] == row[truth] for row in rows))
        assert (inquiry.objective, inquiry.candidates) == (objective, alike)
        assert inquiry.status == ("identified" if len(alike) == 1 else "inseparable")
        assert inquiry.cost == sum(costs[query] for query, _ in inquiry.steps)


def bits_table():
    return OutcomeTable(range(8), range(3), lambda number, bit: number >> bit & 1, [1, 2, 3])


def test_the_loop_reports_a_wrong_family():
    inquiry = identify(bits_table(), lambda bit: "smoke")
    assert (inquiry.status, inquiry.candidates) == ("no candidate fits", ())
    truth = {0: 1, 1: 0, 2: 1}.get
    assert identify(bits_table(), truth, among=[0, 1]).status == "no candidate fits"
    hasty = identify(bits_table(), truth, among=[0, 1], confirm=False)
    assert (hasty.status, hasty.confirmed, hasty.untested) == ("only candidate left", False, 2)
    assert identify(bits_table(), truth, among=[0, 1], confirm=True).status == "no candidate fits"
    assert identify(bits_table(), truth, among=[0, 5], confirm=True).candidates == (5,)


@pytest.mark.parametrize("limit", [{"budget": 2}, {"total_budget": 5}, {"max_queries": 2}])
def test_the_loop_keeps_its_budgets(limit):
    inquiry = identify(bits_table(), lambda bit: 0, **limit)
    assert (inquiry.status, inquiry.candidates, inquiry.cost) == ("out of budget", (0, 4), 3)


def test_the_loop_decides_even_where_no_single_query_has_value():
    parity = [(number ^ number >> 1) & 1 for number in range(8)]
    decisions = {"odd": parity, "even": [1 - bit for bit in parity]}
    inquiry = identify(bits_table(), lambda bit: 1 >> bit, "value", decisions=decisions)
    assert (inquiry.status, inquiry.decision, inquiry.candidates) == ("decided", "odd", (1, 5))


def test_choosers_are_compared_at_equal_budgets():
    rows = [list(range(6)), [0] * 6, [0] * 6, list(range(6))]
    table = OutcomeTable(range(6), "abcd", rows, [1, 1, 1, 9])
    exact, information, blind = compare_choosers(table, 4, trials=300, budget=1)
    assert (exact.objective, exact.identified, exact.remaining) == ("identification", 1, 1)
    assert (information.objective, information.identified) == ("information", 1)
    assert blind.identified == pytest.approx(1 / 3, abs=0.08)
    assert blind.remaining == 4 - 3 * blind.identified
    assert exact.cost == information.cost == blind.cost == 1


@pytest.mark.parametrize(
    ("job", "complaint"),
    [
        (lambda: OutcomeTable([], "q", [[]]), "at least one candidate"),
        (lambda: OutcomeTable("aa", "q", [[0, 1]]), "candidate 'a' is listed twice"),
        (lambda: OutcomeTable([[1]], "q", [[0]]), "unhashable"),
        (lambda: OutcomeTable("ab", "q", [[0]]), "outcomes of 'q' number 1; give 2"),
        (lambda: OutcomeTable("ab", "qr", [[0, 1]]), "one for each query"),
        (lambda: OutcomeTable("ab", "q", [{"a": 0, "b": 0}]), "must be a list"),
        (lambda: OutcomeTable("ab", "q", [[[0], [1]]]), "unhashable"),
        (lambda: OutcomeTable("ab", "q", np.array([[0, np.nan]])), "NaN"),
        (lambda: OutcomeTable("ab", "q", [[0, 1]], [-1]), "cost of query 'q' is -1"),
        (lambda: OutcomeTable("ab", "q", [[0, 1]], [math.inf]), "not a number"),
        (lambda: best_query(bits_table(), "1/2"), "cheapest query costs 1"),
        (lambda: best_query(bits_table(), objective="fun"), "choose one of"),
        (lambda: best_query(bits_table(), objective="value"), "needs a table of decisions"),
        (lambda: score(bits_table(), 0, {"go": [1]}), "utilities of 'go'"),
        (lambda: score(bits_table(), 7), "not a query"),
        (lambda: cheapest_witness(bits_table(), 0, 8), "not a candidate"),
        (lambda: identify(bits_table(), lambda bit: [0]), "unhashable"),
        (lambda: compare_choosers(bits_table(), 9), "give 1 to 8"),
    ],
)
def test_bad_tables_are_refused(job, complaint):
    with pytest.raises(InputError, match=complaint):
        job()


def test_large_jobs_are_refused_before_any_work():
    with pytest.raises(LimitError, match="25,000,000 outcomes"):
        OutcomeTable(range(5000), range(5000), lambda *_: pytest.fail("an outcome was computed"))
    with pytest.raises(LimitError, match="candidate list"):
        OutcomeTable(range(10**12), "q", max)
    with pytest.raises(LimitError, match="trials"):
        compare_choosers(bits_table(), 2, trials=10**9)


def test_the_random_chooser_spends_what_the_exact_one_does():
    """Of the two queries at the exact chooser's cost, one identifies. No cheap one does."""
    rows = [list(range(6)), [0] * 6, *[[0] * 6] * 8]
    table = OutcomeTable(range(6), range(10), rows, [2, 2, *[1] * 8])
    exact, _, blind = compare_choosers(table, 4, trials=300, budget=2, max_queries=3)
    assert (blind.cost, blind.queries) == (exact.cost, exact.queries) == (2, 1)
    assert blind.identified == pytest.approx(1 / 2, abs=0.08)
