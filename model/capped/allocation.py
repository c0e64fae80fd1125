"""Sharing the states among the segments: a dynamic program over the bits kept so far."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .search import pass_work
from .segments import Segment, SegmentRules
from .tasks import PartTasks

# Dropping an output to give the others room is tried down to so many fewer kept bits.
_FREED_BITS = 6
_TRIED_RANKS = 16
# Short segments in a row are merged into fewer bits in these numbers, the most useful first.
_MERGED = (3, 1, 2, 5, 4)
_MERGED_BITS, _MERGING_STATES, _MERGING_EFFORT = 5, 4, 1.5
# A later allotment must be better by this share, so that rounding never favours a merged machine.
_BETTER = 1 - 1e-12


class Allotment(NamedTuple):
    """Rules for the segments in `places`, which fit if at most `most_kept` bits are kept so far."""

    places: range
    segment: Segment
    most_kept: int
    layout: SegmentRules


def allocate(segments: Sequence[Segment], states: int) -> list[Allotment]:
    """The allotments that cover all segments at the least loss."""
    bits, total = states.bit_length() - 1, sum(segment.rank for segment in segments)
    allotments: list[Allotment] = []
    before = 0
    for place, segment in enumerate(segments):
        fewest = min(segment.rank, bits - (total - segment.rank)) - _FREED_BITS
        own = _own_allotments(place, segment, states, min(before, bits), max(fewest, 1))
        is_last = place + 1 == len(segments)
        allotments += _until_worse(own, min(before, bits)) if is_last else own
        allotments.append(Allotment(range(place, place + 1), segment, bits, segment.layout(1, 0)))
        before += segment.rank
    allotments += _merged_allotments(segments, states, has_room=total <= bits)

    losses = [np.full(min(bits, total) + 1, np.inf) for _ in range(len(segments) + 1)]
    picks = [np.zeros(len(one), np.int32) for one in losses]
    losses[0][0] = 0
    for at in sorted(range(len(allotments)), key=lambda at: allotments[at].places.stop):
        places, _, most_kept, layout = allotments[at]
        count = min(most_kept + 1, len(losses[0]) - layout.rank)
        reached = losses[places.start][:count] + layout.loss
        better = layout.rank + np.flatnonzero(
            reached < losses[places.stop][layout.rank :][:count] * _BETTER
        )
        losses[places.stop][better], picks[places.stop][better] = reached[better - layout.rank], at

    chosen, place, kept = [], len(segments), int(losses[-1].argmin())
    while place:
        chosen.append(allotment := allotments[picks[place][kept]])
        place, kept = allotment.places.start, kept - allotment.layout.rank
    return chosen[::-1]


def _own_allotments(
    place: int, segment: Segment, states: int, most_kept: int, fewest: int
) -> Iterator[Allotment]:
    """The ways to run one segment on its own.

    For each number of bits that it may keep, there is one for each number of states, from the
    fewest that earlier segments may leave it up to all that it can use.
    """
    places, bits = range(place, place + 1), states.bit_length() - 1
    most = min(segment.rank, bits)
    ranks = [*range(most, fewest - 1, -1)]
    ranks = ranks[:_FREED_BITS] + ranks[_FREED_BITS :: 1 + len(ranks) // _TRIED_RANKS]
    for rank in ranks:
        own = []
        for kept in range(min(most_kept, bits - rank), -1, -1):
            own.append(Allotment(places, segment, kept, segment.layout(states >> kept, rank)))
            if not own[-1].layout.is_squeezed:
                break
        yield from reversed(own)


def _until_worse(allotments: Iterator[Allotment], most_kept: int) -> Iterator[Allotment]:
    """No later segment can use the bits that the last one frees.

    So once its allotments leave the earlier segments all their bits, it tries fewer of its own only
    while that does no harm.
    """
    least = np.inf
    for allotment in allotments:
        yield allotment
        if allotment.most_kept == most_kept:
            if allotment.layout.loss > least:
                return
            least = allotment.layout.loss


def _merged_allotments(
    segments: Sequence[Segment], states: int, *, has_room: bool
) -> Iterator[Allotment]:
    """One machine for a few short segments, such as the majority of three bits for all three.

    Where every bit can be kept, this is only for segments whose tasks interrupt each other.
    """
    bits, effort, known = states.bit_length() - 1, _MERGING_EFFORT, set()
    for count in (1,) if has_room else _MERGED:
        runs = [range(at, at + count) for at in range(len(segments) - count + 1)][::count]
        runs = [run for run in runs if _can_merge([segments[at] for at in run], has_room)]
        merged = as_one_task([segments[run.start : run.stop] for run in runs])
        for run, segment in zip(runs, merged, strict=True):
            (task,), most = segment.tasks, sum(segments[at].rank for at in run)
            steps = sum(read.repeats or 0 for read in task.part.reads)
            for rank in [most] if has_room else range(1, min(most + (count == 1), bits + 1)):
                room = min(states, _MERGING_STATES << rank)
                if (key := (task.part, task.choices, rank)) not in known:
                    levels = max(read.noise.levels for read in task.part.reads)
                    work = 4 * pass_work([2 * room] * steps, levels, 1 << task.hidden_bits)
                    if work > effort:
                        continue
                    effort -= work
                    known.add(key)
                kept = (states // room).bit_length() - 1
                if 1 << rank <= room:
                    yield Allotment(run, segment, kept, segment.layout(room, rank))


def _can_merge(segments: Sequence[Segment], has_room: bool) -> bool:
    tasks = [task for segment in segments for task in segment.tasks]
    if len(tasks) < 2 or (has_room and not any(task.is_interrupted for task in tasks)):
        return False
    return sum(task.hidden_bits for task in tasks) <= _MERGED_BITS and is_one_stretch(segments)


def is_one_stretch(segments: Sequence[Segment]) -> bool:
    """Whether one machine could run all of them, with no other block between and no lead."""
    reads = [read for one in segments for task in one.tasks for read in task.part.reads]
    length = segments[-1].blocks.stop - segments[0].blocks.start
    return len(reads) == length and not any(read.lead for read in reads)


def as_one_task(runs: Sequence[Sequence[Segment]]) -> list[Segment]:
    """For each run of segments, one whose only task has all their blocks."""
    if not runs:
        return []
    owner = runs[0][0].owner
    tied = [range(run[0].blocks.start, run[-1].blocks.stop) for run in runs]
    merged = PartTasks(owner.experiment, owner.ignored, tied)
    by_block = {task.blocks[0]: task for task in merged.tasks}
    return [Segment(merged, [by_block[blocks.start]]) for blocks in tied]
