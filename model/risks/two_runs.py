"""How often two runs on one system answer a diagnosis differently, by the closed form.

The runs share the mechanism and each probe's drawn rate. Given those they are independent, so they
differ with chance (1 - b^2) / 2, where the bias b is a run's chance to be right less its chance to
be wrong. A diagnosis's bias is the product of those of its independent sources.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gmpy2 import mpq

from ..errors import LimitError
from ..experiment.noise import Noise
from ..experiment.schedule import Block
from .block_errors import block_errors
from .exact import Exact, expectation, product
from .losses import Given

if TYPE_CHECKING:
    from .closed_form import ClosedForm


class _Square(NamedTuple):
    """The square of a source's bias, averaged over the rates that its probes may draw.

    `mean` and `least` are over the cases of the truth. `least` is None if it is not known.
    """

    mean: Exact
    least: Exact | None

    @classmethod
    def over(cls, cases: Sequence[Exact]) -> "_Square":
        return cls(expectation((Fraction(1, len(cases)), one) for one in cases), min(cases))


class TwoRuns:
    """The chance that two runs differ, by the key of a diagnosis.

    An unobserved unknown has the same value in both runs, so `given` changes nothing.
    """

    def __init__(self, form: "ClosedForm") -> None:
        self._form = form
        self._of_source = cache(self._source_square)
        self._multiply = cache(product)

    def mean(self, key: str, given: Given = None) -> Exact:
        return (1 - self._multiply(tuple(one.mean for one in self._squares(key)))) / 2

    def worst(self, key: str, given: Given = None) -> Exact:
        least = tuple(one.least for one in self._squares(key))
        if any(one is None for one in least):
            raise LimitError("it is not sought in a dependent group with both skew and a spread")
        return (1 - self._multiply(least)) / 2

    def _squares(self, key: str) -> Iterator[_Square]:
        for place, columns in self._form.wiring.of(key)[0].items():
            yield self._of_source(place, tuple(columns))

    def _source_square(self, place: int, columns: Sequence[int]) -> _Square:
        form, groups = self._form, self._form.factors.groups
        blocks = groups[place].blocks if place < len(groups) else ()
        if len(blocks) == 1:
            block = replace(form.experiment.schedule[blocks[0]], context="", port="")
            return _block_square(block, form.noises[blocks[0]])
        if any(form.noises[index].varies for index in blocks):
            errors = form.group_errors(place)
            mean = 1 - 2 * errors.two_runs_differ(part=columns.index(1))
            return _Square(mean, mean if errors.cases == 1 else None)
        source = form.source("diagnosis", place, columns)
        return _Square.over([mpq(bias, source.scale) ** 2 for bias in source.biases])


@lru_cache(maxsize=4096)
def _block_square(block: Block, noise: Noise) -> _Square:
    draws = [(share, block_errors(block, flips)) for share, flips in noise.mixture]
    values = (0,) if all(errors.on_zero == errors.on_one for _, errors in draws) else (0, 1)
    return _Square.over(
        [
            expectation((share, (1 - 2 * errors[value]) ** 2) for share, errors in draws)
            for value in values
        ]
    )
