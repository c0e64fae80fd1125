"""The min-entropy that a key keeps against someone who reads its helper data.

The offsets show which of a key bit's cells are equal. That leaves two candidates for those cells,
and gives the bit away as far as one of them is the likelier.
"""

from math import lgamma, log, log2
from random import Random

import numpy as np
from numpy.typing import NDArray

from ..fitting.law import profile_interval
from ..gf2 import Bits
from .reliability import bit_error


def highest_common_share(rarer: int, commoner: int) -> float:
    """The highest share of the commoner value that these counts allow."""

    def log_likelihood(share: float) -> float:
        return commoner * log(max(share, 1e-300)) + rarer * log(max(1 - share, 1e-300))

    return profile_interval("share", log_likelihood, commoner / (rarer + commoner), 1).high


def biased_entropy(common_share: float, bits: int, votes: int) -> float:
    """The min-entropy for independent cells, where most are best guessed as the commoner value."""
    return abs(bits * log2(1 - bit_error(1 - common_share, votes)))


def balanced_entropy(pairs: int, bits: int, votes: int) -> float:
    """A lower bound, where the voting cells are some of a shuffle of `pairs` zeros and ones each.

    Each value of the offsets adds at most the chance of the likeliest cells to that of a right
    guess, and the likeliest cells are half zeros and half ones.
    """
    used = bits * votes
    likeliest = _log2_halvings(2 * pairs - used) - _log2_halvings(2 * pairs)
    return min(max(bits - used - likeliest, 0), bits)


def _log2_halvings(count: int) -> float:
    """The base-2 logarithm of the number of ways to choose half of so many things."""
    half = count // 2
    return (lgamma(count + 1) - lgamma(half + 1) - lgamma(count - half + 1)) / log(2)


def debiased(values: Bits, is_kept: NDArray[np.bool], generator: Random) -> NDArray[np.bool]:
    """Drops random cells of the commoner value, until both values are kept equally often.

    If the order of the values was arbitrary, the kept ones are then a fair shuffle whatever the
    bias, even to someone who sees which cells are kept.
    """
    rarer, commoner = sorted((np.flatnonzero(is_kept & (values == one)) for one in (0, 1)), key=len)
    balanced = is_kept.copy()
    balanced[generator.sample(commoner.tolist(), len(commoner) - len(rarer))] = False
    return balanced
