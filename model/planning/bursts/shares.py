"""A first guess at how to share observations among the probes under bursts."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

from ...compile.factors import Factors
from ...experiment.noise import Flips, Noise
from ...risks.true_noise import Bursts, NoiseValue, block_noises
from ..aims import WithinBudget
from ..freedom import Freedom
from ..goal import Goal
from ..group_planner import GroupPlanner
from ..pools import Repeats, evenly

_SECONDS = 0.2


class Shares:
    """`of(total, longest)` guesses how many observations each probe should get.

    Independent probes get the best repeats for steady noise at their mean flip rates.

    Where probes check each other, that search is too slow for a guess, and all get the same.
    """

    def __init__(self, goal: Goal, bursts: Bursts, true_noise: NoiseValue | None) -> None:
        system, self._goal = goal.experiment, goal
        self.has_checks = any(group.dependent for group in Factors(system).groups)
        pairs = zip(system.schedule, block_noises(system, true_noise), strict=True)
        steady = [replace(block, noise=_mean_noise(noise, bursts)) for block, noise in pairs]
        self._steady = system.replace(schedule=steady)
        self._planner = cache(self._new_planner)
        self.of = cache(self._share)

    def _new_planner(self, longest: int) -> GroupPlanner:
        freedom = Freedom(sequential=False, max_state_bits=None, max_repeats=longest)
        return GroupPlanner(self._steady, self._goal.loss, self._goal.tolerate, freedom)

    def _share(self, total: int, longest: int) -> Repeats:
        """At most `total` observations in all, and `longest` of any probe."""
        if self.has_checks:
            return tuple(min(one, longest) for one in evenly(total, self._goal.blocks))
        planner = self._planner(longest)
        best = planner.best(WithinBudget(planner.goal, total), _SECONDS)
        return tuple(repeats or 1 for repeats in best.repeats)


def _mean_noise(noise: Noise, bursts: Bursts) -> Flips:
    """In thousandths, and such that longer votes help."""

    def rate(law: Noise) -> Fraction:
        rates = (share * flips.misread(value) for share, flips in law.mixture for value in (0, 1))
        return sum(rates, Fraction(0)) / 2

    mean = (1 - bursts.share) * rate(noise) + bursts.share * rate(bursts.bad)
    return Flips.at(Fraction(min(max(round(1000 * mean), 1), 450), 1000))
