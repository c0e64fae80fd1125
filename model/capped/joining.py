"""One machine for the last segments, where the register is fullest and sharing it gains most."""

from collections.abc import Callable, Sequence
from math import fsum
from typing import NamedTuple

import numpy as np

from ..errors import LimitError
from ..gf2 import bits_for
from ..program.program import Program
from ..program.reference import ReferenceController
from .allocation import Allotment, as_one_task, is_one_stretch
from .assembly import capped_program
from .exhaustive import TIE
from .fitting import MAX_SEARCHED_STATES, SLACK, searched_states
from .search import Moves, pass_work
from .segments import Segment, segments_of
from .tasks import PartTasks

_MOST_HIDDEN_BITS = 8
# The work of one pass, if the machine runs the whole experiment and if it runs only a stretch.
_MOST_WORK, _MOST_PARTIAL_WORK = 1.5, 0.05
# A machine with more states than this must gain more than the slack, to be worth its tables.
_SMALL_TABLE = 16


class _Stretch(NamedTuple):
    """The same blocks, as `places` among the allotments and as `segments`."""

    places: range
    segments: list[Segment]

    @property
    def blocks(self) -> range:
        return range(self.segments[0].blocks.start, self.segments[-1].blocks.stop)

    @property
    def hidden_bits(self) -> int:
        return sum(task.hidden_bits for one in self.segments for task in one.tasks)

    def work(self, states: int) -> float:
        reads = [read for one in self.segments for task in one.tasks for read in task.part.reads]
        steps = sum(one.repeats or 0 for one in reads)
        levels = max(one.noise.levels for one in reads)
        ramp = [min(states, levels**at) for at in range(min(steps, bits_for(states)))]
        return pass_work(
            [*ramp, *[states] * (steps + 1 - len(ramp))], levels, 1 << self.hidden_bits
        )


def with_joined_end(
    tasks: PartTasks,
    allotments: Sequence[Allotment],
    states: int,
    effort: float,
    wider: Callable[[], Program],
) -> Program:
    """The program, with one machine for the longest stretch that allows it, if that is better.

    `wider` gives a program with one bit more, which the search can narrow.
    """
    layouts, segments = [allotment.layout for allotment in allotments], segments_of(tasks)
    program = capped_program(tasks, layouts)
    for stretch in _last_stretches(segments, allotments):
        places, blocks, is_whole = stretch.places, stretch.blocks, stretch.segments == segments
        slots = (one for one in program.stages if one.in_slot and one.blocks[0] not in blocks)
        slot_bits = max((one.count_offset + one.count_bits for one in slots), default=0)
        room = states >> slot_bits + sum(layout.rank for layout in layouts[: places.start])
        if sum(len(one.tasks) for one in stretch.segments) == 1 and room.bit_count() == 1:
            continue  # Its own search has had all that room already.
        # Fewer states than there is room for may still gain, unless they cannot hold the decisions.
        fewest = 2 << sum(layouts[at].rank for at in places)
        room = min(room, MAX_SEARCHED_STATES)
        most_work = _MOST_WORK if is_whole else _MOST_PARTIAL_WORK
        while is_whole and room >= 2 * fewest and stretch.work(room) > most_work:
            room //= 2
        if stretch.work(room) > most_work:
            continue
        (joined,) = as_one_task([stretch.segments])
        if searched_states(joined.tasks[0].part) < min(room, fewest):
            continue
        try:
            known = (program, wider()) if is_whole else (program,)
            starts = filter(None, dict.fromkeys(_moves(one, blocks, 2 * room) for one in known))
            found = joined.layout(room, bits_for(room), effort, tuple(starts))
        except LimitError:  # A block is too long for tables, and has not needed them so far.
            break
        margin = TIE + (SLACK * float(tasks.experiment.tolerance) if room > _SMALL_TABLE else 0)
        if found.loss < fsum(layouts[at].loss for at in places) * (1 - margin):
            return capped_program(tasks, [*layouts[: places.start], found, *layouts[places.stop :]])
        break
    return program


def _last_stretches(segments: Sequence[Segment], allotments: Sequence[Allotment]) -> list[_Stretch]:
    """The stretches that hold the last kept bit and could be run by one machine.

    The largest comes first, and of equal ones the earliest. The allotments may have been made with
    some blocks ignored, so their edges can differ from those of the segments.
    """
    last = max(
        (at for at, one in enumerate(allotments) if one.layout.rank), default=len(allotments) - 1
    )
    ends = [0, *(allotment.segment.blocks.stop for allotment in allotments)]
    starts = [
        *(allotment.segment.blocks.start for allotment in allotments),
        segments[-1].blocks.stop,
    ]
    found = []
    for first in range(max(last - _MOST_HIDDEN_BITS, 0), last + 1):
        for stop in range(last + 1, min(first + _MOST_HIDDEN_BITS, len(allotments)) + 1):
            low, high = ends[first], starts[stop]
            own = [one for one in segments if one.blocks.stop > low and one.blocks.start < high]
            stretch = _Stretch(range(first, stop), own)
            is_closed = low <= stretch.blocks.start and stretch.blocks.stop <= high
            if is_closed and stretch.hidden_bits <= _MOST_HIDDEN_BITS and is_one_stretch(own):
                found.append(stretch)
    return sorted(found, key=lambda stretch: -stretch.hidden_bits)


def _moves(program: Program, blocks: range, most: int) -> Moves:
    """What the program does in these blocks, unless they may end early or take too many states."""
    stages, controller = program.stages[blocks.start : blocks.stop], ReferenceController(program)
    if any(stage.rule.ends_early for stage in stages):
        return ()
    data, moves = np.zeros(1, np.int64), []
    for stage in stages:
        levels = range(program.experiment.schedule[stage.blocks[0]].noise.levels)
        for clock in range(stage.start, stage.end):
            following = np.stack([controller.step_many(clock, data, one) for one in levels], axis=1)
            data, numbers = np.unique(following.ravel(), return_inverse=True)
            if len(data) > most:
                return ()
            moves.append(tuple(numbers.tolist()))
    return tuple(moves)
