"""The risks where a run that leaves anything unanswered is repeated, and the last run counts.

A retry meets the same mechanism and the same drawn rates. Given those, let S be the chance that a
run answers everything: a product over the parts. The chance to reach run j + 1 is (1 - S)^j, and in
each power of S the parts are independent again. So a figure is a signed sum of ordinary figures.
"""

from collections.abc import Iterator
from functools import reduce
from math import comb, prod
from operator import or_
from typing import Any

import numpy as np
from gmpy2 import mpfr, mpq

from ..errors import LimitError
from .by_parts import PartSources, Source


class _Flagging:
    """A part that may leave something unanswered. Its arrays are by case and draw."""

    def __init__(self, source: Source, constant: int) -> None:
        found = source.outcomes
        if not found or not found.has_draws or source.prior is None:
            raise LimitError("`retries`: a part has too many combinations of drawn rates")
        self.source, self.flags = source, reduce(or_, source.unsure)
        exactly = np.frompyfunc(mpq, 1, 1)
        self.lengths = dict(zip(source.blocks, map(exactly, found.lengths), strict=True))
        self._prior = np.outer(source.prior, found.shares)
        # A signed sum would magnify it if rounded chances did not add up to exactly 1.
        chances = exactly(found.chances)
        self.is_exact = not any(isinstance(one, mpfr) for one in found.chances.flat)
        self._all = chances / chances.sum(axis=2, keepdims=True)
        self._sure = self._all * np.array([one == constant & self.flags for one in source.unsure])

    def weights(self, power: int) -> Any:
        """The prior, times the chance that so many runs answer all of this part."""
        return self._prior * self._sure.sum(axis=2) ** power

    def given(self, power: int, is_sure: bool) -> Source:
        """One more run, given those, and if `is_sure` given that it answers everything too."""
        chances = ((self._sure if is_sure else self._all) * self.weights(power)[..., None]).sum(1)
        return self.source._replace(chances=chances / chances.sum())


class RetriedSources:
    """The figures of `PartSources` for the last run. The observations are those of all the runs."""

    def __init__(self, once: PartSources, retries: int) -> None:
        self.experiment, self._once, self._retries = once.experiment, once, retries
        self._parts = [_Flagging(one, once.unsure) for one in once.sources if any(one.unsure)]
        self._may_be_sure = not once.unsure & ~reduce(or_, (one.flags for one in self._parts), 0)
        # Some run before the last that is allowed answers everything, or else the last one counts.
        signed = [(power, True, comb(retries, power + 1)) for power in range(retries)]
        signed += [(power, False, comb(retries, power)) for power in range(retries + 1)]
        self._terms = [
            ((-1) ** power * count * chance, self._given(power, is_sure))
            for power, is_sure, count in signed
            if (chance := self._all_sure(power + is_sure))
        ]

    def _all_sure(self, runs: int) -> Any:
        """The chance that so many runs on one system all answer everything."""
        if runs and not self._may_be_sure:
            return mpq(0)
        return prod((one.weights(runs).sum() for one in self._parts), start=mpq(1))

    def _given(self, power: int, is_sure: bool) -> PartSources:
        changed = {id(one.source): one.given(power, is_sure) for one in self._parts}
        return self._once.with_sources([changed.get(id(one), one) for one in self._once.sources])

    def _figure(self, value: Any) -> Any:
        """What comes from rounded chances is rounded again, so that it is not called exact."""
        return value if all(one.is_exact for one in self._parts) else mpfr(value)

    def target_law(self, target: int) -> dict[int, Any]:
        law: dict[int, Any] = {}
        for weight, sources in self._terms:
            for event, chance in sources.target_law(target).items():
                law[event] = law.get(event, 0) + weight * chance
        return {event: self._figure(chance) for event, chance in law.items()}

    def any_wrong(self, targets: range) -> Any:
        return self._figure(sum(weight * one.any_wrong(targets) for weight, one in self._terms))

    def _run_terms(self) -> Iterator[tuple[int, Any]]:
        """The powers of S in the number of runs, each with its mean term."""
        for power in range(self._retries + 1):
            if chance := self._all_sure(power):
                yield power, (-1) ** power * comb(self._retries + 1, power + 1) * chance

    def runs(self) -> Any:
        return sum(term for _, term in self._run_terms())

    def observations(self, block: int) -> Any:
        """The systems that need a retry tend to take longer runs too."""
        for part in self._parts:
            if (lengths := part.lengths.get(block)) is not None:
                return sum(
                    term * (part.weights(power) * lengths).sum() / part.weights(power).sum()
                    for power, term in self._run_terms()
                )
        return self._once.observations(block) * self.runs()
