"""The moment chain: means and covariances pushed through the layers, with or without correction."""

from collections.abc import Callable, Iterable, Iterator

from ..progress import progress
from .backend import NUMPY, Array, Backend
from .closure import Closure, Moments, close, input_moments
from .corrections import corrected, slots, state_terms
from .probe import ProbedMoments, probe
from .result import Estimate
from .table import Table

# The sixteen coefficients for a layer, given its index and its closure.
Schedule = Callable[[int, Closure], Array]


def by_layer(table: Table, backend: Backend = NUMPY) -> Schedule:
    """The schedule that gives each layer its own row. Layers past the table reuse the last."""
    rows = backend.xp.asarray(table.by_layer)
    return lambda layer, _: rows[min(layer, table.depth - 1)]


def by_state(table: Table, backend: Backend = NUMPY) -> Schedule:
    rows = backend.xp.asarray(table.by_state)
    return lambda _, closure: state_terms(closure, backend) @ rows


SCHEDULES = {"trajectory": by_layer, "state-keyed": by_state}


def plain_chain(weights: Array, backend: Backend = NUMPY) -> Estimate:
    depth, width = len(weights), weights[0].shape[0]
    moments = input_moments(width, backend)
    means = []
    for layer in progress(weights, "chain"):
        moments = close(moments, layer, backend).output
        means.append(moments.mean)
    return Estimate(backend.xp.stack(means), chain_flops(width, depth))


def corrected_chain(
    weights: Array, method: str, table: Table, seed: int, backend: Backend = NUMPY
) -> Estimate:
    """The chain with a probe and the table's corrections; `method` is a key of `SCHEDULES`."""
    depth, width = len(weights), weights[0].shape[0]
    fields = probe(weights, table.probe_samples, seed, backend)
    states = trajectory(weights, fields, SCHEDULES[method](table, backend), backend)
    means = [moments.mean for moments in progress(states, "chain", depth)]
    probe_flops = depth * width * (table.probe_samples * (4 * width + 5) + 120 * width)
    return Estimate(backend.xp.stack(means), chain_flops(width, depth) + probe_flops)


def trajectory(
    weights: Array, fields: Iterable[ProbedMoments], schedule: Schedule, backend: Backend = NUMPY
) -> Iterator[Moments]:
    """The corrected moments after each layer."""
    moments = input_moments(weights[0].shape[0], backend)
    for index, (layer, layer_fields) in enumerate(zip(weights, fields, strict=True)):
        closure = close(moments, layer, backend)
        candidates = slots(closure, layer_fields, backend)
        moments = corrected(closure, candidates, schedule(index, closure), backend)
        yield moments


def chain_flops(width: int, depth: int) -> int:
    return depth * width * (width * (4 * width + 20) + 300)
