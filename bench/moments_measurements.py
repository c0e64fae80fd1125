"""What moments_experiments.py measures on one network."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from moments_probes import design_probe, true_fields
from moments_study import DEPTH, NARROW_WIDTH, STUDY_SAMPLES, TEST_SAMPLES, WIDTH, raw_error

from tallygate.model.moments import (
    Method,
    Truth,
    estimate,
    ground_truth,
    load_table,
    random_network,
)
from tallygate.model.moments.backend import Array
from tallygate.model.moments.chain import SCHEDULES, Schedule, by_layer, plain_chain, trajectory
from tallygate.model.moments.closure import Closure, Moments, close, input_moments
from tallygate.model.moments.corrections import (
    MEAN,
    PAIR,
    SLOTS,
    SQUARE,
    participation_ratio,
    state_terms,
)
from tallygate.model.moments.fit import true_moments
from tallygate.model.moments.probe import PROBE_SAMPLES, ProbedMoments, probe

DEPTHS = (32, 48, 64)
PROBE_SEEDS = 4
# The write-up's summary gives neither the rank of its split nor its shrinkage filter.
SUBSPACE_RANK = 64
NUDGE = 1e-4
PUBLISHED_CHAIN_ERROR = 7.4e-6


def study(seed: int, cache: Path) -> dict[str, Array]:
    table = load_table()
    weights = random_network(WIDTH, DEPTH, seed)
    truth = ground_truth(weights, STUDY_SAMPLES, products=True, cache=cache)
    states = true_moments(truth)
    exact = true_fields(weights, truth)
    last_step = close(states[-2], weights[-1])
    plain = plain_chain(weights).mean[-1]

    def error(fields: Iterable[ProbedMoments], schedule: Schedule) -> float:
        return raw_error(_last_mean(weights, fields, schedule), truth)

    def nudged(signs: Array) -> float:
        factors = 1 + NUDGE * signs
        mean = _steered(weights, lambda i, state: replace(state, mean=state.mean * factors[i]))
        return float(np.mean((mean - plain) ** 2))

    marginal = np.zeros(SLOTS, dtype=np.float32)
    marginal[[MEAN.start, MEAN.start + 1, SQUARE.start]] = 1
    edgeworth = marginal + (np.arange(SLOTS) == PAIR.start)
    anchored = _steered(weights, lambda i, state: replace(states[i], mean=state.mean))
    once = {
        "plain": raw_error(plain, truth),
        # Both ends of the step share their samples, so the truth's noise all but cancels.
        "one step": np.mean((last_step.output.mean - truth.mean[-1]) ** 2),
        "re-anchored": raw_error(anchored, truth),
        "marginal": error(exact, lambda *_: marginal),
        "edgeworth": error(exact, lambda *_: edgeworth),
        "true fields": error(exact, by_layer(table)),
        "bias": nudged(np.ones((DEPTH, WIDTH))),
        "noise": nudged(np.random.default_rng(seed).choice([-1, 1], (DEPTH, WIDTH))),
        "first ratio": participation_ratio(close(input_moments(WIDTH), weights[0])),
        "last ratio": participation_ratio(last_step),
    }

    repeated = defaultdict(list)
    for probe_seed in range(PROBE_SEEDS):
        fields = list(probe(weights, PROBE_SAMPLES, seed * PROBE_SEEDS + probe_seed))
        pairs = list(zip(fields, exact, strict=True))
        shrunk = [_shrunk(noisy, true) for noisy, true in pairs]
        repeated["trajectory"].append(error(fields, by_layer(table)))
        repeated["shrunk"].append(error(shrunk, by_layer(table)))
        for name, version in (("field", fields), ("shrunk field", shrunk)):
            repeated[name] += [
                np.mean((f.pair - t.pair) ** 2) for f, t in zip(version, exact, strict=True)
            ]
        for name in ("skew", "kurtosis", "pair"):
            mixed = [replace(noisy, **{name: getattr(true, name)}) for noisy, true in pairs]
            repeated[f"true {name}"].append(error(mixed, by_layer(table)))
    averages = {name: np.mean(values) for name, values in repeated.items()}
    return (
        once
        | averages
        | _hybrids(weights, truth, _last_mean(weights, fields, by_layer(table)), seed)
    )


def probes(seed: int, cache: Path) -> dict[str, Array]:
    """Each probe's variances, its fields' slope on the true ones, and the chain's error."""
    weights = random_network(NARROW_WIDTH, DEPTH, seed)
    truth = ground_truth(weights, STUDY_SAMPLES, products=True, cache=cache)
    exact, schedule = true_fields(weights, truth), by_layer(load_table())
    seeds = range(seed * PROBE_SEEDS, (seed + 1) * PROBE_SEEDS)
    figures = {}
    for kind, runs in (
        ("plain", [list(probe(weights, PROBE_SAMPLES, one)) for one in seeds]),
        ("design", [list(design_probe(weights, one)) for one in seeds]),
    ):
        errors = [raw_error(_last_mean(weights, fields, schedule), truth) for fields in runs]
        figures[f"{kind} error"] = np.mean(errors)
        for name in ("skew", "pair"):
            *measured, true = (
                np.array([getattr(layer, name) for layer in fields]) for fields in (*runs, exact)
            )
            figures[f"{kind} {name} variance"] = np.var(measured, axis=0, ddof=1).mean()
            slope = (np.mean(measured, axis=0) * true).sum() / (true * true).sum()
            figures[f"{kind} {name} slope"] = slope
    return figures


