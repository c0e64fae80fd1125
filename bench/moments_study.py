"""The networks and the statistics that the two moment benchmarks share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tallygate.model.moments import Truth
from tallygate.model.moments.backend import Array

WIDTH, DEPTH = 256, 32
# The shipped table was fitted on seeds 0 to 11, and every setting was chosen on the study seeds.
STUDY_SEEDS = range(1000, 1012)
TEST_SEEDS = range(2000, 2050)
DEEP_SEEDS = range(3000, 3012)
STUDY_SAMPLES, TEST_SAMPLES = 1 << 17, 1 << 19


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3g} ({self.low:.3g} to {self.high:.3g})"


def interval(statistic: Callable[..., float], *columns: Array) -> Interval:
    """A 95% bootstrap interval. Networks are drawn whole, so comparisons stay paired."""
    arrays = [np.asarray(column) for column in columns]
    draws = np.random.default_rng(0).integers(len(arrays[0]), size=(2000, len(arrays[0])))
    values = [statistic(*(array[draw] for array in arrays)) for draw in draws]
    low, high = np.quantile(values, [0.025, 0.975])
    return Interval(statistic(*arrays), low, high)


def average(values: Array) -> Interval:
    return interval(np.mean, values)


def ratio(numerators: Array, denominators: Array) -> Interval:
    return interval(lambda top, bottom: top.mean() / bottom.mean(), numerators, denominators)


def raw_error(mean: Array, truth: Truth, layer: int = -1) -> float:
    """One layer's mean squared error, less the part that is the truth's own noise."""
    return float(np.mean((mean - truth.mean[layer]) ** 2 - truth.noise[layer]))


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path("build/moments-truth"),
        help="where the ground truth is kept, so that a stopped run resumes; default: %(default)s",
    )
    return parser
