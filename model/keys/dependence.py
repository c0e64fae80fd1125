"""Tests of what the entropy rests on: that a cell's place says nothing of its value.

There are three, which share the chance of a false alarm. Two compare groups of cells by a
chi-square, and one compares pairs by Bernstein's inequality.
"""

from math import sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..fitting.consistency import FALSE_ALARM
from ..gf2 import Bits

_LEVEL = float(FALSE_ALARM) / 3
_FEWEST_EXPECTED = 5  # Of the rarer value in a group, for its count to be near normal.


def dependence(values: Bits, is_stable: NDArray[np.bool]) -> str | None:
    """How the stable cells' values depend on their addresses or on each other, if they do."""
    addresses = np.flatnonzero(is_stable)
    stable = values[addresses]
    most_groups = min(stable.sum(), len(stable) - stable.sum()) // _FEWEST_EXPECTED
    sizes = [1 << power for power in range(1, len(values).bit_length())]
    for size in sizes:
        if size <= most_groups and (shares := _unequal(stable, addresses % size, len(sizes))):
            return f"the share of ones runs {shares} by the place among every {size:,} cells"
    for size in reversed(sizes):
        is_tested = size < len(values) <= most_groups * size
        if is_tested and (shares := _unequal(stable, addresses // size, len(sizes))):
            return f"the share of ones runs {shares} among regions of {size:,} cells"
    return _correlation(values, is_stable) if most_groups else None


def _unequal(values: Bits, groups: Integers, tests: int) -> str | None:
    """The range of the groups' shares, if they differ by more than chance."""
    cells, share = np.bincount(groups), values.mean()
    ones, cells = np.bincount(groups, values)[cells > 0], cells[cells > 0]
    chi_square = ((ones - share * cells) ** 2 / cells).sum() / (share * (1 - share))
    if len(cells) < 2 or chi_square <= _chi_square_limit(len(cells) - 1, _LEVEL / tests):
        return None
    return f"from {min(ones / cells):.2f} to {max(ones / cells):.2f}"


def _chi_square_limit(freedom: int, chance: float) -> float:
    """By Wilson and Hilferty: the cube root of a chi-square is nearly normal."""
    variance = 2 / (9 * freedom)
    return freedom * NormalDist(1 - variance, sqrt(variance)).inv_cdf(1 - chance) ** 3


def _correlation(values: Bits, is_stable: NDArray[np.bool]) -> str | None:
    """Every distance is tested, and near ones get most of the chance of a false alarm."""
    share = float(values[is_stable].mean())
    sums = _lagged_sums((values - share) * is_stable)
    pairs = np.rint(_lagged_sums(is_stable.astype(np.float64)))
    distances = np.arange(1, len(values))
    surprise = np.log(2 * distances * (1 / distances).sum() / _LEVEL)
    variance, largest = share * (1 - share), max(share, 1 - share) ** 2
    limits = variance * np.sqrt(2 * surprise * np.abs(pairs)) + largest * surprise / 3
    worst = int((np.abs(sums) / limits).argmax())
    if abs(sums[worst]) <= limits[worst]:
        return None
    correlation = sums[worst] / (variance * pairs[worst])
    return f"cells that lie {distances[worst]:,} apart have a correlation of {correlation:.2f}"


def _lagged_sums(series: Floats) -> Floats:
    """For each distance from 1, the sum of the products of the entries that lie so far apart."""
    size = 2 << len(series).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(series, size)) ** 2, size)[1 : len(series)]
