"""Experiments that read the words of a linear code, among other blocks."""

import random

from tallygate.model import Experiment

HAMMING = ["a", "a ^ b", "b ^ c", "a ^ c ^ d", "b ^ d", "c", "d"]
SKEWS = [
    {"zero_to_one": "1/20", "one_to_zero": "1/5"},
    {"zero_to_one": "3/10", "one_to_zero": "1/100"},
]
NOISES = ["3/20", "1/10", "1/3", *SKEWS, {"rates": ["1/50", "3/10"], "shares": [3, 1]}]


def word_experiment(rows, repeats, noises=("3/20",), **keys):
    """`repeats` and `noises` go round the rows. Every unknown is a diagnosis by default."""
    contexts = {row: f"{at:05b}" for at, row in enumerate(dict.fromkeys(rows))}
    names = sorted({letter for row in rows for letter in row if letter.isalpha()})
    schedule = [
        {
            "context": contexts[row],
            "repeats": repeats[at % len(repeats)],
            "noise": noises[at % len(noises)],
        }
        for at, row in enumerate(rows)
    ]
    system = {context: [row] for row, context in contexts.items()}
    fixed = {"name": "word", "unknowns": names, "ports": ["bit"], "diagnoses": names}
    return Experiment(system=system, schedule=schedule, **fixed | keys)


def _random_rows(rng, names, checks):
    rows = [[name, *rng.sample(names[:at], rng.randint(0, at))] for at, name in enumerate(names)]
    rows += [rng.sample(names, rng.randint(1, len(names))) for _ in range(checks)]
    return [" ^ ".join(row + ["1"] * (rng.random() < 0.2)) for row in rows]


def random_word(seed, most_observations, **keys):
    """One or two groups in any order, with constants, unequal repeats and unequal noise."""
    rng = random.Random(seed)
    rows = _random_rows(rng, list("abc"[: rng.randint(2, 3)]), rng.randint(1, 3))
    rows += rng.choice([[], [], ["x"], ["x ^ a"], _random_rows(rng, ["x", "y"], 1)])
    rng.shuffle(rows)
    repeats = [1] * len(rows)
    for _ in range(most_observations - len(rows)):
        repeats[rng.randrange(len(rows))] += 1
    noises = rng.choice([NOISES[:1], NOISES[:3], SKEWS[:1], rng.sample(NOISES, 2)])
    return word_experiment(rows, repeats, noises, **keys)
