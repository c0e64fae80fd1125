"""The optimum for independent fair bits that are alike in noise and in price.

Neither their signs nor their order matter, so a belief is just their leads, sorted. That takes the
dynamic program much further than one that tells the bits apart.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..errors import LimitError
from ..experiment import Experiment
from ..parts.one_bit import turns_of
from ..parts.questions import Questions

MAX_WORK = 1 << 23


def least_for_equal_bits(experiment: Experiment, deadline: int) -> Fraction | None:
    """None unless the experiment is of that kind, and small enough."""
    if experiment.loss.observation is not None or experiment.loss.joint or experiment.decay:
        return None
    try:
        questions = Questions(experiment)
    except LimitError:
        return None
    sites, kinds = [site for site, one in questions.by_site.items() if one.choices], set()
    for site in sites:
        if not site.part.is_one_bit or (site.part.reads[0].repeats or deadline) < deadline:
            return None
        turns = turns_of(site.part, questions.by_site[site].choices)[1]
        kinds.add((site.part.reads[0].noise, site.part.prior, tuple(turn[:2] for turn in turns)))
    places = [place for site in sites for place in site.shares]
    if len(kinds) != 1 or len(set(places)) < len(places):
        return None
    ((noise, prior, stakes),) = kinds
    is_even = prior[0] == prior[1] and len(stakes) == 1 and stakes[0][0] == stakes[0][1]
    if not is_even or not noise.symmetric or noise.varies:
        return None
    errors = _least_errors(len(sites), noise.flips("the bound").misread(0), deadline)
    return None if errors is None else 2 * stakes[0][0] * errors


def _sorted_leads(bits: int, deadline: int) -> Integers | None:
    """Every falling list of leads within the deadline, in rising order of their sums."""
    leads, room = np.zeros((1, 0), np.int64), np.array([deadline])
    for _ in range(bits):
        options = 1 + np.minimum(room, leads.min(axis=1, initial=deadline))
        if options.sum() * bits * deadline > MAX_WORK * (bits + 1):
            return None
        rows = np.repeat(np.arange(len(leads)), options)
        own = np.arange(len(rows)) - (options.cumsum() - options)[rows]
        leads, room = np.c_[leads[rows], own], room[rows] - own
    return leads[np.argsort(-room, kind="stable")]


def _least_errors(bits: int, flip: Fraction, deadline: int) -> Fraction | None:
    """The least mean number of wrong bits."""
    if (leads := _sorted_leads(bits, deadline)) is None:
        return None
    wrong, right = flip.numerator, flip.denominator - flip.numerator
    wrongs, rights = (one ** np.arange(deadline + 1, dtype=object) for one in (wrong, right))
    # A bit's mass is its likelihood under both values. A step toward 0 leaves a factor behind.
    masses = (wrongs + rights)[leads]
    values = (masses.prod(axis=1)[:, None] // masses * wrongs[leads]).sum(axis=1)
    sums = leads.sum(axis=1)
    up, down = _neighbours(leads, int((sums < deadline).sum()))
    factors = np.array([1, wrong * right], object)[(leads > 0).astype(int)]
    for taken in reversed(range(deadline)):
        rows = np.flatnonzero((sums <= taken) & (sums % 2 == taken % 2))
        values[rows] = (values[up[rows]] + values[down[rows]] * factors[rows]).min(axis=1)
    return Fraction(values[0], 2**bits * flip.denominator**deadline)


def _neighbours(leads: Integers, count: int) -> tuple[Integers, Integers]:
    """For the first lists and each of their bits: the list after it gains, and after it loses."""

    def keys(rows: Integers) -> NDArray[Any]:
        return np.ascontiguousarray(np.sort(np.abs(rows)), np.uint16).view(f"V{2 * bits}")[..., 0]

    bits = leads.shape[1]
    order = np.argsort(known := keys(leads))
    steps = np.eye(bits, dtype=np.int64)
    up, down = (
        order[known[order].searchsorted(keys(leads[:count, None] + one))] for one in (steps, -steps)
    )
    return up, down
