"""Matrix products that come out the same, to the last bit, on every machine.

The search compares floats, and a different choice gives different Verilog. Single additions,
multiplications and square roots are rounded alike everywhere, but a BLAS adds in any order that it
likes. So it is given only whole numbers whose sums are exact.
"""

import numpy as np

from ..arrays import Floats, Integers

# Up to this width, each product is right to its own last digits, however small it is.
NARROW = 8
_FEW_TERMS = 1 << 15
_MANTISSA_BITS = 53


def dot_rows(left: Floats, right: Floats) -> Floats:
    """The product of each row of `left` with each row of `right`. No entry may be negative."""
    width = left.shape[1]
    if width <= NARROW:
        total: Floats = left[:, :1] * right[:, 0]
        for column in range(1, width):
            total += left[:, column, None] * right[:, column]
        return total
    if len(left) * right.size <= _FEW_TERMS:
        return np.asarray((left[:, None] * right).sum(axis=2))
    bits = (_MANTISSA_BITS - width.bit_length()) // 2
    left_high, left_low, left_scale = _digits(left, bits)
    right_high, right_low, right_scale = _digits(right, bits)
    total = left_high @ right_low.T
    total += left_low @ right_high.T
    total /= 1 << bits
    total += left_high @ right_high.T
    return np.asarray(np.ldexp(total, left_scale + right_scale.T, out=total))


def _digits(rows: Floats, bits: int) -> tuple[Floats, Floats, np.ndarray]:
    """The two leading digits of each entry in base 2^`bits`, and each row's power of two."""
    scale = np.frexp(rows.max(axis=1, keepdims=True))[1] - bits
    scaled = np.ldexp(rows, -scale)
    high = np.floor(scaled)
    return high, np.floor((scaled - high) * (1 << bits)), scale


def sum_rows_by(places: Integers, rows: Floats, count: int) -> Floats:
    """For each place below `count`, the sum of the rows that are sent there."""
    width = rows.shape[1]
    entries = (places * width)[:, None] + np.arange(width)
    totals = np.bincount(entries.ravel(), rows.ravel(), count * width)
    return totals.astype(np.float64, copy=False).reshape(count, width)
