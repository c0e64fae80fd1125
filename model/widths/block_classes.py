"""The classes of a vote or a lead within its block, by formula.

`offset_sums.py` explains classes and their offsets.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..program.rules import Vote


def vote_width(rule: Vote, seen: int, single: int, double: int) -> int:
    """The width after `seen` observations, given the states of a class with one offset and two.

    Each count that leaves the vote open is a class. The settled counts make one more, which has
    two offsets once either verdict can have been reached.
    """
    if seen >= rule.votes:
        return double
    ones, zeros = rule.threshold, rule.votes + 1 - rule.threshold
    open_counts = min(seen, ones - 1) - max(0, seen - zeros + 1) + 1
    return open_counts * single + (0, single, double)[(seen >= ones) + (seen >= zeros)]


def vote_turns(rule: Vote) -> list[int]:
    """Where the width of a vote stops rising: its first peak is at one of these."""
    fewer, more = sorted((rule.threshold, rule.votes + 1 - rule.threshold))
    return [fewer - 1, fewer, more]


@cache
def lead_classes(lead: int, cap: int | None, used: bool) -> list[tuple[int, int]]:
    """The classes with one offset, and with two, at the clock values that may be the widest.

    A difference is a class of its own while it can end the block early or change its decision.
    """
    if cap is None:
        return [(2 * lead - 1, 0)]
    seen = np.arange(min(cap, 2 * lead + 2) if lead > 1 else 1)

    def differences(radius: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.maximum(radius + 1 - (radius - seen) % 2, 0)

    reach, left = np.minimum(seen, lead - 1), cap - seen
    quiet = np.minimum(reach, lead - left)
    settled = differences(quiet) - used * differences(np.minimum(quiet, left - 1))
    singles = differences(reach) - settled
    return [
        (int(singles[chosen].max()), doubles)
        for doubles, chosen in enumerate((settled == 0, settled > 0))
        if chosen.any()
    ]
