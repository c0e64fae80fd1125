"""Budgets large enough that the bounds do the work, against sums over every error pattern."""

import random
from fractions import Fraction
from itertools import product
from math import exp, prod

import gmpy2
import numpy as np
import pytest
from brute_force import majority_error
from experiments import example
from parity_experiments import each, parity_experiment
from sweeps import seeds

from tallygate.model import ReferenceController, paper_experiment
from tallygate.model.errors import ExperimentError, InputError, LimitError
from tallygate.model.experiment.noise import Noise
from tallygate.model.planning import compare_allocations, plan, risk_curve, solver
from tallygate.model.planning.vote_menu import log_errors
from tallygate.model.risks import risk
from tallygate.model.risks.block_errors import vote_errors


def walk(flip, lead, cap):
    """The mean length and the error of a race, step by step. Without a cap, the gambler's ruin."""
    if cap is None:
        error = flip**lead / (flip**lead + (1 - flip) ** lead)
        return lead * (1 - 2 * error) / (1 - 2 * flip), error
    running, length, error = {0: 1}, 0, 0
    for _ in range(cap):
        length += sum(running.values())
        moved = dict.fromkeys(range(-lead, lead + 1), 0)
        for at, chance in running.items():
            moved[at + 1] += chance * (1 - flip)
            moved[at - 1] += chance * flip
        error += moved.pop(-lead)
        running = {at: chance for at, chance in moved.items() if at < lead}
    return length, error + sum(chance for at, chance in running.items() if at < 0) + running[0] / 2


def losses_of(errors, diagnoses, queries):
    """By loss, its value for each row of block errors."""
    patterns = np.array(list(product((0, 1), repeat=errors.shape[1])))
    chances = np.ones((len(errors), 1))
    for column in errors.T:
        chances = (chances[:, :, None] * np.c_[1 - column, column][:, None]).reshape(
            len(errors), -1
        )

    def wrong(parities):
        return np.array([patterns[:, parity].sum(axis=1) % 2 for parity in parities])

    return {
        "hamming": chances @ np.mean([wrong(query).mean(axis=0) for query in queries], axis=0),
        "vector": chances @ np.mean([wrong(query).max(axis=0) for query in queries], axis=0),
        "diagnosis": (chances @ wrong(diagnoses).T).max(axis=1),
        "any_diagnosis": chances @ wrong(diagnoses).max(axis=0),
    }


def random_parities(rng, size, copies=1):
    def some(count):
        drawn = [rng.sample(range(size), rng.randint(1, min(size, 3))) for _ in range(count)]
        return [[[at + size * copy for at in one] for one in drawn] for copy in range(copies)]

    diagnoses = [one for copy in some(rng.randint(1, 3)) for one in copy]
    return diagnoses, [copy for _ in range(rng.randint(1, 3)) for copy in some(2)]


def check_fixed(seed, size, copies, steps):
    rng = random.Random(seed)
    diagnoses, queries = random_parities(rng, size, copies)
    flips = [Fraction(rng.choice([5, 20, 20, 20, 40]), 100) for _ in range(size)] * copies
    experiment = parity_experiment(each(len(flips)), diagnoses, queries, flips)
    extras = np.zeros((1, 0), int)
    for _ in flips:
        extras = np.c_[extras.repeat(steps + 1, 0), np.tile(np.arange(steps + 1), len(extras))]
        extras = extras[extras.sum(axis=1) <= steps]
    tables = [[float(majority_error(1 + 2 * k, flip)) for k in range(steps + 1)] for flip in flips]
    errors = np.array(tables)[np.arange(len(flips)), extras]
    for loss, values in losses_of(errors, diagnoses, queries).items():
        budget = len(flips) + 2 * steps
        best = plan(experiment, budget=budget, loss=loss)
        assert best.optimal
        assert float(best.risk) == pytest.approx(values.min(), rel=1e-11, abs=0)
        hasty = plan(experiment, budget=budget, loss=loss, time_limit=0)
        assert hasty.risk == best.risk if hasty.optimal else hasty.bound <= best.risk <= hasty.risk
        target = values.min() * rng.uniform(1.01, 3)
        fewest = len(flips) + 2 * extras[values <= target].sum(axis=1).min()
        cheapest = plan(experiment, target=Fraction(min(target, 1)), loss=loss)
        assert (cheapest.observations, cheapest.optimal) == (fewest, True)


@pytest.mark.parametrize("seed", seeds(4, 8))
def test_deep_budgets(seed):
    check_fixed(seed, size=4 + seed % 2, copies=1, steps=20 - 6 * (seed % 2))


@pytest.mark.parametrize("seed", seeds(3, 6))
def test_copies_of_a_part_solved_part_by_part(seed, monkeypatch):
    monkeypatch.setattr(solver, "_NODES_BEFORE_FOLDING", 0)
    check_fixed(seed, size=2 + seed % 2, copies=3 - seed % 2, steps=9)


