"""The tallies of a dependent group: blocks that read one row under one noise share one count."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from math import gcd, lcm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..experiment.noise import Noise
from ..gf2 import Span
from .factors import Factors, Group

# Exact integers, by the true value and then by a count or a summary.
Weights = NDArray[Any]

_LONGEST_SHORT_CODE = 8


class RowTally(NamedTuple):
    """Blocks whose observations matter only through one count: how many say that `row` is 1.

    `row` is a sum of the group's basis blocks. `inverted` of the `length` observations come from
    blocks that read its opposite, where a 0 is what counts.

    The decisions are tabulated by each tally's *summary*, which is usually its count. A tie needs
    a vote from each tally that holds a basis block. If that vote can itself be tied, the tally is
    `split`: its middle count has two summaries, one for each majority before the last observation.
    """

    blocks: tuple[int, ...]
    row: int
    noise: Noise
    length: int
    inverted: int
    in_basis: bool

    @property
    def split(self) -> bool:
        return self.in_basis and self.noise.symmetric and self.length % 2 == 0

    @property
    def summaries(self) -> int:
        return self.length + 1 + self.split

    @property
    def counts(self) -> Integers:
        """The count that each summary stands for."""
        summaries = np.arange(self.summaries)
        return summaries - (self.split & (summaries > self.length // 2))

    def likelihoods(self) -> Weights:
        """For each count, the least integers in the ratio of its chances under a 0 and a 1."""
        straight = self.length - self.inverted
        first = sequence_weights(self.noise, straight)[0]
        second = sequence_weights(self.noise, self.inverted)[0][::-1, ::-1]
        # Transcripts with one count have one ratio, so take the one whose first observations count.
        weights = np.hstack([first * second[:, :1], first[:, -1:] * second[:, 1:]])
        divisors = np.array([gcd(*pair) or 1 for pair in weights.T], object)
        reduced: Weights = weights // divisors
        return reduced

    def votes(self) -> NDArray[np.bool_]:
        """For each summary, what one block with all these observations would decide."""
        if self.noise.symmetric:
            return 2 * np.arange(self.summaries) >= self.summaries
        if_zero, if_one = self.likelihoods()
        return np.array(if_one > if_zero)


class RowRead(NamedTuple):
    """A block that reads `row` XOR `constant`. Blocks with one `cell` share a spread's rate."""

    row: int
    constant: int
    noise: Noise
    cell: Hashable
    repeats: int

    @property
    def kind(self) -> Hashable:
        """Equal for two blocks of one row if an observation is the same evidence in either."""
        noise = self.noise
        if noise.varies:
            return noise, self.cell
        if noise.symmetric or all(map(all, noise.mixture[0][1].weights)):
            return noise
        # One observation can be certain, and it must not cancel a certain one of the other value.
        return noise, self.constant


def group_tallies(factors: Factors, group: Group) -> list[RowTally]:
    """In the order of their first blocks."""
    reads = {}
    for index in group.blocks:
        block, reading = factors.experiment.schedule[index], factors.readings[index]
        row, cell = group.local(reading.selection), (block.context, block.port)
        reads[index] = RowRead(row, reading.constant, block.noise, cell, block.repeats or 0)
    return shared_tallies(reads)


def shared_tallies(reads: Mapping[int, RowRead]) -> list[RowTally]:
    """The tallies of the blocks with these numbers, in the order of their first blocks."""
    sharing: dict[Hashable, list[int]] = defaultdict(list)
    for index, read in reads.items():
        sharing[read.row, read.kind].append(index)
    tallies, earlier = [], Span()
    for blocks in sharing.values():
        own = [reads[index] for index in blocks]
        tallies.append(
            RowTally(
                tuple(blocks),
                own[0].row,
                own[0].noise,
                length=sum(read.repeats for read in own),
                inverted=sum(read.repeats for read in own if read.constant),
                in_basis=own[0].row not in earlier,
            )
        )
        earlier.add(own[0].row)
    return tallies


def outer_code_advice(rows: int) -> str:
    """What the refusal of a group ends with, if it reads so many rows that it is a long code."""
    if rows <= _LONGEST_SHORT_CODE:
        return ""
    return (
        ". Decode a long block code outside the core: read its bits as channels, and give risk or "
        "plan the number of errors that it corrects as `tolerate`"
    )


def sequence_weights(noise: Noise, length: int) -> tuple[Weights, int]:
    """The weight of one sequence of a probe's observations, by true value and count of ones.

    The second result is the scale that turns the weights into chances.
    """
    scale = lcm(*(share.denominator * flips.scale**length for share, flips in noise.mixture))
    weights = np.zeros((2, length + 1), object)
    for share, flips in noise.mixture:
        factor = share.numerator * scale // (share.denominator * flips.scale**length)
        for value, (zero, one) in enumerate(flips.weights):
            weights[value] += factor * _powers(one, length) * _powers(zero, length)[::-1]
    return weights, scale


def _powers(base: int, highest: int) -> Weights:
    return np.cumprod(np.array([1] + [base] * highest, object))


def true_values(tallies: Sequence[RowTally]) -> Integers:
    """What each tally (a column) truly reads in each case (a row).

    Bit i of a *case* is what the group's basis block i truly reads.
    """
    rows = np.array([tally.row for tally in tallies])
    return parities(np.arange(1 << int(rows.max()).bit_length())[:, None] & rows)


def parities(masks: Integers) -> Integers:
    return (np.bitwise_count(masks) & 1).astype(np.int64)
