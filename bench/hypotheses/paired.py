"""Paired comparisons, and the tables that show them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

Samples = Mapping[str, np.ndarray]
"""For each contestant, one figure for each of the same tasks."""

_RESAMPLES = 2000


class Difference(NamedTuple):
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:+.3f} [{self.low:+.3f}, {self.high:+.3f}]"


def difference(first: np.ndarray, second: np.ndarray) -> Difference:
    """The mean of first less second, with its 95% bootstrap interval over the tasks."""
    gaps = np.asarray(first, float) - second
    means = np.random.default_rng(0).choice(gaps, (_RESAMPLES, len(gaps))).mean(axis=1)
    return Difference(gaps.mean(), *np.quantile(means, [0.025, 0.975]))


def is_below(samples: Samples, one: str, *others: str) -> bool:
    return all(difference(samples[one], samples[other]).high < 0 for other in others)


def is_near(samples: Samples, one: str, other: str) -> bool:
    """Whether `one` exceeds `other` by less than 5%."""
    return difference(samples[one], samples[other]).high < 0.05 * samples[other].mean()


def show(title: str, measures: Mapping[str, Samples], ours: str) -> None:
    """Each contestant's mean, and after it `ours` less that contestant."""

    def cell(samples: Samples, name: str) -> str:
        gap = "" if name == ours else f"  {difference(samples[ours], samples[name])}"
        return f"{samples[name].mean():.3f}{gap}"

    names = next(iter(measures.values()))
    rows = [[name, *(cell(samples, name) for samples in measures.values())] for name in names]
    show_rows(f"{title} (means, then {ours} less each)", rows, ["", *measures])


def show_rows(title: str, rows: Sequence[Sequence[object]], headers: Sequence[str]) -> None:
    print(f"\n{title}\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}", flush=True)
