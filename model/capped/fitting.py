"""The rules for one task within some number of states: exact if those fit, and else searched."""

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

import numpy as np

from ..errors import LimitError
from ..gf2 import combine
from ..parts.block_outcomes import by_formula
from ..parts.design import design
from ..parts.outcomes import outcomes
from ..parts.part import Part, PricedChoice, Solution
from ..parts.world import World
from ..program.rules import CappedCount, Skip
from .passes import CappedProblem
from .readout import WordChooser
from .search import Starts, best_machine, quick_machine
from .tables import as_solution

MAX_TABLED_REPEATS = 10_000
MAX_SEARCHED_STATES = 512
# Steps times levels times states times hidden states. Within this the exact risks are quick too.
MAX_SEARCHED_ENTRIES = 1 << 23
_MOST_PAIRS = 1 << 27
# The share of the tolerance that may be given up for simpler hardware.
SLACK = 0.1


class Fitted(NamedTuple):
    """`losses` has one entry for each choice, and `spent` is the price of the observations.

    Unless `is_squeezed`, more states would not change it.
    """

    solution: Solution
    losses: tuple[float, ...]
    spent: float
    is_squeezed: bool


def searched_states(part: Part) -> int:
    """The most states that the search can give this part."""
    steps = sum((read.repeats or 0) * read.noise.levels for read in part.reads)
    hidden = World(part, keeps_draws=True).width(0)
    # A pass weighs each state and level against each next state.
    by_pairs = isqrt(_MOST_PAIRS // max(steps, 64 * max(read.noise.levels for read in part.reads)))
    return min(MAX_SEARCHED_STATES, MAX_SEARCHED_ENTRIES // max(steps * hidden, 1), by_pairs)


@lru_cache(maxsize=8192)
def exact_fit(problem: CappedProblem, tolerance: Fraction) -> Fitted | None:
    """The compiler's own rules, if they fit. A lead is lowered until they do."""
    part, choices = problem.part, problem.choices
    lead = max(read.lead or 0 for read in part.reads)
    for lower in range(min(lead, problem.states), 0, -1) if lead else [0]:
        if lead and 2 * min(lower, part.reads[0].repeats or lower) - 1 > problem.states:
            continue
        own = (
            replace(part, reads=(part.reads[0]._replace(lead=lower), *part.reads[1:]))
            if lead
            else part
        )
        try:
            solution = design(own, choices, tolerance)
        except LimitError:
            continue
        if problem.toggles and isinstance(vote := solution.rules[0], CappedCount):
            solution = solution._replace(rules=(vote.without_a_kept_bit(),))
        if isinstance(solution.rules[0], Skip):
            solution = solution._replace(words=())
        added = 0 if problem.toggles else len(solution.words)
        fits = added <= problem.rank and 1 << added <= problem.endings
        if fits and all(rule.states <= problem.states for rule in solution.rules):
            return _judged(part, choices, solution, is_squeezed=lower < lead)
    return None


def searched_fit(
    problem: CappedProblem, tolerance: Fraction, effort: float, starts: Starts = ()
) -> Fitted | None:
    """With no `effort` it is a first draft. There is no search for a block with a lead.

    An error's message goes on from a subject that names the part.
    """
    part = problem.part
    if any(read.lead for read in part.reads):
        return None
    if (most := max(read.repeats or 0 for read in part.reads)) > MAX_TABLED_REPEATS:
        raise LimitError(
            f"does not fit in state_bits, so it needs a table for each of {most:,} repeats, and "
            f"the limit is {MAX_TABLED_REPEATS:,}; use fewer repeats, or raise state_bits"
        )
    if (limit := searched_states(part)) < min(problem.states, 2):
        raise LimitError(
            "does not fit in state_bits, and has too many hidden states and observations for the "
            "search; use fewer repeats, levels or rates"
        )
    rank = min(problem.rank, MAX_SEARCHED_STATES.bit_length() - 1)
    problem = problem._replace(
        states=min(problem.states, limit), rank=rank, endings=min(problem.endings, 1 << rank)
    )
    return _searched(problem, float(tolerance) * SLACK, effort, starts, problem.states < limit)


@lru_cache(maxsize=8192)
def _searched(
    problem: CappedProblem, slack: float, effort: float, starts: Starts, can_grow: bool
) -> Fitted:
    machine = best_machine(problem, effort, slack, starts) if effort else quick_machine(problem)
    return _judged(
        problem.part, problem.choices, as_solution(problem, machine), is_squeezed=can_grow
    )


@lru_cache(maxsize=8192)
def _judged(
    part: Part, choices: tuple[PricedChoice, ...], solution: Solution, *, is_squeezed: bool
) -> Fitted:
    """Pushes the part's probability through the rules, in floating point."""
    rules, decisions = solution.rules, tuple(1 << at for at in range(len(solution.words)))
    found = by_formula(part, rules[0], decisions) if len(rules) == 1 else None
    found = found or outcomes(
        part, rules, [decisions] * len(rules), (0,) * len(rules), is_exact=False
    )
    words = [combine(solution.words, word) ^ solution.constant for word in found.words]
    masses = found.by_case().T.astype(float) * np.array(part.prior, float)
    readout = WordChooser(choices)
    losses = (masses * readout.choice_vectors(at, words) for at in range(len(choices)))
    lengths = zip(part.reads, found.observations, strict=True)
    spent = sum(float(read.price or 0) * float(length) for read, length in lengths)
    return Fitted(solution, tuple(float(one.sum()) for one in losses), spent, is_squeezed)
