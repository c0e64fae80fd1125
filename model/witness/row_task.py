"""One choice of a row: what every chooser of rows is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .choice import first_best, information_gains
from .rows import RowLanguage, Shown
from .table import Indices, Weights, first_alike


@dataclass(frozen=True)
class RowTask:
    """The candidates that are left, their weights, and the rows that may be prepared.

    `tables[e, c]` is what candidate c makes of entry e. A row may cost at most `most`.
    """

    language: RowLanguage
    most: int
    tables: Indices
    weights: Weights
    utilities: NDArray[Any] | None = None

    @cached_property
    def disputed(self) -> Indices:
        """The entries on which the candidates differ, and that an affordable row can show."""
        differ = (self.tables != self.tables[:, :1]).any(axis=1)
        return np.flatnonzero(differ & (self.language.entry_prices.min(axis=1) <= self.most))

    @cached_property
    def splits(self) -> Weights:
        """For each disputed entry, the chance that two drawn candidates differ on it."""
        ones = self.tables[self.disputed]
        return np.asarray(2 * (ones @ self.weights) * ((1 - ones) @ self.weights))

    @cached_property
    def _codes(self) -> Weights:
        """An outcome is hashed to the sum of these. The sums are exact, and clash once in 2^41."""
        codes = np.random.default_rng(0).integers(1 << 41, size=(len(self.disputed), 1))
        return np.asarray(codes * self.tables[self.disputed], float)

    def labels(self, shown: Shown) -> Indices:
        """The partition of the candidates by each row."""
        return first_alike(shown[:, self.disputed] @ self._codes)

    def information(self, shown: Shown) -> Weights:
        return information_gains(self.labels(shown), self.weights)

    def cheapest_first(self, rows: Indices) -> Indices:
        return rows[self.language.price(rows).argsort(kind="stable")]

    def most_informative(self, rows: Indices) -> Indices:
        rows = self.cheapest_first(rows)
        return np.asarray(rows[first_best(self.information(self.language.shown(rows)))])

    def covering(self, scores: Weights, breadth: int) -> Indices:
        """The decoder: rows that show disputed entries of the largest total score."""
        return self.language.beam(
            self.most, lambda shown: shown[:, self.disputed] @ scores, breadth
        )


RowChooser = Callable[[RowTask, np.random.Generator], Indices]
"""Gives the windows of one affordable row."""
