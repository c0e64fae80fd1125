"""The chance that any of many independent channels fails, or more than a given number."""

from fractions import Fraction
from functools import cache

import gmpy2
from gmpy2 import mpfr, mpq

from ..errors import LimitError
from ..experiment import Experiment
from ..notation import FULL_DIGITS, rate_text
from .block_errors import at_least
from .exact import MAX_EXACT_BITS, Exact, to_fraction
from .losses import Loss

# Past this, a sum over rates or over tolerated channels would take longer than all other figures.
MAX_SUMMED_BITS = 1 << 22


def channel_loss(each: Loss, experiment: Experiment, tolerate: int) -> tuple[Loss, str | None]:
    """`any_channel` from one channel's `any_diagnosis`, and the reason if it is rounded."""
    channels = experiment.channels
    is_summed = tolerate or any(block.noise.varies for block in experiment.schedule)
    limit = MAX_SUMMED_BITS if is_summed else MAX_EXACT_BITS
    known = [each.mean] if each.largest is None else [each.mean, each.largest]
    bits = max(one.denominator.bit_length() for one in known) * channels
    is_exact = bits <= limit and each.is_exact

    @cache
    def in_any(chance: Fraction) -> Fraction:
        figure = in_any_channel if is_exact else rounded_in_any_channel
        found = figure(mpq(chance), channels, tolerate)
        if chance and not found:
            raise LimitError(f"it is above 0, but below the limit of 2^-{MAX_EXACT_BITS:,}")
        return to_fraction(found)

    loss = Loss(in_any(each.mean), each.largest and in_any(each.largest), is_exact)
    reason = f"as a fraction it takes {bits:,} bits, and the limit is {limit:,}"
    return loss, None if bits <= limit or not each.is_exact else reason


def in_any_channel(each: Exact, channels: int, tolerate: int = 0) -> Exact:
    """The chance that more than `tolerate` channels fail, if each does with chance `each`."""
    bits = each.denominator.bit_length() * channels
    if bits > MAX_EXACT_BITS:
        rounded = to_fraction(rounded_in_any_channel(each, channels, tolerate))
        raise LimitError(
            f"it is {rate_text(rounded, FULL_DIGITS)}, but as a fraction it takes {bits:,} bits, "
            f"and the limit is {MAX_EXACT_BITS:,}"
        )
    return at_least(tolerate + 1, channels, to_fraction(each))


def rounded_in_any_channel(each: Exact, channels: int, tolerate: int = 0) -> Exact:
    """As `in_any_channel`, for any number of channels, and never above it.

    It is within a relative 2^-99, unless it is so near 2^-`MAX_EXACT_BITS` that it underflows.
    """
    if each in (0, 1) or tolerate >= channels:
        return mpq(int(each * channels > tolerate))
    with gmpy2.context(precision=256, emin=-MAX_EXACT_BITS):
        fails, works = mpfr(each), mpfr(1 - each)
        if tolerate + 1 >= fails * channels:
            chance = _tail(tolerate + 1, channels, fails, works)
        else:
            chance = 1 - _tail(channels - tolerate, channels, works, fails)
        return mpq(chance * (1 - gmpy2.exp2(-100)))


def _tail(count: int, trials: int, hit: mpfr, miss: mpfr) -> mpfr:
    """The chance of `count` or more hits. `count` is at least the mean, so the terms only fall."""
    ways = gmpy2.lngamma(trials + 1) - gmpy2.lngamma(count + 1) - gmpy2.lngamma(trials - count + 1)
    term = total = gmpy2.exp(ways + count * gmpy2.log(hit) + (trials - count) * gmpy2.log(miss))
    odds, negligible = hit / miss, term * gmpy2.exp2(-140)
    for hits in range(count, trials):
        term *= odds * (trials - hits) / (hits + 1)
        total += term
        if term <= negligible:
            break
    return total
