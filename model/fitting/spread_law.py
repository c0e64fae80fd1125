"""The model in which each cell has a rate of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from ..arrays import Floats
from ..experiment.noise import Noise, Spread
from ..notation import rate_text
from .law import FittedLaw, Interval, short_decimals
from .mixtures import Mixtures
from .tally import Tally, safe_log

# From 0 to 1/2, evenly in the angle whose estimate is equally precise at every rate.
_GRID = np.sin(np.linspace(0, np.pi / 4, 49)) ** 2
_MERGING_LOSS = 0.5
_CAUTION_LOSS = 0.25
_FEWEST_COINS = 2  # That loss buys a fraction of a cell even where the data hint at none.
_UNSTABLE = 0.1


@dataclass(frozen=True, eq=False)
class SpreadLaw(FittedLaw):
    """A mixture of flip rates.

    No shape is assumed: the shares of a fine grid are fitted, and then neighbours are merged.

    The likeliest spread tends to stop short of 1/2, and then promises that long votes mend cells
    which they may never mend. So where cells can be coin tosses at next to no cost in likelihood,
    the law says that they are.
    """

    model = "spread"
    rates: Floats
    shares: Floats

    @classmethod
    def fit(cls, tally: Tally) -> Self:
        rates, mixtures = all_spreads(tally, np.zeros(0))
        cautious, _ = mixtures.extreme(np.where(rates < 0.5, 0.0, 1), _CAUTION_LOSS)
        has_coins = bool(cautious[-1] * tally.cells.sum() >= _FEWEST_COINS)
        law = cls(rates, cautious if has_coins else mixtures.likeliest)
        best = law.log_likelihood(tally)
        while len(law.rates) > 1 + has_coins:
            merged = law._merged(tally, keep_last=has_coins)
            best = max(best, level := merged.log_likelihood(tally))
            if level < best - _MERGING_LOSS:
                break
            law = merged
        return law

    def _merged(self, tally: Tally, *, keep_last: bool) -> Self:
        """With the two neighbours made one whose merging costs the least likelihood."""
        shares = self.shares[1:] + self.shares[:-1]
        # The merged rate keeps the chance that two observations differ.
        differ = self.shares * self.rates * (1 - self.rates)
        rates = 0.5 - np.sqrt(np.maximum(0.25 - (differ[1:] + differ[:-1]) / shares, 0))
        joint = _table(tally, self.rates) + safe_log(self.shares)
        either = np.logaddexp.reduce(joint, axis=1, keepdims=True)
        parts = np.exp(joint - either)
        new = np.exp(np.minimum(_table(tally, rates) + safe_log(shares) - either, 100))
        gains = tally.cells @ safe_log(1 - parts[:, 1:] - parts[:, :-1] + new)
        at = int((gains[:-1] if keep_last else gains).argmax())
        return type(self)(
            np.concatenate([self.rates[:at], rates[at : at + 1], self.rates[at + 2 :]]),
            np.concatenate([self.shares[:at], shares[at : at + 1], self.shares[at + 2 :]]),
        )

    def log_likelihood(self, tally: Tally) -> float:
        return _log_likelihood(tally, self.rates, self.shares)

    def noise(self, tally: Tally) -> Noise:
        rates = short_decimals(self.rates, lambda new: _log_likelihood(tally, new, self.shares))
        short = np.array(rates, np.float64)
        shares = short_decimals(
            self.shares, lambda new: _log_likelihood(tally, short, new / new.sum())
        )
        shares[shares.index(max(shares))] += Fraction(1) - sum(shares)
        return Spread.from_table({"rates": rates, "shares": shares}, "noise")

    def figures(self, tally: Tally) -> list[Interval]:
        """Means over the cells. Single rates and shares are not determined: many sets fit alike."""
        edge = [_UNSTABLE * (1 - 1e-9), _UNSTABLE]
        rates, mixtures = all_spreads(tally, np.append(self.rates, edge))
        unstable = f"share of cells at {rate_text(_UNSTABLE)} or more"
        measures: dict[str, Callable[[Floats], Floats]] = {
            "mean flip rate": lambda rate: rate,
            "two reads differ": lambda rate: 2 * rate * (1 - rate),
            unstable: lambda rate: np.where(rate < _UNSTABLE, 0.0, 1),
        }
        return [
            Interval(
                name,
                float(self.shares @ measure(self.rates)),
                max(0, -mixtures.highest_mean(-measure(rates))),
                min(1, mixtures.highest_mean(measure(rates))),
            )
            for name, measure in measures.items()
        ]


def all_spreads(tally: Tally, rates: Floats) -> tuple[Floats, Mixtures]:
    """The mixtures of a grid that holds these rates, and is finer where the tally's cells lie."""
    counts = np.column_stack([tally.flips, tally.lengths]).astype(np.float64)
    flips, lengths = tally.by_kind(counts).T
    seen = np.unique(np.minimum(flips / lengths, 0.5)[tally.cells > 0])
    sample = seen[np.linspace(0, len(seen) - 1, len(_GRID)).astype(int)]
    grid = np.unique(np.concatenate([np.minimum(_GRID.round(12), 0.5), sample, rates]))
    return grid, Mixtures(_table(tally, grid), tally.cells)


def _table(tally: Tally, rates: Floats) -> Floats:
    return tally.by_kind(tally.given_rates(rates))


def _log_likelihood(tally: Tally, rates: Floats, shares: Floats) -> float:
    joint = _table(tally, rates) + safe_log(shares)
    return float(tally.cells @ np.logaddexp.reduce(joint, axis=1))
