"""Groups of parity checks under `joint`, against brute force."""

from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from brute_force import least_widths, likelihood, mechanisms, transcripts
from checked_words import HAMMING, SKEWS, random_word, word_experiment
from odds import laws_of, value_of

from tallygate.model import LimitError, ReferenceController, memory, replay, risk, run
from tallygate.model.program.kept_counts import KeptCounts
from tallygate.rom import RomImage

JOINT = {"loss": {"joint": True}}


def decided_mechanisms(controller, seen):
    diagnoses = replay(controller, seen).diagnosis.astype(int)
    return diagnoses @ (1 << np.arange(diagnoses.shape[1]))


def has_a_decoder(controller):
    return any(isinstance(stage.rule, KeptCounts) for stage in controller.program.stages)


@pytest.mark.parametrize("seed", range(10))
def test_the_word_is_a_likeliest_one_and_the_calculators_describe_it(seed):
    experiment = random_word(seed, 8, **JOINT)
    controller, every = ReferenceController(experiment), list(transcripts(experiment))
    answers, cases = decided_mechanisms(controller, every).tolist(), mechanisms(experiment)
    wrong = Counter()
    for seen, answer in zip(every, answers, strict=True):
        chances = [likelihood(experiment, case, seen) / len(cases) for case in cases]
        assert chances[answer] == max(chances)
        for case in cases:
            wrong[case ^ answer] += chances[case]
    risks = risk(experiment)
    assert risks.is_optimal and risks.expected_loss.mean == 1 - wrong[0]
    for at, own in enumerate(risks.diagnosis):  # These depend on how ties are broken.
        assert own.mean == sum(chance for flips, chance in wrong.items() if flips >> at & 1)
    assert memory(experiment).widths == least_widths(answers)


def test_most_random_words_get_a_decoder():
    controllers = (ReferenceController(random_word(seed, 8, **JOINT)) for seed in range(10))
    assert sum(map(has_a_decoder, controllers)) >= 7


@pytest.mark.parametrize(
    ("repeats", "noises"),
    [
        ([5], ["3/20"]),
        ([40, 31, 2], ["2/5"]),
        ([7, 4], ["1/10", "1/4", "1/3"]),
        ([5], SKEWS[:1]),
        ([3, 4], [SKEWS[1], "1/5"]),
    ],
)
def test_long_blocks_near_their_ties(repeats, noises):
    experiment = word_experiment(HAMMING, repeats, noises, **JOINT)
    controller, rng = ReferenceController(experiment), np.random.default_rng(0)
    assert has_a_decoder(controller)
    lengths = np.array([block.repeats for block in experiment.schedule])
    ones = rng.binomial(lengths, rng.random((200, 7)))
    seen = np.hstack([np.arange(n) < ones[:, [at]] for at, n in enumerate(lengths)]).astype(int)
    laws = [laws_of(noises[at % len(noises)])[0][1] for at in range(7)]
    words = [
        [value_of(row, dict(zip("dcba", bits, strict=True))) for row in HAMMING]
        for bits in product((0, 1), repeat=4)
    ]
    for counts, answer in zip(ones.tolist(), decided_mechanisms(controller, seen), strict=True):
        blocks = zip(laws, counts, lengths.tolist(), strict=True)
        by_value = [[one**k * zero ** (n - k) for zero, one in law] for law, k, n in blocks]
        chances = [np.prod([by_value[at][bit] for at, bit in enumerate(word)]) for word in words]
        assert chances[answer] == max(chances)


def test_the_hamming_code_corrects_one_error():
    experiment = word_experiment(HAMMING, [1], ["1/20"], **JOINT)
    right = Fraction(19, 20) ** 7 + 7 * Fraction(1, 20) * Fraction(19, 20) ** 6
    assert risk(experiment).expected_loss.mean == 1 - right


def test_the_rom_decides_alike():
    experiment = word_experiment(["a", "b", "a ^ b ^ 1"], [2, 3], **JOINT)
    reference, image = ReferenceController(experiment), RomImage.compile(experiment).controller()
    for seen in transcripts(experiment):
        assert image.readout(run(image, seen)) == reference.readout(run(reference, seen))


def test_risks_past_the_limit_are_refused():
    experiment = word_experiment(HAMMING, [31], **JOINT)
    for calculator in (risk, memory):
        with pytest.raises(LimitError, match="use fewer repeats"):
            calculator(experiment)


def test_the_refusal_of_a_long_code_points_to_an_outer_code():
    names = "abcdefghijklmnopqrstuvwxyz"
    for keys in (JOINT, {}):
        with pytest.raises(LimitError, match="`tolerate`"):
            ReferenceController(word_experiment([*names, " ^ ".join(names)], [1], **keys))
