"""What every noise law can say, and how one is read from the experiment file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import TYPE_CHECKING, Any

from ... import fields
from ...errors import ExperimentError, InputError, LimitError

if TYPE_CHECKING:
    from .flips import Flips

# By true value and then by observation, that observation's chance times the law's `scale`.
Weights = tuple[tuple[int, ...], ...]


class Noise(ABC):
    """How observations differ from what a probe truly reads. Every law is hashable."""

    @staticmethod
    def from_rates(value: object, field: str) -> "Noise":
        """From one rate, or a table of both rates, of rates and their shares, or of levels."""
        from . import Flips, Levels, Spread  # Late: they derive from this class.

        if isinstance(value, Noise):
            return value
        if not isinstance(value, Mapping):
            return Flips.at(fields.probability(value, field))
        entries = fields.table(value, field)
        if any(key.startswith(("rate", "share")) for key in entries):
            return Spread.from_table(entries, field)
        if any(key.startswith("given") for key in entries):
            return Levels.from_table(entries, field)
        return Flips.from_table(entries, field)

    @staticmethod
    def parse(value: object, field: str = "noise") -> "Noise":
        """As `from_rates`, but refuses noise that no controller could work under."""
        noise = Noise.from_rates(value, field)
        noise.check_informative(field)
        return noise

    @abstractmethod
    def check_informative(self, field: str) -> None:
        """Raise unless an observation is evidence for the value that it shows."""

    @property
    @abstractmethod
    def symmetric(self) -> bool:
        """Whether a true 0 and a true 1 are misread alike."""

    @property
    @abstractmethod
    def mixture(self) -> tuple[tuple[Fraction, "Flips"], ...]:
        """The rates that a probe may have, each paired with its chance. The chances sum to 1.

        Each probe of each channel draws one entry, and keeps it in all its blocks and runs.
        """

    @abstractmethod
    def to_value(self) -> str | dict[str, Any]:
        """As the experiment file holds it."""

    @property
    def varies(self) -> bool:
        """Whether probes under this law differ from each other."""
        return len(self.likelihoods) > 1

    @property
    def levels(self) -> int:
        """How many values an observation has."""
        return 2

    @property
    def is_soft(self) -> bool:
        """Whether an observation is anything other than the true value, flipped or not."""
        return False

    @cached_property
    def likelihoods(self) -> tuple[tuple[Fraction, Weights], ...]:
        """As `mixture`, but with integer weights for each level, so that soft laws have it too."""

        def weights(flips: "Flips") -> Weights:
            factor = self.scale // flips.scale
            return tuple(tuple(factor * one for one in row) for row in flips.weights)

        return tuple((share, weights(flips)) for share, flips in self.mixture)

    @cached_property
    def scale(self) -> int:
        """The least common denominator of the chances of one observation."""
        rates = (flips.misread(value) for _, flips in self.mixture for value in (0, 1))
        return lcm(*(rate.denominator for rate in rates))

    @property
    def error_floor(self) -> Fraction:
        """The error that no number of votes removes: that of the probes that tell nothing."""
        blind = (
            share
            for share, flips in self.mixture
            if flips.chance_of_one(0) == flips.chance_of_one(1)
        )
        return sum(blind, Fraction(0)) / 2

    def flips(self, job: str) -> "Flips":
        """The one pair of rates that all probes have, for a `job` that can take no other law."""
        if self.varies:
            raise ExperimentError(f"{job} cannot take a spread of rates; give it one rate")
        return self.mixture[0][1]

    @abstractmethod
    def posteriors(self, repeats: int) -> int:
        """How many different posteriors a block of so many observations can end with."""

    @abstractmethod
    def vote(self, repeats: int) -> tuple[int, int]:
        """The Bayes rule for a block alone: `(votes, threshold)`.

        The block decides 1 when its first `votes` observations hold `threshold` ones or more.
        Under symmetric noise an even block's tie goes to the majority before its last
        observation, so that one never counts. Under skewed noise a tie goes to 0.
        """


def normalised(weights: Sequence[Fraction], field: str) -> tuple[Fraction, ...]:
    """The weights, scaled to a sum of 1."""
    if not (total := sum(weights)):
        raise InputError(f"{field}: give at least one entry above 0")
    chances = tuple(weight / total for weight in weights)
    if lcm(*(chance.denominator for chance in chances)) >= 10**fields.MAX_DIGITS:
        raise LimitError(
            f"{field}: scaled to a sum of 1, they are past the limit of {fields.MAX_DIGITS} "
            "digits; round them"
        )
    return chances


def majority(repeats: int) -> tuple[int, int]:
    """The vote of every symmetric law."""
    votes = repeats - 1 + repeats % 2
    return votes, votes // 2 + 1
