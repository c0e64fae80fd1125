"""Arithmetic on very long rationals, and their text."""

from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from numbers import Rational
from operator import mul
from typing import Any, NamedTuple, TypeAlias, TypeVar

import gmpy2
from gmpy2 import mpfr, mpq, mpz

Exact: TypeAlias = mpq
Item = TypeVar("Item")

MAX_EXACT_BITS = 1 << 26


def fold_in_pairs(combine: Callable[[Item, Item], Item], items: list[Item]) -> Item:
    """Like `reduce`, but with operands of like size, which is far faster for long numbers."""
    while len(items) > 1:
        odd_one = items[len(items) & ~1 :]
        items = [*map(combine, items[::2], items[1::2]), *odd_one]
    return items[0]


def product(values: Iterable[Exact]) -> Exact:
    """Reducing to lowest terms is slow, so it does that once, and not at all for a power."""
    powers = [value**times for value, times in Counter(values).items()]
    if len(powers) <= 2:
        return fold_in_pairs(mul, powers or [mpq(1)])
    numerator = fold_in_pairs(mul, [power.numerator for power in powers])
    return mpq(numerator, fold_in_pairs(mul, [power.denominator for power in powers]))


def weighted_sum(terms: Iterable[tuple[Exact, int]]) -> Exact:
    weights: Counter[Exact] = Counter()
    for value, weight in terms:
        weights[value] += weight
    return sum((value * weight for value, weight in weights.items()), mpq(0))


def expectation(terms: Iterable[tuple[Fraction, Exact]]) -> Exact:
    """The sum of chances times values. It reduces to lowest terms once, since that is slow."""
    parts = [mpq(chance) * value for chance, value in terms]
    if len(parts) == 1:
        return parts[0]
    scale = gmpy2.lcm(*(part.denominator for part in parts))
    return mpq(sum(part.numerator * (scale // part.denominator) for part in parts), scale)


class _LowestTerms(NamedTuple):
    numerator: int
    denominator: int


Rational.register(_LowestTerms)


def to_fraction(value: Exact) -> Fraction:
    """`Fraction` trusts a Rational to be in lowest terms, and so skips its quadratic gcd."""
    terms: Any = _LowestTerms(int(value.numerator), int(value.denominator))
    return Fraction(terms)


def _rounded(value: Fraction) -> mpfr:
    return mpfr(mpz(value.numerator), 128) / mpfr(mpz(value.denominator), 128)


def rounded_ratio(part: Fraction, whole: Fraction) -> float:
    """Where either alone would underflow, and an exact division would be slow."""
    return float(_rounded(part) / _rounded(whole))


def log10(value: Fraction) -> float | None:
    """None for 0."""
    return float(gmpy2.log10(_rounded(value))) if value else None


def exact_text(value: Fraction) -> str:
    """As `str`, but fast and with no limit on the digits."""
    numerator = mpz(value.numerator).digits()
    return f"{numerator}/{mpz(value.denominator)}" if value.denominator > 1 else str(numerator)
