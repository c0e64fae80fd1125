"""A part in floating point, one observation at a time."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..parts.part import Part
from ..parts.world import World


class Observation(NamedTuple):
    """`likelihoods` has a row for each level. `drifts[d]` is where decay takes drift d.

    If the block may end early after it, `exit` is the time at which the next one starts.
    """

    likelihoods: Floats
    drifts: Floats | None
    price: float
    exit: int | None


class Chain:
    """A part's observations as a list of `steps`, which act on rows of floats.

    A row has an entry for each hidden state. In a *mass*, that is the chance of the hidden state
    together with one state of the machine. In a *vector*, it is the loss still to come from one
    state of the machine. So the product of the two is an expected loss.

    With `toggles`, the part's one decision flips a kept bit that exists already, so any step may
    flip it. A row then has two `copies` of the hidden states, for an even and for an odd number of
    flips so far.
    """

    def __init__(self, part: Part, *, toggles: bool = False) -> None:
        world = World(part, is_exact=False, keeps_draws=True)
        start = world.start(part.prior)[0]
        start = start * np.array(world.shares(), float).reshape(start.shape[3:])
        self.copies, self.cases, self._shape = 1 + toggles, len(part.prior), start.shape[1:]
        self._drifts = world.drifts
        self.start = np.hstack([start.reshape(1, -1), np.zeros((1, start.size * toggles))])
        self.width = self.start.size
        self._flipped = np.roll(np.arange(self.width), self.width // 2)
        self.steps: list[Observation] = []
        for block, read in enumerate(part.reads):
            assert read.repeats
            likelihoods = self._as_rows(world.likelihoods(block)[0])
            drifts = self._moves(world, block) if read.names else None
            last = Observation(likelihoods, drifts, float(read.price or 0), None)
            end = None if read.price is None else len(self.steps) + read.repeats
            self.steps += [last._replace(exit=end)] * (read.repeats - 1) + [last]

    def _as_rows(self, masses: Floats) -> Floats:
        rows = np.broadcast_to(masses, (len(masses), *self._shape)).reshape(len(masses), -1)
        return np.tile(rows, self.copies)

    def _moves(self, world: World, block: int) -> Floats:
        """By drift before, case and drift after, the chance of that change."""
        certain = np.eye(self._drifts).reshape(-1, 1, self._drifts, *(1,) * len(world.draws))
        moved: Floats = world.decay(block)[0](certain.repeat(self.cases, axis=1))
        return moved.reshape(self._drifts, self.cases, self._drifts, 1)

    def _by_drift(self, rows: Floats) -> Floats:
        return rows.reshape(len(rows) * self.copies, self.cases, self._drifts, -1)

    def observed(self, masses: Floats, step: Observation) -> Floats:
        """A row for each of the masses and each level, after any decay."""
        rows = (masses[:, None] * step.likelihoods).reshape(-1, self.width)
        if step.drifts is None:
            return rows
        before = self._by_drift(rows)
        after = [before[:, :, drift, None] * moves for drift, moves in enumerate(step.drifts)]
        return np.reshape(np.sum(after, axis=0), rows.shape)

    def before_decay(self, vectors: Floats, step: Observation) -> Floats:
        if step.drifts is None:
            return vectors
        after = self._by_drift(vectors)
        before = np.stack([(after * moves).sum(axis=2) for moves in step.drifts], axis=2)
        return before.reshape(vectors.shape)

    def expected(self, vectors: Floats, step: Observation) -> Floats:
        """The vectors before a step, from those that follow each of them at each level."""
        by_level = self.before_decay(vectors, step).reshape(-1, *step.likelihoods.shape)
        total: Floats = (by_level * step.likelihoods).sum(axis=1) + step.price
        return total

    def with_flips(self, rows: Floats) -> Floats:
        """Each row and, if the part toggles, after it the same row under a flip."""
        if self.copies == 1:
            return rows
        return np.hstack([rows, rows[:, self._flipped]]).reshape(-1, self.width)

    def flipped_where(self, rows: Floats, flips: np.ndarray) -> Floats:
        if self.copies == 1:
            return rows
        return np.where(flips[:, None], rows[:, self._flipped], rows)

    def by_case(self, masses: Floats) -> Floats:
        """The masses with an entry for each copy and case, summed over drifts and draws."""
        summed: Floats = masses.reshape(len(masses), self.copies * self.cases, -1).sum(axis=2)
        return summed

    def from_cases(self, rows: Floats) -> Floats:
        """Rows with an entry for each copy and case, spread over all drifts and draws."""
        return rows.repeat(self.width // rows.shape[1], axis=1)
