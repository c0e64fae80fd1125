"""What the outcomes so far say of each candidate, with or without noise.

An *entry* is one fact that a candidate predicts: a query's outcome in a table, or what a rule
makes of one neighbourhood. Each test below watches a likelihood ratio that cannot grow on average
while its hypothesis holds. By Ville's inequality it then ever reaches 1/x with probability at most
x, whichever queries are chosen, and whatever a wrong reading turns into.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, LimitError
from .amounts import Amount, exact
from .table import Indices, Weights

MAX_READINGS_AN_ENTRY = 10_000
_NO_NOISE = 1e-300  # Stands for 0 under a logarithm.


class Readings(NamedTuple):
    """The entries that one outcome shows, how often, and how often each candidate missed each."""

    entries: Indices
    reads: Indices
    misses: Indices


class CandidateEvidence:
    """The candidates that the outcomes so far leave in play.

    `standing` are the candidates that no entry refutes, and `alive` those not also outweighed.

    Half of `error` is spent on each of the two ways to lose the truth.
    """

    def __init__(self, prior: Weights, entries: int, noise: Amount, error: Amount) -> None:
        rate, allowed = exact(noise, "`noise`"), exact(error, "`error`")
        if not 0 <= rate < 0.5:
            raise InputError(f"`noise` is {noise}; it must be 0 or more, and below 1/2")
        if not 1e-100 <= allowed < 1:
            raise InputError(f"`error` is {error}; it must be at least 1e-100, and below 1")
        self._noisy, self._error = rate > 0, float(allowed)
        self._hit, self._miss = math.log1p(-rate), math.log(max(float(rate), _NO_NOISE))
        self._refuting = math.log(2 * entries / self._error)
        gain_a_reading = (1 - 2 * rate) * (self._hit - self._miss)
        if self._refuting > MAX_READINGS_AN_ENTRY * gain_a_reading:
            raise LimitError(
                f"at `noise` {noise} and `error` {error}, each outcome would have to be read more "
                f"than {MAX_READINGS_AN_ENTRY:,} times; that is the limit"
            )
        self._prior = prior / (prior.sum() or 1)
        self._reads = np.zeros(entries, np.int64)
        self._misses = np.zeros((entries, len(prior)), np.int32)
        self._all_misses = np.zeros(len(prior), np.int64)
        self.standing = self.alive = np.flatnonzero(prior)
        self.weights: Weights = self._prior[self.alive]

    def add(self, readings: Readings) -> None:
        cells = np.ix_(readings.entries, self.standing)
        self._reads[readings.entries] += readings.reads
        self._misses[cells] += readings.misses
        self._all_misses[self.standing] += readings.misses.sum(axis=0)

        # An entry refutes a candidate once a fair coin explains its readings far better.
        reads, misses = self._reads[readings.entries, None], self._misses[cells]
        for_coin = -reads * math.log(2) - misses * self._miss - (reads - misses) * self._hit
        refuted = for_coin >= self._refuting if self._noisy else misses > 0
        self.standing = self.alive = self.standing[~refuted.any(axis=0)]
        if len(self.standing):
            missed = self._all_misses[self.standing]
            likelihood = np.exp((missed - missed.min()) * (self._miss - self._hit))
            posterior = self._prior[self.standing] * likelihood
            kept = likelihood > posterior.sum() * self._error / 2
            self.alive, self.weights = self.standing[kept], posterior[kept] / posterior[kept].sum()

    def unconfirmed(self) -> NDArray[np.bool_]:
        """The entries on which the likeliest candidate has not yet been right often enough."""
        likeliest = self.alive[self.weights.argmax()]
        lead = self._reads - 2 * self._misses[:, likeliest]
        needed = -math.log(self._error) - math.log(self._prior[likeliest])
        return np.asarray(lead * (self._hit - self._miss) < needed if self._noisy else lead < 1)
