"""A stretch of the schedule that shares nothing with the rest, and a way to run it within a cap."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from ..errors import ExperimentError, LimitError
from ..gf2 import Span, bits_for, set_bits, transpose
from ..parts.part import Solution
from .fitting import Fitted, exact_fit, searched_fit
from .passes import CappedProblem
from .readout import bits_of
from .search import Starts
from .tasks import PartTask, PartTasks, blind_answer

# States enough for any one task, to learn what its outputs are worth.
_ROOMY = 1 << 24


class Placed(NamedTuple):
    """A task's rules, whose words and constant are masks of outputs. Without rules it is idle."""

    task: PartTask
    solution: Solution


class SegmentRules(NamedTuple):
    """One way to run a segment, which adds `rank` kept bits. `searched` lists what was searched.

    It was made for `states` and `most_rank`. Unless `is_squeezed`, more states would not change it.
    """

    placed: tuple[Placed, ...]
    states: int
    most_rank: int
    rank: int
    loss: float
    is_squeezed: bool
    searched: frozenset[CappedProblem]


class Segment:
    """Tasks that are run one after another, each in the states that the kept bits leave it.

    One that other blocks interrupt has `slot_states` instead.
    """

    def __init__(self, owner: PartTasks, tasks: Sequence[PartTask], slot_states: int = 1) -> None:
        self.owner, self.tasks, self._slot_states = owner, tasks, slot_states
        self.blocks = range(min(task.blocks[0] for task in tasks), tasks[-1].blocks[-1] + 1)
        self._reach = reduce(or_, (task.reach for task in tasks))
        self._blind = [[blind_answer(task.part, one) for one in task.choices] for task in tasks]
        columns = [column for task in tasks for column in task.columns]
        self.rank = Span(columns).rank

    def layout(
        self, states: int, rank: int, effort: float = 0, starts: Starts = ()
    ) -> SegmentRules:
        """It adds at most `rank` kept bits. `effort` is spent on each distinct search."""
        is_whole = rank >= self.rank or (rank and len(self.tasks) == 1)
        outputs = self._reach if is_whole else self._best_outputs(rank)
        kept, placed, losses, spent = Span(), [], [], 0.0
        is_squeezed, searched = False, set()
        for task, blind in zip(self.tasks, self._blind, strict=True):
            fitted, problem = None, self._problem(task, outputs, kept, states, rank)
            if problem:
                fitted, is_searched = self._fit(task, problem, effort, starts)
                searched |= {problem} if is_searched else set()
                is_squeezed |= not task.is_interrupted and (not fitted or fitted.is_squeezed)
            constant = task.outputs(sum(answer for _, answer in blind))
            if problem and fitted:
                own = fitted.solution
                words = tuple(task.outputs(word) & outputs for word in own.words)
                constant = constant & ~outputs | task.outputs(own.constant) & outputs
                placed.append(Placed(task, own._replace(words=words, constant=constant)))
                for word in words:
                    kept.add(word)
                shares = zip(problem.choices, fitted.losses, strict=True)
                losses.append({bits_of(one): loss / float(one.prices[0]) for one, loss in shares})
                spent += fitted.spent
            else:
                placed.append(Placed(task, Solution((), (), constant)))
                losses.append({})
                spent += sum(float(read.price or 0) for read in task.part.reads)
        loss = spent + sum(self._losses(losses, outputs).values())
        return SegmentRules(
            tuple(placed), states, rank, kept.rank, loss, is_squeezed, frozenset(searched)
        )

    def _problem(
        self, task: PartTask, outputs: int, kept: Span, states: int, rank: int
    ) -> CappedProblem | None:
        """What is left of a task if only these outputs are kept, and the room that it has."""
        choices = []
        for choice in task.choices:
            summed = [at for at in self.owner.summed_outputs(task, choice) if outputs >> at & 1]
            if summed:
                price = sum((self.owner.prices[at] for at in summed), Fraction(0))
                choices.append(choice._replace(prices=(price, price)))
            elif task.outputs(bits_of(choice)) & outputs:
                choices.append(choice)
        if not (bits := reduce(or_, map(bits_of, choices), 0)):
            return None
        free = states >> kept.rank
        room = self._slot_states if task.is_interrupted else free
        if bits == 1 and task.outputs(1) & outputs in kept and len(task.blocks) == 1:
            return CappedProblem(task.part, tuple(choices), room, 0, 1, toggles=True)
        # With several tasks, the choice of outputs has seen to the rank already.
        own = bits.bit_count() if len(self.tasks) > 1 else min(bits.bit_count(), rank)
        endings = 1 << own if len(self.tasks) > 1 else min(free, 1 << own)
        return CappedProblem(task.part, tuple(choices), room, min(own, bits_for(endings)), endings)

    def _fit(
        self, task: PartTask, problem: CappedProblem, effort: float, starts: Starts
    ) -> tuple[Fitted | None, bool]:
        tolerance = self.owner.experiment.tolerance
        try:
            if self.owner.is_worth_solving(task) and (fitted := exact_fit(problem, tolerance)):
                return fitted, False
            return searched_fit(problem, tolerance, effort, starts), True
        except (ExperimentError, LimitError) as error:
            raise type(error)(f"{task.subject} {error}") from None

    def _losses(self, errors: Sequence[dict[int, float]], outputs: int) -> dict[int, float]:
        """The loss by mask of outputs. `errors` has, for each task and the bits of each choice
        that it makes, the loss over the price of a false alarm. It counts in the kept `outputs`."""
        losses, chances = dict[int, float](), dict[int, float]()
        for task, blind, own in zip(self.tasks, self._blind, errors, strict=True):
            for choice, (blind_loss, _) in zip(task.choices, blind, strict=True):
                without = float(blind_loss / choice.prices[0])
                error = own.get(bits_of(choice), without)
                summed = self.owner.summed_outputs(task, choice)
                if not summed and (whole := task.outputs(bits_of(choice))):
                    losses[whole] = error * float(choice.prices[0])
                for at in summed:
                    before, added = chances.get(at, 0.0), error if outputs >> at & 1 else without
                    chances[at] = before * (1 - added) + added * (1 - before)
        return losses | {1 << at: one * float(self.owner.prices[at]) for at, one in chances.items()}

    @cached_property
    def _by_worth(self) -> list[tuple[int, list[int]]]:
        """Each mask of outputs that is kept or dropped as one, with the rows of those outputs.

        The masks that save most for each bit come first, and of equals the later ones.
        """
        without = self._losses([{}] * len(self.tasks), 0)
        with_all = self._losses(list(self._errors_with_room()), self._reach)
        rows = transpose([one for task in self.tasks for one in task.columns], self.owner.count)
        units = [(mask, [rows[at] for at in set_bits(mask)]) for mask in reversed(without)]
        return sorted(
            units, key=lambda one: (with_all[one[0]] - without[one[0]]) / Span(one[1]).rank
        )

    def _errors_with_room(self) -> Iterator[dict[int, float]]:
        for task in self.tasks:
            problem = self._problem(task, self._reach, Span(), _ROOMY, self.rank)
            fitted = problem and self._fit(task, problem, 0, ())[0]
            shares = zip(problem.choices, fitted.losses, strict=True) if problem and fitted else ()
            yield {bits_of(one): loss / float(one.prices[0]) for one, loss in shares}

    def _best_outputs(self, rank: int) -> int:
        """Outputs that take at most so many kept bits, chosen greedily."""
        span, outputs = Span(), 0
        for mask, rows in self._by_worth if rank else ():
            if span.rank + Span(span.reduce(row)[0] for row in rows).rank <= rank:
                outputs |= mask
                for row in rows:
                    span.add(row)
        return outputs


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
