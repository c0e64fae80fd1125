"""CPU time of `plan` against the targets, and whether each plan was proved within its time."""

import random
from functools import partial
from typing import Any

from large_experiments import checked_pairs, each, example, parity_experiment
from stopwatch import Job, print_timings

from tallygate.model import Experiment, paper_experiment
from tallygate.model.experiment.losses import LOSSES
from tallygate.model.planning import plan
from tallygate.model.risks import Bursts


def verdict(of: Experiment, **options: Any) -> str:
    best = plan(of, **options)
    if best.bound is None:
        return "optimal"
    figure = best.risk if "budget" in options else best.observations
    return f"not proved: the bound is {float(1 - best.bound / figure):.1e} of it lower"


def main() -> None:
    jobs: list[tuple[str, Job, float | None]] = []

    def add(name: str, of: Experiment, seconds: float | None = None, **options: Any) -> None:
        jobs.append((name, partial(verdict, of, **options), seconds))

    paper, chance, once = paper_experiment(), random.Random(7), {"repeats": 1}
    for loss in (name for name in LOSSES if name != "any_channel"):
        add(f"the paper's, budget 1,000, {loss}", paper, 2, budget=1000, loss=loss)
    add("the paper's, budget 1,000, sequential", paper, 2, budget=1000, sequential=True)
    add("the paper's, budget 100,000", paper, budget=100_000)
    add("SRAM PUF, target 1e-6, tolerate 16", example("sram_puf"), target="1e-6", tolerate=16)
    rates = [f"{0.48 * (place / 40) ** 2.5:.4g}" for place in range(1, 41)]
    fitted = once | {"noise": {"rates": rates, "shares": [160] + [1] * 39}}
    cells = parity_experiment(each(1), each(1), fitted).replace(channels=4096)
    add("4,096 cells of 40 rates, budget 11", cells, 2, budget=11)
    add("4,096 cells of 40 rates, target 1e-6", cells, 5, target="1e-6")
    add("XOR PUF, target 0.07", example("xor_puf"), target="0.07")
    chains = parity_experiment(each(32), [range(32)], once | {"noise": "0.2"})
    add("an XOR of 32 bits, target 1e-6, sequential", chains, target="1e-6", sequential=True)
    add("Hamming (7,4), budget 14", example("hamming"), budget=14)
    add("Hamming (7,4), budget 19", example("hamming"), budget=19)
    for size in (128, 1280):
        blocks = [once | {"noise": f"0.{chance.randint(200, 2500):04}"} for _ in range(size)]
        own, pairs = parity_experiment(each(size), each(size), *blocks), checked_pairs(size)
        add(f"{size:,} unknowns, each its own noise, target 1e-6", own, target="1e-6")
        checked = parity_experiment(pairs, pairs, once)
        add(f"{size:,} unknowns in checked pairs", checked, budget=17 * size)
        parities = [chance.sample(range(size), size // 2) for _ in range(8)]
        dense = parity_experiment(each(size), parities, once)
        label = f"{size:,} unknowns, 8 dense parities, limit 2 s"
        add(label, dense, 5, budget=17 * size, time_limit=2)
        add(f"{label}, target 1e-6", dense, 5, target="1e-6", time_limit=2)
    limits = {"miss": "1e-3", "false_alarm": "1e-6"}
    lone = parity_experiment(each(1), each(1), once | {"noise": "0.1"})
    add("one bit, limits on both errors", lone, 2, **limits)
    add("one bit, limits on both errors, sequential", lone, 5, sequential=True, **limits)
    ramp = list(range(500, 756))
    soft = once | {"noise": {"given_0": ramp[::-1], "given_1": ramp}}
    levels = parity_experiment(each(1), each(1), soft)
    add("256 levels, budget 1,000", levels, 5, budget=1000)
    bank = parity_experiment(each(1000), each(1000), once | {"noise": "0.1"})
    bank = bank.replace(prior=dict.fromkeys(bank.unknowns, "1e-3"), loss={"miss": 100})
    add("1,000 parts with a prior, budget 9,500", bank, 10, budget=9500)
    add("256 levels, sequential, limit 2 s", levels, 4, budget=500, sequential=True, time_limit=2)
    bursty = {"bursts": Bursts("1/40", "1/5"), "true_noise": "1/20"}
    add("the paper's, bursts, budget 48", paper, 2, budget=48, **bursty)
    key = parity_experiment(each(128), each(128), {"repeats": 15, "noise": "0.1"})
    add("128 votes of 15, bursts", key, 10, **bursty)
    print_timings(jobs)


if __name__ == "__main__":
    main()
