"""Altered copies of an experiment with a deadline, and the way back to its own block numbers."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction

from ..experiment import Experiment
from ..experiment.prior import Prior
from ..parts.factoring import Site
from ..program.program import Program


def narrowed(experiment: Experiment, blocks: Sequence[int]) -> Experiment:
    """A copy with these blocks alone. Whatever they leave open is answered by the prior."""
    narrow, unknowns = copy(experiment), len(experiment.unknowns)
    narrow.schedule = tuple(experiment.schedule[index] for index in blocks)
    fair = dict.fromkeys(range(unknowns), Fraction(1, 2))
    narrow.prior = Prior(unknowns, fair | dict(experiment.prior.chances))
    return narrow


def with_price(experiment: Experiment, observation: Fraction | None) -> Experiment:
    """A copy with another price for an observation.

    With any price, even 0, all that one target depends on falls into one part.
    """
    priced = copy(experiment)
    priced.loss = replace(experiment.loss, observation=observation)
    return priced


def block_prices(experiment: Experiment, site: Site) -> tuple[Fraction, ...]:
    """What one observation costs in each of the site's blocks."""
    price = experiment.loss.observation or Fraction(0)
    return tuple(price * experiment.cost[experiment.schedule[at].context] for at in site.blocks)


def renumbered(program: Program, experiment: Experiment, numbers: Sequence[int]) -> Program:
    """The same controller for an experiment in which its block b has the number `numbers[b]`."""

    def moved(blocks: Sequence[int]) -> tuple[int, ...]:
        return tuple(numbers[block] for block in blocks)

    return replace(
        program,
        experiment=experiment,
        stages=tuple(replace(stage, blocks=moved(stage.blocks)) for stage in program.stages),
        groups=tuple(map(moved, program.groups)),
        shortfalls=(),
    )
