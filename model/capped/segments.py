"""Segments: stretches of the schedule that share no part and no output with the rest."""

from collections.abc import Sequence
from functools import cached_property, reduce
from math import fsum
from operator import or_
from typing import NamedTuple

from ..errors import refusals_about
from ..gf2 import Span, bits_for
from ..parts.part import Solution
from .fitting import Fitted, exact_fit, searched_fit
from .outputs import Errors, OutputLosses
from .passes import CappedProblem
from .readout import bits_of
from .search import Starts
from .tasks import PartTask, PartTasks

# States enough for any one task, to learn what its outputs are worth.
_ROOMY = 1 << 24


class Placed(NamedTuple):
    """A task's rules, whose words and constant are masks of outputs. Without rules it is idle."""

    task: PartTask
    solution: Solution


class SegmentRules(NamedTuple):
    """A *layout*: one way to run a segment. It adds `rank` kept bits, and has this `loss`.

    It was made for at most `states` and `most_rank`. `is_squeezed` is true if more states might
    improve it. `searched` lists the problems whose rules come from the search.
    """

    placed: tuple[Placed, ...]
    states: int
    most_rank: int
    rank: int
    loss: float
    is_squeezed: bool
    searched: frozenset[CappedProblem]


class Segment:
    """Tasks that run one after another, each within the states that the kept bits leave it.

    A task that other blocks interrupt keeps its state in a slot, and has `slot_states` instead.
    """

    def __init__(self, owner: PartTasks, tasks: Sequence[PartTask], slot_states: int = 1) -> None:
        self.owner, self.tasks, self._slot_states = owner, tasks, slot_states
        self.blocks = range(min(task.blocks[0] for task in tasks), tasks[-1].blocks[-1] + 1)
        self._reach = reduce(or_, (task.reach for task in tasks))
        self._losses = OutputLosses(owner, tasks)
        self.rank = Span(column for task in tasks for column in task.columns).rank

    def layout(
        self, states: int, rank: int, effort: float = 0, starts: Starts = ()
    ) -> SegmentRules:
        """Rules that take at most `states` and add at most `rank` kept bits.

        `effort` is spent on each distinct search.
        """
        outputs, kept = self._kept_outputs(rank), Span()
        placed, errors, spent = list[Placed](), list[Errors](), list[float]()
        is_squeezed, searched = False, set[CappedProblem]()
        for task, blind in zip(self.tasks, self._losses.blind_outputs, strict=True):
            problem = self._problem(task, outputs, kept, states, rank)
            fitted = self._fit(task, problem, effort, starts)
            if problem and not task.is_interrupted:
                is_squeezed |= fitted is None or fitted.is_squeezed
            if problem is None or fitted is None:
                placed.append(Placed(task, Solution((), (), blind)))
                errors.append({})
                spent += [float(read.price or 0) for read in task.part.reads]
                continue
            rules, own_words, own_constant, *_ = fitted.solution
            words = tuple(task.outputs(word) & outputs for word in own_words)
            constant = (blind & ~outputs) | (task.outputs(own_constant) & outputs)
            placed.append(Placed(task, Solution(rules, words, constant)))
            errors.append(fitted.errors)
            spent.append(fitted.spent)
            for word in words:
                kept.add(word)
            if fitted.is_searched:
                searched.add(problem)
        loss = fsum([*spent, *self._losses.by_unit(errors, outputs).values()])
        return SegmentRules(
            tuple(placed), states, rank, kept.rank, loss, is_squeezed, frozenset(searched)
        )

    def _kept_outputs(self, rank: int) -> int:
        """A lone task keeps them all, since its search finds the best words of that rank."""
        if rank == 0:
            return 0
        if rank >= self.rank or len(self.tasks) == 1:
            return self._reach
        return self._losses.within(self._units, rank)

    @cached_property
    def _units(self) -> list[int]:
        problems = (
            self._problem(one, self._reach, Span(), _ROOMY, self.rank) for one in self.tasks
        )
        fits = map(self._fit, self.tasks, problems)
        return self._losses.by_worth([fitted.errors if fitted else {} for fitted in fits])

    def _problem(
        self, task: PartTask, outputs: int, kept: Span, states: int, rank: int
    ) -> CappedProblem | None:
        """What is left of a task if only these outputs are kept, and the room that it has."""
        choices = self.owner.choices_for(task, outputs)
        if not (bits := reduce(or_, map(bits_of, choices), 0)):
            return None
        free = states >> kept.rank
        room = self._slot_states if task.is_interrupted else free
        if bits == 1 and (task.outputs(1) & outputs) in kept and len(task.blocks) == 1:
            return CappedProblem(task.part, choices, room, 0, 1, toggles=True)
        endings = 1 << bits.bit_count()
        if len(self.tasks) == 1:  # With several, the choice of outputs has seen to the rank.
            endings = min(endings, 1 << rank, free)
        return CappedProblem(task.part, choices, room, bits_for(endings), endings)

    def _fit(
        self, task: PartTask, problem: CappedProblem | None, effort: float = 0, starts: Starts = ()
    ) -> Fitted | None:
        if problem is None:
            return None
        tolerance = self.owner.experiment.tolerance
        with refusals_about(task.subject):
            exact = exact_fit(problem, tolerance) if self.owner.is_worth_solving(task) else None
            return exact or searched_fit(problem, tolerance, effort, starts)


def segments_of(owner: PartTasks, slot_states: int = 1) -> list[Segment]:
    """The shortest stretches that share no task and no output, in their order."""
    runs: list[tuple[list[PartTask], int]] = []
    every = 0
    for task in owner.tasks:
        members, reach = [task], task.reach
        first, shared = task.blocks[0], reach & every
        while runs and (shared or runs[-1][0][-1].blocks[-1] > first):
            earlier, own = runs.pop()
            first = min(first, *(one.blocks[0] for one in earlier))
            members, reach, shared = earlier + members, reach | own, shared & ~own
        runs.append((members, reach))
        every |= reach
    return [Segment(owner, members, slot_states) for members, _ in runs]
