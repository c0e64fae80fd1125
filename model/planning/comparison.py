"""The paper's comparison: how a budget is best shared between two kinds of block."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from ..errors import InputError, LimitError
from ..experiment import Experiment
from ..experiment.losses import chosen_loss
from ..progress import progress
from ..risks import Risks, risk
from ..widths import memory
from .goal import named_figure

MAX_ALLOCATIONS = 2000


class Allocation(NamedTuple):
    """One choice of n and r. `risk` is its figure for the chosen `loss`.

    It is `pareto` if no other allocation is as good in both risk and states, and better in one.
    """

    n: int
    r: int
    experiment: Experiment
    risks: Risks
    loss: str
    risk: Fraction
    states: int
    pareto: bool


def compare_allocations(
    build: Callable[[int, int], Experiment], budget: int, loss: str | None = None
) -> list[Allocation]:
    """Each odd n with the largest odd r that the budget allows.

    `build(n, r)` gives the experiment, whose length must be linear in both.
    """
    fewest, wider, longer = (build(n, r).length or 0 for n, r in ((1, 1), (3, 1), (1, 3)))
    if budget < fewest:
        raise InputError(f"`budget`: {budget} is too small; n = r = 1 takes {fewest} observations")
    spares = range(budget - fewest, -1, fewest - wider)
    if len(spares) > MAX_ALLOCATIONS:
        raise LimitError(
            f"`budget`: {budget:,} has {len(spares):,} allocations to compare, and the limit is "
            f"{MAX_ALLOCATIONS:,}"
        )
    loss = chosen_loss(build(1, 1), loss)
    rows = []
    for step, spare in enumerate(progress(spares, "allocations")):
        n, r = 1 + 2 * step, 1 + 2 * (spare // (longer - fewest))
        experiment = build(n, r)
        risks = risk(experiment)
        states = memory(experiment).peak_states
        rows.append(Allocation(n, r, experiment, risks, loss, _named(risks, loss), states, False))
    front: list[tuple[int, Fraction]] = []
    for point in sorted((row.states, row.risk) for row in rows):
        if not front or point[1] < front[-1][1]:
            front.append(point)
    return [row._replace(pareto=(row.states, row.risk) in front) for row in rows]


def _named(risks: Risks, loss: str) -> Fraction:
    if loss == "any_channel" and loss not in risks.losses():
        loss = "any_diagnosis"
    return named_figure(risks, loss).mean
