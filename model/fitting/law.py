"""What every fitted model of the noise provides. A new model is one more subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..arrays import Floats
from ..experiment.noise import Noise
from .mixtures import ALLOWANCE
from .tally import Tally

_MAX_DECIMALS = 12
_ROUNDING_LOSS = 0.1


class Interval(NamedTuple):
    """A fitted figure, and the range that the data allow at a confidence of about 95% or more."""

    name: str
    value: float
    low: float
    high: float


class FittedLaw(ABC):
    """A model of the flips, with its fitted figures.

    A share `shares[i]` of the runs flips at `rates[i]`.
    """

    model: ClassVar[str]
    rates: Floats
    shares: Floats

    @classmethod
    @abstractmethod
    def fit(cls, tally: Tally) -> Self:
        """The law of this model under which the tally is likeliest."""

    @abstractmethod
    def log_likelihood(self, tally: Tally) -> float:
        """Any tally may be given. The scale is that of `Tally.given_rates` for all models."""

    @abstractmethod
    def noise(self, tally: Tally) -> Noise:
        """The law as an experiment's noise, in the fewest decimals that fit about as well."""

    @abstractmethod
    def figures(self, tally: Tally) -> list[Interval]:
        """The figures that the tally determines, each with its interval."""


def short_decimals(
    values: Floats, log_likelihood: Callable[[Floats], float], *, positive: bool = False
) -> list[Fraction]:
    """The fewest decimals that cost next to no likelihood. Short numbers keep risks quick."""
    least = log_likelihood(values) - _ROUNDING_LOSS
    for decimals in range(2, _MAX_DECIMALS + 1):
        units = np.maximum(np.rint(values * 10**decimals), int(positive))
        if units.any() and log_likelihood(units / 10**decimals) >= least:
            break
    return [Fraction(int(unit), 10**decimals) for unit in units]


def profile_interval(
    name: str, profile: Callable[[float], float], best: float, limit: float
) -> Interval:
    """The values from 0 to `limit` whose log likelihood is within `ALLOWANCE` of the best."""
    least = profile(best) - ALLOWANCE

    def edge(outside: float) -> float:
        if profile(outside) >= least:
            return outside
        inside = best
        while abs(outside - inside) > max(abs(outside - best) / 100, 1e-15):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if profile(middle) >= least else (inside, middle)
        return outside

    return Interval(name, float(best), float(edge(0)), float(edge(limit)))
