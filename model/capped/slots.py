"""Which blocks to ignore, so that parts which are too large or too scattered fall into small ones.

A part that other blocks interrupt needs bits of its own, a slot, for the whole run. Without the
blocks whose rows follow from the others it needs none.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import LimitError
from ..experiment import Experiment
from ..gf2 import Span
from ..parts.factoring import Factoring
from ..parts.ignoring import redundant_blocks
from .fitting import searched_states
from .tasks import PartTask, PartTasks

_SLOT_WIDTHS = range(1, 10)
# Bits that are left for the count of the other blocks.
_RESERVES = (0, 2)


class Thinning(NamedTuple):
    """The blocks to ignore, and the bits of each slot."""

    ignored: frozenset[int]
    slot_bits: int = 0


def _redundant(experiment: Experiment, blocks: Sequence[int]) -> set[int]:
    """Those whose rows follow from longer blocks. Of equally long ones, the earlier stays."""
    by_length = sorted(blocks, key=lambda at: -(experiment.schedule[at].repeats or 0))
    return redundant_blocks(experiment, by_length)


def unsearchable_blocks(experiment: Experiment) -> frozenset[int]:
    """The redundant blocks of each part that is too large to search."""
    ignored: set[int] = set()
    for site in Factoring(experiment, to_decide=True).sites:
        try:
            is_too_large = len(site.blocks) > 1 and searched_states(site.part) < 2
        except LimitError:
            is_too_large = True
        if is_too_large:
            ignored |= _redundant(experiment, site.blocks)
    return frozenset(ignored)


def thinnings(owner: PartTasks, bits: int) -> Iterator[Thinning]:
    """First no thinning and no slots. Then, for each width, as many slots as there is room for."""
    ignored = frozenset(owner.ignored)
    yield Thinning(ignored)
    scattered = _scattered(owner)
    kept = Span(column for task in owner.tasks for column in task.columns).rank
    sizes = [(0, 0)] * bool(scattered)
    for width in _SLOT_WIDTHS if scattered else ():
        sizes += [(width, (bits - kept - reserve) // width) for reserve in _RESERVES]
    for width, most in sizes:
        if most > 0 or not width:
            left_out = _fill(scattered, most)[1]
            more = (_redundant(owner.experiment, task.blocks) for task in left_out)
            yield Thinning(ignored.union(*more), width)


def slots_needed(owner: PartTasks) -> int:
    """The most tasks that wait for their next block at one time."""
    return _fill(_scattered(owner), len(owner.tasks))[0]


def _scattered(owner: PartTasks) -> list[PartTask]:
    return sorted((task for task in owner.tasks if task.is_interrupted), key=lambda one: one.blocks)


def _fill(scattered: Sequence[PartTask], most: int) -> tuple[int, list[PartTask]]:
    """The slots that the tasks take if each gets one while one is free, and those that get none."""
    ends, slots, left_out = list[int](), 0, []
    for task in scattered:
        ends = [end for end in ends if end > task.blocks[0]]
        if len(ends) < most:
            ends.append(task.blocks[-1])
            slots = max(slots, len(ends))
        else:
            left_out.append(task)
    return slots, left_out
