"""From an experiment and a number of states to a program.

Independent stretches of the schedule stay apart, and a dynamic program shares the states among
them. Where the register is fullest, at the end, one machine for several stretches may do better.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from ..errors import LimitError
from ..experiment import Experiment
from ..gf2 import bits_for
from ..program.program import Program
from ..program.reference import ReferenceController
from .allocation import Option, allocate, as_one_task, is_one_stretch
from .assembly import capped_program
from .exhaustive import TIE
from .fitting import MAX_SEARCHED_ENTRIES, MAX_SEARCHED_STATES, SLACK, searched_states
from .search import Moves
from .segments import Layout, Segment, segments_of
from .slots import slots_needed, thinnings, unsearchable_blocks
from .tasks import Tasks

# About the seconds that each of the two thorough searches takes at most.
EFFORT = 1.0
_JOINED_BITS = 8
# A joined machine with more states than this must gain more than the slack.
_SMALL_TABLE = 16


def search_program(experiment: Experiment, states: int) -> Program:
    """The best program found that has at most so many states at any time."""
    tasks = Tasks(experiment, unsearchable_blocks(experiment))
    draft = _best_draft(tasks, states)
    options = _searched_thoroughly(draft, EFFORT, SLACK * float(experiment.tolerance))
    program = _program(tasks, [option.layout for option in options])
    return _with_joined_end(tasks, options, program, states, EFFORT) or program


def _program(tasks: Tasks, layouts: Sequence[Layout]) -> Program:
    return capped_program(tasks, [placed for layout in layouts for placed in layout.placed])


def _best_draft(tasks: Tasks, states: int) -> list[Option]:
    return min(_drafts(tasks, states), key=lambda own: sum(one.layout.loss for one in own))


def _drafts(tasks: Tasks, states: int) -> Iterator[list[Option]]:
    """For each way to thin the schedule, the best options in the states that slots leave."""
    for ignored, slot_bits in dict.fromkeys(thinnings(tasks, states.bit_length() - 1)):
        own = tasks if ignored == tasks.ignored else Tasks(tasks.experiment, ignored)
        if room := states >> slot_bits * slots_needed(own):
            yield allocate(segments_of(own, 1 << slot_bits), room)


def _searched_thoroughly(options: Sequence[Option], effort: float, slack: float) -> list[Option]:
    """Each first draft is replaced, if a longer search beats it."""
    searches = len({problem for option in options for problem in option.layout.searched})
    better = []
    for option in options:
        if (draft := option.layout).searched:
            found = option.segment.layout(draft.states, draft.most_rank, effort / searches)
            if found.rank <= draft.rank and found.loss <= draft.loss * (1 + slack + TIE):
                option = option._replace(layout=found)
        better.append(option)
    return better


def _with_joined_end(
    tasks: Tasks, options: Sequence[Option], program: Program, states: int, effort: float
) -> Program | None:
    """The program with one machine for the last segments that keep a bit, if that is better."""
    segments = segments_of(tasks)
    kept = [0, *accumulate(option.layout.rank for option in options)]
    for places, run in _last_stretches(segments, options):
        blocks = range(segments[run[0]].blocks.start, segments[run[-1]].blocks.stop)
        others = (one for one in program.stages if one.in_slot and one.blocks[0] not in blocks)
        slot_bits = max((one.count_offset + one.count_bits for one in others), default=0)
        room = states >> slot_bits + kept[places.start]
        own = [task for at in run for task in segments[at].tasks]
        steps = sum(
            (read.repeats or 0) * read.noise.levels for one in own for read in one.part.reads
        )
        entries = steps * room << sum(task.hidden_bits for task in own)
        is_done = len(own) == 1 and room.bit_count() == 1
        if is_done or room > MAX_SEARCHED_STATES or entries > MAX_SEARCHED_ENTRIES:
            continue
        (joined,) = as_one_task(segments, [run])
        if searched_states(joined.tasks[0].part) < room:
            continue
        try:
            starts = _starts(tasks, program, blocks, states, room)
            found = joined.layout(room, bits_for(room), effort, starts)
        except LimitError:  # A block is too long for tables, and did not need them so far.
            return None
        layouts = [option.layout for option in options]
        margin = TIE + (SLACK * float(tasks.experiment.tolerance) if room > _SMALL_TABLE else 0)
        if found.loss >= sum(layouts[at].loss for at in places) * (1 - margin):
            return None
        return _program(tasks, [*layouts[: places.start], found, *layouts[places.stop :]])
    return None


def _last_stretches(
    segments: Sequence[Segment], options: Sequence[Option]
) -> list[tuple[range, range]]:
    """The stretches that hold the last kept bit and could be one machine, the longest first.

    Each is given by its places among the options, and among the segments.
    """
    last = max((at for at, one in enumerate(options) if one.layout.rank), default=len(options) - 1)
    near = range(max(last - _JOINED_BITS, 0), min(last + _JOINED_BITS + 1, len(options)))
    found = []
    for first in near[: last - near.start + 1]:
        for stop in range(last + 1, near.stop + 1):
            low = options[first - 1].segment.blocks.stop if first else 0
            high = options[stop].segment.blocks.start if stop < len(options) else 1 << 30
            inside = [
                at
                for at, one in enumerate(segments)
                if one.blocks.stop > low and one.blocks.start < high
            ]
            own = [segments[at] for at in inside]
            bits = sum(task.hidden_bits for one in own for task in one.tasks)
            is_closed = own[0].blocks.start >= low and own[-1].blocks.stop <= high
            if is_closed and bits <= _JOINED_BITS and is_one_stretch(own):
                found.append(
                    (bits, stop - last, range(first, stop), range(inside[0], inside[-1] + 1))
                )
    return [one[2:] for one in sorted(found, key=lambda one: (-one[0], one[1]))]


def _starts(
    tasks: Tasks, program: Program, blocks: range, states: int, room: int
) -> tuple[Moves, ...]:
    """The moves of the program, and of a draft with one bit more, which the search can narrow."""
    wider = _program(tasks, [one.layout for one in _best_draft(tasks, 1 << states.bit_length())])
    starts = (_moves(one, blocks, 2 * room) for one in (program, wider))
    return tuple(dict.fromkeys(filter(None, starts)))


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
