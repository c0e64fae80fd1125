"""How often the kept cells will flip in later power-ups, and the votes that this takes."""

from math import expm1, log, log1p

import numpy as np

from ..fitting.law import profile_interval
from ..fitting.votes import majority_errors
from ..notation import at_most_text
from .power_ups import CellCounts

MAX_VOTES = 255


def later_flip_rates(cells: CellCounts, most_flips: int, *, balanced: bool) -> tuple[float, float]:
    """The predicted rate, and the highest that the counts allow.

    The cells were kept for their few flips, so their own counts are too good. As in
    `Fit.stable_flip_rate`, a read counts wherever the other reads would have kept its cell. The
    rarer value's cells flip more often, and `balanced` gives them half of the weight.
    """
    is_kept = cells.flips <= most_flips
    kept = np.bincount(cells.values[is_kept], minlength=2)
    weights = 0.5 / kept if balanced else np.full(2, 1 / kept.sum())
    parts = (weights[cells.values] * cells.flips / cells.reads)[cells.flips <= most_flips + 1]
    # The rate is a weighted sum. For its interval it is taken as a Poisson count times one `unit`,
    # with the same mean and variance. If nothing flipped, that count is a half.
    rate = float(parts.sum())
    unit = float(parts @ parts / rate if rate else weights.max() * (most_flips + 1) / cells.reads)
    count = max(rate / unit, 0.5)
    allowed = profile_interval(
        "flips", lambda mean: count * log(max(mean, 1e-300)) - mean, count, 2 * count + 20
    )
    return rounded_up(min(count * unit, 0.5)), rounded_up(min(allowed.high * unit, 0.5))


def rounded_up(value: float) -> float:
    return float(at_most_text(value, 2))


def bit_error(rate: float, votes: int) -> float:
    return float(majority_errors(np.array([rate]), votes)[0])


def key_failure(rate: float, votes: int, bits: int) -> float:
    """The chance that any bit's majority is wrong, if cells flip independently."""
    return -expm1(bits * log1p(-bit_error(rate, votes)))
