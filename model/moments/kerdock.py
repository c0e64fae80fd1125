"""The sampler that averages over a Kerdock design, leaving out neurons that hardly fire."""

import math

from ..progress import progress
from . import design
from .backend import NUMPY, Array, Backend
from .result import Estimate
from .strassen import StrassenProduct, product_flops
from .thinning import run_pilot, thin_layers

# One whole design in 256 dimensions, and a few whole designs or a part of one at other widths.
DEFAULT_SAMPLES = 66_048
LEAST_BASES = 2
_PILOT_SAMPLES = 1536
# Neurons are held while together they carry less than this share of their layer's variance: at
# 256 x 32, about 4% more error for a third fewer FLOPs. Longer runs hold proportionally less.
_HELD_SHARE = 1.5e-5
_BATCH_VALUES = 7 << 18


def kerdock(
    weights: Array,
    samples: int = DEFAULT_SAMPLES,
    seed: int = 0,
    strassen: int = 0,
    backend: Backend = NUMPY,
) -> Estimate:
    """Estimate the means from `samples` inputs, rounded up to whole bases.

    `strassen` is how many times each matrix product is split into halves.
    """
    xp = backend.xp
    depth, width = len(weights), weights[0].shape[0]
    dimension = design.padded_dimension(width)
    per_basis = 2 * dimension
    bases = max(LEAST_BASES, math.ceil(samples / per_basis))
    pilot_bases = min(bases, math.ceil(_PILOT_SAMPLES / per_basis))
    stream = design.BasisStream(weights[0], seed, backend)
    # Strassen's many small calls are spread over larger batches.
    step = max(1, _BATCH_VALUES * (3 if strassen else 1) // (per_basis * width))
    columns = per_basis * max(pilot_bases, min(step, bases - pilot_bases))
    product = StrassenProduct(width, columns, strassen, xp)

    pilot = run_pilot(weights, stream.take(pilot_bases), product, xp)
    # Rounding up to Strassen's sides brings neurons back, which a larger share makes up for.
    held_share = _HELD_SHARE * min(1, DEFAULT_SAMPLES / samples) * (7 + 2**strassen) / 8
    layers = thin_layers(weights, pilot, held_share, strassen, xp)
    live = [xp.arange(width), *(layer.live for layer in layers)]
    centre = pilot.means[-1][live[-1]][:, None]
    scatter = _scatter(pilot.last[live[-1]], centre, dimension)

    sums = [xp.zeros(len(neurons)) for neurons in live]
    for start in progress(range(pilot_bases, bases, step), "sampling"):
        h = xp.maximum(stream.take(min(step, bases - start)), 0)
        sums[0] = sums[0] + h.sum(axis=1)
        for index, layer in enumerate(layers, start=1):
            h = layer.activations(h, product, xp)
            sums[index] = sums[index] + h.sum(axis=1)
        scatter = scatter + _scatter(h, centre, dimension)

    means = [
        _placed((mean[neurons] * pilot_bases + total / per_basis) / bases, neurons, mean, xp)
        for neurons, mean, total in zip(live, pilot.means, sums, strict=True)
    ]
    # The bases count as independent here, which is good to about a factor of two in variance.
    drift = means[-1][live[-1]] - centre[:, 0]
    live_variance = xp.maximum(scatter / bases - drift * drift, 0) / (bases - 1)
    held_variance = pilot.importances[-1] / pilot.last.shape[1]
    variance = _placed(live_variance, live[-1], held_variance, xp)
    flops = most_flops(width, depth, pilot_bases * per_basis, strassen)
    thin_cost = _input_flops(width) + sum(layer.flops for layer in layers)
    flops += round((bases - pilot_bases) * per_basis * thin_cost)
    radius = design.radius_moment(dimension, 1)
    return Estimate(xp.stack(means) * radius, flops, xp.sqrt(variance) * radius)


def most_flops(width: int, depth: int, samples: int, strassen: int) -> int:
    """The cost of a run in which no neuron is held or rare."""
    layer = product_flops(width, width, strassen) + 3 * width
    pilot = min(samples, _PILOT_SAMPLES) * depth * width * 10
    # Drawing the first rotation, picking out each layer's weights, and summing their quarters.
    preparation = _rotation_flops(width) + depth * width**2 * (80 if strassen else 20)
    return round(preparation + pilot + samples * (_input_flops(width) + (depth - 1) * layer))


def _input_flops(width: int) -> float:
    """One sample's share of the rotation, the first layer and the last layer's scatter."""
    dimension = design.padded_dimension(width)
    rotation = _rotation_flops(width) / design.design_samples(dimension)
    return rotation + width * (2 * math.isqrt(dimension) + 10)


def _rotation_flops(width: int) -> int:
    return design.padded_dimension(width) * width * (6 * width + 20)


def _scatter(h: Array, centre: Array, dimension: int) -> Array:
    """The squared distances of each basis's mean from `centre`, summed over the bases."""
    offsets = h.reshape(h.shape[0], 2, -1, dimension).mean(axis=3).mean(axis=1) - centre
    return (offsets * offsets).sum(axis=1)


def _placed(live_values: Array, live: Array, held_values: Array, xp: Array) -> Array:
    """A whole layer's vector: `live_values` at the live neurons, `held_values` elsewhere."""
    values = held_values.astype(xp.float64)
    xp.put(values, live, live_values)
    return values
