"""A clause of several overlapping parities, in floating point, over the trellis of the risks."""

from collections.abc import Iterator

import numpy as np
from gmpy2 import mpz

from ..arrays import Floats, Integers
from ..risks.sources import ErrorSource
from ..risks.trellis import Trellis, by_neighbours
from .events import ClauseShape

_START = np.array([1.0, 0.0])


class Overlap:
    """The chance that all the outputs of one clause are right.

    The outputs are all right if nothing flips, or if the flips cancel.

    That chance is the chance of no flip times Z, the sum of the odds of all sets that cancel.
    A *layer* has a weight for each state of the trellis, followed by a 0 that stands for any state
    which it lacks. State 0 is the heaviest, so dividing by its weight keeps the others in range.
    """

    def __init__(self, clause: ClauseShape) -> None:
        # The scale is only a label here: it carries each member through the reordering.
        sources = [
            ErrorSource(column, mpz(member), [{0: 1, column: 1}])
            for member, (column,) in zip(clause.members, clause.columns, strict=True)
        ]
        order = min(sources, by_neighbours(sources), key=lambda one: Trellis.through(one).work)
        self.members = np.array([int(source.scale) for source in order])
        self._origins = list(_origins(Trellis.through(order)))

    def _odds(self, errors: Floats) -> list[float]:
        own = errors[self.members]
        odds: list[float] = (own / (1 - own)).tolist()
        return odds

    def _forward(self, errors: Floats) -> tuple[list[Floats], float]:
        """The layers, and log Z."""
        layers, scales = [_START], []
        for (stay, flip), odds in zip(self._origins, self._odds(errors), strict=True):
            layer = layers[-1][stay] + odds * layers[-1][flip]
            scales.append(layer[0])
            layers.append(layer / layer[0])
        return layers, float(np.log(scales).sum())

    def cancelled(self, low: Floats, high: Floats) -> float:
        """The rise of log Z. The difference itself is carried along, so nothing is subtracted."""
        layer, rise = _START, np.zeros(2)
        steps = zip(self._origins, self._odds(low), self._odds(high), strict=True)
        for (stay, flip), lower, higher in steps:
            flipped = layer[flip]
            rise = rise[stay] + higher * rise[flip] + (higher - lower) * flipped
            layer = layer[stay] + lower * flipped
            layer, rise = layer / layer[0], rise / layer[0]
            if rise[0] > 1e100:  # So far apart, subtracting loses nothing.
                return self._forward(high)[1] - self._forward(low)[1]
        return float(np.log1p(rise[0]))

    def slopes(self, worst: Floats) -> Floats:
        """The least slope of -log(all right) in each member's -log(1 - error), up to these errors.

        The others cancel a member's flip more often as their own errors grow (Griffiths' second
        inequality), so the least slope is the one at `worst`.
        """
        odds, layers, onward = self._odds(worst), self._forward(worst)[0], _START
        slopes = np.empty(len(odds))
        for at in reversed(range(len(odds))):
            stay, flip = self._origins[at]
            without, with_flip = layers[at][stay] @ onward, layers[at][flip] @ onward
            slopes[at] = (without - with_flip) / (without + odds[at] * with_flip)
            earlier = np.zeros(len(layers[at]))
            earlier[stay] = onward
            earlier[flip] += odds[at] * onward
            earlier[-1] = 0
            onward = earlier / earlier[0]
        return np.maximum(slopes - 1e-15 * len(odds), 0)


def _origins(trellis: Trellis) -> Iterator[Integers]:
    """For each section, the state that each next state comes from without a flip, and with one."""
    places = {0: 0}
    for (law,), bound in trellis.checked():
        states = sorted({one for flips in law for old in places if (one := old ^ flips) < bound})
        yield np.array([[*(places.get(one ^ flips, -1) for one in states), -1] for flips in law])
        places = {state: place for place, state in enumerate(states)}
