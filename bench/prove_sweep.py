"""Prove the cores of many seeded random experiments, of every kind and with every flag.

Usage: python bench/prove_sweep.py [COUNT [FIRST_SEED]]. Exit status 1 unless induction proved all.
"""

import argparse
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path
from time import perf_counter

from tabulate import tabulate

from tallygate.hdl.proof import prove
from tallygate.model.progress import progress

NETLIST_EVERY = 5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=150)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    random_core = import_module("random_cores").random_core

    outcomes, start = Counter[str](), perf_counter()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    for seed in progress(seeds, "experiments"):
        experiment, options = random_core(seed)
        proof = prove(experiment, options, netlist=seed % NETLIST_EVERY == 0, timeout=60)
        # PDR steps in where an encoding's invariant is wrong, but would not at a large size.
        by_search = any("PDR" in claim for claim in proof.claims)
        outcome = "proved, but not by induction" if proof.proved and by_search else proof.verdict
        outcomes[outcome] += 1
        if outcome != "proved":
            print(f"random_core({seed}) {' '.join(options.flags())}: {outcome}", flush=True)
            print(f"  {proof.reason or proof.claims}", flush=True)
    rows = [(name, count, len(seeds) * (name == "proved")) for name, count in outcomes.items()]
    print(tabulate(rows, ["outcome", "cores", "target"]))
    print(f"{perf_counter() - start:.0f} s")
    return int(outcomes["proved"] != len(seeds))


if __name__ == "__main__":
    sys.exit(main())
