import random
from itertools import product
from math import prod

import pytest
from brute_force import least_widths, transcripts
from experiments import example, random_experiment
from parity_experiments import each, parity_experiment
from sweeps import seeds

from tallygate.model import ReferenceController, paper_experiment, run
from tallygate.model.errors import LimitError
from tallygate.model.widths import memory, offset_sums, refined_widths
from tallygate.model.widths.offset_sums import Resting, count_states

SKEWED = {"zero_to_one": "1/10", "one_to_zero": "3/10"}
KINDS = {
    "plain": {"blocks": 6, "repeats": 7},
    "skewed": {"blocks": 5, "repeats": 7, "skewed": True, "unobserved": True},
    "dependent": {"blocks": 6, "repeats": 3, "dependent": True},
    "both": {"blocks": 6, "repeats": 3, "dependent": True, "skewed": True},
}


def answers(controller, state):
    return tuple(controller.readout(state, query) for query in [None, *controller.contexts])


def assert_equal_to_refinement(experiment):
    least, widths = memory(experiment), refined_widths(ReferenceController(experiment))
    assert least.widths == widths
    assert (least.peak_states, least.terminal_states) == (max(widths), widths[-1])
    assert least.peak_time == widths.index(max(widths))
    assert least.state_bits <= least.data_bits


@pytest.mark.parametrize(
    ("interface", "expected"), [("joint", (384, 256, 9, 8, 5)), ("prediction", (96, 64, 7, 6, 5))]
)
def test_the_papers_counts(interface, expected):
    least = memory(paper_experiment().with_interface(interface))
    counts = (least.peak_states, least.terminal_states)
    assert (*counts, least.state_bits, least.terminal_bits, least.clock_bits) == expected


@pytest.mark.parametrize(("n", "r"), [(1, 1), (3, 15), (5, 9), (51, 3), (51, 51), (100_001, 9)])
def test_proposition_3(n, r):
    paper = paper_experiment(n, r)
    assert memory(paper).peak_states == max(16 * (n + 3), 64 * (r + 3))
    assert memory(paper.with_interface("prediction")).peak_states == max(4 * (n + 3), 16 * (r + 3))
    if n < 100:
        assert_equal_to_refinement(paper)


@pytest.mark.parametrize("k", [0, 1, 2, 25])
def test_a_majority_takes_k_plus_2_states_and_its_posterior_2k_plus_2(k):
    least = memory(parity_experiment(each(1), each(1), repeats=[2 * k + 1]))
    (vote,) = least.votes
    assert (least.peak_states, vote.decision_states) == (k + 2, k + 2)
    assert vote.posterior_states == 2 * k + 2


@pytest.mark.parametrize("kind", KINDS)
def test_the_formula_equals_refinement(kind):
    for seed in seeds(25, 60):
        assert_equal_to_refinement(random_experiment(seed, **KINDS[kind]))


def interleaved(seed):
    """Several dependent groups and a lone block, shuffled, under outputs that tie them together."""
    rng = random.Random(seed)
    reads = [[0], [1], [0, 1], [2], [2], [3], [4], [5], [4, 5]][: rng.choice([6, 9])]
    size = 1 + max(map(max, reads))
    rng.shuffle(reads)
    outputs = [rng.sample(range(size), rng.randint(1, size)) for _ in range(rng.randint(1, 5))]
    noises = [rng.choice(["1/10", "1/3", SKEWED]) for _ in reads]
    return parity_experiment(reads, outputs, (), noises, [rng.randint(1, 3) for _ in reads])


def test_the_formula_equals_refinement_for_interleaved_groups():
    for seed in seeds(40, 120):
        assert_equal_to_refinement(interleaved(seed))


@pytest.mark.parametrize("seed", range(8))
def test_the_formula_equals_the_count_of_residual_functions(seed):
    experiment = random_experiment(seed, blocks=3, repeats=2, dependent=True, skewed=seed % 2)
    controller = ReferenceController(experiment)
    table = [answers(controller, run(controller, one)) for one in transcripts(experiment)]
    assert memory(experiment).widths == least_widths(table)


