"""A clause of several overlapping parities, in floating point, over the trellis of the risks."""

from collections.abc import Sequence

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpz

from ..risks.sources import Law, Source, gather
from ..risks.trellis import Trellis, advance, by_neighbours
from .events import Clause
from .menus import Floats


class Overlap:
    """Its outputs are right with the chance that nothing flips, times the sum Z of the odds of
    every set of flips that cancels. Z is an `mpfr`, whose exponent cannot overflow."""

    def __init__(self, clause: Clause) -> None:
        # The scale is only a label here: it carries each member through the reordering.
        sources = [
            Source(column, mpz(member), [{0: 1, column: 1}])
            for member, (column,) in zip(clause.members, clause.columns, strict=True)
        ]
        order = min(sources, by_neighbours(sources), key=lambda one: Trellis.through(one).work)
        self.members = np.array([int(source.scale) for source in order])
        self._sections = [(max(laws[0]), bound) for laws, bound in Trellis.through(order).checked()]

    def _odds(self, errors: Floats) -> list[float]:
        own = errors[self.members]
        odds: list[float] = (own / (1 - own)).tolist()
        return odds

    def _forward(self, odds: Sequence[float]) -> list[Law]:
        states: list[Law] = [{0: mpfr(1)}]
        for (column, bound), chance in zip(self._sections, odds, strict=True):
            states.append(advance(states[-1], {0: 1, column: chance}, bound))
        return states

    def cancelled(self, low: Floats, high: Floats) -> float:
        """The rise of log Z. The difference itself is carried along, so nothing is subtracted."""
        lows, highs = self._odds(low), self._odds(high)
        before = self._forward(lows)
        rise: Law = {}
        for at, (column, bound) in enumerate(self._sections):
            carried = advance(rise, {0: 1, column: highs[at]}, bound)
            fresh = advance(before[at], {column: highs[at] - lows[at]}, bound)
            rise = gather([*carried.items(), *fresh.items()])
        return float(gmpy2.log1p(rise.get(0, 0) / before[-1][0]))

    def slopes(self, worst: Floats) -> Floats:
        """The least slope of -log(all right) in each member's -log(1 - error), up to these errors.

        The others cancel a member's flip more often as their own errors grow (Griffiths' second
        inequality), so the least slope is the one at `worst`.
        """
        odds = self._odds(worst)
        forward = self._forward(odds)
        backward: Law = {0: mpfr(1)}
        slopes = np.empty(len(odds))
        for at in reversed(range(len(odds))):
            column, states = self._sections[at][0], forward[at]
            kept = {state: backward.get(state, 0) for state in states}
            flipped = {state: backward.get(state ^ column, 0) for state in states}
            without, with_flip = (
                sum(states[state] * ways[state] for state in states) for ways in (kept, flipped)
            )
            slopes[at] = (without - with_flip) / (without + odds[at] * with_flip)
            backward = {state: kept[state] + odds[at] * flipped[state] for state in states}
        return np.maximum(slopes - 1e-15 * len(odds), 0)
