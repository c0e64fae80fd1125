"""From the rules that the search chose for each segment to a program."""

from collections.abc import Sequence
from dataclasses import replace

from ..compile.layout import Placement
from ..experiment import Experiment
from ..gf2 import Span
from ..parts.assembly import assembled
from ..program.program import Program
from ..program.rule import Rule
from ..program.rules import Lead, Skip
from .segments import SegmentRules
from .tasks import PartTasks


def capped_program(tasks: PartTasks, layouts: Sequence[SegmentRules]) -> Program:
    """The program of these layouts, in which every other block is idle.

    It answers the listed queries alone, since only their errors were weighed.
    """
    experiment, constants = tasks.experiment, tasks.constants
    rules, flips, passing = dict[int, Rule](), dict[int, Sequence[int]](), []
    for task, solution in (placed for layout in layouts for placed in layout.placed):
        constants ^= solution.constant
        if solution.rules:
            rules |= zip(task.blocks, solution.rules, strict=True)
            flips[task.blocks[-1]] = solution.words
            passing.append(task.blocks)
    passing.sort()

    kept, placements = Span(), []
    for index in range(len(experiment.schedule)):
        rule = rules.get(index) or _idle(experiment, index)
        columns = tuple(map(kept.add, flips.get(index, ())))
        if isinstance(rule, Skip | Lead):
            columns = columns or (0,)
        placements.append(Placement(range(index, index + 1), rule, columns, kept.rank))
    program = assembled(tasks, placements, kept.basis, constants, passing, tasks.guesses)
    return replace(program, is_capped=True)


def _idle(experiment: Experiment, index: int) -> Rule:
    """A block that may end early takes just one observation."""
    block = experiment.schedule[index]
    if block.lead or experiment.loss.observation is not None:
        return Lead(1, 1)
    return Skip(block.repeats or 0)
