"""Choosers on the same tasks, at the same budget and the same CPU time."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from tallygate.model.witness.row_choosers import ROW_CHOOSERS
from tallygate.model.witness.row_task import RowChooser
from tallygate.model.witness.table import class_sizes

from .paired import Samples
from .tasks import Case, cases

NOISE = 0.05
PEERS = ("coverage", "sampled", "beam")
_NOISY_DRAWS = 200


def at_equal_cpu(kind: str, breadth: int = 128) -> dict[str, RowChooser]:
    """Each peer gets the most effort that takes no more than 1.1 times the learned one's CPU."""
    tuning = cases(kind, "tuning", 12)

    def seconds(name: str, effort: int) -> float:
        chooser, chance = partial(ROW_CHOOSERS[name], effort=effort), np.random.default_rng(0)
        start = time.process_time()
        for case in tuning:
            chooser(case.fresh_task(), chance)
        return time.process_time() - start

    allowance = 1.1 * np.median([seconds("learned", breadth) for _ in range(3)])
    efforts = {"learned": breadth}
    for name in PEERS:
        low, high = 8, 64 * breadth
        while high > 1.1 * low + 1:
            middle = round((low * high) ** 0.5)
            low, high = (middle, high) if seconds(name, middle) <= allowance else (low, middle)
        # The same decoder always gets at least the same breadth, whatever the clock's jitter.
        efforts[name] = max(low, breadth) if name == "coverage" else low
    print(f"\nEfforts on '{kind}': {efforts}")
    choosers = {name: partial(ROW_CHOOSERS[name], effort=efforts[name]) for name in efforts}
    return choosers | {"random": ROW_CHOOSERS["random"]}


def one_row(tested: Sequence[Case], choosers: Mapping[str, RowChooser]) -> dict[str, Samples]:
    """What one row from each chooser achieves: cleanly, through noise, and on outsiders."""
    figures = {
        name: np.array([_figures(case, chooser, seed) for seed, case in enumerate(tested)])
        for name, chooser in choosers.items()
    }
    measures = ("left", "wrong in noise", "outsiders missed", "cost", "CPU ms")
    return {
        measure: {name: table[:, column] for name, table in figures.items()}
        for column, measure in enumerate(measures)
    }


def _figures(case: Case, chooser: RowChooser, seed: int) -> tuple[float, ...]:
    task, chance = case.fresh_task(), np.random.default_rng(seed)
    start = time.process_time()
    row = chooser(task, chance)
    milliseconds = 1000 * (time.process_time() - start)
    cost = task.language.price(row)
    assert cost <= task.most
    count = len(task.weights)
    left = (class_sizes(task.labels(task.language.shown(row[None]))) ** 2).sum() / count

    predicted, chance = 1 - 2.0 * task.tables[row], np.random.default_rng(seed)
    truths = chance.integers(count, size=_NOISY_DRAWS)
    seen = predicted.T[truths] * np.where(chance.random((_NOISY_DRAWS, len(row))) < NOISE, -1, 1)
    fits = seen @ predicted
    likeliest = fits == fits.max(axis=1, keepdims=True)
    right = likeliest[range(_NOISY_DRAWS), truths] / likeliest.sum(axis=1)

    missed = ((1 - 2.0 * case.outsiders[row]).T @ predicted == len(row)).any(axis=1)
    return left, 1 - right.mean(), missed.mean(), cost, milliseconds
