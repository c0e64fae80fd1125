"""Prove the cores of many seeded random experiments, of every kind and with every flag.

Usage: python bench/prove_sweep.py [COUNT [FIRST_SEED]]. Exit status 1 unless induction proved all.
Not every kind takes every flag. A draw that is refused is listed by its cause, and does not count.
"""

import argparse
import sys
from collections import Counter
from importlib import import_module
from itertools import count
from pathlib import Path
from random import Random
from time import perf_counter

from tabulate import tabulate

from tallygate.hdl import CoreOptions, prove
from tallygate.hdl.options import BUSES, OPTIMIZE
from tallygate.model import Experiment, compile_program
from tallygate.model.errors import InputError, LimitError
from tallygate.model.progress import progress

NETLIST_EVERY = 5
TESTS = Path(__file__).parents[1] / "tests"


def random_kind(rng: Random, seed: int) -> Experiment:
    """Votes, leads and groups under even odds, or the user's own odds, or a deadline."""
    odds, deadlines = import_module("odds"), import_module("deadlines")
    grouped = import_module("experiments").random_experiment(seed, dependent=True)
    bits = deadlines.bits_table(rng.choice([1, 3]), None, rng.choice(odds.NOISES))
    weighed = bits | {
        "schedule": [block | {"repeats": rng.choice([4, 9, 20])} for block in bits["schedule"]],
        "prior": {"b0": "1/3"},
        "loss": rng.choice([{}, {"unsure": "1/20"}, {"observation": "1/1000"}]),
    }
    kinds = [
        lambda: import_module("random_cores").random_core(seed)[0].replace(channels=1),
        lambda: grouped,
        lambda: grouped.replace(diagnoses=grouped.unknowns, loss={"joint": True}),
        lambda: odds.random_odds(seed, rng.choice([6, 14])),
        lambda: Experiment(**weighed),
        lambda: Experiment(**deadlines.random_deadline(seed)),
        lambda: deadlines.bits(rng.choice([2, 5, 20]), rng.choice([40, 70])),
    ]
    experiment: Experiment = rng.choices(kinds, weights=[3, 2, 2, 2, 3, 1, 1])[0]()
    if rng.random() < 0.2:
        experiment = experiment.replace(state_bits=rng.randint(2, 4))
    return experiment


def random_flags(rng: Random, channels: int) -> CoreOptions:
    bus = rng.choice(["plain", "plain", *BUSES])
    is_rom = channels == 1 and rng.random() < 0.15
    return CoreOptions(
        core="rom" if is_rom else "logic",
        optimize=rng.choice(OPTIMIZE),
        bus=bus,
        probe_latency=rng.choice([0, 0, 1, 5]) if bus == "plain" else 0,
        active_low_reset=rng.random() < 0.2,
        async_reset=rng.random() < 0.3,
        restart=rng.random() < 0.2,
        lanes=min(channels, rng.choice([1, 2, 3, 4, 16])),
        continuous=bus in ("plain", "axis") and rng.random() < 0.4,
        memory_ports=channels > 1 and rng.random() < 0.3,
    )


def random_core(seed: int) -> tuple[Experiment, CoreOptions]:
    rng = Random(f"sweep {seed}")
    experiment = random_kind(rng, seed)
    channels = 1 if compile_program(experiment).adapts else rng.choice([1, 1, 2, 4, 5, 40])
    experiment = experiment.replace(channels=channels, secret=rng.random() < 0.4)
    return experiment, random_flags(rng, channels)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=150)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    sys.path.insert(0, str(TESTS))  # First, since bench/ has an odds.py too.

    outcomes, refusals, start = Counter[str](), Counter[str](), perf_counter()
    for seed in progress(count(arguments.first_seed), "draws"):
        if outcomes.total() == arguments.count:
            break
        try:
            experiment, options = random_core(seed)
            proof = prove(experiment, options, netlist=seed % NETLIST_EVERY == 0, timeout=60)
        except (InputError, LimitError) as error:
            refusals[str(error)] += 1
            continue
        # PDR steps in where an encoding's invariant is wrong, but would not at a large size.
        by_search = any("PDR" in claim for claim in proof.claims)
        outcome = "proved, but not by induction" if proof.proved and by_search else proof.verdict
        outcomes[outcome] += 1
        if outcome != "proved":
            print(f"random_core({seed}) {' '.join(options.flags())}: {outcome}", flush=True)
            print(f"  {proof.reason or proof.claims}", flush=True)
    print(tabulate(refusals.most_common(), ["refused", "draws"]))
    rows = [(name, cores, arguments.count * (name == "proved")) for name, cores in outcomes.items()]
    print(tabulate(rows, ["outcome", "cores", "target"]))
    print(f"{perf_counter() - start:.0f} s")
    return int(outcomes["proved"] != arguments.count)


if __name__ == "__main__":
    sys.exit(main())
