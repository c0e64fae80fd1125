"""Fitting the corrections, layer by layer, on the states that the corrected chain reaches."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import LimitError
from ..files import StrPath
from ..progress import progress
from .backend import Array
from .closure import Closure, Moments, close, input_moments
from .corrections import (
    MEAN,
    PAIR,
    SLOTS,
    SQUARE,
    Slots,
    corrected,
    slots,
    state_terms,
)
from .networks import MAX_SEED, check_count, check_shape, random_network
from .probe import PROBE_SAMPLES, ProbedMoments, probe
from .table import Table
from .truth import Truth, ground_truth

DEFAULT_NETWORKS = 12
DEFAULT_TRUTH_SAMPLES = 1 << 17
_MAX_BYTES = 8 << 30
_RIDGE = 1e-6

# The two sides of a least-squares problem's normal equations.
Equations = tuple[Array, Array]


@dataclass(frozen=True)
class Example:
    """A training network with each layer's true moments and probed fields."""

    weights: Array
    targets: list[Moments]
    fields: list[ProbedMoments]


def true_moments(truth: Truth) -> list[Moments]:
    return [
        Moments(mean.astype(np.float32), truth.covariance(layer).astype(np.float32))
        for layer, mean in enumerate(truth.mean)
    ]


def training_example(
    width: int, depth: int, seed: int, truth_samples: int, cache: StrPath | None
) -> Example:
    weights = random_network(width, depth, seed)
    truth = ground_truth(weights, truth_samples, products=True, cache=cache)
    return Example(weights, true_moments(truth), list(probe(weights, PROBE_SAMPLES, seed)))


def fit_table(
    width: int,
    depth: int,
    *,
    networks: int = DEFAULT_NETWORKS,
    first_seed: int = 0,
    truth_samples: int = DEFAULT_TRUTH_SAMPLES,
    cache: StrPath | None = None,
) -> Table:
    """Fit both schedules on random networks with consecutive seeds.

    The ground truth is nearly all the work; with a `cache` folder a stopped run resumes.
    """
    check_shape(width, depth)
    check_count("the number of networks", networks, 1, 10_000)
    check_count("the seed", first_seed, 0, MAX_SEED - networks)
    needed = (12 * networks + 80) * depth * width * width
    if needed > _MAX_BYTES:
        raise LimitError(
            f"this fit needs about {needed / 2**30:.0f} GiB, above the limit of "
            f"{_MAX_BYTES >> 30}; use fewer or smaller networks, or the default estimator, "
            "which needs no table"
        )
    seeds = progress(range(first_seed, first_seed + networks), "networks")
    examples = [training_example(width, depth, seed, truth_samples, cache) for seed in seeds]
    rows = fit_by_layer(examples), fit_by_state(examples)
    return Table(width, depth, networks, first_seed, truth_samples, PROBE_SAMPLES, *rows)


def fit_by_layer(examples: Sequence[Example]) -> Array:
    return np.vstack(list(_fits(examples, lambda _: np.ones(1, np.float32), cumulative=False)))


def fit_by_state(examples: Sequence[Example]) -> Array:
    *_, rows = _fits(examples, state_terms, cumulative=True)
    return rows


def _fits(
    examples: Sequence[Example], key: Callable[[Closure], Array], cumulative: bool
) -> Iterable[Array]:
    """Fit each layer's coefficients in turn, and apply them before going on to the next.

    A `cumulative` fit keeps the earlier layers' equations, so its last result serves them all.
    """
    depth, width, _ = examples[0].weights.shape
    states = [input_moments(width)] * len(examples)
    equations: list[Equations] = []
    for layer in progress(range(depth), "fitting"):
        steps = []
        for example, state in zip(examples, states, strict=True):
            closure = close(state, example.weights[layer])
            candidates = slots(closure, example.fields[layer])
            terms = key(closure)
            equations.append(normal_equations(closure, candidates, terms, example.targets[layer]))
            steps.append((closure, candidates, terms))
        rows = solved(equations)
        equations = [_summed(equations)] if cumulative else []
        yield rows
        states = [corrected(closure, extra, terms @ rows) for closure, extra, terms in steps]


def solved(equations: Sequence[Equations]) -> Array:
    """The least-squares coefficients of all the equations together, as (term, slot)."""
    gram, moment = _summed(equations)
    ridge = np.diag(_RIDGE * np.diagonal(gram) + 1e-12 * np.max(gram) + 1e-300)
    return np.linalg.solve(gram + ridge, moment).reshape(-1, SLOTS).astype(np.float32)


def _summed(equations: Sequence[Equations]) -> Equations:
    return sum(gram for gram, _ in equations), sum(moment for _, moment in equations)


def normal_equations(
    closure: Closure, candidates: Slots, terms: Array, target: Moments
) -> Equations:
    """Regress the closure's error on the products of a key's `terms` and the slots."""
    output = closure.output
    missed_mean = target.mean - output.mean
    missed_covariance = target.covariance - output.covariance
    missed_square = np.diagonal(missed_covariance) + missed_mean * (target.mean + output.mean)
    gram, moment = np.zeros((SLOTS, SLOTS)), np.zeros(SLOTS)
    for group, features, missed in (
        (MEAN, candidates.mean, missed_mean),
        (SQUARE, candidates.square, missed_square),
        (PAIR, candidates.pair, missed_covariance),
    ):
        features = features.reshape(missed.size, -1).astype(float)
        gram[group, group] = features.T @ features
        moment[group] = missed.ravel() @ features
    return np.kron(np.outer(terms.astype(float), terms), gram), np.kron(terms, moment)
