"""An analytic carrier of third cumulants, and sampled tensors to hold it against.

The tensor is never formed. It is the sum, over the rows x of `single` and y of `double`, of
x⊗y⊗y + y⊗x⊗y + y⊗y⊗x. Each ReLU scales the old rows by its firing rates and adds new ones, and
nothing is truncated. The means and covariances are the plain chain's, and the kurtosis is zero.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tallygate.model.moments.backend import Array
from tallygate.model.moments.closure import Closure, close, input_moments
from tallygate.model.moments.probe import ProbedMoments

CHECKED_LAYERS = (7, 15, 23, 31)
RANK = 32
_TENSOR_SAMPLES = 16_384
_NORM_SAMPLES = 4096


class Tensor(NamedTuple):
    single: Array
    double: Array

    def times(self, matrix: Array) -> "Tensor":
        return Tensor(self.single @ matrix, self.double @ matrix)

    def pair(self) -> Array:
        """The entries (i, i, j)."""
        x, y = self
        return (y * y).T @ x + 2 * (x * y).T @ y

    def dense(self) -> Array:
        one = _cubes(self.single, self.double)
        return one + one.transpose(1, 0, 2) + one.transpose(2, 1, 0)


def carried(weights: Array) -> Iterator[tuple[Tensor, ProbedMoments]]:
    """The third cumulants of each layer's pre-activations, and the fields that they give."""
    width = weights.shape[1]
    state = input_moments(width)
    tensor = Tensor(*np.zeros((2, 0, width), np.float32))
    for layer in weights:
        closure, tensor = close(state, layer), tensor.times(layer)
        pair = tensor.pair()
        field = pair / np.outer(closure.spread**2, closure.spread)
        yield tensor, ProbedMoments(np.diagonal(field), np.zeros(width, np.float32), field)
        state, tensor = closure.output, _after_relu(tensor, pair, closure)


def _after_relu(tensor: Tensor, pair: Array, closure: Closure) -> Tensor:
    """To first order in the old cumulants and second order in the covariances."""
    a, spread, mean = closure.offset, closure.spread, closure.output.mean
    covariance = closure.correlation * np.outer(spread, spread)
    # The mean first, second and third derivatives of ReLU, and the first two of its centred square.
    slope, bend = closure.firing, closure.density / spread
    twist = -a * bend / spread
    square_slope, square_bend = 2 * mean * (1 - slope), 2 * (slope - mean * bend)
    born = Tensor(np.diag(bend), covariance * slope)

    # Entries with a repeated index follow another rule, so more rows make up the difference.
    wanted = np.outer(square_slope, slope) * covariance
    wanted += np.outer(square_bend, bend) * covariance**2 / 2
    wanted += (np.outer(square_bend, slope) * pair + np.outer(square_slope, bend) * pair.T) / 2
    variance = np.diagonal(closure.output.covariance)
    cube = spread**3 * ((a**3 + 3 * a) * slope + (a * a + 2) * closure.density)
    response = slope - mean * bend + (mean * mean - variance) * twist / 2
    np.fill_diagonal(wanted, cube - 3 * mean * variance - mean**3 + response * np.diagonal(pair))
    missing = wanted - np.outer(slope**2, slope) * pair - born.pair()
    np.fill_diagonal(missing, np.diagonal(missing) / 3)
    return Tensor(
        np.vstack([tensor.single * slope, born.single, missing]),
        np.vstack([tensor.double * slope, born.double, np.eye(len(a), dtype=np.float32)]),
    )


def against_samples(weights: Array, seed: int) -> tuple[list[ProbedMoments], dict[str, Array]]:
    """The carrier's fields, and two means over the checked layers.

    "inside" is the share of the sampled tensor's squared norm in the covariance's leading
    directions, and "cosine" compares the carried tensor with the sampled one there. Norms are
    products of independent halves of the samples, so that noise does not inflate them.
    """
    h = np.random.default_rng(seed).standard_normal((_TENSOR_SAMPLES, weights.shape[1]), np.float32)
    fields, shares, cosines = [], [], []
    for index, (tensor, layer_fields) in enumerate(carried(weights)):
        fields.append(layer_fields)
        z = h @ weights[index]
        h = np.maximum(z, 0)
        if index not in CHECKED_LAYERS:
            continue
        z -= z.mean(axis=0)
        leading = np.linalg.eigh(z.T @ z)[1][:, -RANK:]
        reduced = z @ leading
        shares.append(_squared_norm(reduced) / _squared_norm(z))
        first, second = (_cubes(half, half) / len(half) for half in np.split(reduced, 2))
        core = tensor.times(leading).dense()
        lengths = np.linalg.norm(core) * np.sqrt(np.vdot(first, second))
        cosines.append(np.vdot(core, first + second) / 2 / lengths)
    return fields, {"inside": np.mean(shares), "cosine": np.mean(cosines)}


def _cubes(x: Array, y: Array) -> Array:
    """The sum of x⊗y⊗y over the rows."""
    return np.stack([(y * column[:, None]).T @ y for column in x.T])


def _squared_norm(centred: Array) -> float:
    """Of the third cumulant, which is E[(u·v)³] for independent samples u and v."""
    inner = centred[:_NORM_SAMPLES] @ centred[-_NORM_SAMPLES:].T
    return float(np.mean(inner * inner * inner, dtype=float))
