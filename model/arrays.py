"""The kinds of array that the calculators pass around, and the operations that they share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


def totals_by(places: Integers, amounts: Floats) -> Floats:
    """The sum of the amounts at each place from 0 up."""
    return np.bincount(places, amounts).astype(np.float64, copy=False)


def walsh_transform(values: NDArray[Any]) -> NDArray[Any]:
    """Entry k sums the values, each negated if its index shares an odd number of bits with k."""
    for _ in range(len(values).bit_length() - 1):
        even, odd = values[::2], values[1::2]
        values = np.concatenate([even + odd, even - odd])
    return values


def number_rows(*columns: NDArray[Any]) -> tuple[Integers, Integers]:
    """Numbers the distinct rows of these columns, in sorted order.

    Returns the number of each row, and for each number the index of the first row that has it.
    """
    keys, bound = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        if column.dtype == object or column.max() >= 1 << 31:
            column = np.unique(column, return_inverse=True)[1]
        if bound >> 31:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(keys)
        size = int(column.max()) + 1
        keys, bound = keys * size + column, bound * size
    if bound > 4 * len(keys):
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        return numbers, firsts
    # Dense keys need no sort.
    firsts = np.full(bound, -1)
    firsts[keys[::-1]] = np.arange(len(keys))[::-1]
    return (np.cumsum(firsts >= 0) - 1)[keys], firsts[firsts >= 0]
