"""Costs, budgets and utilities: read exactly, then scaled to whole numbers for the searches."""

import math
from collections.abc import Sequence
from fractions import Fraction

from .. import fields
from ..errors import InputError

Amount = int | float | str | Fraction

_DIGITS = 400  # Enough for any float.


def exact(amount: Amount, what: str) -> Fraction:
    """The number as it is written: 0.1 is one tenth."""
    if type(amount) is int or isinstance(amount, Fraction):
        return Fraction(amount)
    return fields.exact_number(amount, what, _DIGITS)


def exact_cost(amount: Amount, what: str) -> Fraction:
    cost = exact(amount, what)
    if cost < 0:
        raise InputError(f"{what} is {amount}; it must be 0 or more")
    return cost


def whole_multiples(amounts: Sequence[Fraction]) -> tuple[list[int], Fraction]:
    """Whole numbers, and the unit that turns them back into the amounts."""
    scale = math.lcm(*{amount.denominator for amount in amounts})
    return [each.numerator * (scale // each.denominator) for each in amounts], Fraction(1, scale)
