"""The histogram of a block's counts, on which every likelihood is computed."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from ..arrays import Floats, Integers, number_rows

UNKNOWN = 2  # Stands for a true value that was not given.
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Tally:
    """How many cells showed each count of ones and zeros.

    Pattern i is a run with `ones[i]` ones, `zeros[i]` zeros and the true value `truth[i]`.

    `cells[k]` cells are of kind k. If each cell was run once, the kinds are the patterns.
    Otherwise a cell of kind k shows pattern i in `times[k, i]` of its runs.
    """

    ones: Integers
    zeros: Integers
    truth: Integers
    cells: Integers
    times: Floats | None = None

    @classmethod
    def of_runs(
        cls, ones: Integers, zeros: Integers, truth: Integers, *, roughly: bool = False
    ) -> "Tally":
        """From matrices with a row for each run and a column for each cell.

        Cells are of one kind if their runs split alike or, `roughly`, if their totals agree.
        """
        patterns, firsts = number_rows(ones.ravel(), zeros.ravel(), truth.ravel())
        apart = cls(
            ones.flat[firsts], zeros.flat[firsts], truth.flat[firsts], np.bincount(patterns)
        )
        if len(ones) == 1:
            return apart
        patterns = patterns.reshape(ones.shape)
        if roughly:
            marks = apart.flips + (apart.lengths << 32)
        else:  # Sums of random marks tell the sets of splits apart, in whatever order they came.
            splits = number_rows(apart.flips, apart.lengths)[0]
            marks = np.random.default_rng(0).integers(1 << 63, size=len(splits))[splits]
        kinds = np.unique(marks[patterns].sum(axis=0), return_inverse=True)[1]
        cells, width = np.bincount(kinds), len(firsts)
        totals = np.bincount((kinds * width + patterns).ravel(), minlength=len(cells) * width)
        return replace(apart, cells=cells, times=totals.reshape(-1, width) / cells[:, None])

    @cached_property
    def runs(self) -> Integers:
        """How many runs show each pattern."""
        if self.times is None:
            return self.cells
        return np.asarray(np.rint(self.cells @ self.times), np.int64)

    @property
    def lengths(self) -> Integers:
        return self.ones + self.zeros

    @property
    def flips(self) -> Integers:
        return count_flips(self.ones, self.zeros, self.truth)

    @property
    def knows_truth(self) -> bool:
        return bool(self.truth[0] != UNKNOWN)

    @property
    def shows_noise(self) -> bool:
        """A single observation of an unknown value does not."""
        return self.knows_truth or bool(self.lengths.max() > 1)

    @property
    def observations(self) -> int:
        return int(self.runs @ self.lengths)

    @property
    def disagreement(self) -> Fraction:
        """The share of the observations that are `flips`."""
        return Fraction(int(self.runs @ self.flips), self.observations)

    def apart(self) -> "Tally":
        """With every run taken for a cell of its own."""
        return replace(self, cells=self.runs, times=None)

    def halves(self) -> tuple["Tally", "Tally"]:
        """The cells dealt at random into two tallies, the same way every time."""
        half = int(self.cells.sum()) // 2
        dealt = np.random.default_rng(0).multivariate_hypergeometric(self.cells, half)
        return replace(self, cells=dealt), replace(self, cells=self.cells - dealt)

    def by_kind(self, by_pattern: Floats) -> Floats:
        """Add up a table with a row for each pattern over the runs of a cell."""
        return by_pattern if self.times is None else self.times @ by_pattern

    def given_chances(self, chances: Floats) -> Floats:
        """The log chance of a run, by its pattern and by the chance that an observation is 1."""
        return _log_chances(self.ones, self.zeros, chances)

    def given_value(self, value: int, rates: Floats) -> Floats:
        """The same by the flip rate of a true `value`. A known truth rules the other value out."""
        wrong, right = (self.zeros, self.ones) if value else (self.ones, self.zeros)
        ruled_out = (self.truth == 1 - value)[:, None]
        return np.where(ruled_out, -np.inf, _log_chances(wrong, right, rates))

    def given_rates(self, rates: Floats) -> Floats:
        """The same by a symmetric flip rate, for a run or its inverse, whichever bit is true.

        A `lead` multiplies each pattern's chance by a constant, which no ratio of them shows.
        """
        either: Floats = np.logaddexp(self.given_value(0, rates), self.given_value(1, rates))
        return either

    def likeliest_rate(self) -> float | None:
        """The likeliest symmetric flip rate, if the runs show any noise."""
        if not self.shows_noise:
            return None
        low, high = float(self.disagreement), 0.5  # A wrong majority hides flips, and invents none.
        for _ in range(5 if low and not self.knows_truth else 0):
            rates = low * (high / low) ** np.linspace(0, 1, 33)
            best = int((self.runs @ self.given_rates(rates)).argmax())
            low, high = rates[max(best - 1, 0)], rates[min(best + 1, 32)]
        return float(low)


def count_flips(ones: Integers, zeros: Integers, truth: Integers) -> Integers:
    """The observations that differ from the true value or, without one, from the majority."""
    return np.choose(truth, [ones, zeros, np.minimum(ones, zeros)])


def safe_log(values: Floats) -> Floats:
    """The logarithm, with 0 taken for a tiny chance, so that 0 times it is 0."""
    return np.log(np.maximum(values, _TINY))


def _log_chances(hits: Integers, misses: Integers, chances: Floats) -> Floats:
    return hits[:, None] * safe_log(chances) + misses[:, None] * safe_log(1 - chances)
