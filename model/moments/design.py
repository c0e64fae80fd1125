"""Input points that integrate far better than random ones: Kerdock's mutually unbiased bases.

A network without biases is positively homogeneous, so the input's radius is integrated exactly and
only its direction is sampled. In d = 4^k dimensions there are d/2 + 1 orthonormal bases whose
vectors, with their negatives, average every polynomial of degree five or less exactly over the
sphere. A uniformly random rotation of them keeps that property and makes any average unbiased.
Other widths are padded with inputs that the network ignores.
"""

import math
from functools import cache

import numpy as np

from .backend import NUMPY, Array, Backend

# x^n + x^tap + 1 is irreducible over GF(2), for each odd n that a width within the limit needs.
_TRINOMIAL_TAP = {3: 1, 5: 2, 7: 1, 9: 1, 11: 2}


def padded_dimension(width: int) -> int:
    """The least power of four, from 16 up, that holds the input."""
    return 1 << 2 * max(2, ((width - 1).bit_length() + 1) // 2)


def basis_count(dimension: int) -> int:
    return dimension // 2 + 1


def design_samples(dimension: int) -> int:
    """The points of one whole design: every basis's vectors and their negatives."""
    return 2 * dimension * basis_count(dimension)


def radius_moment(dimension: int, order: int) -> float:
    """E|x|^order for a standard normal x."""
    log_ratio = math.lgamma((dimension + order) / 2) - math.lgamma(dimension / 2)
    return math.exp(log_ratio + order / 2 * math.log(2))


@cache
def hadamard(dimension: int) -> Array:
    """Sylvester's matrix, scaled to be orthogonal."""
    index = np.arange(dimension, dtype=np.uint16)
    parity = np.bitwise_count(index[:, None] & index) & 1
    return (1 - 2 * parity.astype(np.float32)) / np.float32(math.sqrt(dimension))


@cache
def kerdock_signs(dimension: int) -> Array:
    """d/2 sign patterns, the product of any two of which has a flat Hadamard spectrum.

    Over GF(2^n) x GF(2), pattern u is (-1)^(q(ux) + b tr(ux)), where q(y) sums tr(y^(2^j + 1))
    for 0 < j < n/2.
    """
    degree = dimension.bit_length() - 2
    field = np.arange(1 << degree, dtype=np.int32)
    modulus = 1 << degree | 1 << _TRINOMIAL_TAP[degree] | 1
    product = np.zeros((len(field), len(field)), dtype=np.int32)
    shifted = field
    for bit in range(degree):
        product ^= shifted[:, None] * (field >> bit & 1)
        shifted = shifted << 1 ^ (shifted >> degree - 1) * modulus
    conjugates = [field]
    for _ in range(degree - 1):
        conjugates.append(product[conjugates[-1], conjugates[-1]])
    trace = np.bitwise_xor.reduce(conjugates)
    form: Array = sum(trace[product[field, conjugates[j]]] for j in range(1, degree // 2 + 1)) & 1
    bits = np.hstack([form[product], (form ^ trace)[product]])
    return (1 - 2 * bits).astype(np.float32)


def rotated(first_weights: Array, seed: object, backend: Backend = NUMPY) -> Array:
    """The first layer's weights as seen from a uniformly random frame of the padded space."""
    xp = backend.xp
    width = first_weights.shape[0]
    shape = (padded_dimension(width), width)
    q, r = xp.linalg.qr(xp.random.default_rng(seed).standard_normal(shape, dtype=xp.float32))
    return (q * xp.sign(xp.diagonal(r))) @ first_weights


def basis_images(weights: Array, bases: range, backend: Backend = NUMPY) -> Array:
    """`weights.T` times every unit vector of these bases, as (neuron, basis, vector)."""
    xp = backend.xp
    dimension, width = weights.shape
    signs = xp.asarray(kerdock_signs(dimension)[bases.start : bases.stop])
    images = weights.T[:, None, :] * signs
    # H(d) is the Kronecker square of H(sqrt d): two thin products replace one full one.
    side = math.isqrt(dimension)
    factor = xp.asarray(hadamard(side))
    images = factor @ (images.reshape(-1, side) @ factor).reshape(-1, side, side)
    images = images.reshape(width, signs.shape[0], dimension)
    if bases.stop == basis_count(dimension):  # The last basis is the coordinate axes.
        images = xp.concatenate([images, weights.T[:, None, :]], axis=1)
    return images


class BasisStream:
    """The first layer's pre-activations, basis after basis, under as many rotations as it takes."""

    def __init__(self, first_weights: Array, seed: int, backend: Backend) -> None:
        self._first_weights, self._seed, self._backend = first_weights, seed, backend
        self._per_rotation = basis_count(padded_dimension(first_weights.shape[0]))
        self._taken = 0
        self._rotated: Array = None

    def take(self, count: int) -> Array:
        """The next `count` bases' vectors and then their negatives, as (neuron, sample)."""
        pieces = []
        end = self._taken + count
        while self._taken < end:
            rotation, start = divmod(self._taken, self._per_rotation)
            if start == 0:
                self._rotated = rotated(self._first_weights, [self._seed, rotation], self._backend)
            bases = range(start, min(start + end - self._taken, self._per_rotation))
            images = basis_images(self._rotated, bases, self._backend)
            pieces.append(images.reshape(images.shape[0], -1))
            self._taken += len(bases)
        return self._backend.xp.concatenate(pieces + [-piece for piece in pieces], axis=1)
