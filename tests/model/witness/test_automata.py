import itertools
import math
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest

from tallygate.model.errors import InputError, LimitError
from tallygate.model.witness import (
    automata_table,
    best_query,
    cheapest_rows,
    cheapest_suite,
    compare_choosers,
    identify,
    neighbourhood_decisions,
    score,
    survey_automata,
)


def windows(row):
    return [row[place - 1] + row[place] + row[(place + 1) % len(row)] for place in range(len(row))]


def step(rule, row):
    return "".join(str(rule >> int(window, 2) & 1) for window in windows(row))


def all_rows(width):
    return ["".join(cells) for cells in itertools.product("01", repeat=width)]


@pytest.mark.parametrize("method", ["coverage", "exhaustive"])
def test_the_published_width_eight_figures(method):
    survey = survey_automata(8, method=method)
    assert [point.worst for point in survey.frontier[:5]] == [128, 16, 8, 2, 1]
    means = [128, 16, Fraction(80, 7), Fraction(40, 7), Fraction(40, 7)]
    assert [point.mean for point in survey.frontier[:5]] == means
    assert [len(set(windows(point.row))) for point in survey.frontier[:5]] == [1, 4, 5, 7, 8]
    assert (survey.query_classes, survey.universal_rows) == (21, 16)
    assert survey.pair_profile == (16_384, 14_336, 1_792, 128)


def test_every_class_has_two_to_the_unexposed_neighbourhoods():
    table = automata_table(cheapest_rows(8))
    assert len(table.queries) == 21
    for row in table.queries:
        found = score(table, row)
        assert found.r_max == found.r_avg == 2 ** (8 - len(set(windows(row))))


def test_width_twenty_has_the_published_number_of_universal_rows():
    assert survey_automata(20).universal_rows == 565_790


@pytest.mark.parametrize("width", range(1, 13))
def test_both_methods_agree_on_random_families(width):
    chance = random.Random(width)
    for size in (1, 2, 5, 40):
        rules = chance.sample(range(256), size)
        counted, searched = (
            survey_automata(width, rules),
            survey_automata(width, rules, "exhaustive"),
        )
        assert replace(counted, frontier=(), method="") == replace(searched, frontier=(), method="")
        for one, other in zip(counted.frontier, searched.frontier, strict=True):
            assert (one.cost, one.worst, one.mean) == (other.cost, other.worst, other.mean)
            for row in (one.row, other.row):
                assert (len(row), row.count("1")) == (width, one.cost)
                assert max(Counter(step(rule, row) for rule in rules).values()) == one.worst


@pytest.mark.parametrize("width", range(1, 12))
def test_cheapest_rows_are_the_cheapest_of_every_coverage(width):
    least = {}
    for row in sorted(all_rows(width), key=lambda row: row.count("1")):
        least.setdefault(frozenset(windows(row)), row.count("1"))
    assert {frozenset(windows(row)): row.count("1") for row in cheapest_rows(width)} == least


def test_width_256_against_a_recurrence():
    # Only 111 tells these rules apart, and rings without it follow the tribonacci recurrence.
    without = [3, 1, 3]
    while len(without) <= 256:
        without.append(sum(without[-3:]))
    survey = survey_automata(256, [0, 128])
    assert survey.universal_rows == 2**256 - without[256]
    assert survey.frontier[3].mean == 2 - Fraction(256, math.comb(256, 3))


def test_more_neighbourhoods_can_identify_less():
    rules = [0, 64, 128, 192]
    table = automata_table(cheapest_rows(8), rules)
    choice = best_query(table, budget=3)
    assert (choice.query, choice.r_max) == ("00000111", 1)
    assert score(table, "00001011").r_max == 2
    assert len(set(windows("00001011"))) > len(set(windows("00000111")))


def test_information_and_value_prefer_different_rows():
    rules = [0, 4, 32, 36, 128, 132, 160, 164]
    table = automata_table([row for row in all_rows(8) if row.count("1") == 3], rules)
    decisions = neighbourhood_decisions("111", rules)
    curious = best_query(table, 3, "information", decisions)
    assert (curious.query, curious.information, curious.value) == ("00001011", 2, 0)
    useful = best_query(table, 3, "value", decisions)
    assert (useful.query, useful.information, useful.value) == ("00000111", 1, Fraction(1, 2))


def test_the_loop_finds_a_rule_or_rejects_the_family():
    table = automata_table(cheapest_rows(9))
    for rule in (0, 30, 110, 184):
        inquiry = identify(table, lambda row, rule=rule: step(rule, row), budget=3)
        assert inquiry.candidates == (rule,)
    # A shift by two cells reaches farther than any elementary rule.
    assert identify(table, lambda row: row[2:] + row[:2]).status == "no candidate fits"


def test_the_cheapest_suite_is_one_de_bruijn_row():
    suite = cheapest_suite(automata_table(cheapest_rows(8)))
    assert (suite.cost, suite.proved_cheapest) == (4, True)


def test_constructed_rows_beat_random_ones_on_held_out_sets():
    table = automata_table(all_rows(8), range(0, 256, 3))
    exact, information, blind = compare_choosers(table, 16, trials=60, budget=3)
    assert max(exact.remaining, information.remaining) < blind.remaining
    assert min(exact.identified, information.identified) > blind.identified


@pytest.mark.parametrize(
    ("arguments", "error", "complaint"),
    [
        ((0,), InputError, "1 or more"),
        ((8.5,), InputError, "whole number"),
        ((10**9,), LimitError, "limit is 1,024"),
        ((24, [0], "exhaustive"), LimitError, "limit is 16"),
        ((8, [256]), InputError, "0 to 255"),
        ((8, [1.0]), InputError, "0 to 255"),
        ((8, [3, 3]), InputError, "listed twice"),
        ((8, []), InputError, "no rules"),
        ((8, [0], "guess"), InputError, "coverage or exhaustive"),
    ],
)
def test_bad_surveys_are_refused(arguments, error, complaint):
    with pytest.raises(error, match=complaint):
        survey_automata(*arguments)
