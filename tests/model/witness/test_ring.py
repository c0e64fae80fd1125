"""Automata of any radius, against rows that are listed and run one cell at a time."""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction
from functools import partial

import pytest

from tallygate.model.errors import InputError, LimitError
from tallygate.model.witness import RingAutomata, automata_table, identify, nearby_rules

HEURISTICS = ["random", "sampled", "coverage", "learned", "beam"]


def step(rule, radius, row):
    ring = row[-radius:] + row + row[:radius]
    windows = (ring[at : at + 2 * radius + 1] for at in range(len(row)))
    return "".join(str(rule >> int(window, 2) & 1) for window in windows)


def small_problem(seed):
    """A ring, its radius, a budget, and every row that is allowed, with its cost."""
    chance = random.Random(seed)
    radius, width = chance.randint(1, 3), chance.randint(7, 8)
    rules = nearby_rules(chance.getrandbits(2 << 2 * radius), radius, 2, chance.randint(2, 9), seed)
    forbidden = chance.sample(range(width), chance.randint(0, 3))
    costs = [Fraction(chance.randint(0, 6), 2) for _ in range(width)]
    rows = {
        "".join(map(str, cells)): sum(itertools.compress(costs, cells))
        for cells in itertools.product((0, 1), repeat=width)
        if not any(cells[at] for at in forbidden)
    }
    ring = RingAutomata(rules, radius, width, forbidden=forbidden, costs=costs)
    return ring, radius, chance.randint(0, 8), rows


def test_radius_one_numbers_rules_as_the_elementary_automata_do():
    rows = ["00010111", "01100100"]
    assert RingAutomata(range(256), 1, 8).table(rows).outcomes == automata_table(rows).outcomes
    assert RingAutomata([0], 1, 7).step(30, "0001000") == "0011100"


def test_exact_choosers_match_brute_force_and_the_others_stay_within_it():
    for seed in range(25):
        ring, radius, budget, rows = small_problem(seed)
        sizes = {
            row: Counter(step(rule, radius, row) for rule in ring.candidates).values()
            for row, cost in rows.items()
            if cost <= budget
        }
        keys = {
            "identification": lambda sizes: (max(sizes), sum(size**2 for size in sizes)),
            "information": lambda sizes: math.prod(size**size for size in sizes),
        }
        for objective, key in keys.items():
            choice = ring.choose_row(budget, objective)
            best = min((key(sizes[row]), rows[row]) for row in sizes)
            assert (key(sizes[choice.query]), choice.cost) == best
        for chooser in HEURISTICS:
            choice = ring.choose_row(budget, chooser)
            assert (choice.r_max, choice.cost) == (max(sizes[choice.query]), rows[choice.query])


@pytest.mark.parametrize("chooser", [None, *HEURISTICS])
def test_the_loop_leaves_exactly_the_rules_that_no_affordable_row_separates(chooser):
    for seed in range(15):
        ring, radius, budget, rows = small_problem(seed)
        truth = ring.candidates[-1]

        def alike(tried, ring=ring, radius=radius, truth=truth):
            return tuple(
                rule
                for rule in ring.candidates
                if all(step(rule, radius, row) == step(truth, radius, row) for row in tried)
            )

        inquiry = identify(ring, partial(step, truth, radius), chooser, budget=budget)
        assert inquiry.candidates == alike([row for row in rows if rows[row] <= budget])
        assert all(rows[row] <= budget for row, _ in inquiry.steps)
        if len(inquiry.candidates) > 1:
            assert (inquiry.status == "inseparable") == (alike(rows) == inquiry.candidates)


def test_a_rule_is_identified_only_once_every_neighbourhood_is_seen():
    """The truth differs from the candidate 0 only on 11111, which costs 5."""
    ring, world = RingAutomata([0, 1], 2, 12), partial(step, 1 << 31, 2)
    poor = identify(ring, world, budget=4)
    assert (poor.status, poor.confirmed, poor.untested) == ("only candidate left", False, 1)
    assert identify(ring, world, budget=5).status == "no candidate fits"
    assert identify(ring, partial(step, 0, 2), budget=5).status == "identified"


def test_constructed_rows_beat_random_ones_where_rows_cannot_be_listed():
    rules = nearby_rules(random.Random(1).getrandbits(128), 3, 3, 300)
    ring = RingAutomata(rules, 3, 40, forbidden=range(0, 40, 9))
    left = {chooser: ring.choose_row(12, chooser).r_avg for chooser in HEURISTICS}
    assert max(left["coverage"], left["learned"], left["beam"]) < left["sampled"] < left["random"]
    with pytest.raises(LimitError, match="lists every row"):
        ring.choose_row(12, "information")
    inquiry = identify(ring, partial(step, rules[7], 3), budget=12)
    assert (inquiry.status, inquiry.candidates) == ("identified", (rules[7],))
    assert inquiry.objective == "coverage"


def test_noisy_cells_keep_the_error_budget():
    chance, rules = random.Random(0), nearby_rules(110, 1, 1, 6)
    ring, wrong = RingAutomata(rules, 1, 8), 0
    for run in range(40):
        truth = rules[run % 6] if run % 2 else 110 ^ 3

        def world(row, truth=truth):
            return "".join(str(int(one) ^ (chance.random() < 0.2)) for one in step(truth, 1, row))

        inquiry = identify(ring, world, noise=0.2, error=0.05, confirm=True)
        wrong += inquiry.candidates != ((truth,) if run % 2 else ())
    assert wrong <= 2


def test_nearby_rules_are_distinct_and_near():
    assert sorted(nearby_rules(0, 1, 2, 37)) == [n for n in range(256) if n.bit_count() <= 2]


@pytest.mark.parametrize(
    ("job", "complaint"),
    [
        (lambda: RingAutomata([256], 1, 8), "no rule of this"),
        (lambda: RingAutomata([1, 1], 1, 8), "only once"),
        (lambda: RingAutomata([1], 6, 20), "from 1 to 5"),
        (lambda: RingAutomata([1], 2, 4), "from 5 to"),
        (lambda: RingAutomata([1], 1, 4, forbidden=[4]), "from 0 to 3"),
        (lambda: RingAutomata([1], 1, 4, costs=[1]), "give 4"),
        (lambda: RingAutomata([1], 1, 4, forbidden=[0]).table(["1000"]), "forbidden cell"),
        (lambda: RingAutomata([1], 1, 4).choose_row(objective="value"), "decisions"),
        (lambda: identify(RingAutomata([1], 1, 4), lambda row: "10"), "4 cells"),
        (lambda: nearby_rules(0, 1, 1, 10), "from 1 to 9"),
    ],
)
def test_bad_rings_are_refused(job, complaint):
    with pytest.raises(InputError, match=complaint):
        job()
