"""A loss that no clocked controller with so many states can beat, whatever its readout."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..errors import LimitError
from ..experiment import Experiment
from ..gf2 import bits_for, connected_groups
from .beliefs import FullMemory, by_odds
from .exhaustive import TIE
from .fitting import searched_states
from .information import least_excess
from .passes import CappedProblem, Passes
from .search import exhausted
from .tasks import PartTask, PartTasks

_MOST_HIDDEN_BITS = 6
_MOST_PASTS, _TRIED_TIMES = 160, 32


def least_capped_loss(experiment: Experiment, states: int, without_cap: float) -> float:
    """A lower bound on the loss of any controller with so many states.

    `without_cap` must bound any controller at all. Three methods may raise it: counting bits,
    applying the cap at just one time, and trying every machine.
    """
    if experiment.length is None:
        return without_cap
    try:
        tasks = PartTasks(experiment)
    except LimitError:
        return without_cap
    if not (tasks.is_all_read and tasks.tasks):
        return without_cap
    bounds = [without_cap, without_cap + _excess(tasks, states) * (1 - TIE)]
    for whole in filter(None, _problems(tasks, [tasks.tasks], states)):
        bounds.append(_least_at_one_time(whole) * (1 - TIE / 16))
        if states <= searched_states(whole.part):
            bounds.append(exhausted(whole).least * (1 - TIE / 16))
    return max(bounds)


def _problems(
    tasks: PartTasks, groups: Sequence[Sequence[PartTask]], states: int
) -> list[CappedProblem | None]:
    """Each group of tasks as one problem, or None if that is too large."""
    tied = [
        sorted(block for task in group for block in task.blocks)
        if sum(task.hidden_bits for task in group) <= _MOST_HIDDEN_BITS
        else []
        for group in groups
    ]
    if any(blocks and len(group) > 1 for blocks, group in zip(tied, groups, strict=True)):
        tasks = PartTasks(tasks.experiment, tied=[blocks for blocks in tied if blocks])
    problems = {}
    for task in tasks.tasks:
        if searched_states(task.part) > 1:
            rank = min(len(task.columns), bits_for(states))
            problems[task.blocks] = CappedProblem(
                task.part, task.choices, states, rank, min(states, 1 << rank)
            )
    return [problems.get(tuple(blocks)) for blocks in tied]


def _excess(tasks: PartTasks, states: int) -> float:
    """A loss that the cap must add, by counting bits over groups of tasks that share no output."""
    experiment = tasks.experiment
    word = (1 << len(experiment.diagnoses)) - 1 if experiment.loss.joint else 0
    reaches = [task.reach | (word if task.reach & word else 0) for task in tasks.tasks]
    groups = sorted(connected_groups(reaches), key=max)
    *others, last = _problems(tasks, [[tasks.tasks[at] for at in one] for one in groups], states)
    return least_excess(Counter(filter(None, others)), last, states)


def _least_at_one_time(problem: CappedProblem) -> float:
    """For one bit: the least loss if the cap holds at just one time, the worst of some times.

    The states then cut the masses in the order of their odds, which a dynamic program does best.
    """
    passes = Passes(problem)
    if passes.chain.width != 2:
        return 0
    beliefs = FullMemory(passes)
    pasts = beliefs.pasts(_MOST_PASTS)
    times = [
        at for at, own in enumerate(pasts) if len(own) > problem.states and at in beliefs.futures
    ]
    bounds = [0.0]
    for time in times[:: 1 + len(times) // _TRIED_TIMES]:
        masses, count = pasts[time][by_odds(pasts[time])], len(pasts[time])
        stretches = np.full((count + 1, count + 1), np.inf)
        for first in range(count):
            stretches[first, first + 1 :] = beliefs.least_losses(
                masses[first:].cumsum(axis=0), time
            )
        least = stretches[0]
        for _ in range(problem.states - 1):
            least = np.minimum(least, (least[:, None] + stretches).min(axis=0))
        bounds.append(float(least[-1]))
    return max(bounds)
