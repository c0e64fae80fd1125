"""What is believed of the unknowns before any observation, and how they change during a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING

from .. import fields
from ..errors import InputError
from ..gf2 import set_bits
from .noise import Flips
from .readings import Parity, Reading

if TYPE_CHECKING:
    import numpy as np

    from ..gf2 import Bits

_HALF = Fraction(1, 2)
_DIRECTIONS = ("zero_to_one", "one_to_zero")


@dataclass(frozen=True)
class Prior:
    """The unknowns are independent. `chances` gives, by position, the chance that one is 1.

    Any that is not listed is fair.
    """

    unknowns: int
    chances: Mapping[int, Fraction] = field(default_factory=dict)

    @classmethod
    def parse(cls, value: object, positions: Mapping[str, int]) -> "Prior":
        chances = {}
        for name, written in fields.table(value, "prior").items():
            known = fields.member(name, "prior", positions, "one of the unknowns")
            chances[positions[known]] = chance = fields.probability(written, f"prior.{known}")
            if chance in (0, 1):
                raise InputError(
                    f"prior.{known}: at {chance} it is no unknown; write {chance} in its place in "
                    "[system], or give a chance between 0 and 1"
                )
        return cls(len(positions), dict(sorted(chances.items())))

    @cached_property
    def biased(self) -> int:
        """A bit for each unknown that is not fair."""
        return sum(1 << at for at, chance in self.chances.items() if chance != _HALF)

    def __str__(self) -> str:
        kind = "independent, with the stated prior" if self.biased else "fair and independent"
        return f"unknowns are {kind}"

    def bias(self, row: int) -> Fraction:
        """The chance that an XOR of unknowns is 0, less the chance that it is 1."""
        if row & ~self.biased:
            return Fraction(0)
        return prod((1 - 2 * self.chances[at] for at in set_bits(row)), start=Fraction(1))

    def values(self, reading: Reading) -> tuple[tuple[Fraction, int], ...]:
        """The values that a reading can have, as pairs of a chance and a value."""
        one = self._chance_of_one(reading)
        return tuple((chance, value) for value, chance in enumerate((1 - one, one)) if chance)

    def _chance_of_one(self, reading: Reading) -> Fraction:
        if isinstance(reading, Parity):
            zero_less_one = self.bias(reading.row)
            return (1 + zero_less_one) / 2 if reading.constant else (1 - zero_less_one) / 2
        chances = [Fraction(reading.table >> at & 1) for at in range(1 << len(reading.rows))]
        for unknown in set_bits(reading.named):  # Each pass averages over one unknown.
            one = self.chances.get(unknown, _HALF)
            pairs = zip(chances[::2], chances[1::2], strict=True)
            chances = [(1 - one) * if_zero + one * if_one for if_zero, if_one in pairs]
        return chances[0]

    def lucky_guess(self, known: int) -> Fraction:
        """The chance to guess all of some fair unknowns, given so many parities of them."""
        return Fraction(1, 1 << self.unknowns - known)

    def draw(self, generator: "np.random.Generator", runs: int) -> "Bits":
        """Random mechanisms: a row for each unknown, and a column for each run."""
        drawn = generator.integers(2, size=(self.unknowns, runs), dtype="uint8")
        for at in set_bits(self.biased):
            drawn[at] = generator.random(runs) < float(self.chances[at])
        return drawn


def parse_decay(value: object, positions: Mapping[str, int], key: str) -> dict[int, Flips]:
    """By position, the chances that an unknown changes after an observation that names it."""
    decay = {}
    for name, written in fields.table(value, key).items():
        known = fields.member(name, key, positions, "one of the unknowns")
        where = f"{key}.{known}"
        entries = fields.table(written, where)
        fields.check_keys(entries, where, (), _DIRECTIONS)
        rates = [fields.probability(entries.get(way, 0), f"{where}.{way}") for way in _DIRECTIONS]
        if sum(rates) > 1:
            raise InputError(f"{where}: the two chances must sum to 1 or less")
        if any(rates):
            decay[positions[known]] = Flips(*rates)
    return dict(sorted(decay.items()))


def decay_table(rates: Flips) -> dict[str, str]:
    """One unknown's decay as the experiment file holds it."""
    return {way: str(rates.misread(at)) for at, way in enumerate(_DIRECTIONS) if rates.misread(at)}
