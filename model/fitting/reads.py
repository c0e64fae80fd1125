"""A capture cut into the reads of each block."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..arrays import Integers
from ..experiment import Experiment
from ..gf2 import Bits, set_bits
from .chain import Runs
from .tally import UNKNOWN, Tally, count_flips


@dataclass(frozen=True, eq=False)
class BlockReads:
    """One block in every row of a capture. Row i is a run of channel `i % channels`.

    `bits[place, row]` holds the places that every run reaches, which under a `lead` are only the
    first few. `ones` and `zeros` count the whole block. Where observations have levels, only
    `runs`, `truth` and `channels` have a meaning.
    """

    bits: Bits
    ones: Integers
    zeros: Integers
    truth: Integers
    channels: int
    uneven: Callable[[], Runs] | None = None  # Cuts out whole runs, where `bits` holds less.

    @cached_property
    def runs(self) -> Runs:
        if self.uneven:
            return self.uneven()
        return Runs(self.bits, np.broadcast_to(np.int64(len(self.bits)), len(self.ones)))

    @classmethod
    def whole(cls, bits: Bits, truth: Integers, channels: int) -> "BlockReads":
        ones = count_ones(bits)
        return cls(bits, ones, len(bits) - ones, truth, channels)

    def places(self, chosen: slice) -> "BlockReads":
        return self.whole(self.bits[chosen], self.truth, self.channels)

    def rows(self, chosen: Integers) -> "BlockReads":
        """These rows, each as a cell of its own."""
        ones, zeros, truth = self.ones[chosen], self.zeros[chosen], self.truth[chosen]
        return BlockReads(self.bits[:, chosen], ones, zeros, truth, len(ones))

    def flips(self) -> Integers:
        return count_flips(self.ones, self.zeros, self.truth)

    def by_channel(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """Sums over the runs of each channel. With one channel, the rows stay apart."""
        return by_row.reshape(-1, self.channels).sum(axis=0) if self.channels > 1 else by_row


def count_ones(bits: Bits) -> Integers:
    """In each column. A narrow sum is several times quicker."""
    ones: Integers = bits.sum(axis=0, dtype=np.min_scalar_type(len(bits))).astype(np.int64)
    return ones


def tally_of(blocks: Sequence[BlockReads], *, same_cells: bool, roughly: bool = False) -> Tally:
    """One tally of these blocks. With `same_cells`, all runs of a channel are of one cell."""

    def by_run(columns: list[Integers]) -> Integers:
        width = blocks[0].channels if same_cells else len(columns[0])
        return np.hstack([column.reshape(-1, width) for column in columns])

    return Tally.of_runs(
        by_run([block.ones for block in blocks]),
        by_run([block.zeros for block in blocks]),
        by_run([block.truth for block in blocks]),
        roughly=roughly,
    )


def cut_blocks(
    experiment: Experiment, observations: Bits, ends: Integers | None, truth: Bits | None = None
) -> Iterator[BlockReads]:
    """`ends` is `replay`'s, and needed if blocks end early. `truth` has a column an unknown."""
    rows = np.arange(len(observations))
    channels = 1 if len(rows) % experiment.channels else experiment.channels
    values = true_readings(experiment, len(rows), truth)
    if experiment.length is not None:
        stops = np.cumsum([block.repeats or 0 for block in experiment.schedule])
        for bits in np.split(np.ascontiguousarray(observations.T), stops[:-1]):
            yield BlockReads.whole(bits, next(values), channels)
        return
    assert ends is not None
    running = observations.cumsum(axis=1, dtype=np.min_scalar_type(observations.shape[1]))
    start = ones_before = np.zeros(len(rows), np.int64)
    for block, end in zip(experiment.schedule, ends.T, strict=True):
        reached = min(count for count in (block.repeats, block.lead) if count)
        if experiment.loss.observation is not None:
            reached = 1
        reached = min(reached, int((end - start).min()))  # A cap on states may lower a lead.
        bits = sliding_window_view(observations, reached, axis=1)[rows, start].T.copy()
        ones = running[rows, end - 1] - ones_before
        uneven = partial(_uneven_runs, observations, start, end)
        yield BlockReads(bits, ones, end - start - ones, next(values), channels, uneven)
        start, ones_before = end, ones_before + ones


def _uneven_runs(observations: Bits, start: Integers, end: Integers) -> Runs:
    rows, lengths = np.arange(len(start)), end - start
    places = (np.minimum(start + place, end - 1) for place in range(lengths.max()))
    return Runs(np.array([observations[rows, own] for own in places]), lengths)


def true_readings(experiment: Experiment, rows: int, truth: Bits | None) -> Iterator[Integers]:
    for block in experiment.schedule:
        if truth is None:
            yield np.broadcast_to(np.int64(UNKNOWN), rows)
        else:
            reading = experiment.reading(block.context, block.port)
            places = np.zeros(rows, np.int64)
            for at, row in enumerate(reading.rows):
                places |= truth[:, list(set_bits(row))].sum(axis=1, dtype=np.int64) % 2 << at
            table = [reading.table >> at & 1 for at in range(1 << len(reading.rows))]
            yield np.array(table)[places]
