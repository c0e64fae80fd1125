"""The learned generator: a small network that scores table entries for the decoder.

No feature names a radius, a width or a neighbourhood, so one network serves any family whose
queries show entries of a table. `make witness-generator` trains it.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from .row_task import RowTask
from .table import Weights

GENERATOR_FILE = Path(__file__).with_name("generator_v1.json")


@dataclass(frozen=True)
class EntryScorer:
    """One hidden layer, whose output is the logarithm of a factor on weighted coverage's score."""

    hidden: Weights
    output: Weights

    def scores(self, task: RowTask) -> Weights:
        return np.asarray(task.splits * np.exp(np.tanh(features(task) @ self.hidden) @ self.output))


@cache
def shipped_scorer() -> EntryScorer:
    stored = json.loads(GENERATOR_FILE.read_text(encoding="utf-8"))
    return EntryScorer(np.array(stored["hidden"]), np.array(stored["output"]))


def features(task: RowTask) -> Weights:
    """For each disputed entry: whom it separates, how hard it is to show, and the task's size."""
    ones = task.tables[task.disputed].astype(float)
    prices = task.language.entry_prices[task.disputed]
    dearness = prices.min(axis=1) / max(task.most, 1)

    def need(stand_ins: Weights) -> Weights:
        """How much of an entry's split remains, if each other entry may separate a pair too."""
        apart = (ones.T * stand_ins) @ (1 - ones)
        pairs = np.exp(-apart - apart.T) * np.outer(task.weights, task.weights)
        remains = 2 * ((ones @ pairs) * (1 - ones)).sum(axis=1) * np.exp(stand_ins) / task.splits
        return np.asarray(np.log((remains + 1e-9) / (remains.mean() + 1e-9)))

    columns = [
        np.log(task.splits / task.splits.mean()),
        need(np.full(len(ones), 0.7)),
        need(-np.log(0.05 + 0.95 * dearness)),
        2 * dearness - 1,
        2 * (prices <= task.most).mean(axis=1) - 1,
        2 * dearness.mean() - 1,
        np.log(task.splits.sum()),
        np.log(task.weights @ task.weights * len(ones)),
        1,
    ]
    return np.column_stack(np.broadcast_arrays(*columns)).clip(-4, 4)
