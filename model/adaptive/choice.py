"""The program for a deadline: the best of all if that can be found, else the best of a few."""

from collections.abc import Callable, Iterator
from typing import Any

from ..errors import LimitError
from ..experiment import Experiment
from ..parts.assembly import refuse_unobserved
from ..parts.factoring import Factoring
from ..program.program import Program
from ..risks.priced import expected_loss
from .designs import by_search, evenly, exactly, in_rounds, in_shares
from .parts import narrowed, renumbered
from .round_risks import is_quick
from .sources import sources_of

# A larger diagram gives way to a simpler rule that is within the tolerance.
_SENSIBLE_NODES = 1024
# Rounded losses that differ by less are equal, so that every machine chooses alike.
_TIE = 1e-9


def useful_blocks(experiment: Experiment) -> list[int]:
    """The blocks that say anything about a target. Refuses an experiment that has no answer."""
    refuse_unobserved(experiment)
    sites = Factoring(experiment, to_decide=False).sites
    return sorted(block for site in sites if site.shares for block in site.blocks) or [0]


def compile_adaptive(experiment: Experiment) -> Program:
    assert experiment.deadline
    blocks = useful_blocks(experiment)
    return renumbered(_best(narrowed(experiment, blocks), experiment.deadline), experiment, blocks)


def _best(experiment: Experiment, deadline: int) -> Program:
    """Of programs that are equally good, the one with the simplest hardware is taken."""
    sites = Factoring(experiment, to_decide=False).sites
    is_independent = all(len(site.blocks) < 2 for site in sites)
    if optimum := exactly(experiment, deadline):
        is_large = optimum.stages[0].rule.states > _SENSIBLE_NODES
        allowed = _loss(optimum) * (1 + experiment.tolerance * is_large)
        simpler = [evenly, in_rounds] if is_independent else [by_search] * is_large
        rivals = _built(experiment, deadline, *simpler)
        return next((one for one in rivals if _loss(one) <= allowed), optimum)
    rounds = list(_built(experiment, deadline, in_rounds))
    # Where rounds give up nothing that the others have, a long comparison is not worth its time.
    if rounds and is_independent and experiment.loss.unsure is None and not is_quick(rounds[0]):
        return rounds[0]
    searched = [] if is_independent else list(_built(experiment, deadline, by_search))
    programs = [*_built(experiment, deadline, evenly), *rounds, *searched]
    # The share of a lone part is only as long as can be solved exactly, which is slow to find.
    if not searched or sum(1 for site in sites if site.blocks) > 1:
        programs += _built(experiment, deadline, in_shares)
    if not programs:
        return evenly(experiment, deadline)  # Its refusal names the part that is too large.
    losses = list(map(_loss, programs))
    return next(
        one for one, loss in zip(programs, losses, strict=True) if loss <= min(losses) * (1 + _TIE)
    )


def _built(
    experiment: Experiment, deadline: int, *designs: Callable[[Experiment, int], Program | None]
) -> Iterator[Program]:
    for design in designs:
        try:
            if program := design(experiment, deadline):
                yield program
        except LimitError:
            continue


def _loss(program: Program) -> Any:
    try:
        return expected_loss(sources_of(program.experiment, program))
    except LimitError:
        return float("inf")
