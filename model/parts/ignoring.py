"""An experiment without the blocks that a controller ignores. It falls into smaller parts."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import replace
from fractions import Fraction

from ..experiment import Experiment
from ..experiment.readings import Parity
from ..gf2 import Span

_NOWHERE = "ignored"  # No context of a file is a word.


def redundant_blocks(experiment: Experiment, blocks: Iterable[int]) -> set[int]:
    """Those whose rows follow from the rows of the blocks before them in this order."""
    span, redundant = Span(), set()
    for index in blocks:
        block, rank = experiment.schedule[index], span.rank
        for row in experiment.reading(block.context, block.port).rows:
            span.add(row)
        if span.rank == rank:
            redundant.add(index)
    return redundant


def ignoring(experiment: Experiment, blocks: Collection[int]) -> Experiment:
    """A copy in which these blocks read a constant, so that they keep their numbers."""
    if not blocks:
        return experiment
    blind = copy(experiment)
    blind.system = {**experiment.system, _NOWHERE: (Parity(0),) * len(experiment.ports)}
    blind.cost = {**experiment.cost, _NOWHERE: Fraction(1)}
    blind.schedule = tuple(
        replace(block, context=_NOWHERE) if at in blocks else block
        for at, block in enumerate(experiment.schedule)
    )
    return blind
