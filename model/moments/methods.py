"""Choosing an estimator by name, and setting it beside plain Monte Carlo at the same cost."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .backend import NUMPY, Array, Backend
from .blend import blend
from .chain import SCHEDULES, corrected_chain, plain_chain
from .choice import best_offer, default_budget
from .kerdock import DEFAULT_SAMPLES, kerdock
from .likeness import check_likeness, looks_random
from .monte_carlo import monte_carlo, sample_flops
from .networks import MAX_SAMPLES, MAX_SEED, balanced, check_count, checked_weights
from .result import Estimate
from .strassen import MAX_LEVELS
from .table import Table, load_table

METHODS = ("auto", "kerdock", "blend", "plain", *SCHEDULES, "monte-carlo")
_MAX_BUDGET = 1 << 80
# The noise lies along few directions, so its square has a long tail; this is over five deviations.
_AGREEMENT = 30
_LEAST_BASELINE_SAMPLES = 32


@dataclass(frozen=True)
class Method:
    """An estimator by name, with its settings.

    "auto" picks a method and its settings for the network's shape and a `budget` of FLOPs; given
    `samples` or `strassen` instead, it means kerdock. `table` (by default the shipped one) and
    `extrapolate` (past its depth) are for the two corrected chains.
    """

    name: str = METHODS[0]
    samples: int | None = None
    strassen: int = 0
    table: Table | None = None
    extrapolate: bool = False
    budget: int | None = None

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise InputError(f"the method must be one of {', '.join(METHODS)}, not {self.name!r}")
        for setting, given, takers in (
            ("samples", self.samples is not None, ("auto", "kerdock", "blend", "monte-carlo")),
            ("strassen", self.strassen, ("auto", "kerdock", "blend")),
            ("budget", self.budget is not None, ("auto",)),
            ("table", self.table, SCHEDULES),
            ("extrapolate", self.extrapolate, SCHEDULES),
        ):
            if given and self.name not in takers:
                raise InputError(
                    f"the method {self.name} does not take `{setting}`; leave it out, "
                    f"or choose the method {' or '.join(takers)}"
                )
        if self.samples is not None:
            check_count("samples", self.samples, 2, MAX_SAMPLES)
        check_count("strassen", self.strassen, 0, MAX_LEVELS)
        if self.budget is not None:
            check_count("`budget`", self.budget, 1, _MAX_BUDGET)
            if self.samples or self.strassen:
                raise InputError(
                    "`budget` chooses `samples` and `strassen`; give it or them, but not both"
                )

    def chosen(self, width: int, depth: int, with_chain: bool = True) -> "Method":
        """The method that "auto" stands for at this shape. Any other method is itself."""
        if self.name != "auto":
            return self
        if self.samples or self.strassen:
            return Method("kerdock", self.samples, self.strassen)
        offer = best_offer(width, depth, self.budget or default_budget(width, depth), with_chain)
        return Method(offer.name, offer.samples, offer.strassen)

    def run(self, weights: Array, seed: int, backend: Backend = NUMPY) -> Estimate:
        """The bare estimator, with no check of the weights."""
        if self.name == "auto":
            return self.chosen(weights[0].shape[0], len(weights)).run(weights, seed, backend)
        samples = self.samples or DEFAULT_SAMPLES
        if self.name == "blend":
            return blend(weights, samples, seed, self.strassen, backend)
        if self.name == "kerdock":
            return kerdock(weights, samples, seed, self.strassen, backend)
        if self.name == "monte-carlo":
            return monte_carlo(weights, samples, seed, backend)
        if self.name == "plain":
            return plain_chain(weights, backend)
        return corrected_chain(weights, self.name, self.table or load_table(), seed, backend)


@dataclass(frozen=True)
class Comparison:
    """An estimate beside an independent run of plain Monte Carlo with as many FLOPs.

    `method` is what made the estimate, so never "auto".
    """

    estimate: Estimate
    monte_carlo: Estimate
    monte_carlo_samples: int
    method: Method

    @property
    def gap(self) -> float:
        """The mean squared difference between the two at the last layer."""
        return self.estimate.error_against(self.monte_carlo.mean)

    @property
    def agrees(self) -> bool:
        """False if the gap is far more than sampling noise, so that the estimate is biased."""
        noise = (self.estimate.noise or 0) + (self.monte_carlo.noise or 0)
        rounding = 1e-12 * float(np.mean(self.monte_carlo.mean[-2:] ** 2))
        return self.gap <= _AGREEMENT * noise + rounding


def estimate(weights: Array, method: Method | str = METHODS[0], seed: int = 0) -> Estimate:
    """Every neuron's mean activation under standard normal input. `seed` drives the sampling."""
    weights = checked_weights(weights)
    check_count("the sampling seed", seed, 0, MAX_SEED)
    method = _method_for(weights, method)
    if method.name in SCHEDULES:
        check_likeness(weights, method.table or load_table(), method.extrapolate)
    weights, scales = balanced(weights)
    result = method.run(weights, seed)
    if not np.isfinite(result.mean).all():
        raise InputError(
            f"the method {method.name} diverged on these weights; use kerdock, or a table fitted "
            "on more networks"
        )
    error = None if result.standard_error is None else result.standard_error * scales[-1]
    return Estimate(result.mean * scales[:, None], result.flops, error)


def compare(weights: Array, method: Method | str = METHODS[0], seed: int = 0) -> Comparison:
    weights = checked_weights(weights)
    method = _method_for(weights, method)
    result = estimate(weights, method, seed)
    depth, width = result.mean.shape
    samples = max(_LEAST_BASELINE_SAMPLES, round(result.flops / sample_flops(width, depth)))
    baseline = Method("monte-carlo", min(samples, MAX_SAMPLES))
    # Another seed, or Monte Carlo would be checked against itself.
    return Comparison(result, estimate(weights, baseline, seed ^ 1), samples, method)


def _method_for(weights: Array, method: Method | str) -> Method:
    """The method to run. "auto" trusts the chain only on random weights, where it was measured."""
    method = method if isinstance(method, Method) else Method(method)
    depth, width, _ = weights.shape
    chosen = method.chosen(width, depth)
    takes_chain = method.name == "auto" and chosen.name in ("plain", "blend")
    if takes_chain and depth > 1 and not looks_random(weights):
        return method.chosen(width, depth, with_chain=False)
    return chosen
