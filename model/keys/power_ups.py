"""Power-ups as a matrix, and what they show of each cell."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Integers
from ..capture import Capture
from ..errors import InputError
from ..gf2 import Bits


def as_power_ups(source: Capture | ArrayLike) -> Bits:
    """A row for each power-up. A capture is one of `Capture.load_cells`."""
    matrix = source.observations.T if isinstance(source, Capture) else np.asarray(source)
    if matrix.ndim != 2 or not matrix.size or not ((matrix == 0) | (matrix == 1)).all():
        raise InputError("`power_ups`: expected a matrix of 0 and 1, with a row for each power-up")
    return matrix.astype(np.uint8, copy=False)


class CellCounts(NamedTuple):
    """In so many `reads`, each cell mostly had its entry of `values`, and `flips` times did not."""

    reads: int
    values: Bits
    flips: Integers

    @classmethod
    def of(cls, power_ups: Bits) -> "CellCounts":
        reads, ones = len(power_ups), power_ups.sum(axis=0, dtype=np.int64)
        return cls(reads, (2 * ones > reads).astype(np.uint8), np.minimum(ones, reads - ones))
