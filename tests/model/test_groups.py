"""Dependent groups against brute force: joint ties, shared counts, and spreads of rates."""

import random
import re
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import product

import pytest
from brute_force import (
    chance_at_rates,
    drawn_rates,
    least_widths,
    majority_error,
    mechanisms,
    transcripts,
    truth,
)
from experiments import example
from released import SAMPLES
from sweeps import seeds

from tallygate.model import Experiment, ReferenceController, memory, risk, run
from tallygate.model.compile import joint_ties
from tallygate.model.errors import ExperimentError, LimitError
from tallygate.model.experiment.noise import Noise

SKEWED = {"zero_to_one": "1/10", "one_to_zero": "3/10"}
ONE_WAY = {"zero_to_one": "0", "one_to_zero": "1/4"}
SPREAD = {"rates": ["1/50", "2/5"], "shares": [3, 1]}
NOISES = {
    "equal": ["1/10"],
    "mixed": ["1/10", "1/10", "1/4", "0"],
    "skewed": [SKEWED, SKEWED, SKEWED, "1/5"],
    "one way": [ONE_WAY],
    "spread": [SPREAD, SPREAD, SPREAD, "1/10", {"rates": [0, "1/2"], "shares": [1, 1]}],
}
SEEDS = seeds(8, 14)


def parity_code(rows, order, *, repeats=None, noise="1/10", **keys):
    """Port i reads `rows[i]`, and the schedule reads the ports in `order`."""
    return Experiment(
        name="code",
        unknowns=sorted(set(re.findall(r"[a-z]\w*", " ".join(rows)))),
        ports=[f"p{at}" for at in range(len(rows))],
        system={"0": rows},
        noise=noise,
        schedule=[
            {"port": f"p{port}", "repeats": repeats[at] if repeats else 1}
            for at, port in enumerate(order)
        ],
        **keys,
    )


@cache
def random_group(kind, seed):
    """One group of up to 7 observations. Some probes are read twice, and some share a row."""
    rng = random.Random(f"{kind} {seed}")
    names = "abc"[: rng.choice([1, 2, 2, 3])]
    rows = [*names, " ^ ".join(names)]
    rows += rng.choices([*rows, " ^ ".join(names[:2])], k=rng.randint(0, 1))
    spelled = [row + rng.choice(["", "", " ^ 1"]) for row in rows]
    order = [*range(len(rows)), *rng.choices(range(len(rows)), k=rng.randint(0, 6 - len(rows)))]
    rng.shuffle(order)
    repeats = [1] * len(order)
    repeats[rng.randrange(len(order))] += rng.randint(0, 1)
    diagnoses = rng.sample([*names, rows[-1]], rng.randint(len(names), len(names) + 1))
    experiment = parity_code(
        spelled, order, repeats=repeats, diagnoses=diagnoses, queries=["0"] * (seed % 3 == 0)
    )
    noises = [rng.choice(NOISES[kind]) for _ in rows]
    blocks = zip(experiment.to_table()["schedule"], order, strict=True)
    return experiment.replace(schedule=[block | {"noise": noises[port]} for block, port in blocks])


def chances(experiment, true_noise=None):
    """By transcript, its chance under each mechanism."""
    draws = list(drawn_rates(experiment, true_noise))
    return {
        seen: [
            sum(share * chance_at_rates(experiment, one, seen, rates) for share, rates in draws)
            for one in mechanisms(experiment)
        ]
        for seen in transcripts(experiment)
    }


declared_chances = cache(lambda kind, seed: chances(random_group(kind, seed)))


def answers(experiment):
    """By transcript, the diagnoses and then the response."""
    controller = ReferenceController(experiment)
    query = (experiment.queries or [None])[0]
    readouts = {
        seen: controller.readout(run(controller, seen), query) for seen in transcripts(experiment)
    }
    return {seen: one.diagnosis + one.response for seen, one in readouts.items()}


def true_words(experiment):
    targets = [target for _, target in experiment.targets()]
    return [tuple(truth(one, mechanism) for one in targets) for mechanism in mechanisms(experiment)]


