"""A part's hidden state as a chain, and how each observation weighs and moves it."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import lcm, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .part import Part

Mass = NDArray[Any]


class World:
    """The operations on a part's hidden state: starting, observing, and decaying.

    They act on a *mass*, an array of the weights of the hidden states. Its first axis is the
    caller's own. Then come an axis of cases, one of drifts, and one for each *cell*, which is a
    probe under a spread. A cell's axis has length 1 until its first block draws a rate, and again
    after its last block. With `keeps_draws` the rates are given instead: each starts at weight 1,
    and the axis is never summed.

    Exact masses are integers. Each operation then also returns a scale, by which the caller must
    divide to get chances. Other masses are floats, and every scale is 1.
    """

    def __init__(self, part: Part, *, is_exact: bool = True, keeps_draws: bool = False) -> None:
        self._part, self._is_exact, self._keeps_draws = part, is_exact, keeps_draws
        self._cells = [
            at for at, one in enumerate(part.reads) if one.cell == at and one.noise.varies
        ]
        self._last_reads = {read.cell: at for at, read in enumerate(part.reads)}
        self.draws = tuple(len(part.reads[cell].noise.likelihoods) for cell in self._cells)
        self.drifts = 1 << len(part.decay)

    def _numbers(self, chances: Iterable[Fraction]) -> tuple[Mass, int]:
        listed = list(chances)
        if not self._is_exact:
            return np.array(listed, float), 1
        scale = lcm(*(chance.denominator for chance in listed))
        return np.array([int(chance * scale) for chance in listed], object), scale

    def _along(self, cell: int, values: Mass) -> Mass:
        """Values by draw, shaped to multiply a mass."""
        return values.reshape([-1 if one == cell else 1 for one in self._cells])

    def start(self, weights: Iterable[Fraction]) -> tuple[Mass, int]:
        """One row, with these weights on the cases."""
        numbers, scale = self._numbers(weights)
        draws = self.draws if self._keeps_draws else (1,) * len(self.draws)
        mass = np.zeros((1, len(numbers), self.drifts, *draws), numbers.dtype)
        mass[0, :, 0] = numbers.reshape(-1, *(1,) * len(draws))
        return mass, scale

    def shares(self) -> list[Fraction]:
        """The chance of each combination of draws that is kept."""
        shares = [Fraction(1)]
        for cell in self._cells if self._keeps_draws else ():
            own = self._part.reads[cell].noise.likelihoods
            shares = [before * share for before in shares for share, _ in own]
        return shares

    def width(self, block: int) -> int:
        """The entries in a row of mass during a block."""
        live = (
            size
            for cell, size in zip(self._cells, self.draws, strict=True)
            if self._keeps_draws or cell <= block <= self._last_reads[cell]
        )
        return len(self._part.prior) * self.drifts * prod(live)

    def enter(self, block: int, mass: Mass) -> tuple[Mass, int]:
        """The mass as a block starts. If it is a cell's first block, the cell draws its rate."""
        if self._keeps_draws or block not in self._cells:
            return mass, 1
        shares, scale = self._numbers(one for one, _ in self._part.reads[block].noise.likelihoods)
        return mass * self._along(block, shares), scale

    def leave(self, block: int, mass: Mass) -> Mass:
        """The mass after a block. If it is a cell's last block, the cell's rate is forgotten."""
        cell = self._part.reads[block].cell
        if self._keeps_draws or cell not in self._cells or block != self._last_reads[cell]:
            return mass
        summed: Mass = mass.sum(axis=3 + self._cells.index(cell), keepdims=True)
        return summed

    def likelihoods(self, block: int) -> tuple[Mass, int]:
        """A row of mass for each observation: its chance in each hidden state."""
        read = self._part.reads[block]
        weights = np.array([own for _, own in read.noise.likelihoods], object)
        by_level = weights[:, np.array(read.values)].transpose(3, 1, 2, 0)
        shape = [len(weights) if one == read.cell else 1 for one in self._cells]
        rows = by_level.reshape(*by_level.shape[:3], *shape)
        if self._is_exact:
            return rows, read.noise.scale
        return (rows / read.noise.scale).astype(float), 1

    def decay(self, block: int) -> tuple[Callable[[Mass], Mass], int]:
        """A function that applies the decay after one observation of a block, and its scale."""
        drifts, moves, total = np.arange(self.drifts), [], 1
        for bit in self._part.reads[block].names:
            rates, first = self._part.decay[bit]
            now = (np.array(first)[:, None] ^ drifts >> bit & 1).reshape(
                len(first), self.drifts, *(1,) * len(self._cells)
            )
            chances = (rates.misread(0), rates.misread(1))
            numbers, scale = self._numbers([*chances, *(1 - chance for chance in chances)])
            moves.append((numbers[2:][now], numbers[:2][now], drifts ^ 1 << bit))
            total *= scale

        def move(mass: Mass) -> Mass:
            for stays, leaves, partners in moves:
                mass = mass * stays + (mass * leaves)[:, :, partners]
            return mass

        return move, total
