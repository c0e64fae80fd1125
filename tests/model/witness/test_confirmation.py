"""The adaptive loop with a wrong family, a prior and noise, against brute force."""

import math
import random
from fractions import Fraction

import pytest

from tallygate.model.errors import InputError, LimitError
from tallygate.model.witness import (
    OutcomeTable,
    automata_table,
    best_query,
    cheapest_rows,
    identify,
    score,
)


def bits_table(count=8, bits=3):
    return OutcomeTable(range(count), range(bits), lambda number, bit: number >> bit & 1)


def test_a_truth_outside_the_family_is_never_identified():
    table, chance, hasty = automata_table(cheapest_rows(8)), random.Random(0), 0
    for _ in range(100):
        truth, *family = chance.sample(range(256), 17)

        def world(row, truth=truth):
            return table.outcomes[table.query_place(row)][truth]

        inquiry = identify(table, world, among=family, budget=3)
        assert (inquiry.status, inquiry.confirmed) == ("no candidate fits", False)
        assert identify(table, world, among=family, confirm=True).candidates == ()
        hasty += bool(identify(table, world, among=family, budget=3, confirm=False).candidates)
    assert hasty > 5


@pytest.mark.parametrize("limit", [{"max_queries": 2}, {"total_budget": 2}])
def test_a_confirmation_cut_short_is_no_confirmation(limit):
    short = identify(bits_table(2), lambda bit: 0, **limit)
    assert (short.status, short.confirmed, short.untested) == ("only candidate left", False, 1)
    whole = identify(bits_table(2), lambda bit: 0)
    assert (whole.status, whole.confirmed, whole.untested, whole.cost) == ("identified", True, 0, 3)


def test_scores_and_choices_under_a_prior_follow_the_definitions():
    for seed in range(60):
        chance = random.Random(seed)
        count = chance.randint(2, 7)
        rows = [[chance.randrange(3) for _ in range(count)] for _ in range(5)]
        weights = [chance.randint(1, 20) for _ in range(count)]
        prior = [Fraction(weight, sum(weights)) for weight in weights]
        decisions = {name: [chance.randint(-5, 5) for _ in prior] for name in "xy"}
        table = OutcomeTable(range(count), range(5), rows, range(5))

        def worth(group, prior=prior, decisions=decisions):
            return max(sum(prior[c] * row[c] for c in group) for row in decisions.values())

        keys = {"identification": [], "information": [], "value": []}
        for query, row in enumerate(rows):
            groups = [[c for c in range(count) if row[c] == seen] for seen in set(row)]
            masses = [sum(prior[c] for c in group) for group in groups]
            found = score(table, query, decisions, dict(enumerate(weights)))
            assert found.r_avg == sum(prior[c] * row.count(row[c]) for c in range(count))
            assert found.information == pytest.approx(-sum(p * math.log2(p) for p in masses))
            assert found.value == sum(map(worth, groups)) - worth(range(count))
            keys["identification"].append((found.r_max, found.r_avg))
            keys["information"].append(-round(found.information, 9))
            keys["value"].append(-found.value)
        for objective, ranking in keys.items():
            choice = best_query(table, None, objective, decisions, weights)
            assert choice.query == ranking.index(min(ranking))


def test_the_loop_asks_about_the_likely_candidate_first():
    table = OutcomeTable("abcd", "abcd", lambda candidate, query: candidate == query)
    inquiry = identify(table, "d".__eq__, "information", prior=[1, 1, 1, 3], confirm=False)
    assert inquiry.steps == (("d", True),)
    decisions = {"d": [0, 0, 0, 1], "other": [1, 1, 1, 0]}
    unasked = identify(table, bool, prior=[1, 1, 1, 4], decisions=decisions, max_queries=0)
    assert (unasked.likeliest, unasked.decision) == ("d", "d")


def endings(table, truth, noise, **options):
    """Every run of a few queries on two-valued outcomes, with its exact probability."""
    waiting = [()]
    while waiting:
        flips = waiting.pop()
        script = iter(flips)
        try:
            inquiry = identify(
                table,
                lambda bit, script=script: truth >> bit & 1 ^ next(script),
                noise=noise,
                **options,
            )
        except StopIteration:
            waiting += [(*flips, 0), (*flips, 1)]
        else:
            yield inquiry, math.prod(noise if flip else 1 - noise for flip in flips)


@pytest.mark.parametrize("prior", [None, [1, 1, 6]])
def test_the_error_budget_holds_over_every_run(prior):
    noise, error = Fraction(1, 10), Fraction(1, 10)
    for truth in range(4):  # The last is no candidate.
        runs = list(
            endings(bits_table(3, 2), truth, noise, error=error, prior=prior, max_queries=6)
        )
        assert sum(chance for _, chance in runs) == 1
        if truth < 3:
            wrong = sum(chance for run, chance in runs if truth not in run.candidates)
            assert sum(chance for run, chance in runs if run.confirmed) > 0.5
        else:
            wrong = sum(chance for run, chance in runs if run.confirmed)
        assert 0 < wrong <= error


def test_the_error_budget_holds_where_every_wrong_outcome_favours_one_rival():
    table, chance = OutcomeTable(range(5), ["q"], [range(5)]), random.Random(1)
    runs = [
        identify(table, lambda _: 4 * (chance.random() < 0.3), noise=0.3, error=0.1)
        for _ in range(100)
    ]
    assert sum(run.status == "identified" and run.candidates == (0,) for run in runs) >= 90


@pytest.mark.parametrize(
    ("options", "error", "complaint"),
    [
        ({"noise": 0.5}, InputError, "below 1/2"),
        ({"noise": "0.4999"}, LimitError, "10,000 times"),
        ({"noise": 0.1, "error": 0}, InputError, "`error` is 0"),
        ({"prior": [1]}, InputError, "give 2"),
        ({"prior": {0: 1, 2: 1}}, InputError, "must match"),
        ({"prior": [0, 1]}, InputError, "above 0"),
        ({"objective": "learned"}, InputError, "choose one of"),
    ],
)
def test_bad_options_are_refused(options, error, complaint):
    with pytest.raises(error, match=complaint):
        identify(bits_table(2), lambda bit: 0, **options)
