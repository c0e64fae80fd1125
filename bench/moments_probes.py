"""Fields from raw moments: the true ones, and those of a probe that is meant to be less noisy."""

from collections.abc import Iterator

import numpy as np

from tallygate.model.moments import Truth, design
from tallygate.model.moments.backend import NUMPY, Array
from tallygate.model.moments.probe import PROBE_SAMPLES, ProbedMoments


def true_fields(weights: Array, truth: Truth) -> list[ProbedMoments]:
    fields = []
    for index, layer in enumerate(weights.astype(float)):
        mean = truth.mean[index - 1] @ layer if index else np.zeros(len(layer))
        second = layer.T @ (truth.products["hh"][index - 1] @ layer if index else layer)
        third, fourth = (truth.products[name][index] for name in ("zzz", "zzzz"))
        fields.append(_fields(mean, second, third, fourth))
    return fields


def design_probe(weights: Array, seed: int) -> Iterator[ProbedMoments]:
    """The plain probe's count of samples, from Kerdock bases and with an exact radius.

    Every raw moment is unbiased. As in the plain probe, centring and scaling them adds a bias of
    the order of one over the samples.
    """
    dimension = design.padded_dimension(weights.shape[1])
    z = design.BasisStream(weights[0], seed, NUMPY).take(PROBE_SAMPLES // (2 * dimension))
    for index in range(len(weights)):
        squares = z * z
        sums = z.sum(axis=1), z @ z.T, squares @ z.T, (squares * squares).sum(axis=1)
        yield _fields(
            *(
                total.astype(float) * (design.radius_moment(dimension, order) / z.shape[1])
                for order, total in enumerate(sums, start=1)
            )
        )
        if index + 1 < len(weights):
            z = weights[index + 1].T @ np.maximum(z, 0)


def _fields(mean: Array, second: Array, third: Array, fourth: Array) -> ProbedMoments:
    """From E[z], E[z zᵀ], E[z² zᵀ] and E[z⁴]."""
    covariance = second - np.outer(mean, mean)
    variance = np.diagonal(covariance)
    third = third - np.outer(np.diagonal(second), mean) - 2 * mean[:, None] * covariance
    fourth = fourth - 4 * mean * np.diagonal(third) - 6 * mean**2 * variance - mean**4
    pair = (third / np.outer(variance, np.sqrt(variance))).astype(np.float32)
    return ProbedMoments(np.diagonal(pair), (fourth / variance**2 - 3).astype(np.float32), pair)
