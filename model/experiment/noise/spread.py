"""A spread: flip rates that differ from probe to probe and from channel to channel."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from ... import fields
from ...errors import InputError
from ...notation import rate_text
from .flips import Flips
from .law import Noise, majority, normalised

MAX_RATES = 1024


@dataclass(frozen=True, init=False)
class Spread(Noise):
    """Each probe of each channel has a flip rate of its own, drawn once from these.

    The rates are kept distinct and rising, and the shares positive with a sum of 1.
    """

    rates: tuple[Fraction, ...]
    shares: tuple[Fraction, ...]

    def __init__(self, rates: Iterable[Fraction], shares: Iterable[Fraction]) -> None:
        weights = defaultdict[Fraction, Fraction](Fraction)
        for rate, share in zip(rates, shares, strict=True):
            weights[rate] += share
        drawn, total = sorted(rate for rate in weights if weights[rate]), sum(weights.values())
        object.__setattr__(self, "rates", tuple(drawn))
        object.__setattr__(self, "shares", tuple(weights[rate] / total for rate in drawn))

    @classmethod
    def from_table(cls, entries: Mapping[str, Any], field: str) -> Noise:
        """A table in which only one rate has a share gives `Flips`."""
        fields.check_keys(entries, field, ("rates", "shares"))
        rates, shares = (
            fields.amounts(entries[key], f"{field}.{key}", MAX_RATES) for key in ("rates", "shares")
        )
        if len(rates) != len(shares):
            raise InputError(
                f"{field}: give one share for each rate: {len(rates)}, not {len(shares)}"
            )
        for at, rate in enumerate(rates):
            if rate > Fraction(1, 2):
                raise InputError(
                    f"{field}.rates[{at}]: {fields.show(entries['rates'][at])} is above 1/2. A "
                    "cell's value is what it reads most often, so its rate runs from 0 to 1/2"
                )
        spread = cls(rates, normalised(shares, f"{field}.shares"))
        return spread if len(spread.rates) > 1 else Flips.at(spread.rates[0])

    def check_informative(self, field: str) -> None:
        self.mixture[0][1].check_informative(field)

    def __str__(self) -> str:
        mean = sum(share * rate for share, rate in zip(self.shares, self.rates, strict=True))
        return f"a spread of {len(self.rates)} rates with mean {rate_text(mean, 3)}"

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since thousands of blocks may share one spread and fractions hash slowly."""
        return hash((self.rates, self.shares))

    @property
    def symmetric(self) -> bool:
        return True

    @cached_property
    def mixture(self) -> tuple[tuple[Fraction, Flips], ...]:
        return tuple(zip(self.shares, map(Flips.at, self.rates), strict=True))

    def to_value(self) -> dict[str, list[str]]:
        return {"rates": list(map(_spell, self.rates)), "shares": list(map(_spell, self.shares))}

    def posteriors(self, repeats: int) -> int:
        """If every probe is perfect or a coin toss, all mixed observations mean the same."""
        is_graded = any(0 < rate < Fraction(1, 2) for rate in self.rates)
        return repeats + 1 if is_graded else min(repeats + 1, 3)

    def vote(self, repeats: int) -> tuple[int, int]:
        """No rate is above 1/2, so the majority is best whichever was drawn."""
        return majority(repeats)


def _spell(number: Fraction) -> str:
    """As a decimal where that is exact, and otherwise as a fraction."""
    decimal = Context(fields.MAX_DIGITS).divide(Decimal(number.numerator), number.denominator)
    return f"{decimal:g}" if decimal == number else str(number)
