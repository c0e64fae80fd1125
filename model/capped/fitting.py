"""The rules for one task within some number of states: exact if those fit, and else searched."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import fsum, isqrt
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
from .outputs import Errors
from .passes import CappedProblem
from .readout import WordChooser, bits_of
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
    """Rules for one task, their errors, and what they have `spent` on observations.

    `is_squeezed` is true if more states might give better rules. `is_searched` is true if they come
    from the search, and false if they are the compiler's own.
    """

    solution: Solution
    errors: Errors
    spent: float
    is_squeezed: bool = False
    is_searched: bool = False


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
    for part in _with_lower_leads(problem.part, problem.states):
        try:
            solution = design(part, problem.choices, tolerance)
        except LimitError:
            continue
        if problem.toggles and isinstance(vote := solution.rules[0], CappedCount):
            solution = solution._replace(rules=(vote.without_a_kept_bit(),))
        if isinstance(solution.rules[0], Skip):
            solution = solution._replace(words=())
        added = 0 if problem.toggles else len(solution.words)
        fits = added <= problem.rank and 1 << added <= problem.endings
        if fits and all(rule.states <= problem.states for rule in solution.rules):
            fitted = _judged(problem.part, problem.choices, solution)
            return fitted._replace(is_squeezed=part != problem.part)
    return None


def _with_lower_leads(part: Part, states: int) -> Iterator[Part]:
    """The part with each lead that so many states might follow, from its own down."""
    first, *others = part.reads
    if not first.lead:
        yield part
        return
    reach = min(first.lead, first.repeats or first.lead)
    highest = first.lead if 2 * reach - 1 <= states else (states + 1) // 2
    for lead in range(highest, 0, -1):
        yield replace(part, reads=(first._replace(lead=lead), *others))


def searched_fit(
    problem: CappedProblem, tolerance: Fraction, effort: float, starts: Starts = ()
) -> Fitted | None:
    """The rules that the search finds, or None for a block with a lead, which it cannot take.

    With no `effort` they are a quick first draft. Its refusals lack a subject, so call it within
    `refusals_about`.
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
    fitted = _searched(problem, float(tolerance) * SLACK, effort, starts)
    return fitted._replace(is_squeezed=problem.states < limit, is_searched=True)


@lru_cache(maxsize=8192)
def _searched(problem: CappedProblem, slack: float, effort: float, starts: Starts) -> Fitted:
    machine = best_machine(problem, effort, slack, starts) if effort else quick_machine(problem)
    return _judged(problem.part, problem.choices, as_solution(problem, machine))


@lru_cache(maxsize=8192)
def _judged(part: Part, choices: tuple[PricedChoice, ...], solution: Solution) -> Fitted:
    """Pushes the part's probability through the rules, in floating point."""
    rules, decisions = solution.rules, tuple(1 << at for at in range(len(solution.words)))
    found = by_formula(part, rules[0], decisions) if len(rules) == 1 else None
    if found is None:
        found = outcomes(part, rules, [decisions] * len(rules), [0] * len(rules), is_exact=False)
    words = [combine(solution.words, word) ^ solution.constant for word in found.words]
    masses = found.by_case().T.astype(float) * np.array(part.prior, float)
    chooser, errors = WordChooser(choices), {}
    for at, choice in enumerate(choices):
        loss = (masses * chooser.choice_vectors(at, words)).sum()
        errors[bits_of(choice)] = float(loss) / float(choice.prices[0])
    lengths = zip(part.reads, found.observations, strict=True)
    spent = fsum(float(read.price or 0) * float(length) for read, length in lengths)
    return Fitted(solution, errors, spent)
