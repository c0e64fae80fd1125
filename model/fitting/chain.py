"""A hidden state that is read again and again, and may change after each read.

This is the one likelihood behind levels, decay and the prior. It holds however a block is
stopped, since a rule that looks only at past observations multiplies every model's chance alike.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers

_NUMBERS_AT_ONCE = 1 << 15
_LEAST_CHANCE = 1e-100  # An impossible observation must not stop the arithmetic.


@dataclass(frozen=True, eq=False)
class Runs:
    """One block in many rows. Of `levels[place, row]`, only a row's first `lengths[row]` count."""

    levels: NDArray[Any]
    lengths: Integers

    def __len__(self) -> int:
        return len(self.lengths)

    def rows(self, chosen: Integers | slice) -> "Runs":
        lengths = self.lengths[chosen]
        return Runs(self.levels[: lengths.max(initial=1), chosen], lengths)

    @property
    def is_read(self) -> NDArray[np.bool]:
        return np.arange(len(self.levels))[:, None] < self.lengths


class Link:
    """One block's step of a chain.

    State s shows a level with the chance `shows[s, level]`, and becomes t at `changes[s, t]`.
    """

    def __init__(self, shows: Floats, changes: Floats) -> None:
        self.shows, self.changes = np.maximum(shows, _LEAST_CHANCE), changes

    def beliefs(self, belief: Floats, runs: Runs) -> Iterator[Floats]:
        """The chances of the states, by state and by row: before each place, and after the last."""
        shortest = runs.lengths.min()
        for place, levels in enumerate(runs.levels):
            yield belief
            after = self.changes.T @ (belief * self.shows.take(levels, axis=1))
            after /= after.sum(axis=0)
            belief = after if place < shortest else np.where(place < runs.lengths, after, belief)
        yield belief

    def likelihoods(self, later: Floats, runs: Runs) -> Iterator[Floats]:
        """From the last place back: by state, the chance of all that follows, with a sum of 1."""
        shortest = runs.lengths.min()
        for place in reversed(range(len(runs.levels))):
            yield later
            before = (self.changes @ later) * self.shows.take(runs.levels[place], axis=1)
            before += _LEAST_CHANCE**2
            before /= before.sum(axis=0)
            later = before if place < shortest else np.where(place < runs.lengths, before, later)
        yield later

    def first_likelihoods(self, later: Floats, runs: Runs) -> Floats:
        """The last of `likelihoods`. For bits of a lasting state, their counts are enough."""
        if self.shows.shape[1] > 2 or self.changes.trace() < len(self.changes):
            return deque(self.likelihoods(later, runs), maxlen=1).pop()
        ones = np.count_nonzero(runs.levels & runs.is_read, axis=0)
        logs = np.log(self.shows) @ np.array([runs.lengths - ones, ones])
        before: Floats = later * np.exp(logs - logs.max(axis=0)) + _LEAST_CHANCE**2
        before /= before.sum(axis=0)
        return before


def start_likelihoods(links: Sequence[Link], blocks: Sequence[Runs]) -> Floats:
    """By first state and by row, the chance of these blocks in turn, scaled to a sum of 1."""
    states, pieces = len(links[0].shows), []
    for chosen in row_pieces(len(blocks[0]), states):
        later = np.ones((states, len(blocks[0].lengths[chosen])))
        for link, runs in zip(reversed(links), reversed(blocks), strict=True):
            later = link.first_likelihoods(later, runs.rows(chosen))
        pieces.append(later)
    return np.hstack(pieces)


def row_pieces(rows: int, states: int) -> list[slice]:
    """Pieces that are small enough for the processor's cache."""
    size = max(_NUMBERS_AT_ONCE // states, 256)
    return [slice(first, first + size) for first in range(0, rows, size)]
