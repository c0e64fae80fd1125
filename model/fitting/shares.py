"""How common a hidden 1 is, from each row's likelihood under either value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Integers
from .law import Interval, profile_interval
from .tally import safe_log

# The shares that the test holds against the declared one, as steps in the log of the odds.
_STEPS = np.outer([1, -1], 2.0 ** np.arange(-7, 4.1, 0.5)).ravel()
_FINENESS = 64  # Rows whose log likelihood ratios agree to one part in this are taken together.


@dataclass(frozen=True, eq=False)
class ShareEvidence:
    """What a capture says of the share of its rows in which one hidden bit is 1.

    `rows[k]` independent rows have likelihoods in the ratio of `ones[k]` to `zeros[k]`.
    """

    zeros: Floats
    ones: Floats
    rows: Integers

    @classmethod
    def of(cls, zeros: Floats, ones: Floats, channels: int) -> "ShareEvidence":
        """If each channel keeps its value from run to run, only the first run is evidence."""
        ratios = np.clip(safe_log(ones) - safe_log(zeros), -40, 40)
        if 1 < channels < len(ratios):
            guesses = (ratios > 0).reshape(-1, channels)
            by_chance = 2 * guesses.mean() * (1 - guesses.mean())
            if (guesses[1:] != guesses[:-1]).mean() < 0.75 * by_chance:
                ratios = ratios[:channels]
        kinds = np.rint((ratios + 40) * _FINENESS).astype(np.int64)
        rows = np.bincount(kinds)
        odds = np.exp(np.bincount(kinds, ratios)[rows > 0] / rows[rows > 0])
        return cls(1 / (1 + odds), odds / (1 + odds), rows[rows > 0])

    def log_likelihood(self, share: float) -> float:
        return float(self.rows @ safe_log(self.zeros * (1 - share) + self.ones * share))

    @cached_property
    def likeliest(self) -> float:
        """The log likelihood is concave, so the sign of its slope says on which side this lies."""
        low, high = 0.0, 1.0
        for _ in range(40):
            share = (low + high) / 2
            mixed = self.zeros * (1 - share) + self.ones * share
            rises = self.rows @ ((self.ones - self.zeros) / mixed) > 0
            low, high = (share, high) if rises else (low, share)
        return share

    def against(self, share: float) -> float:
        """The log of an average likelihood ratio, whose mean is 1 if this share is true."""
        odds = share / (1 - share) * np.exp(_STEPS)
        others = [self.log_likelihood(other) for other in odds / (1 + odds)]
        average = np.logaddexp.reduce(others) - np.log(len(others))
        return float(average - self.log_likelihood(share))

    def interval(self, name: str) -> Interval:
        return profile_interval(name, self.log_likelihood, self.likeliest, 1)


def share_evidence(
    start: Floats, likelihoods: Floats, values: Integers, channels: int
) -> ShareEvidence:
    """Of a bit that has these `values` in the hidden states. All else keeps its odds."""
    zeros, ones = (start * (values == value) for value in (0, 1))
    given = (own @ likelihoods / own.sum() for own in (zeros, ones))
    return ShareEvidence.of(next(given), next(given), channels)
