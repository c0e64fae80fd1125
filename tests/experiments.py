"""Experiments for tests: the examples, and seeded random ones."""

import random
from pathlib import Path

from tallygate.model import Experiment

EXAMPLES = Path(__file__).parents[1] / "examples"

SYMMETRIC = ["1/5", "1/10", "1/3", "0.02"]
SKEWED = [("1/10", "3/10"), ("0.4", "0.01"), ("0", "1/4"), ("1/3", "0"), ("0.05", "0.7")]

VOTE = Experiment(
    name="vote",
    noise="1/5",
    unknowns=["cell"],
    ports=["read"],
    system={"0": ["cell"]},
    diagnoses=["cell"],
    schedule=[{"repeats": 3}],
)


def example(name):
    return Experiment.load(EXAMPLES / f"{name}.toml")


def guessing_example():
    """The example `unobserved`, with a random bit for each unknown that it never reads."""
    experiment = example("unobserved")
    return experiment.replace(unobserved=dict.fromkeys(experiment.unobserved, "guess"))


def random_experiment(
    seed, *, blocks=4, repeats=4, skewed=False, lead=False, dependent=False, unobserved=False
):
    """An experiment with a controller: up to `blocks` independent blocks of up to `repeats`.

    Each flag lets that feature in; `dependent` adds one or two redundant blocks.
    """
    rng = random.Random(seed)
    size = rng.randint(1, blocks)
    unknowns = [f"u{index}" for index in range(size)] + ["hidden"] * unobserved
    rows = [1 << index for index in range(size)]
    for _ in range(size * (size > 1)):
        first, second = rng.sample(range(size), 2)
        rows[first] ^= rows[second]
    if dependent:
        rows += [rng.randrange(1, 1 << size) for _ in range(rng.randint(1, 2))]
    rng.shuffle(rows)

    def spell(row):
        terms = [name for index, name in enumerate(unknowns) if row >> index & 1]
        return " ^ ".join(terms + ["1"] * (rng.random() < 0.25)) or "0"

    def any_parity():
        return spell(rng.randrange(1 << len(unknowns)))

    ports = [f"p{index}" for index in range(rng.randint(1, 3))]
    bits = max(1, (len(rows) // len(ports)).bit_length()) + (rng.random() < 0.3)
    every = [f"{number:0{bits}b}" for number in range(1 << bits)]
    contexts = rng.sample(every, rng.randint(-(-len(rows) // len(ports)), len(every)))
    system = {context: [any_parity() for _ in ports] for context in contexts}
    probes = rng.sample([(c, p) for c in contexts for p in range(len(ports))], len(rows))

    schedule = []
    for row, (context, port) in zip(rows, probes, strict=True):
        system[context][port] = spell(row)
        block = {"context": context, "port": ports[port], "repeats": rng.randint(1, repeats)}
        if lead and not dependent and rng.random() < 0.6:
            block["lead"] = rng.randint(1, 3)
            if rng.random() < 0.5:
                del block["repeats"]
        elif skewed and rng.random() < 0.7:
            block["noise"] = dict(
                zip(("zero_to_one", "one_to_zero"), rng.choice(SKEWED), strict=True)
            )
        elif rng.random() < 0.3:
            block["noise"] = rng.choice(SYMMETRIC)
        schedule.append(block)

    queries = rng.sample(contexts, rng.randint(0, min(2, len(contexts))))
    return Experiment(
        name=f"random_{seed}",
        unknowns=unknowns,
        ports=ports,
        system=system,
        noise=rng.choice(SYMMETRIC),
        schedule=schedule,
        queries=queries,
        diagnoses=[any_parity() for _ in range(rng.randint(0 if queries else 1, 3))],
        unobserved={"hidden": rng.choice(["zero", "guess"])} if unobserved else {},
    )


def named_experiment(names):
    """Each name is an unknown, the port that reads it and a diagnosis."""
    return Experiment(
        name="named",
        unknowns=names,
        ports=names,
        system={"0": names},
        noise="1/5",
        schedule=[{"port": name, "repeats": 3} for name in names],
        queries=["0"],
        diagnoses=names,
    )
