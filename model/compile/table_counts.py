"""Recovering a group's decisions as a function of its counts, from its tables for each step."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from ..arrays import Integers
from ..experiment import Experiment
from ..experiment.readings import Parity, Reading
from ..gf2 import combine
from ..program.kept_counts import Count, CountedBlock
from ..program.rules import GroupTable
from .tallies import RowRead, RowTally, shared_tallies

MAX_OUTCOMES = 1 << 20


class CountedDecisions(NamedTuple):
    """`words` has an axis for each count. `rows` has the XOR of unknowns that each count reads."""

    blocks: tuple[CountedBlock, ...]
    counts: tuple[Count, ...]
    rows: tuple[int, ...]
    words: Integers


class _Share(NamedTuple):
    """The observations of a tally that one count takes. The last of them is at the time `end`."""

    end: int
    length: int
    tally: RowTally


def counted_decisions(
    experiment: Experiment,
    blocks: Sequence[int],
    tables: Sequence[GroupTable],
    columns: Sequence[Sequence[int]],
) -> CountedDecisions | None:
    """The word that the tables of these blocks decide, for each outcome of their counts.

    Decision i of table b flips `columns[b][i]` in the word. The result is None if the order of a
    count's observations can matter, or if there are too many outcomes.
    """
    if any(experiment.schedule[index].noise.is_soft for index in blocks):
        return None
    reads = _reads(experiment, blocks, tables)
    ends = np.cumsum([table.span for table in tables]).tolist()
    shares = sorted(
        share
        for tally in shared_tallies(dict(enumerate(reads)))
        for share in _shares(tally, ends[tally.blocks[-1]], reads[tally.blocks[-1]].repeats, ends)
    )
    if prod(share.length + 1 for share in shares) > MAX_OUTCOMES:
        return None
    axes: dict[int, list[int]] = {}
    for axis, share in enumerate(shares):
        for block in share.tally.blocks:
            axes.setdefault(block, []).append(axis)
    counted = []
    for at, read in enumerate(reads):
        first, last = axes[at][0], axes[at][-1]
        last = last if shares[last].end == ends[at] else first
        counted.append(CountedBlock(read.repeats, bool(read.constant), first, last))
    if (words := _followed(counted, tables, columns, len(shares))) is None:
        return None

    needed = [axis for axis in range(words.ndim) if np.diff(words, axis=axis).any()]
    places: dict[int | None, int] = {axis: place for place, axis in enumerate(needed)}
    return CountedDecisions(
        tuple(
            one._replace(first=places.get(one.first), last=places.get(one.last)) for one in counted
        ),
        tuple(_count(shares[axis], ends[-1]) for axis in needed),
        tuple(shares[axis].tally.row for axis in needed),
        words[tuple(slice(None) if axis in places else 0 for axis in range(words.ndim))],
    )


def _reads(
    experiment: Experiment, indices: Sequence[int], tables: Sequence[GroupTable]
) -> list[RowRead]:
    """A formula that is no XOR gets a row of its own, above those of the unknowns."""
    reads, formulas = [], dict[Reading, int]()
    for index, table in zip(indices, tables, strict=True):
        block = experiment.schedule[index]
        reading = experiment.reading(block.context, block.port)
        if not isinstance(reading, Parity):
            number = formulas.setdefault(reading, len(formulas))
            reading = Parity(1 << len(experiment.unknowns) + number)
        reads.append(RowRead(*reading, block.noise, (block.context, block.port), table.span))
    return reads


def _shares(tally: RowTally, end: int, last_span: int, ends: Sequence[int]) -> list[_Share]:
    """A tie can go to the majority before the last observation, which then is counted apart."""
    if not tally.split:
        return [_Share(end, tally.length, tally)]
    before = end - 1 if last_span > 1 else ends[tally.blocks[-2]]
    return [_Share(before, tally.length - 1, tally), _Share(end, 1, tally)]


def _count(share: _Share, group_length: int) -> Count:
    threshold = share.tally.noise.vote(share.length)[1]
    return Count(share.length, threshold, group_length - share.end)


def _followed(
    blocks: Sequence[CountedBlock],
    tables: Sequence[GroupTable],
    columns: Sequence[Sequence[int]],
    counts: int,
) -> Integers | None:
    """Runs the tables on all transcripts at once. Those with equal counts must always meet."""
    runs = np.zeros((2, *(1,) * counts), np.int64)  # The state and the word, by the counts so far.
    for block, table, own in zip(blocks, tables, columns, strict=True):
        flips = np.array([combine(own, decisions) for decisions in table.decisions])
        for seen, (successors, codes) in enumerate(zip(table.successors, table.codes, strict=True)):
            axis = 1 + (block.count_at(seen) or 0)
            states, words = runs
            on_miss, on_hit = (
                np.stack([successors[states, bit], words ^ flips[codes[states, bit]]]).swapaxes(
                    0, axis
                )
                for bit in (int(block.is_inverted), int(not block.is_inverted))
            )
            if not np.array_equal(on_miss[1:], on_hit[:-1]):
                return None
            runs = np.concatenate([on_miss, on_hit[-1:]]).swapaxes(0, axis)
    found: Integers = runs[1]
    return found
