"""CPU time of `plan` against the targets, and whether each plan was proved within its time."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

from plan_experiments import EXAMPLES, checked_pairs, command, each, experiment, timed_row

from tallygate.cli.output import print_table
from tallygate.model import Experiment, paper_experiment
from tallygate.model.planning import LOSSES, plan


def verdict(of: Experiment, **options: Any) -> str:
    best = plan(of, **options)
    if best.bound is None:
        return "optimal"
    figure = best.risk if "budget" in options else best.observations
    return f"not proved: the bound is {float(1 - best.bound / figure):.1e} of it lower"


def cases() -> list[tuple[str, Callable[[], object], float | None]]:
    jobs: list[tuple[str, Callable[[], object], float | None]] = []

    def add(name: str, of: Experiment, seconds: float | None, **options: Any) -> None:
        jobs.append((name, partial(verdict, of, **options), seconds))

    def example(name: str) -> Experiment:
        return Experiment.load(EXAMPLES / f"{name}.toml")

    for loss in LOSSES[:-1]:
        add(f"the paper's, budget 1,000, {loss}", paper_experiment(), 2, budget=1000, loss=loss)
    add("the paper's, budget 100,000", paper_experiment(), None, budget=100_000)
    add(
        "the paper's, budget 1,000, sequential", paper_experiment(), 2, budget=1000, sequential=True
    )
    add("SRAM PUF, target 1e-6", example("sram_puf"), None, target="1e-6")
    add("XOR PUF, target 1e-6", example("xor_puf"), 5, target="1e-6")
    add("XOR PUF, sequential", example("xor_puf"), 5, target="1e-6", sequential=True)
    add("Hamming (7,4), budget 19", example("hamming"), None, budget=19, time_limit=60)
    chance = random.Random(7)
    for size in (128, 1280):
        rates = [f"0.{chance.randint(200, 2500):04}" for _ in range(size)]
        skews = [{"zero_to_one": rate, "one_to_zero": "0.08"} for rate in rates]
        pairs = checked_pairs(size)
        shapes = {
            "each its own noise": experiment(each(size), each(size), rates, 1),
            "each its own skew": experiment(each(size), each(size), skews, 1),
            "one XOR": experiment(each(size), [range(size)], ["0.3"], 1),
            "in checked pairs": experiment(pairs, pairs, ["0.15"], 1),
        }
        for name, one in shapes.items():
            add(f"{size} unknowns, {name}", one, 5, budget=size * 17 + 31)
        add(f"{size} unknowns, own noise, target", shapes["each its own noise"], 5, target="1e-6")
    dense = [chance.sample(range(128), 64) for _ in range(8)]
    hard = experiment(each(128), dense, ["0.1"], 1)
    add("128 unknowns, worst of 8 dense parities", hard, None, budget=2000, loss="diagnosis")
    jobs.append(("whole command, budget 1,000", partial(command, "plan", "--budget", "1000"), 2))
    return jobs


if __name__ == "__main__":
    print_table([timed_row(*case) for case in cases()], ("job", "CPU seconds", "target", ""))
