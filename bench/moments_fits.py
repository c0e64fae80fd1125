"""Other ways to fit the chain's corrections, each judged on networks that it was not fitted on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from moments_carrier import against_samples, carried
from moments_study import DEPTH, NARROW_WIDTH, STUDY_SAMPLES, STUDY_SEEDS, raw_error

from tallygate.model.moments import ground_truth
from tallygate.model.moments.backend import Array
from tallygate.model.moments.chain import Schedule, trajectory
from tallygate.model.moments.closure import close, input_moments
from tallygate.model.moments.corrections import SLOTS, STATE_TERMS, corrected, slots, state_terms
from tallygate.model.moments.fit import (
    Example,
    fit_by_layer,
    fit_by_state,
    normal_equations,
    solved,
    training_example,
)

FOLDS = range(2)
POOLED_FITS = 4


def cross_fitted(fold: int, cache: Path) -> dict[str, Array]:
    """Fit on one half of the study networks, and give the errors on each of the other half."""
    training, judged = (
        {seed: training_example(NARROW_WIDTH, DEPTH, seed, STUDY_SAMPLES, cache) for seed in seeds}
        for seeds in (STUDY_SEEDS[fold::2], STUDY_SEEDS[1 - fold :: 2])
    )
    examples = list(training.values())
    schedules = {
        "trajectory": _by_layer(fit_by_layer(examples)),
        "true states": _by_layer(_fit_on_true_states(examples)),
        "state-keyed": _by_state(fit_by_state(examples)),
    }
    rows = np.zeros((STATE_TERMS, SLOTS), np.float32)
    schedules["plain"] = _by_state(rows)
    for number in range(1, POOLED_FITS + 1):
        rows = _pooled_fit(examples, rows)
        schedules[f"pooled {number}"] = _by_state(rows)
    fed_by_carrier = [
        replace(example, fields=[fields for _, fields in carried(example.weights)])
        for example in examples
    ]
    carrier_schedule = _by_layer(fit_by_layer(fed_by_carrier))

    results = defaultdict(list)
    for seed, example in judged.items():
        truth = ground_truth(example.weights, STUDY_SAMPLES, products=True, cache=cache)
        carried_fields, tensor_figures = against_samples(example.weights, seed)
        runs = {name: (example.fields, schedule) for name, schedule in schedules.items()}
        runs["carrier"] = carried_fields, carrier_schedule
        for name, (fields, schedule) in runs.items():
            with np.errstate(all="ignore"):
                *_, last = trajectory(example.weights, fields, schedule)
            results[name].append(np.nan_to_num(raw_error(last.mean, truth), nan=np.inf))
        for name, value in tensor_figures.items():
            results[name].append(value)
    return results


def _by_layer(rows: Array) -> Schedule:
    return lambda layer, _: rows[layer]


def _by_state(rows: Array) -> Schedule:
    return lambda _, closure: state_terms(closure) @ rows


def _fit_on_true_states(examples: Sequence[Example]) -> Array:
    rows = []
    for layer in range(DEPTH):
        equations = []
        for example in examples:
            state = example.targets[layer - 1] if layer else input_moments(NARROW_WIDTH)
            closure = close(state, example.weights[layer])
            candidates = slots(closure, example.fields[layer])
            equations.append(
                normal_equations(closure, candidates, np.ones(1), example.targets[layer])
            )
        rows.append(solved(equations))
    return np.vstack(rows)


def _pooled_fit(examples: Sequence[Example], rows: Array) -> Array:
    """Run whole chains with the state-keyed `rows`, then refit on all their layers at once."""
    equations = []
    with np.errstate(all="ignore"):
        for example in examples:
            state = input_moments(NARROW_WIDTH)
            for layer, fields, target in zip(
                example.weights, example.fields, example.targets, strict=True
            ):
                closure = close(state, layer)
                candidates, terms = slots(closure, fields), state_terms(closure)
                equations.append(normal_equations(closure, candidates, terms, target))
                state = corrected(closure, candidates, terms @ rows)
        return solved(equations)
