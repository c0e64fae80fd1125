"""How rates are written for people: as decimals, and below 0.001 with an exponent, as 4.41e-7.

Only 0 is written as 0, and only 1 as 1. A bound is rounded to the side on which it stays true.
"""

from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
)
from fractions import Fraction

Figure = Fraction | Decimal | float

DIGITS = 4
FULL_DIGITS = 9
# The powers of ten that are written out.
_PLAIN = range(-3, 15)
_LEADING_BITS = 256


def rate_text(rate: Figure, digits: int = DIGITS, rounding: str = ROUND_HALF_EVEN) -> str:
    """So many significant digits. Near 1 it takes more, and past nine it is "nearly 1"."""
    number = _decimal(rate)
    for shown in range(digits, max(digits, FULL_DIGITS) + 1):
        text = _written(number, shown, rounding)
        if text != "1" or rate >= 1:
            return text
    return "nearly 1"


def at_most_text(bound: Figure, digits: int = DIGITS) -> str:
    """An upper bound, rounded up."""
    return rate_text(bound, digits, ROUND_CEILING)


def at_least_text(bound: Figure, digits: int = DIGITS) -> str:
    """A lower bound, rounded down."""
    return rate_text(bound, digits, ROUND_FLOOR)


def interval_text(low: Figure, high: Figure, digits: int = DIGITS) -> str:
    return f"{at_least_text(low, digits)} to {at_most_text(high, digits)}"


def number_text(number: Figure, digits: int = FULL_DIGITS) -> str:
    """For what is no rate, such as a price or a mean number of observations."""
    return _written(_decimal(number), digits, ROUND_HALF_EVEN)


def _context(digits: int, rounding: str = ROUND_HALF_EVEN) -> Context:
    return Context(digits, rounding, MIN_EMIN, MAX_EMAX)


def _decimal(figure: Figure) -> Decimal:
    """To 50 digits. A fraction may have millions, so only its leading bits are divided."""
    if isinstance(figure, Decimal):
        return figure
    if not isinstance(figure, Fraction):
        return Decimal(f"{figure:.14g}")  # The last digits of a float must not move a bound.
    terms, wide = (figure.numerator, figure.denominator), _context(70)
    above, below = (max(0, term.bit_length() - _LEADING_BITS) for term in terms)
    ratio = wide.divide(terms[0] >> above, terms[1] >> below)
    return _context(50).multiply(ratio, wide.power(2, above - below))


def _written(number: Decimal, digits: int, rounding: str) -> str:
    if number.adjusted() in _PLAIN:  # Digits before the point are never turned into zeros.
        digits = max(digits, number.adjusted() + 1)
    rounded = _context(digits, rounding).normalize(number)
    return f"{rounded:f}" if rounded.adjusted() in _PLAIN else f"{rounded:e}".replace("+", "")
