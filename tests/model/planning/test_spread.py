"""Plans under a spread of rates, and with an outer code, against sums written out here."""

from fractions import Fraction
from itertools import count, product
from math import exp, lgamma, log

import pytest
from brute_force import majority_error, more_than
from parity_experiments import each, parity_experiment

from tallygate.model import risk
from tallygate.model.errors import ExperimentError, InputError, LimitError
from tallygate.model.planning import plan

CELLS = {"0": "0.7", "0.05": "0.2", "0.3": "0.09", "0.5": "0.01"}


def spread(shares):
    return {"rates": list(shares), "shares": list(shares.values())}


def cells(shares, channels=1, repeats=5):
    one = parity_experiment(each(1), each(1), noises=[spread(shares)], repeats=[repeats])
    return one.replace(channels=channels)


def error(shares, votes):
    return sum(Fraction(shares[rate]) * majority_error(votes, Fraction(rate)) for rate in shares)


@pytest.mark.parametrize(("tolerate", "target"), [(0, "0.3"), (4, "1e-4"), (9, "1e-9")])
def test_the_fewest_sweeps_before_an_outer_code(tolerate, target):
    def failure(votes):
        return more_than(tolerate, 64, error(CELLS, votes))

    votes = next(votes for votes in count(1, 2) if failure(votes) <= Fraction(target))
    best = plan(cells(CELLS, 64), target=target, tolerate=tolerate)
    assert (best.repeats, best.optimal, best.exact) == ([votes], True, True)
    assert (best.risk, best.channel_risk) == (failure(votes), error(CELLS, votes))
    assert plan(cells(CELLS, 64), target=best.risk, tolerate=tolerate).repeats == [votes]
    assert plan(cells(CELLS, 64), budget=votes + 1, tolerate=tolerate).risk == best.risk


def test_a_target_below_the_floor_names_it_and_the_least_outer_code():
    def least_code(each):
        return next(wrong for wrong in count() if more_than(wrong, 64, each) < Fraction("1e-6"))

    floor = Fraction(1, 200)
    least, at_own = least_code(floor), least_code(error(CELLS, 5))
    with pytest.raises(ExperimentError) as refusal:
        plan(cells(CELLS, 64), target="1e-6")
    message = str(refusal.value)
    rounded_down = int(more_than(0, 64, floor) * 10**9)
    assert f"stays above 0.{rounded_down} " in message
    assert "drop the unstable cells" in message
    assert f"`tolerate={least}` at the least, and `tolerate={at_own}` with" in message
    assert plan(cells(CELLS, 64), target="1e-6", tolerate=least).risk <= Fraction("1e-6")
    with pytest.raises(ExperimentError, match="stays above"):
        plan(cells(CELLS, 64), target="1e-6", tolerate=least - 1)


@pytest.mark.parametrize(
    ("experiment", "options", "kind", "words"),
    [
        (cells(CELLS), {"target": "0.005"}, ExperimentError, "stays above 0.005 "),
        (cells(CELLS), {"sequential": True}, ExperimentError, "stays above 0.005 "),
        (cells(CELLS, 1 << 20), {}, ExperimentError, "stays above 0.999999999 "),
        (cells({"0": "0.9", "0.5": "0.1"}), {}, ExperimentError, "cannot be less than 0.05"),
        (cells({"0": "0.9", "0.49999": "0.1"}), {}, LimitError, "still at least 0.04"),
        (cells({"0": "0.9", "0.49": "0.1"}), {"max_repeats": 999}, ExperimentError, "than 0.026"),
        (cells(CELLS, 8), {"tolerate": 8}, ExperimentError, "less than the number of channels"),
        (cells(CELLS, 8), {"tolerate": -1}, InputError, "whole number"),
        (cells(CELLS, 8), {"tolerate": 1, "loss": "mechanism"}, ExperimentError, "any_channel"),
    ],
)
def test_refusals_need_no_search(experiment, options, kind, words):
    with pytest.raises(kind, match=words):
        plan(experiment, **{"target": "1e-6", "time_limit": 0} | options)


def test_a_dependent_group_has_a_floor_too():
    """One bit is read by two probes. It is a guess where both have the rate 1/2."""
    twice = parity_experiment([[0], [0]], each(1), noises=[spread({"0.1": 9, "0.5": 1})])
    with pytest.raises(ExperimentError, match=r"stays above 0\.00(5|49999)"):
        plan(twice, target="0.004", time_limit=0)


def test_thousands_of_votes_for_thousands_of_cells():
    def failure(votes):
        """Of the cells at 0.47; the others are far too stable to matter."""
        logs = (
            lgamma(votes + 1) - lgamma(k + 1) - lgamma(votes - k + 1) + k * log(0.47 / 0.53)
            for k in range(votes // 2 + 1, votes + 1)
        )
        return 4096 * 0.01 * sum(exp(one + votes * log(0.53)) for one in logs)

    best = plan(cells({"0.001": "0.9", "0.2": "0.09", "0.47": "0.01"}, 4096), target="1e-6")
    (votes,) = best.repeats
    assert (best.optimal, best.exact) == (True, False)
    assert failure(votes) <= 1e-6 < failure(votes - 2)
    assert float(best.risk) == pytest.approx(failure(votes), rel=1e-5)


@pytest.mark.parametrize("budget", ["4.5", "7", "9.3"])
def test_leads_and_caps_under_a_spread(budget):
    """Every lead and cap, odd or even, is scored on each block alone."""
    noises, longest = [spread(CELLS), spread({"0.1": 1, "0.4": 1})], 8
    menus = []
    for noise in noises:
        one = parity_experiment(each(1), each(1), noises=[noise])
        block = one.schedule[0].to_table(None)
        settings = [(lead, cap) for cap in range(1, longest + 1) for lead in range(1, cap + 1)]
        scored = (
            risk(one.replace(schedule=[block | {"lead": lead, "repeats": cap}]))
            for lead, cap in settings
        )
        menus.append([(one.observations, one.any_diagnosis.exact) for one in scored])
    least = min(
        1 - (1 - first[1]) * (1 - second[1])
        for first, second in product(*menus)
        if first[0] + second[0] <= Fraction(budget)
    )
    both = parity_experiment(each(2), each(2), noises=noises)
    best = plan(both, budget=budget, sequential=True, max_repeats=longest)
    assert (best.risk, best.optimal) == (least, True)
    assert best.observations == risk(best.experiment).observations


def test_a_long_sequential_plan_cut_short_is_bounded_by_the_floor():
    hasty = plan(cells(CELLS), budget=60, sequential=True, time_limit=0)
    assert (hasty.optimal, hasty.bound) == (False, Fraction(1, 200))
