"""Shares of a mixture: the likeliest ones, and the most extreme ones that the data allow.

Both are convex problems over the shares of fixed rates. A barrier method solves them, and its
duality gap says how far from the optimum it stopped.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Integers
from .tally import safe_log

# An interval holds the laws whose log likelihood is within this of the best. It is the "rule of
# three": 3 cells in N may be of a kind that N cells never showed, at 95% confidence.
ALLOWANCE = 3.0

_GROWTH = 10
_MAX_STEPS = 60

# From the log likelihood: a concave function's value, its slope, and minus its curvature.
Shaping = Callable[[float], tuple[float, float, float]]


class Mixtures:
    """All the ways to share cells among some fixed rates.

    `cells[k]` cells have the log likelihood `table[k, j]` under rate j.
    """

    def __init__(self, table: Floats, cells: Integers) -> None:
        table, self._cells = table[cells > 0], cells[cells > 0]
        self._chances = np.exp(table - table.max(axis=1, keepdims=True))
        self._size = size = table.shape[1]
        shares, weight = np.full(size, 1 / size), size / float(cells.sum())
        self._path = [shares]  # Ever likelier, and ever nearer to the edge where shares are 0.
        while size / weight > 1e-3:
            weight *= _GROWTH
            self._path.append(self._centre(self._path[-1], _times(weight), np.zeros(size)))
        self.likeliest = self._path[-1]

    def highest_mean(self, values: Floats) -> float:
        """The highest mean of the rates' `values` within `ALLOWANCE`, or a little more."""
        shares, gap = self.extreme(values, ALLOWANCE)
        return float(values @ shares + gap)

    def extreme(self, values: Floats, loss: float) -> tuple[Floats, float]:
        """The shares with the highest mean at this loss of log likelihood, and the duality gap."""
        least, size = self._log_likelihood(self.likeliest) - loss, self._size

        def barrier(level: float) -> tuple[float, float, float]:
            if (room := level - least) <= 0:
                return -np.inf, 0, 0
            return size * np.log(room), size / room, size / room**2

        shares = next(one for one in self._path if self._log_likelihood(one) > least + loss / 2)
        gap = float(abs(values @ shares) + 1 / self._cells.sum())
        while gap > max(abs(values @ shares) / 200, 1e-3 / self._cells.sum()):
            gap /= _GROWTH
            shares = self._centre(shares, barrier, values * 2 * size / gap)
        return shares, gap

    def _log_likelihood(self, shares: Floats) -> float:
        return float(self._cells @ safe_log(self._chances @ shares))

    def _centre(self, shares: Floats, shaping: Shaping, reward: Floats) -> Floats:
        """Maximise shaping(log likelihood) + reward . shares + sum(log shares), by Newton's method.

        A step is found as a change of each share relative to itself, which keeps it well scaled.
        """

        def objective(trial: Floats) -> float:
            return float(
                shaping(self._log_likelihood(trial))[0] + reward @ trial + np.log(trial).sum()
            )

        for _ in range(_MAX_STEPS):
            parts = self._chances * shares
            parts = parts / parts.sum(axis=1, keepdims=True) - shares
            rise = self._cells @ parts
            _, slope, bend = shaping(self._log_likelihood(shares))
            gradient = slope * rise + (reward - reward @ shares) * shares + 1
            hessian = slope * (parts.T * self._cells) @ parts + bend * np.outer(rise, rise)
            hessian += np.eye(self._size)
            free, along = np.linalg.solve(hessian, np.column_stack([gradient, shares])).T
            step = free - along * (shares @ free) / (shares @ along)  # The sum must stay 1.
            gain = float(gradient @ step)
            if gain < 1e-2:
                break
            length, before = min(1, 0.95 / max(-step.min(), 0.5)), objective(shares)
            while objective(shares * (1 + length * step)) < before + length * gain / 10:
                length /= 2
                if length < 1e-9:  # Rounding hides what is left to gain.
                    return shares
            shares = shares * (1 + length * step)
        return shares


def _times(weight: float) -> Shaping:
    return lambda level: (weight * level, weight, 0)