@pytest.mark.parametrize("kind", NOISES)
def test_each_bit_is_bayes_and_the_diagnoses_are_the_likeliest_such_word(kind):
    for seed in SEEDS:
        experiment = random_group(kind, seed)
        words, count = true_words(experiment), len(experiment.diagnoses)
        for seen, answer in answers(experiment).items():
            posterior = list(zip(words, declared_chances(kind, seed)[seen], strict=True))
            optimal = []
            for at, bit in enumerate(answer):
                mass = [sum(p for word, p in posterior if word[at] == value) for value in (0, 1)]
                optimal.append([value for value in (0, 1) if mass[value] == max(mass)])
                assert bit in optimal[-1]
            by_word = defaultdict(int)
            for word, chance in posterior:
                by_word[word[:count]] += chance
            assert by_word[answer[:count]] == max(by_word[one] for one in product(*optimal[:count]))


def certain_parity():
    """`a ^ b` is known, so readings of a and b that contradict it leave both tied."""
    sample = Experiment.load(SAMPLES / "joint_tie.toml")
    parity, *others = sample.to_table()["schedule"]
    return sample.replace(schedule=[parity | {"noise": 0}, *others])


def test_two_tied_bits_make_a_word_that_can_be_true():
    assert answers(certain_parity())[0, 0, 0, 1] in {(0, 0), (1, 1)}
    assert risk(certain_parity()).any_diagnosis.exact == Fraction(1, 100)


def test_without_diagnoses_the_response_is_the_likeliest_word():
    system = {"00": ["a ^ b", "0"], "01": ["b", "0"], "10": ["a", "0"], "11": ["a", "b"]}
    asked = certain_parity().replace(system=system, ports=["p", "q"], diagnoses=[], queries=["11"])
    assert risk(asked).vector.exact == Fraction(1, 100)


def test_a_near_tie_is_no_tie():
    """After 0001, a is 1 with chance 0.5025 and b with 0.4975, though the word 10 has 0.005."""
    experiment = Experiment.load(SAMPLES / "joint_tie.toml")
    assert answers(experiment)[0, 0, 0, 1] == (1, 0)
    assert [loss.exact for loss in risk(experiment).diagnosis] == [Fraction(1, 100)] * 2


@pytest.mark.parametrize("kind", ["equal", "mixed", "spread"])
def test_under_symmetric_noise_no_value_is_favoured(kind):
    for seed in SEEDS:
        experiment = random_group(kind, seed)
        given, words = answers(experiment), true_words(experiment)
        readings = [
            experiment.reading(block.context, block.port)
            for block in experiment.schedule
            for _ in range(block.repeats)
        ]
        for flips in transcripts(experiment):
            errors = set()
            for mechanism, word in enumerate(words):
                seen = tuple(
                    truth(one, mechanism) ^ flip for one, flip in zip(readings, flips, strict=True)
                )
                errors.add(tuple(map(int.__xor__, given[seen], word)))
            assert len(errors) == 1


@pytest.mark.parametrize("kind", NOISES)
def test_risks_and_widths_match_brute_force(kind):
    for seed in SEEDS:
        experiment = random_group(kind, seed)
        noise = [None, Noise.parse(SKEWED), None, Noise.parse(SPREAD)][seed % 4]
        declared = declared_chances(kind, seed)
        actual = chances(experiment, noise) if noise else declared
        given, words = answers(experiment), true_words(experiment)
        count = len(experiment.diagnoses)
        wrong_word, wrong_guess = [0] * len(words), [1] * len(words)
        for seen, answer in given.items():
            best = [at for at, one in enumerate(declared[seen]) if one == max(declared[seen])]
            for at, word in enumerate(words):
                wrong_word[at] += actual[seen][at] * (answer[:count] != word[:count])
                wrong_guess[at] -= actual[seen][at] * (at in best) / len(best)
        risks = risk(experiment, true_noise=noise)
        for loss, errors in ((risks.any_diagnosis, wrong_word), (risks.mechanism, wrong_guess)):
            assert (loss.exact, loss.worst) == (sum(errors) / len(errors), max(errors))
        assert memory(experiment).widths == least_widths(list(given.values()))


