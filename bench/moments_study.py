"""The networks and the statistics that the moment benchmarks share."""

import argparse
import hashlib
import inspect
import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tallygate.model import moments
from tallygate.model.moments import Truth
from tallygate.model.moments.backend import Array
from tallygate.model.output_files import write_files
from tallygate.model.progress import progress

WIDTH, DEPTH = 256, 32
# The studies of other fits and probes run at half the width, for a quarter of the time.
NARROW_WIDTH = 128
FIRST_ROUND_BUDGET = 272_000_000_000
# The shipped table was fitted on seeds 0 to 11, and every setting was chosen on seeds 1000 to 1011.
STUDY_SEEDS = range(1000, 1006)
TEST_SEEDS = range(2000, 2050)
DEEP_SEEDS = range(3000, 3006)
SHAPE_SEED = 4000
STUDY_SAMPLES, TEST_SAMPLES = 1 << 17, 3 << 16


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


def score(error: Array, flops: Array, budget: int) -> Array:
    """whestbench's score, without the time that it bills. The first tenth of a budget is free."""
    return error * np.maximum(0.1, flops / budget)


def gathered(
    measure: Callable[..., dict[str, Array]], seeds: Iterable[int], cache: Path, *settings: object
) -> dict[str, Array]:
    """The results of `measure(seed, cache, *settings)`, each with a first axis for the networks.

    They are kept in `cache` until the estimators' code or the file of `measure` changes.
    """
    sources = [Path(inspect.getfile(measure)), *sorted(Path(moments.__file__).parent.glob("*.*"))]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
    digest.update(repr(settings).encode())
    results = []
    for seed in progress(seeds, measure.__name__):
        path = cache / f"{measure.__name__}-{seed}-{digest.hexdigest()[:12]}.npz"
        if not path.exists():
            buffer = io.BytesIO()
            np.savez(buffer, **measure(seed, cache, *settings))
            write_files({path: buffer.getvalue()})
        with np.load(path) as archive:
            results.append(dict(archive))
    return {name: np.array([result[name] for result in results]) for name in results[0]}


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path("build/moments-truth"),
        help="where truths and results are kept, so a stopped run resumes; default: %(default)s",
    )
    return parser
