"""Experiments with a deadline, and the best that any order of reads can do for them."""

import random

from odds import NOISES, Listed, random_table

from tallygate.model import Experiment


def least_within(table):
    """Over every way to choose, to stop and to answer, after one observation at least."""
    listed, deadline = Listed(table), table["deadline"]

    def best(mass, taken):
        if not mass:
            return 0
        options = [listed.least_at_the_end(mass)] if any(taken) else []
        for index, block in enumerate(listed.blocks if sum(taken) < deadline else ()):
            if taken[index] < block.get("repeats", deadline):
                more = [count + (at == index) for at, count in enumerate(taken)]
                later = (listed.observe(mass, index, one) for one in range(listed.levels(index)))
                paid = listed.price(index) * sum(mass.values())
                options.append(paid + sum(best(one, more) for one in later))
        return min(options)

    return best(listed.start(), [0] * len(listed.blocks))


def random_deadline(seed):
    """Any mixture of odds, with a cap on some blocks."""
    rng, table = random.Random(seed), random_table(seed)
    for block in table["schedule"]:
        if rng.random() < 0.7:
            del block["repeats"]
    return table | {"deadline": rng.randint(1, 3 if len(table["schedule"]) > 2 else 4)}


def bits_table(count, deadline, noise="1/5", **keys):
    """Independent bits, each on a port of its own, and each a diagnosis."""
    names = [f"b{at}" for at in range(count)]
    return {
        "name": "bits",
        "unknowns": names,
        "ports": names,
        "system": {"0": names},
        "diagnoses": names,
        "noise": noise,
        "deadline": deadline,
        "schedule": [{"context": "0", "port": name} for name in names],
    } | keys


def bits(count, deadline, noise="1/5", **keys):
    return Experiment(**bits_table(count, deadline, noise, **keys))


def random_bits(seed, deadline):
    """Independent bits that differ in their noise, their prior and what depends on them."""
    rng = random.Random(seed)
    table, noises = bits_table(rng.choice((2, 3)), deadline), rng.sample(NOISES, 2)
    for block in table["schedule"]:
        block["noise"] = rng.choice(noises)
    table["prior"] = {name: rng.choice(("1/2", "1/2", "1/10", "4/5")) for name in table["unknowns"]}
    table["loss"] = rng.choice(({}, {}, {"miss": 5}, {"joint": True}, {"observation": "1/30"}))
    if not table["loss"]:
        table["diagnoses"] = [*table["diagnoses"][1:], "b0 ^ !b1"]
        table["queries"] = rng.choice(([], ["0"]))
    return table
