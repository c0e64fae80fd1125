"""The outcomes of one block that votes, races or adds up, by formula. These override the push."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import gmpy2
import numpy as np
from gmpy2 import mpq, mpz

from ..errors import LimitError
from ..gf2 import combine
from ..program.accumulator import Accumulator
from ..program.rule import Rule
from ..program.rules import Lead, Vote
from ..risks.block_errors import at_least, lead_error, lead_length
from ..risks.exact import MAX_EXACT_BITS
from .outcomes import Outcomes, mean_length
from .part import Part
from .sums import log_at_least, log_below

_MAX_POLYNOMIAL_BITS = 1 << 26


def by_formula(part: Part, rule: Rule, columns: Sequence[int]) -> Outcomes | None:
    """None if no formula applies."""
    (read,) = part.reads
    is_sum = isinstance(rule, Accumulator) and rule.is_plain_sum
    if part.decay or not (is_sum or isinstance(rule, Vote | Lead)):
        return None
    by_value, lengths = [], []
    for value in (0, 1):
        found = [_block(rule, law[value], read.noise.scale) for _, law in read.noise.likelihoods]
        by_value.append([chances for chances, _ in found])
        lengths.append([length for _, length in found])
    values = [own[0] for own in read.values]
    shares = np.array([mpq(share) for share, _ in read.noise.likelihoods])
    by_case = np.array(lengths)[values]
    words = [
        combine(columns, (1 << passed) - 1 & (1 << len(columns)) - 1)
        for passed in range(len(by_value[0][0]))
    ]
    chances = np.array(by_value, object)[values]
    return Outcomes(words, chances, shares, [mean_length(part, by_case, shares)], [by_case])


def _block(rule: Rule, law: Sequence[int], scale: int) -> tuple[list[Any], Any]:
    """For each k, the chance that just the first k decisions are 1; and the expected length."""
    high = Fraction(scale - law[0], scale)
    if isinstance(rule, Lead):
        flip = min(high, 1 - high)
        wrong = lead_error(flip, rule.lead, rule.cap)
        chances = [1 - wrong, wrong] if flip == high else [wrong, 1 - wrong]
        return chances, lead_length(flip, rule.lead, rule.cap)
    if isinstance(rule, Vote):
        count, weights, cuts = rule.votes, [0, 1], [rule.threshold]
    else:
        assert isinstance(rule, Accumulator)
        count, weights, cuts = rule.span, rule.weights.tolist(), [int(cut[-1]) for cut in rule.cuts]
    by_weight = [0] * (max(weights) + 1)
    for level, chance in enumerate(law):
        by_weight[weights[min(level, len(weights) - 1)]] += chance
    tails = [(mpq(0), mpq(1)), *_tails(by_weight, scale, count, cuts), (mpq(1), mpq(0))]
    # Of the two ways to take a difference, the one between small numbers loses no digits.
    chances = [
        above - next_above if above < next_below else next_below - below
        for (below, above), (next_below, next_above) in pairwise(tails)
    ]
    return chances, mpq(rule.span)


def _tails(law: list[int], scale: int, count: int, cuts: list[int]) -> list[tuple[Any, Any]]:
    """For each cut, the chances that the sum of `count` draws is below it, and that it is not."""
    bits = count * scale.bit_length() + 1
    if len(law) == 2 and bits <= MAX_EXACT_BITS:
        exact = [at_least(cut, count, Fraction(law[1], scale)) for cut in cuts]
    elif bits * count * len(law) <= _MAX_POLYNOMIAL_BITS:
        # The law's polynomial, with each coefficient in a field of one long integer.
        power = sum(mpz(chance) << bits * at for at, chance in enumerate(law)) ** count
        exact = [
            mpq((power >> bits * cut) % ((1 << bits) - 1), mpz(scale) ** count) for cut in cuts
        ]
    else:
        chances = np.array([chance / scale for chance in law])
        return [
            (_rounded(log_below, chances, count, cut), _rounded(log_at_least, chances, count, cut))
            for cut in cuts
        ]
    return [(1 - tail, tail) for tail in exact]


def _rounded(log_tail: Any, chances: Any, count: int, cut: int) -> Any:
    logarithm = float(log_tail(chances, count, np.array([cut]))[0])
    if (tail := gmpy2.exp(min(logarithm, 0.0))) == 0 and logarithm > -np.inf:
        raise LimitError("has a risk that is too small to write; use fewer repeats")
    return tail