@pytest.mark.parametrize("kind", NOISES)
def test_two_runs_share_their_mechanism_and_their_rates(kind):
    many_rates = Noise.parse({"rates": [0, "1/9", "1/4", "1/2"], "shares": [4, 3, 2, 1]})
    for seed in SEEDS[:8]:
        experiment = random_group(kind, seed)
        noise = many_rates if len(experiment.ports) < 4 and seed % 2 else None
        says_one = [seen for seen, answer in answers(experiment).items() if answer[0]]
        expected = 0
        for (share, rates), one in product(drawn_rates(experiment, noise), mechanisms(experiment)):
            chance = sum(chance_at_rates(experiment, one, seen, rates) for seen in says_one)
            expected += share * 2 * chance * (1 - chance) / len(mechanisms(experiment))
        assert risk(experiment, true_noise=noise).two_runs_differ[0].exact == expected


def test_one_drawn_rate_for_blocks_that_declare_two_noises_is_refused():
    experiment = Experiment.load(SAMPLES / "round_robin.toml")
    mixed = experiment.replace(schedule=[{"repeats": 1}, {"repeats": 2, "noise": "1/5"}])
    with pytest.raises(ExperimentError, match=r"schedule\[1\] declares another noise"):
        risk(mixed, true_noise=SPREAD)


def test_the_round_robin_sample_is_a_majority_of_21_in_12_states():
    experiment = Experiment.load(SAMPLES / "round_robin.toml")
    assert memory(experiment).peak_states == 12
    assert risk(experiment).any_diagnosis.exact == majority_error(21, Fraction(1, 10))


@pytest.mark.parametrize("noise", ["1/10", SKEWED, ONE_WAY, SPREAD], ids=str)
@pytest.mark.parametrize("repeats", [(1, 1, 1, 1), (2, 3), (3, 1, 2)], ids=str)
def test_cutting_a_block_in_pieces_changes_no_decision(noise, repeats):
    def cut(lengths):
        return parity_code(["a"], [0] * len(lengths), repeats=lengths, noise=noise, diagnoses=["a"])

    assert answers(cut(repeats)) == answers(cut([sum(repeats)]))


def test_hundreds_of_sweeps_over_several_bits_and_their_opposites():
    rows = ["a", "b", "c", "a ^ 1"]
    experiment = parity_code(rows, [0, 1, 2, 3] * 101, noise="2/5", diagnoses=rows[:3])
    found = [loss.exact for loss in risk(experiment).diagnosis]
    assert found == [majority_error(votes, Fraction(2, 5)) for votes in (201, 101, 101)]
    # Halfway, every count up to its threshold of 51 is still open.
    single = experiment.replace(diagnoses=["b", "c"])
    assert memory(single).peak_states == 52**2


def test_an_interleaved_hamming_code_has_the_risks_of_the_plain_one():
    hamming = example("hamming")
    blocks = hamming.to_table()["schedule"]
    interleaved = hamming.replace(schedule=blocks * 3)
    plain = hamming.replace(schedule=[block | {"repeats": 3} for block in blocks])
    assert risk(interleaved) == risk(plain)
    assert risk(interleaved, ReferenceController(interleaved)) == risk(plain)


@pytest.mark.parametrize(
    ("bits", "repeats", "advice"), [(3, 100, "; use fewer repeats, or drop"), (30, 1, "; drop")]
)
def test_a_group_too_large_is_refused_with_advice_that_works(bits, repeats, advice):
    names = [f"u{at}" for at in range(bits)]
    rows, lengths = [*names, " ^ ".join(names)], [repeats] * (bits + 1)
    experiment = parity_code(rows, range(bits + 1), repeats=lengths, diagnoses=names)
    with pytest.raises(LimitError, match=rf"limit is 16,777,216{advice}.*schedule\[{bits}\]"):
        ReferenceController(experiment)
    assert ReferenceController(experiment.replace(schedule=experiment.schedule[:bits]))


def test_too_many_ties_are_refused(monkeypatch):
    monkeypatch.setattr(joint_ties, "MAX_TIE_WORK", 3)
    with pytest.raises(LimitError, match="steps to break its ties"):
        ReferenceController(certain_parity())
