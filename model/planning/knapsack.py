"""The multiple-choice knapsack: pick one option for each variable, for the least total value.

This file gives a Lagrangian lower bound on that value within a budget, and a good guess.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers

_TOP_UPS = 4


class Relaxation(NamedTuple):
    """The knapsack's solution where a fraction of an option may be taken.

    No choice within the budget is worth less than `bound` plus its options' `penalties`.

    `choice` has an option's place for each variable. `split` is the place after which the bound
    takes a fraction of a step, and `unspent` is what that fraction is worth.
    """

    bound: float
    penalties: Floats
    choice: Integers
    split: int
    unspent: float


def first_and_last(owners: Integers) -> tuple[Integers, Integers]:
    """The places of each variable's first and last option."""
    changes = np.flatnonzero(owners[1:] != owners[:-1])
    return np.concatenate(([0], changes + 1)), np.concatenate((changes, [len(owners) - 1]))


def relax(owners: Integers, costs: Floats, values: Floats, budget: float) -> Relaxation:
    """The options are sorted by variable and then by cost. The cheapest choice must fit."""
    first, last = first_and_last(owners)
    budget -= costs[first].sum()
    costs = costs - costs[first][owners]
    hull = _lower_hulls(owners, costs, values, last)
    steps = np.flatnonzero(owners[hull[1:]] == owners[hull[:-1]])
    sources, goals = hull[steps], hull[steps + 1]
    rates = _rates(costs, values, sources, goals)
    order = np.argsort(-rates, kind="stable")
    taken = np.searchsorted(np.cumsum((costs[goals] - costs[sources])[order]), budget, "right")
    choice = first.copy()
    np.maximum.at(choice, owners[goals[order[:taken]]], goals[order[:taken]])
    price, split = (rates[order[taken]], sources[order[taken]]) if taken < len(order) else (0, 0)
    priced = values + price * costs
    least = np.minimum.reduceat(priced, first)
    unspent = price * (budget - costs[choice].sum())

    for _ in range(_TOP_UPS):
        held = choice[owners]
        fits = costs - costs[held] <= budget - costs[choice].sum()
        gains = np.where(fits, values[held] - values, 0)
        if gains[upgrade := gains.argmax()] <= 0:
            break
        choice[owners[upgrade]] = upgrade
    return Relaxation(least.sum() - price * budget, priced - least[owners], choice, split, unspent)


def _rates(costs: Floats, values: Floats, sources: Integers, goals: Integers) -> Floats:
    return (values[sources] - values[goals]) / np.maximum(costs[goals] - costs[sources], 1e-30)


def _lower_hulls(owners: Integers, costs: Floats, values: Floats, last: Integers) -> Integers:
    # Most options of a long menu are too good or too bad for a float, and so lie on a plateau.
    steps_down = np.append(True, (values[1:] < values[:-1]) | (owners[1:] != owners[:-1]))
    steps_down[last] = True
    hull = np.flatnonzero(steps_down)
    while True:
        inner = np.flatnonzero(owners[hull[:-2]] == owners[hull[2:]]) + 1
        before, at, after = hull[inner - 1], hull[inner], hull[inner + 1]
        # The chord to the last option clears a long stretch at once.
        onward = np.maximum(
            _rates(costs, values, at, after), _rates(costs, values, at, last[owners[at]])
        )
        above = _rates(costs, values, before, at) < onward
        if not above.any():
            return hull
        hull = np.delete(hull, inner[above])
