"""From an experiment and a number of states to a program.

Independent stretches of the schedule stay apart, and a dynamic program shares the states among
first drafts of their rules. Those that it picks are then searched thoroughly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import fsum

from ..experiment import Experiment
from ..program.program import Program
from ..progress import waiting
from .allocation import Allotment, allocate
from .assembly import capped_program
from .exhaustive import TIE
from .fitting import SLACK
from .joining import with_joined_end
from .segments import segments_of
from .slots import slots_needed, thinnings, unsearchable_blocks
from .tasks import PartTasks

# About the seconds that each of the two thorough searches takes.
EFFORT = 1.0


@dataclass(frozen=True)
class _Request:
    """An experiment has no hash, so its text stands for it."""

    text: str
    states: int
    effort: float
    experiment: Experiment = field(compare=False)


def search_program(experiment: Experiment, states: int) -> Program:
    """The best program found that has at most so many states at any time."""
    table = experiment.to_table() | dict.fromkeys(("name", "channels", "secret", "state_bits"))
    text = repr(sorted(table.items()))
    with waiting("searching within the cap"):
        return replace(_searched(_Request(text, states, EFFORT, experiment)), experiment=experiment)


@lru_cache(maxsize=32)
def _searched(request: _Request) -> Program:
    """A verb may ask for its program several times."""
    experiment, states = request.experiment, request.states
    tasks = PartTasks(experiment, unsearchable_blocks(experiment))
    if not tasks.tasks:
        return capped_program(tasks, [])

    def wider() -> Program:
        draft = _best_draft(tasks, 1 << states.bit_length())
        return capped_program(tasks, [allotment.layout for allotment in draft])

    slack = SLACK * float(experiment.tolerance)
    allotments = _searched_thoroughly(_best_draft(tasks, states), request.effort, slack)
    return with_joined_end(tasks, allotments, states, request.effort, wider)


def _best_draft(tasks: PartTasks, states: int) -> list[Allotment]:
    return min(_drafts(tasks, states), key=lambda own: fsum(one.layout.loss for one in own))


def _drafts(tasks: PartTasks, states: int) -> Iterator[list[Allotment]]:
    """For each way to thin the schedule, the best allotments in the states that slots leave."""
    for ignored, slot_bits in dict.fromkeys(thinnings(tasks, states.bit_length() - 1)):
        own = tasks if ignored == tasks.ignored else PartTasks(tasks.experiment, ignored)
        if room := states >> slot_bits * slots_needed(own):
            yield allocate(segments_of(own, 1 << slot_bits), room)


def _searched_thoroughly(
    allotments: Sequence[Allotment], effort: float, slack: float
) -> list[Allotment]:
    """Replaces each first draft by the result of a longer search.

    The draft stays if that result keeps more bits, or loses more than the draft plus the share
    `slack`, which the search may spend on sharing tables.
    """
    searches = len({problem for allotment in allotments for problem in allotment.layout.searched})
    better = []
    for allotment in allotments:
        if (draft := allotment.layout).searched:
            found = allotment.segment.layout(draft.states, draft.most_rank, effort / searches)
            if found.rank <= draft.rank and found.loss <= draft.loss * (1 + slack + TIE):
                allotment = allotment._replace(layout=found)
        better.append(allotment)
    return better
