"""The distinct runs of some blocks, each with the number of rows that show it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Integers
from .chain import Runs

# Models are compared on about this many observations, and on no more than a run's first few.
_SAMPLE, _SAMPLE_PLACES = 1 << 18, 256


@dataclass(frozen=True, eq=False)
class Sequences:
    """The data that a chain is fitted to, with equal runs taken together.

    `rows[k]` rows show run k, and have the first value `truth[k]`.
    """

    runs: Runs
    truth: Integers
    rows: Integers
    levels: int

    @classmethod
    def of(cls, runs: Runs, truth: Integers, levels: int) -> "Sequences":
        # Sums of random marks tell the runs apart.
        marks = np.random.default_rng(0).integers(1 << 63, size=len(runs.levels))
        keys = truth + (runs.lengths << 2)
        for mark, seen in zip(marks, runs.levels, strict=True):
            keys += mark * seen
        _, firsts, rows = np.unique(keys, return_index=True, return_counts=True)
        if 2 * len(firsts) > len(keys):  # Too few are alike to pay for a copy.
            return cls(runs, truth, np.ones(len(keys), np.int64), levels)
        return cls(runs.rows(firsts), truth[firsts], rows, levels)

    @classmethod
    def joined(cls, parts: Sequence["Sequences"]) -> "Sequences":
        longest = max(len(part.runs.levels) for part in parts)
        levels = [
            np.pad(part.runs.levels, ((0, longest - len(part.runs.levels)), (0, 0)))
            for part in parts
        ]
        runs = Runs(np.hstack(levels), np.concatenate([part.runs.lengths for part in parts]))
        truth = np.concatenate([part.truth for part in parts])
        return cls(runs, truth, np.concatenate([part.rows for part in parts]), parts[0].levels)

    @property
    def observations(self) -> int:
        return int(self.rows @ self.runs.lengths)

    def sample(self) -> "Sequences":
        """Random rows that are few enough to fit many times; the same ones every time."""
        first = self.runs.levels[:_SAMPLE_PLACES]
        if len(self.runs.levels) <= _SAMPLE_PLACES and first.size <= _SAMPLE:
            return self
        cut = replace(self, runs=Runs(first, np.minimum(self.runs.lengths, len(first))))
        share = 1 if first.size <= _SAMPLE else _SAMPLE / cut.observations
        return cut._with_rows(np.random.default_rng(0).binomial(self.rows, min(share, 1)))

    def halves(self) -> tuple["Sequences", "Sequences"]:
        half = int(self.rows.sum()) // 2
        dealt = np.random.default_rng(0).multivariate_hypergeometric(self.rows, half)
        return self._with_rows(dealt), self._with_rows(self.rows - dealt)

    def _with_rows(self, rows: Integers) -> "Sequences":
        kept = np.flatnonzero(rows)
        return Sequences(self.runs.rows(kept), self.truth[kept], rows[kept], self.levels)
