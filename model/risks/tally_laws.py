"""The exact law of each tally's count, under the noise that its probes really have."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import product
from math import comb, lcm, prod
from typing import NamedTuple

import gmpy2
import numpy as np

from ..compile.factors import Factors, Group
from ..compile.tallies import RowTally, Weights, group_tallies, sequence_weights
from ..errors import ExperimentError
from ..experiment.noise import Noise

# Weights of fewer observations than this are short, and Python's integers then beat gmpy2's.
_LONG_COUNT = 64


class _Draw(NamedTuple):
    """What the observations that follow one rate have in common. Only a spread names a probe."""

    noise: Noise
    inverted: bool
    probe: tuple[str, str] | None


class TallyLaw:
    """The weights of each value of one tally's count, given the tally's true value.

    `draws` groups its observations by the rate that they follow, and says how many each group has.
    The group of the very last observation comes last.
    """

    def __init__(self, tally: RowTally, draws: Sequence[tuple[_Draw, int]]) -> None:
        self.tally, self.draws = tally, draws

    @cached_property
    def _pieces(self) -> list[tuple[Weights, int]]:
        """For each draw, the weights of its count by the tally's true value, and their scale."""
        pieces = []
        for draw, length in self.draws:
            weights, scale = sequence_weights(draw.noise, length)
            choose = comb if length < _LONG_COUNT else gmpy2.comb
            ways = np.array([choose(length, ones) for ones in range(length + 1)], object)
            pieces.append(((weights[::-1, ::-1] if draw.inverted else weights) * ways, scale))
        return pieces

    @cached_property
    def scale(self) -> int:
        """The number that turns this law's weights into chances."""
        return prod(scale for _, scale in self._pieces)

    @cached_property
    def by_count(self) -> Weights:
        return reduce(_convolve, (weights for weights, _ in self._pieces))

    @cached_property
    def by_summary(self) -> Weights:
        weights: Weights = self.by_count[:, self.tally.counts]
        if self.tally.split:
            # Of the sequences with k of n observations counted, k/n end with a counted one.
            *earlier, last = (piece for piece, _ in self._pieces)
            length, middle = self.draws[-1][1], self.tally.length // 2
            ends_counted = last * np.arange(length + 1).astype(object) // length
            weights[:, middle] = reduce(_convolve, earlier, ends_counted)[:, middle]
            weights[:, middle + 1] -= weights[:, middle]
        return weights

    @property
    def rate_choices(self) -> int:
        """In how many ways the tally's probes can draw their rates."""
        return prod(len(draw.noise.mixture) for draw, _ in self.draws)

    def in_two_runs(self) -> tuple[Weights, Weights, int]:
        """Two tables by true value, term and summary, and a scale, for two runs at the same rates.

        Summaries s and t have the weight of `first[value, :, s] @ second[value, :, t]`.
        """
        laws, chances = [], []
        for choice in product(*(draw.noise.mixture for draw, _ in self.draws)):
            drawn = [
                (draw._replace(noise=flips), length)
                for (draw, length), (_, flips) in zip(self.draws, choice, strict=True)
            ]
            laws.append(TallyLaw(self.tally, drawn))
            chances.append(Fraction(prod(share for share, _ in choice), laws[-1].scale ** 2))
        scale = lcm(*(chance.denominator for chance in chances))
        first = np.stack([law.by_summary for law in laws], axis=1)
        second = first * np.array([[int(chance * scale)] for chance in chances], object)
        if len(laws) > self.tally.summaries:  # A term for each summary is then the shorter form.
            identity = np.eye(self.tally.summaries, dtype=object)
            first, second = np.stack([identity, identity]), first.swapaxes(1, 2) @ second
        return first, second, scale


def tally_laws(factors: Factors, group: Group, noises: Sequence[Noise]) -> list[TallyLaw]:
    """`noises` has an entry for each of the group's blocks."""
    noise_of = dict(zip(group.blocks, noises, strict=True))
    drawn_in: dict[_Draw, RowTally] = {}
    laws = []
    for tally in group_tallies(factors, group):
        lengths: Counter[_Draw] = Counter()
        for index in tally.blocks:
            block, noise = factors.experiment.schedule[index], noise_of[index]
            probe = (block.context, block.port) if noise.varies else None
            draw = _Draw(noise, bool(factors.readings[index].constant), probe)
            lengths[draw] = lengths.pop(draw, 0) + (block.repeats or 0)  # The latest comes last.
            if probe and drawn_in.setdefault(draw, tally) is not tally:
                raise ExperimentError(
                    f"`true_noise` draws one rate for each probe, but schedule[{index}] declares "
                    "another noise for its probe than a second block does; declare the same in both"
                )
        laws.append(TallyLaw(tally, list(lengths.items())))
    return laws


def _convolve(left: Weights, right: Weights) -> Weights:
    """By true value, the weights of the sum of two counts, from one long multiplication."""
    sums = np.zeros((2, left.shape[1] + right.shape[1] - 1), object)
    for row, first, second in zip(sums, left, right, strict=True):
        width = int(first.sum()).bit_length() + int(second.sum()).bit_length()
        packed = gmpy2.pack(list(first), width) * gmpy2.pack(list(second), width)
        weights = gmpy2.unpack(packed, width)
        row[: len(weights)] = weights
    return sums