def check_sequential(seed):
    rng = random.Random(seed)
    diagnoses, queries = random_parities(rng, 3)
    flips = [Fraction(rng.choice([10, 20, 30]), 100) for _ in range(3)]
    experiment = parity_experiment(each(3), diagnoses, queries, flips)
    budget, longest = rng.randint(6, 13) + 0.1234, rng.choice([None, 6, 9])
    menus = []
    for flip in map(float, flips):
        options = set()
        for lead in range(1, 12):
            last = walk(flip, lead, longest and longest - 1 + longest % 2)
            capped = (walk(flip, lead, cap) for cap in range(1, longest or 45))
            options |= {last, *(one for one in capped if one[0] <= last[0] - 0.01)}
        front = []
        for option in sorted(options):
            if option[0] < budget and (not front or option[1] < front[-1][1]):
                front.append(option)
        menus.append(front)
    choices = np.array(list(product(*menus)))
    costs = choices[:, :, 0].sum(axis=1)
    for loss, values in losses_of(choices[:, :, 1], diagnoses, queries).items():
        options = {"loss": loss, "sequential": True, "max_repeats": longest}
        best = plan(experiment, budget=budget, **options)
        assert best.optimal
        assert float(best.risk) == pytest.approx(values[costs <= budget].min())
        assert risk(best.experiment).observations == best.observations <= budget
        target = float(best.risk) * 1.1
        cheapest = plan(experiment, target=target, **options)
        assert cheapest.optimal
        assert float(cheapest.observations) == pytest.approx(costs[values <= target].min())


@pytest.mark.parametrize("seed", range(4))
def test_leads_and_caps(seed):
    check_sequential(seed)


def test_a_lead_takes_17_observations_where_a_majority_takes_51():
    one_bit = parity_experiment(each(1), each(1), noises=["1/5"])
    assert plan(one_bit, target="1e-6").repeats == [51]
    early = plan(one_bit, target="1e-6", sequential=True)
    assert (early.leads, round(float(early.observations), 1)) == ([10], 16.7)


def test_where_a_lead_has_no_room_a_plain_vote_may():
    one_bit = parity_experiment(each(1), each(1), noises=["1/5"])
    best = plan(one_bit, budget=100, sequential=True, max_state_bits=3)
    assert (best.leads, best.risk) == ([4], Fraction(1, 257))
    best = plan(one_bit, budget=100, sequential=True, max_state_bits=3, max_repeats=13)
    assert (best.repeats, best.leads, best.risk) == ([13], [None], majority_error(13))
    assert ReferenceController(best.experiment).program.data_bits == 3


def test_47_sweeps_keep_a_128_bit_key():
    best = plan(example("sram_puf").replace(noise="15%"), target="1e-6")
    assert (best.repeats, best.loss, best.optimal) == ([47], "any_channel", True)
    assert best.risk == 1 - (1 - majority_error(47, Fraction(3, 20))) ** 128
    assert f"{float(best.risk):.2e}" == "9.84e-07"


