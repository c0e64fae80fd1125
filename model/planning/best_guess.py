"""A quick lower bound on a group's error: that of the likeliest word, in floating point.

No way of deciding a word beats its likeliest value, so the bound holds under any rule for ties.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod

import numpy as np

from ..arrays import Floats
from ..compile.tallies import parities
from ..experiment.noise import Noise
from ..gf2 import Span
from .pools import Pool

_MAX_TABLE = 1 << 21
# The sums have only positive terms, so their rounding errors are far below these margins.
_RELATIVE_MARGIN, _ABSOLUTE_MARGIN = 1e-9, 1e-290


class BestGuess:
    """How often the likeliest value of one word is wrong, given the counts of a group's pools.

    The word is the values of `rows`, which are sums of the group's basis blocks.
    """

    def __init__(self, pools: Sequence[Pool], rows: Sequence[int]) -> None:
        self._pools, self._rows = pools, Span(rows).basis
        self._cases = 1 << max(pool.row for pool in pools).bit_length()
        self._half = lru_cache(maxsize=256)(self._joint_law)

    def error(self, totals: Sequence[int | None]) -> float:
        """With so many observations in each pool; None stands for endlessly many.

        It is 0, which bounds anything, if the table would be too large.
        """
        if self._cases * prod((total or 2) + 1 for total in totals) > _MAX_TABLE:
            return 0.0
        middle = len(totals) // 2
        left, right = self._half(0, *totals[:middle]), self._half(middle, *totals[middle:])
        by_word = left.transpose(0, 2, 1) @ right
        # Sum all but the likeliest word. Subtracting that word from 1 would lose small errors.
        likeliest, lost = by_word[0], 0.0
        for chances in by_word[1:]:
            lost += np.minimum(likeliest, chances).sum()
            np.maximum(likeliest, chances, out=likeliest)
        return max(lost / self._cases * (1 - _RELATIVE_MARGIN) - _ABSOLUTE_MARGIN, 0.0)

    def _joint_law(self, first: int, *totals: int | None) -> Floats:
        """The chance of the counts of some pools, by word, by case within it, and by counts."""
        cases = np.arange(self._cases)
        cases = cases[np.lexsort([parities(cases & row) for row in self._rows])]
        law = np.ones((self._cases, 1))
        for pool, total in zip(self._pools[first:], totals, strict=False):
            own = _count_law(pool.noise, total)[parities(cases & pool.row) ^ pool.inverted]
            law = (law[:, :, None] * own[:, None]).reshape(self._cases, -1)
        return law.reshape(1 << len(self._rows), -1, law.shape[1])


@lru_cache(maxsize=1024)
def _count_law(noise: Noise, total: int | None) -> Floats:
    """The chance of each count of ones, by the true value."""
    if total is None:  # In the end a probe has shown a 0, nothing at all, or a 1.
        blind = float(2 * noise.error_floor)
        return np.array([[1 - blind, blind, 0], [0, blind, 1 - blind]])
    law = np.zeros((2, total + 1))
    for share, flips in noise.mixture:
        for value in (0, 1):
            one = flips.chance_of_one(value)
            counts = np.polynomial.polynomial.polypow([float(1 - one), float(one)], total)
            law[value, : len(counts)] += float(share) * counts
    return law
