"""The menu of one vote of fixed length."""

from fractions import Fraction
from functools import cached_property, lru_cache
from math import lgamma, log, log1p

import gmpy2
import numpy as np
from gmpy2 import mpq

from ..arrays import Floats
from ..deadline import Deadline
from ..experiment.noise import Flips, Noise
from ..risks.block_errors import vote_errors
from ..risks.channels import rounded_in_any_channel
from ..risks.exact import Exact
from .menus import Menu, Option
from .pools import share_out

_FIRST_OPTIONS = 32
_QUICK_REPEATS = 4096


class VoteMenu(Menu):
    """One vote of up to `most` observations, shared among `blocks` of up to `longest` repeats.

    Under symmetric noise an even total decides as the odd one below it does, in no fewer states.
    So the only even total listed is that of an even number of blocks with one observation each.
    """

    def __init__(self, noise: Noise, most: int, blocks: int, longest: int) -> None:
        self._noise, self._blocks, self._longest = noise, blocks, longest
        self._exact: dict[int, Option] = {}
        self._stride = 2 if noise.symmetric else 1
        self._first = blocks - (blocks - 1) % self._stride
        self.step = self._stride if self._first == blocks else 1
        self.floor, self.most = mpq(noise.error_floor), most
        votes_help = vote_errors(noise, 1).mean > self.floor
        self._size = (most - self._first) // self._stride + 1 if votes_help else 1
        self._list(_FIRST_OPTIONS)

    def cost(self, index: int) -> Exact:
        return mpq(max(self._blocks, self._first + self._stride * index))

    def option(self, index: int) -> Option:
        if index not in self._exact:
            total = int(self.cost(index))
            settings = share_out(total, self._blocks, self._longest)
            self._exact[index] = Option(mpq(total), self._error(total), settings)
        return self._exact[index]

    def _error(self, total: int) -> Exact:
        return vote_errors(self._noise, total).mean

    def enough(self, error: Exact) -> Option | None:
        level = float(gmpy2.log(error))
        while self.logs[-1] > level and self.beyond and self.beyond < _QUICK_REPEATS:
            self._list(2 * len(self.costs))
        return super().enough(error)

    def error_floor(self, observations: int) -> Exact:
        return rounded_vote_error(self._noise, min(observations, self.most))

    @cached_property
    def rounded(self) -> Menu:
        if not self._noise.varies:
            return self
        return _RoundedVoteMenu(self._noise, self.most, self._blocks, self._longest)

    def grow(self, deadline: Deadline) -> None:
        self._list(2 * len(self.costs))

    def _list(self, size: int) -> None:
        size = min(size, self._size)
        totals = np.maximum(self._blocks, self._first + self._stride * np.arange(size))
        self.costs = totals.astype(float)
        self.logs = log_errors(self._noise, int(totals[-1]))[totals - 1]
        self.beyond = self.cost(size) if size < self._size else None


class _RoundedVoteMenu(VoteMenu):
    def _error(self, total: int) -> Exact:
        return self.error_floor(total)


def rounded_vote_error(noise: Noise, repeats: int) -> Exact:
    """A short fraction just below the vote's mean error, or 0 if that is too small for a float."""
    error = sum(
        float(share) * float(_flips_error(flips, repeats)) for share, flips in noise.mixture
    )
    return mpq(error * (1 - 1e-12) if error > 1e-290 else 0)


def _flips_error(flips: Flips, repeats: int) -> gmpy2.mpfr:
    """A vote is wrong when it holds more misreadings than it tolerates, as an outer code is."""
    votes, threshold = flips.vote(repeats)
    tolerated = {(flips.misread(0), threshold - 1), (flips.misread(1), votes - threshold)}
    errors = [rounded_in_any_channel(mpq(rate), votes, most) for rate, most in tolerated]
    return sum(map(gmpy2.mpfr, errors)) / len(errors)


@lru_cache(maxsize=16)
def log_errors(noise: Noise, most: int) -> Floats:
    """The logarithm of a vote's mean error, for 1 to `most` repeats."""
    factorials = np.fromiter(map(lgamma, range(1, most + 1)), float)
    logs = np.full(most, -np.inf)
    for share, flips in noise.mixture:
        logs = np.logaddexp(logs, _log(share) + _log_flips_errors(flips, factorials))
    return logs


def _log_flips_errors(flips: Flips, factorials: Floats) -> Floats:
    """As `log_errors`, given the logarithms of the factorials from 0 to one less than `most`.

    One more observation can change the decision at just one count of ones, which gives its gain.
    Each error is the last one plus the gains after it. That only adds, so it keeps all the digits.
    """
    rises, falls, most = flips.misread(0), flips.misread(1), len(factorials)
    if rises + falls == 1:
        return np.full(most, -log(2))
    if not rises or not falls:
        rate = _log(rises + falls) if rises + falls else -np.inf
        return np.arange(1, most + 1) * rate - log(2)
    repeats = np.arange(1, most)
    gap = 1 - rises - falls
    for_one, for_zero = log1p(gap / rises), log1p(gap / falls)
    ones = np.minimum(((repeats + 1) * (for_zero / (for_zero + for_one))).astype(int), repeats)
    zeros = repeats - ones
    ways = factorials[repeats] - factorials[ones] - factorials[zeros]
    evidence = ones * for_one - zeros * for_zero
    for_it, against = np.maximum(evidence, 0), np.maximum(-evidence, 0)
    rarer = ways + ones * _log(rises) + zeros * _log(1 - rises) - against
    saved = 1 - np.exp(_log(rises) + against) - np.exp(_log(falls) + for_it)
    with np.errstate(divide="ignore"):
        gains = rarer + np.log(np.maximum(saved, 0) / 2)
    last = float(gmpy2.log(_flips_error(flips, most)))
    return np.logaddexp.accumulate(np.append(gains, last)[::-1])[::-1]


def _log(chance: Fraction) -> float:
    return log(chance.numerator) - log(chance.denominator) if chance < 0.5 else log1p(chance - 1)