def deep(seed: int, cache: Path) -> dict[str, Array]:
    weights = random_network(WIDTH, DEPTHS[-1], seed)
    truth = ground_truth(weights, STUDY_SAMPLES, cache=cache)
    methods = [
        Method("plain"),
        *(Method(name, extrapolate=True) for name in SCHEDULES),
    ]
    means = {method.name: estimate(weights, method, seed).mean for method in methods}
    return {
        name: [raw_error(mean[depth - 1], truth, depth - 1) for depth in DEPTHS]
        for name, mean in means.items()
    }


def tail(seed: int, cache: Path) -> dict[str, Array]:
    table = load_table()
    weights = random_network(WIDTH, DEPTH, seed)
    truth = ground_truth(weights, TEST_SAMPLES, cache=cache)
    means = defaultdict(list)
    for probe_seed in range(PROBE_SEEDS):
        fields = list(probe(weights, PROBE_SAMPLES, seed * PROBE_SEEDS + probe_seed))
        for name, schedule in SCHEDULES.items():
            means[name].append(_last_mean(weights, fields, schedule(table)))
    closures: list[Closure] = []
    for layer in weights:
        closures.append(close(closures[-1].output if closures else input_moments(WIDTH), layer))
    runs = np.array(means["trajectory"])
    return {name: [raw_error(mean, truth) for mean in values] for name, values in means.items()} | {
        "plain": raw_error(closures[-1].output.mean, truth),
        "bias": raw_error(runs.mean(0), truth) - runs.var(0, ddof=1).mean() / PROBE_SEEDS,
        "states": [state_terms(closure)[1:5] for closure in closures],
        "kinks": np.mean([np.abs(closure.offset) < 1 for closure in closures]),
        **_spectral_figures(closures),
    }


def _last_mean(weights: Array, fields: Iterable[ProbedMoments], schedule: Schedule) -> Array:
    *_, last = trajectory(weights, fields, schedule)
    return last.mean


def _steered(weights: Array, steer: Callable[[int, Moments], Moments]) -> Array:
    """The plain chain's last mean, when `steer` alters the state after every layer."""
    state = input_moments(WIDTH)
    for index, layer in enumerate(weights):
        state = steer(index, close(state, layer).output)
    return state.mean


def _spectral_figures(closures: list[Closure]) -> dict[str, Array]:
    """Two statistics of the plain chain, and so of the weights alone, that might foretell error.

    By Davis and Kahan, the leading subspace is as sensitive as one over the gap below it. Its rank
    is taken to be the participation ratio. The other statistic is the last layer's variance.
    """
    sensitivities = []
    for closure in closures:
        covariance = closure.correlation * np.outer(closure.spread, closure.spread)
        values = np.linalg.eigvalsh(covariance.astype(float))[::-1]
        rank = round(float(participation_ratio(closure)))
        sensitivities.append(np.log(values[0] / (values[rank - 1] - values[rank])))
    return {
        "eigengap": np.mean(sensitivities),
        "variance": np.trace(closures[-1].output.covariance),
    }


def _shrunk(noisy: ProbedMoments, true: ProbedMoments) -> ProbedMoments:
    """Each field scaled by the factor that brings it closest to the truth."""
    return ProbedMoments(
        *(
            field * (np.vdot(field, target) / np.vdot(field, field))
            for field, target in zip(vars(noisy).values(), vars(true).values(), strict=True)
        )
    )


def _hybrids(weights: Array, truth: Truth, chain: Array, seed: int) -> dict[str, Array]:
    """Sampling mixed with the chain: by subspace, and as a control weighted by known errors."""
    variances, directions = np.linalg.eigh(truth.covariance(-1))
    minor = directions[:, :-SUBSPACE_RANK]
    sampled = estimate(weights, Method("monte-carlo", 2 * PROBE_SAMPLES), seed).mean[-1]
    design = estimate(weights, "kerdock", seed)
    assert design.noise is not None
    trust = design.noise / (design.noise + PUBLISHED_CHAIN_ERROR)
    return {
        "outside": variances[:-SUBSPACE_RANK].sum() / variances.sum(),
        "sampled": raw_error(sampled, truth),
        "split": raw_error(sampled + minor @ (minor.T @ (chain - sampled)), truth),
        "kerdock": raw_error(design.mean[-1], truth),
        "controlled": raw_error(design.mean[-1] + trust * (chain - design.mean[-1]), truth),
    }
