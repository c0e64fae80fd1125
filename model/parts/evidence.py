"""A one-bit part in floats, for the searches that need not be exact."""

from collections.abc import Sequence
from fractions import Fraction
from math import log

import numpy as np

from ..arrays import Floats, Integers
from .one_bit import Turn
from .part import Part

_MOST_PATIENCE = 30.0


def log_of(number: Fraction) -> float:
    """The logarithm, also of a fraction that is too small for a float."""
    return log(int(number.numerator)) - log(int(number.denominator))


def log_or_least(loss: float) -> float:
    return log(loss) if loss > 0 else -np.inf


def rounded(values: Floats) -> Integers:
    """A value that is a half by symmetry rounds the same way on every machine."""
    return np.floor(values + 0.5 + 1e-9).astype(np.int64)


class Evidence:
    """What the one block of a one-bit part can show.

    `laws` has a pair for each rate that the probe may draw: its chance, and the chances of the
    levels as `law[value, level]`. `law` is their mean. `ratios` has each level's log-likelihood
    ratio under that mean, and may be infinite. `changes` has the chances that decay turns the value
    from 0 to 1, and from 1 to 0.
    """

    def __init__(self, part: Part) -> None:
        (read,) = part.reads
        self.repeats, self.lead = read.repeats or 0, read.lead
        self.price = None if read.price is None else float(read.price)
        self.prior = np.array(part.prior, float)
        self.laws = [
            (float(share), (np.array(weights, object) / read.noise.scale).astype(float))
            for share, weights in read.noise.likelihoods
        ]
        self.law = np.sum([share * law for share, law in self.laws], axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.log(self.law[1]) - np.log(self.law[0])
        self.ratios = np.where(self.law.any(axis=0), ratios, 0)
        self.decays = bool(part.decay)
        self.changes = np.zeros(2)
        for rates, first in part.decay:
            self.changes = np.array([rates.misread(value) for value in first], float)

    def patience(self, turns: Sequence[Turn]) -> float:
        """How far past a turn the log odds can be while one more observation is worth its price."""
        if not self.price:
            return _MOST_PATIENCE
        at_stake = (np.array([turn[:2] for turn in turns], float) / self.prior).sum(axis=0).max()
        return min(_MOST_PATIENCE, max(1.0, log(at_stake / self.price)))
