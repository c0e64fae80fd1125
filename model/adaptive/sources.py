"""What a program under a deadline decides about each part, for the risks."""

from collections.abc import Sequence
from math import lcm
from typing import Any

import numpy as np
from gmpy2 import mpq

from ..errors import LimitError
from ..experiment import Experiment
from ..gf2 import combine
from ..parts.factoring import Site
from ..parts.outcomes import Outcomes, summed_rows
from ..parts.part import Part
from ..parts.world import World
from ..program.diagram import Diagram
from ..program.program import Program, Stage
from ..program.rounds import Rounds
from ..risks.by_parts import PartSources
from .parts import narrowed, renumbered
from .round_risks import RoundSources


def sources_of(world: Experiment, program: Program) -> PartSources:
    """The program's sources in this world, cut down to the blocks that it reads, in its order."""
    read = [block for stage in program.stages for block in stage.blocks]
    numbers = [0] * len(world.schedule)
    for number, block in enumerate(read):
        numbers[block] = number
    narrow = narrowed(world, read)
    kind = _SOURCES.get(type(program.stages[0].rule), PartSources)
    return kind(narrow, renumbered(program, narrow, numbers))


class DiagramSources(PartSources):
    """Each stage is a diagram, and reads a part of its own."""

    def _outcomes(
        self, site: Site, stages: Sequence[Stage], columns: Sequence[Sequence[int]]
    ) -> Outcomes:
        if not stages:
            return super()._outcomes(site, stages, columns)
        if len(stages) > 1:
            raise LimitError("is read by several stages, which this decay joins; simulate it")
        assert isinstance(stages[0].rule, Diagram)
        return _diagram_outcomes(site.part, stages[0].rule, tuple(columns[0]))


_SOURCES: dict[type, type[PartSources]] = {Diagram: DiagramSources, Rounds: RoundSources}


def _diagram_outcomes(part: Part, rule: Diagram, columns: tuple[int, ...]) -> Outcomes:
    """Pushes each case's exact probability down the diagram, an observation at a time."""
    world, blocks = World(part, keeps_draws=True), range(len(part.reads))
    steps = [(*world.likelihoods(block), *world.decay(block)) for block in blocks]
    scale = lcm(*(own * move_scale for _, own, _, move_scale in steps))
    mass, nodes, unit = world.start([mpq(1)] * len(part.prior))[0], np.zeros(1, np.int64), mpq(1)
    ended: dict[int, Any] = {}
    reads = np.zeros((len(blocks), *mass.shape[1:]), object)
    while len(nodes):
        edges, weighed = [], []
        for block, (likelihoods, own, move, move_scale) in enumerate(steps):
            rows = np.flatnonzero(rule.choices[nodes] == block)
            reads[block] += mass[rows].sum(axis=0) * unit
            later = mass[rows, None] * likelihoods * (scale // (own * move_scale))
            weighed.append(move(later.reshape(-1, *mass.shape[1:])))
            tables = (one[nodes[rows], : len(likelihoods)] for one in (rule.successors, rule.folds))
            edges.append(np.stack(list(tables), axis=2).reshape(-1, 2))
        edge = np.concatenate(edges)
        firsts, mass = summed_rows(edge, np.concatenate(weighed))
        (nodes, folds), unit = edge[firsts].T, unit / scale
        for fold, row in zip(folds[nodes == 0].tolist(), mass[nodes == 0], strict=True):
            word = combine(columns, fold)
            ended[word] = ended.get(word, 0) + row * unit
        nodes, mass = nodes[nodes > 0], mass[nodes > 0]

    def by_draw(masses: Any) -> Any:
        return masses.sum(axis=2).reshape(len(masses), len(part.prior), -1)

    shares, prior = (np.array(list(map(mpq, one))) for one in (world.shares(), part.prior))
    chances = by_draw(np.stack(list(ended.values()))).transpose(1, 2, 0)
    lengths = by_draw(reads)
    return Outcomes(list(ended), chances, shares, list(lengths @ shares @ prior), list(lengths))
