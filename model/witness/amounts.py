"""Costs, budgets and utilities: read exactly, then scaled to whole numbers for the searches."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from ..errors import InputError

Amount = int | float | str | Fraction

# Fraction would spend minutes expanding 1e999999999.
_HUGE_EXPONENT = re.compile(r"[eE][-+]?0*[1-9][\d_]{5}")


def exact(amount: Amount, what: str) -> Fraction:
    """The number as it is written: 0.1 is one tenth."""
    if type(amount) is int or isinstance(amount, Fraction):
        return Fraction(amount)
    if _HUGE_EXPONENT.search(str(amount)):
        raise InputError(f"{what} is {amount!r}; its exponent may have at most five digits")
    try:
        return Fraction(str(amount))
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{what} is {amount!r}; write a number such as 2, 0.5 or 1/3") from None


def exact_cost(amount: Amount, what: str) -> Fraction:
    cost = exact(amount, what)
    if cost < 0:
        raise InputError(f"{what} is {amount}; it must be 0 or more")
    return cost


def whole_multiples(amounts: Sequence[Fraction]) -> tuple[list[int], Fraction]:
    """Whole numbers, and the unit that turns them back into the amounts."""
    scale = math.lcm(*{amount.denominator for amount in amounts})
    return [each.numerator * (scale // each.denominator) for each in amounts], Fraction(1, scale)
