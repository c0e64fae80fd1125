"""A lower bound from counting bits: a state of B bits can tell at most B bits about the past.

Parts that share no output are independent, so what the state tells about each of them adds up. Now
put any price on a bit. Each part then pays its loss plus the price of what it is told, and the
least such sum is a problem of rate and distortion. The dual of Blahut's algorithm bounds it from
below at every iteration, converged or not.
"""

from collections import Counter
from math import log, prod

import numpy as np

from ..arrays import Floats
from .beliefs import FullMemory
from .passes import CappedProblem, Passes

_MOST_PASTS, _MOST_ENTRIES = 600, 1 << 13
_ITERATIONS = 60
_PRICES = 2.0 ** (np.arange(-64, 5) / 4)
# The state is looked at so many observations before the end.
_CUTS = (0, 1, 2, 3)
_ROUNDING = 1e-12


def least_excess(others: Counter[CappedProblem], last: CappedProblem | None, states: int) -> float:
    """How much more than without a cap these independent problems must lose together.

    `last` is one more, whose last block is the last that any of them reads.
    """
    problems = [*others, last] if last else list(others)
    scale = max((float(max(one.prices)) for own in problems for one in own.choices), default=0)
    prices = _PRICES * scale
    paid = -prices * (log(states) + _ROUNDING * (others.total() + 1))
    for problem, times in others.items():
        paid += times * _least_payments(problem, [0], prices)[0]
    if last:
        cuts = [cut for cut in _CUTS if cut < (last.part.reads[-1].repeats or 0)]
        paid += np.max(_least_payments(last, cuts, prices), axis=0)
    return max(float(paid.max()), 0)


def _least_payments(problem: CappedProblem, cuts: list[int], prices: Floats) -> list[Floats]:
    """For each cut and price. It is 0 where the problem is too large to list."""
    beliefs = FullMemory(Passes(problem), max(cuts))
    pasts, found = beliefs.pasts(_MOST_PASTS), []
    for time in (len(beliefs.chain.steps) - cut for cut in cuts):
        found.append(np.zeros(len(prices)))
        if time >= len(pasts) or time not in beliefs.futures:
            continue
        masses, futures = pasts[time], len(beliefs.futures[time])
        plans = prod(len(choice.answers) ** futures for choice in problem.choices)
        if plans * len(masses) > _MOST_ENTRIES:
            continue
        # A plan has an answer for each choice and future.
        excess = np.zeros((len(masses), 1))
        for losses in beliefs.answer_losses(masses, time):
            for own in (losses - losses.min(axis=2, keepdims=True)).transpose(1, 0, 2):
                excess = (excess[:, :, None] + own[:, None]).reshape(len(masses), -1)
        found[-1] = _blahut(masses.sum(axis=1), excess, prices)
    return found


def _blahut(chances: Floats, excess: Floats, prices: Floats) -> Floats:
    """`excess[past, plan]` includes the chance of the past."""
    weights = np.exp(-excess / chances[:, None] / prices[:, None, None])
    use = np.full((len(prices), 1, excess.shape[1]), 1 / excess.shape[1])
    best = np.zeros(len(prices))
    for _ in range(_ITERATIONS):
        totals = np.maximum(use @ weights.transpose(0, 2, 1), 1e-200)
        demand = (chances / totals) @ weights
        best = np.maximum(best, -np.log(totals[:, 0]) @ chances - np.log(demand.max(axis=(1, 2))))
        use = use * demand
    return best * prices
