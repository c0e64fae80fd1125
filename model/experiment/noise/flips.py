"""One pair of flip rates, which all probes under the law share."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from ... import fields
from ...errors import InputError
from ...notation import FULL_DIGITS, rate_text
from .law import Noise, majority


@dataclass(frozen=True)
class Flips(Noise):
    """The chances that a true 0 reads as 1, and that a true 1 reads as 0."""

    zero_to_one: Fraction
    one_to_zero: Fraction

    @classmethod
    def at(cls, rate: Fraction) -> "Flips":
        """Both values flip at this rate."""
        return cls(rate, rate)

    @classmethod
    def from_table(cls, entries: Mapping[str, Any], field: str) -> "Flips":
        keys = ("zero_to_one", "one_to_zero")
        fields.check_keys(entries, field, keys)
        return cls(*(fields.probability(entries[key], f"{field}.{key}") for key in keys))

    def check_informative(self, field: str) -> None:
        bound = "a rate below 1/2" if self.symmetric else "rates that sum to less than 1"
        total = self.zero_to_one + self.one_to_zero
        if total == 1:
            raise InputError(f"{field}: at {self} a probe tells nothing; it needs {bound}")
        if total > 1:
            raise InputError(
                f"{field}: at {self} a probe reads inverted; it needs {bound}. "
                "If it does invert, add '^ 1' to what it reads in [system]"
            )

    def __str__(self) -> str:
        rise, fall = (rate_text(one, FULL_DIGITS) for one in (self.zero_to_one, self.one_to_zero))
        return rise if self.symmetric else f"zero_to_one = {rise}, one_to_zero = {fall}"

    @property
    def symmetric(self) -> bool:
        return self.zero_to_one == self.one_to_zero

    @property
    def mixture(self) -> tuple[tuple[Fraction, "Flips"], ...]:
        return ((Fraction(1), self),)

    def to_value(self) -> str | dict[str, str]:
        if self.symmetric:
            return str(self.zero_to_one)
        return {"zero_to_one": str(self.zero_to_one), "one_to_zero": str(self.one_to_zero)}

    def misread(self, value: int) -> Fraction:
        """The chance that one observation of this true value is wrong."""
        return self.one_to_zero if value else self.zero_to_one

    def chance_of_one(self, value: int) -> Fraction:
        """The chance that one observation of this true value is 1."""
        return 1 - self.one_to_zero if value else self.zero_to_one

    @cached_property
    def weights(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """`weights[value][observation]` is that observation's chance, times `scale`."""
        rises, falls = int(self.zero_to_one * self.scale), int(self.one_to_zero * self.scale)
        return (self.scale - rises, rises), (falls, self.scale - falls)

    def posteriors(self, repeats: int) -> int:
        """Where a rate is 0, one telling observation makes the value certain."""
        return repeats + 1 if self.zero_to_one and self.one_to_zero else 2

    def vote(self, repeats: int) -> tuple[int, int]:
        if self.symmetric:
            return majority(repeats)
        if self.zero_to_one == 0:
            return repeats, 1
        if self.one_to_zero == 0:
            return repeats, repeats
        return repeats, self._skewed_threshold(repeats)

    def _skewed_threshold(self, repeats: int) -> int:
        import gmpy2  # Late: only skewed noise needs it.

        for_one = gmpy2.mpq((1 - self.one_to_zero) / self.zero_to_one)
        for_zero = gmpy2.mpq((1 - self.zero_to_one) / self.one_to_zero)
        # The evidence balances at this count. Huge exact powers are needed only near a tie.
        with gmpy2.context(precision=256):
            weight_one, weight_zero = gmpy2.log1p(for_one - 1), gmpy2.log1p(for_zero - 1)
            balance = repeats * weight_zero / (weight_one + weight_zero)
            nearest = int(gmpy2.rint(balance))
            if abs(balance - nearest) > 1e-40:
                return int(gmpy2.floor(balance)) + 1
        return nearest if for_one**nearest > for_zero ** (repeats - nearest) else nearest + 1
