"""Small integers that rank the words of a code exactly as its log-likelihood ratios do."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from ..arrays import Integers
from ..compile.tallies import RowTally, true_values
from .evidence import log_of, rounded

_LARGEST_WEIGHTS = sorted({*range(1, 256), *(round(256 * 1.01**step) for step in range(279))})
_MAX_SEARCHED_LENGTH = 256


def integer_weights(tallies: Sequence[RowTally]) -> list[Integers] | None:
    """For each tally, a weight by count: below 0 where it speaks for a 0, and above for a 1.

    They are the coarsest multiples of the log ratios that make no word win which is less likely
    than another. None if there are none of up to 12 bits, or if an observation can be certain.
    """
    noises = {tally.noise for tally in tallies}
    if any(0 in row for noise in noises for _, law in noise.likelihoods for row in law):
        return None
    if len(noises) == 1 and all(noise.symmetric and not noise.varies for noise in noises):
        weights = [2 * np.arange(tally.length + 1) - tally.length for tally in tallies]
        unit = np.gcd.reduce(np.concatenate(weights))
        return [own // unit for own in weights]
    if max(tally.length for tally in tallies) > _MAX_SEARCHED_LENGTH:
        return None

    ratios = [np.array([mpq(b, a) for a, b in tally.likelihoods().T]) for tally in tallies]
    logs = [np.array([log_of(ratio) for ratio in own]) for own in ratios]
    largest, differences = max(np.abs(own).max() for own in logs), list(_differences(tallies))
    for weight in _LARGEST_WEIGHTS:
        weights = [
            np.sign(own).astype(int) * rounded(np.abs(own) * weight / largest) for own in logs
        ]
        # Floats rule most candidates out, and exact ratios confirm the one that is left.
        if all(_overlooked_log(weights, logs, one) < 1e-9 for one in differences) and all(
            _overlooked_ratio(weights, ratios, one) <= 1 for one in differences
        ):
            return weights
    return None


def _differences(tallies: Sequence[RowTally]) -> Iterator[list[int]]:
    """The least sets of tallies in which two words differ, once for sets of like tallies.

    A word that is not the likeliest gains by changing one of these sets.
    """
    kinds = [(tally.noise, tally.length, tally.inverted) for tally in tallies]
    supports = true_values(tallies)[1:] @ (1 << np.arange(len(tallies)))
    seen = set()
    for support in supports.tolist():
        own = sorted(kinds.index(kind) for at, kind in enumerate(kinds) if support >> at & 1)
        if np.count_nonzero(supports & ~support == 0) == 1 and tuple(own) not in seen:
            seen.add(tuple(own))
            yield own


def _overlooked_log(weights: list[Integers], logs: list[NDArray[Any]], changed: list[int]) -> Any:
    gains = [(weights[at], logs[at], -logs[at]) for at in changed]
    return _overlooked(gains, np.add, np.zeros(1), -np.inf)


def _overlooked_ratio(
    weights: list[Integers], ratios: list[NDArray[Any]], changed: list[int]
) -> Any:
    gains = [(weights[at], ratios[at], 1 / ratios[at]) for at in changed]
    return _overlooked(gains, np.multiply, np.array([mpq(1)]), mpq(0))


def _overlooked(
    gains: list[tuple[Integers, NDArray[Any], NDArray[Any]]],
    join: np.ufunc,
    best: NDArray[Any],
    never: Any,
) -> Any:
    """The most that changing some tallies can truly gain where their weights show no gain.

    Each has its weights, and its true gains from a change to 1 and to 0. `best` holds the largest
    true gain for each sum of weights so far, with the sum 0 in its middle.
    """
    for weights, to_one, to_zero in gains:
        reach = int(np.abs(weights).max())
        longer = np.full(len(best) + 2 * reach, never)
        for weight, gain in zip([*weights, *-weights], [*to_one, *to_zero], strict=True):
            sums = slice(reach + weight, reach + weight + len(best))
            longer[sums] = np.maximum(longer[sums], join(best, gain))
        best = longer
    return best[: len(best) // 2 + 1].max()
