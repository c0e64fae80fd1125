"""The chance that any of many independent channels fails."""

import gmpy2
from gmpy2 import mpq

from ..errors import LimitError
from .exact import MAX_EXACT_BITS, Exact, decimal_text, to_fraction


def in_any_channel(each: Exact, channels: int) -> Exact:
    bits = each.denominator.bit_length() * channels
    if bits > MAX_EXACT_BITS:
        rounded = decimal_text(to_fraction(rounded_in_any_channel(each, channels)))
        raise LimitError(
            f"it is {rounded}, but as a fraction it takes {bits:,} bits, "
            f"and the limit is {MAX_EXACT_BITS:,}"
        )
    return 1 - (1 - each) ** channels


def rounded_in_any_channel(each: Exact, channels: int) -> Exact:
    """Never above the exact chance, and within a relative 2^-99 of it."""
    with gmpy2.context(precision=256):
        rounded = -gmpy2.expm1(channels * gmpy2.log1p(-each))
        return mpq(rounded * (1 - gmpy2.exp2(-100)))