def test_sums_of_any_offset_sets():
    rng = random.Random(0)

    def offsets():
        return frozenset({0, *rng.sample(range(32), rng.randint(0, 3))})

    for _ in range(60):
        lives = [range(*sorted(rng.sample(range(7), 2))) for _ in range(5)]
        resting = [Resting(life, {offsets(): 1, offsets(): 3}) for life in lives]
        asked = [[offsets()] for _ in range(6)]
        for block, (count,) in enumerate(count_states(resting, asked)):
            expected = 0
            for classes in product(
                *(one.classes.items() for one in resting if block in one.blocks)
            ):
                sums = asked[block][0]
                for one, _ in classes:
                    sums = {left ^ right for left in sums for right in one}
                expected += len(sums) * prod(times for _, times in classes)
            assert count == expected


def test_too_many_sums_are_refused(monkeypatch):
    monkeypatch.setattr(offset_sums, "MAX_SUMS", 2)
    with pytest.raises(LimitError, match="the limit is 2"):
        count_states([Resting(range(1), {frozenset({0, 1, 2}): 1})], [[frozenset({0})]])


def test_the_xor_puf_keeps_one_running_bit():
    least = memory(example("xor_puf"))
    assert (least.peak_states, least.terminal_states, least.state_bits) == (2 * 301, 2, 10)
    assert least.widths[::601] == [1] + [2] * 32


def test_1280_unknowns_need_no_enumeration():
    least = memory(parity_experiment(each(1280), each(1280), repeats=[5]))
    assert (least.peak_states, least.terminal_states) == (4 << 1279, 1 << 1280)


def test_many_groups_stay_factored_under_a_shared_output():
    """Copies of one group multiply their own widths, until a last block joins them all."""
    triple = [[0], [1], [0, 1]]
    alone = refined_widths(ReferenceController(parity_experiment(triple, triple, repeats=[2])))
    reads = [[at + 2 * copy for at in read] for copy in range(64) for read in triple]
    experiment = parity_experiment([*reads, [128]], [[*one, 128] for one in reads], repeats=[2])
    widths = memory(experiment).widths
    assert widths[: 64 * 6] == [alone[-1] ** copy * one for copy in range(64) for one in alone[:-1]]
    assert alone[-1] ** 64 <= widths[-1] <= 2 * alone[-1] ** 64


def test_widths_too_many_to_list_leave_the_rest():
    least = memory(paper_experiment(1_000_001, 3))
    assert (least.widths, least.peak_states) == (None, 16 * 1_000_004)
    assert "too many to list" in least.no_widths


def test_a_lead_of_2_still_needs_9_bits():
    least = memory(example("early_stopping"))
    assert (least.widths, least.peak_states, least.state_bits) == (None, 384, 9)
    assert "no widths by time" in least.no_widths


def states_by_clock(controller):
    """Moore's refinement of the whole machine, where the clock and the answers are visible."""
    moves, waiting = {}, [controller.initial]
    while waiting:
        if (state := waiting.pop()) not in moves:
            ended = controller.finished(state)
            moves[state] = [] if ended else [controller.step(state, bit) for bit in (0, 1)]
            waiting += moves[state]
    labels = {one: (one.clock, moves[one] == [] and answers(controller, one)) for one in moves}
    while True:
        keys = {one: (labels[one], *(labels[to] for to in moves[one])) for one in moves}
        numbers = {key: number for number, key in enumerate(set(keys.values()))}
        if len(numbers) == len(set(labels.values())):
            clocks = sorted({one.clock for one in moves})
            return [len({labels[one] for one in moves if one.clock == at}) for at in clocks]
        labels = {one: numbers[key] for one, key in keys.items()}


def test_states_with_leads_equal_refinement():
    experiments = [random_experiment(seed, blocks=3, repeats=7, lead=True) for seed in range(40)]
    two = parity_experiment(each(2), each(2))
    for lead, cap, outputs in product(range(1, 6), range(1, 14), (["u0"], ["u1"], ["u0 ^ u1"])):
        last = two.schedule[1].to_table(None) | {"lead": lead, "repeats": cap}
        experiments.append(two.replace(schedule=[two.schedule[0], last], diagnoses=outputs))
    for experiment in experiments:
        least, counts = memory(experiment), states_by_clock(ReferenceController(experiment))
        assert (least.peak_states, least.terminal_states) == (max(counts), counts[-1])