@pytest.mark.parametrize("budget", [1000, 24_000])
def test_equal_blocks_share_evenly_however_small_the_risk(budget):
    """The paper's hamming loss is the mean error of six blocks, and that error is convex."""
    best = plan(paper_experiment(), budget=budget)
    few, many = divmod((budget - 8) // 2, 6)
    even = [1 + 2 * few] * (6 - many) + [3 + 2 * few] * many
    assert (sorted(best.repeats), best.optimal) == ([1, 1, *even], True)
    assert best.risk == risk(best.experiment).hamming.exact


def test_a_capped_block_does_not_hide_far_smaller_errors():
    experiment = parity_experiment(each(8), each(8), noises=["1/5"])
    best = plan(experiment, budget=2204, max_state_bits=12)
    caps = [2 * (4096 >> kept) - 3 for kept in range(8)]
    assert best.optimal
    assert best.repeats == [(2204 - sum(caps[5:])) // 5] * 5 + caps[5:]


def test_1280_unknowns_need_no_enumeration():
    experiment = parity_experiment(each(1280), [range(1280)], noises=["1/5"])
    best = plan(experiment, budget=1280 * 41 + 600)
    assert (best.repeats, best.optimal) == ([43] * 300 + [41] * 980, True)
    bias = prod((1 - 2 * majority_error(n)) ** times for n, times in ((43, 300), (41, 980)))
    assert best.risk == (1 - bias) / 2


def test_a_search_that_is_cut_short_says_so():
    rng = random.Random(0)
    parities = [rng.sample(range(40), 12) for _ in range(8)]
    experiment = parity_experiment(each(40), parities)
    hasty = plan(experiment, budget=300, loss="diagnosis", time_limit=0)
    assert not hasty.optimal
    assert hasty.risk / 2 < hasty.bound < hasty.risk
    assert hasty.risk == max(loss.exact for loss in risk(hasty.experiment).diagnosis)
    hasty = plan(experiment, target="1e-3", loss="diagnosis", time_limit=0)
    assert not hasty.optimal
    assert 40 < hasty.bound < hasty.observations


def test_a_dependent_group_cut_short_claims_nothing():
    hasty = plan(example("hamming"), budget=21, time_limit=0)
    assert (hasty.optimal, hasty.bound) == (False, 0)


@pytest.mark.parametrize(
    "noise", ["1/5", "0.499", "1e-30", ("0.00146", "0.0161"), ("1e-40", "0.9"), ("0", "0.3")]
)
def test_the_float_filter_is_far_inside_its_tolerance(noise):
    if isinstance(noise, tuple):
        noise = {"zero_to_one": noise[0], "one_to_zero": noise[1]}
    noise = Noise.parse(noise)
    logs = log_errors(noise, 3000)
    for repeats in (1, 2, 3, 8, 401, 2960):
        exact = float(gmpy2.log(vote_errors(noise, repeats).mean))
        assert exp(logs[repeats - 1] - exact) == pytest.approx(1, abs=2e-15 * max(4000, -logs[-1]))


def test_a_hopeless_target_is_refused_before_any_search():
    with pytest.raises(LimitError, match="more than the limit of"):
        plan(paper_experiment(noise="0.49999"), target="1e-9")


def test_leads_beside_a_dependent_group():
    reads = [[0], [1], [0, 1], [2]]
    apart = parity_experiment(reads, each(3))
    best = plan(apart, budget=13, sequential=True)
    assert (best.optimal, best.leads[:3], bool(best.leads[3])) == (True, [None] * 3, True)
    assert best.risk == risk(best.experiment).any_diagnosis.exact < plan(apart, budget=13).risk
    assert "`sequential` has no effect on blocks 0, 1, 2" in best.restrictions[-1]
    together = plan(parity_experiment(reads, [[0, 2], [1]]), budget=9, sequential=True)
    assert together.leads == [None] * 4
    assert "`sequential` has no effect on block 3: only fixed" in together.restrictions[-1]


def test_the_papers_allocations_at_48():
    rows = {(row.n, row.r): row for row in compare_allocations(paper_experiment, 48)}
    assert list(rows) == [(1, 21), (3, 15), (5, 9), (7, 3)]
    assert (round(float(rows[3, 15].risk), 5), rows[3, 15].states) == (0.07075, 1152)
    assert (round(float(rows[5, 9].risk), 5), rows[5, 9].states) == (0.04514, 768)
    assert [key for key, row in rows.items() if row.pareto] == [(5, 9), (7, 3)]


def test_a_curve_is_the_plan_at_each_budget():
    curve = risk_curve(paper_experiment(), [8, 20, 32], loss="vector")
    assert [one.risk for one in curve] == [1 - (1 - majority_error(n)) ** 3 for n in (1, 3, 5)]


@pytest.mark.parametrize(
    ("name", "options", "error", "words"),
    [
        ("audit", {}, InputError, "either a `budget`"),
        ("audit", {"budget": 7}, ExperimentError, "each of the 8 blocks"),
        ("audit", {"budget": 10**9}, LimitError, "limit of"),
        ("audit", {"target": 0}, ExperimentError, "stays above 0"),
        ("audit", {"target": 2}, InputError, "no probability"),
        ("audit", {"target": 0.01, "max_repeats": 3}, ExperimentError, "less than 0.104"),
        ("audit", {"budget": 24, "max_state_bits": 7}, ExperimentError, "takes 8 state bits"),
        ("audit", {"budget": 24, "loss": "haming"}, InputError, "did you mean 'hamming'"),
        ("audit", {"budget": 24, "time_limit": float("nan")}, InputError, "time_limit"),
        ("unobserved", {"target": "1/24"}, ExperimentError, "stays above 0.041666"),
        ("xor_chain", {"budget": 24, "loss": "vector"}, ExperimentError, "needs queries"),
        ("sram_puf", {"budget": 24, "sequential": True}, ExperimentError, "share one clock"),
    ],
)
def test_refusals_name_their_cause(name, options, error, words):
    with pytest.raises(error, match=words):
        plan(example(name), **options)


def test_a_slow_bisection_stops_at_the_deadline_with_a_true_bound(monkeypatch):
    best = plan(paper_experiment(), target="1e-9")
    monkeypatch.setattr("tallygate.model.deadline.GRACE", 0)
    hasty = plan(paper_experiment(), target="1e-9", time_limit=0)
    assert hasty.risk <= Fraction("1e-9")
    assert hasty.bound <= best.observations < hasty.observations
