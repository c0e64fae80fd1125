"""Experiments of any size for the benchmarks. A parity is a list of the unknowns that it holds."""

import random
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from tallygate.model import Experiment, compile_program

Parities = Sequence[Sequence[int]]


def example(name: str) -> Experiment:
    return Experiment.load(Path(__file__).parents[1] / "examples" / f"{name}.toml")


def parity_experiment(reads: Parities, diagnoses: Parities, *blocks: dict[str, Any]) -> Experiment:
    """A probe for each of `reads`. The `blocks` give their settings, in turn and over again."""

    def spell(parity: Sequence[int]) -> str:
        return " ^ ".join(f"u{unknown}" for unknown in parity)

    bits = len(reads).bit_length()
    system = {f"{at:0{bits}b}": [spell(read)] for at, read in enumerate(reads)}
    return Experiment(
        name="bench",
        noise="0.15",
        unknowns=[f"u{unknown}" for unknown in range(1 + max(map(max, reads)))],
        ports=["out"],
        system=system,
        diagnoses=list(map(spell, diagnoses)),
        schedule=[{"context": one} | block for one, block in zip(system, cycle(blocks))],
    )


def each(size: int) -> Parities:
    return [[unknown] for unknown in range(size)]


def checked_pairs(size: int) -> Parities:
    """Dependent groups: two unknowns and their XOR."""
    return [read for at in range(0, size, 2) for read in ([at], [at + 1], [at, at + 1])]


def sensor_array(size: int, repeats: int = 5) -> Experiment:
    """Cells in fours, read through their neighbours, under mixed noise and with uneven repeats.

    Every cell is a diagnosis. A parity check makes the last three blocks a dependent group.
    """
    chance = random.Random(size)
    noises = ["0.12", "1/7", {"zero_to_one": "0.03", "one_to_zero": "0.14"}]
    reads = [[at - 1, at] if at % 4 else [at] for at in range(size)]
    blocks = [
        {"repeats": repeats + chance.choice([0, 1, 2, 4]), "noise": chance.choice(noises)}
        for _ in reads
    ]
    blocks[-2:] = [{"repeats": 3}] * 3
    return parity_experiment([*reads, [size - 3, size - 1]], each(size), *blocks)


def switch_bank(size: int) -> Experiment:
    """Independent bits, each read on its own, under mixed noise and with uneven repeats."""
    chance = random.Random(size)
    noises = ["0.09", "1/6", {"zero_to_one": "0.04", "one_to_zero": "0.17"}]
    blocks = [
        {"repeats": chance.choice([5, 7, 9, 12]), "noise": chance.choice(noises)}
        for _ in range(size)
    ]
    return parity_experiment(each(size), each(size), *blocks)


def under_deadline(experiment: Experiment) -> Experiment:
    """Four observations for each block, with no cap on any."""
    table = experiment.to_table()
    schedule = [{key: one[key] for key in one if key != "repeats"} for one in table["schedule"]]
    return experiment.replace(schedule=schedule, deadline=4 * len(schedule))


def under_cap(experiment: Experiment) -> Experiment:
    """One bit fewer than its controller takes."""
    return experiment.replace(state_bits=compile_program(experiment).data_bits - 1)
