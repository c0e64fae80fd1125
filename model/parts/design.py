"""Choosing the rules of a part: exact where that is sensible hardware, or else within tolerance."""

from fractions import Fraction
from functools import lru_cache
from math import expm1, log1p

from ..compile.tallies import outer_code_advice
from ..deadline import check_time
from ..errors import ExperimentError, LimitError
from ..program.rules import table_size
from .accumulators import MAX_SOFT_REPEATS, candidates, stopping_count
from .bounds import least_loss
from .evidence import Evidence
from .factoring import SHRINK
from .one_bit import counting_rule, turns_of
from .part import Part, PricedChoice, Solution
from .solver import MAX_SOLVED_SIZE, solve, solved_size
from .whole_word import likeliest_word

# An exact table for one bit is tried if it is this quick to find, and taken if it is this small.
_QUICK_SIZE, _SENSIBLE_ENTRIES = 1 << 16, 256


@lru_cache(maxsize=4096)
def design(part: Part, choices: tuple[PricedChoice, ...], tolerance: Fraction) -> Solution:
    """The best rules for a part, or for one bit a rule within `tolerance` of the best.

    Its refusals lack a subject, so call it within `refusals_about`.
    """
    if not part.reads:
        return Solution((), (), sum(choice.by_prior(part).answer for choice in choices))
    if part.is_one_bit:
        return _one_bit(part, choices, tolerance)
    if any(read.lead for read in part.reads):
        raise ExperimentError(
            "has more than one block or hidden bit, so a lead cannot settle it; use repeats alone, "
            "and price an observation under [loss] to stop early"
        )
    if decoder := likeliest_word(part, choices):
        return decoder
    if (size := solved_size(part)) > MAX_SOLVED_SIZE:
        advice = outer_code_advice(len({read.values for read in part.reads}))
        raise LimitError(f"{_too_large(size)}; use fewer repeats or levels, {SHRINK}{advice}")
    return solve(part, choices)


def _too_large(size: int) -> str:
    amount = f"{size:,}" if size < 10**15 else f"2^{size.bit_length() - 1} or more"
    return f"needs {amount} numbers to solve exactly, and the limit is {MAX_SOLVED_SIZE:,}"


def _one_bit(part: Part, choices: tuple[PricedChoice, ...], tolerance: Fraction) -> Solution:
    (read,), (first, turns) = part.reads, turns_of(part, choices)
    words = tuple(turn.word for turn in turns)
    if rule := counting_rule(part, turns):
        return Solution((rule,), words, first)
    if read.lead and (part.decay or not read.repeats):
        mend = "price an observation under [loss] in its place" if part.decay else "give repeats"
        raise ExperimentError(f"has odds under which a lead alone cannot end the block; {mend}")
    if not read.noise.is_soft and not part.decay:
        return Solution((stopping_count(Evidence(part), turns),), words, first)

    size = solved_size(part)
    exact = solve(part, choices) if size <= _QUICK_SIZE else None
    if exact and table_size(exact.rules) <= _SENSIBLE_ENTRIES:
        return exact
    if isinstance(found := rounded_solution(part, choices, tolerance), Solution):
        return found
    if size <= MAX_SOLVED_SIZE:
        return exact or solve(part, choices)
    enough = f"set tolerance to {_rounded_up(expm1(found))}, or " if found < 10 else ""
    raise LimitError(
        f"{_too_large(size)}, and no accumulator was shown to be within the tolerance; {enough}"
        "use fewer repeats"
    )


def rounded_solution(
    part: Part, choices: tuple[PricedChoice, ...], tolerance: Fraction
) -> Solution | float:
    """The first accumulator for one bit that is shown to be within the tolerance.

    If there is none, the result is the logarithm of the best one's loss over the bound.
    """
    evidence, (first, turns) = Evidence(part), turns_of(part, choices)
    if evidence.repeats > MAX_SOFT_REPEATS:
        raise LimitError(
            f"has levels or decay, and the limit is then {MAX_SOFT_REPEATS:,} repeats; lower them"
        )
    bound, best = least_loss(evidence, turns), float("inf")
    for rule, log_loss in candidates(part, evidence, turns, bound, float(tolerance)):
        if log_loss <= bound.log_loss + log1p(tolerance):
            words = tuple(turn.word for turn in turns)
            return Solution((rule,), words, first, log_loss, bound.log_loss)
        best = min(best, log_loss - bound.log_loss)
        check_time()
    return best


def _rounded_up(share: float) -> str:
    """With room to spare, since the search itself depends a little on the tolerance."""
    return f'"{110 * share + 0.05:.1f}%"'
