"""An experiment without the blocks that a controller ignores. It falls into smaller parts."""

from collections.abc import Collection, Iterable
from copy import copy

from ..experiment import Experiment
from ..gf2 import Span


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


def without_blocks(
    experiment: Experiment, ignored: Collection[int]
) -> tuple[Experiment, list[int]]:
    """A copy that lacks some blocks, and the number that each of its own has in the original."""
    read = [at for at in range(len(experiment.schedule)) if at not in ignored]
    thinned = copy(experiment)
    thinned.schedule = tuple(experiment.schedule[at] for at in read)
    return thinned, read
