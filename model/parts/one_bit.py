"""The rule for one hidden bit that one block reads.

As the odds on the bit rise, the best word of answers changes at a few *turns*. So the rule needs
only to say which turns the evidence has passed.
"""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import gmpy2
import numpy as np

from ..experiment.noise import Noise
from ..program.accumulator import Accumulator
from ..program.rule import Rule
from ..program.rules import CappedCount, Lead, Skip
from .part import Part, PricedChoice


class Turn(NamedTuple):
    """Odds on the bit at which the best answer changes. Passing them flips `word` in the answer.

    That costs `if_zero` where the bit is 0, and saves `if_one` where it is 1. Both include the
    prior, so a rule's loss is the sum of what it pays for each turn that it gets wrong.
    """

    if_zero: Fraction
    if_one: Fraction
    word: int


class _Answer(NamedTuple):
    """What giving `word` loses where the bit is 0, and where it is 1."""

    if_zero: Fraction
    if_one: Fraction
    word: int


def turns_of(part: Part, choices: Sequence[PricedChoice]) -> tuple[int, list[Turn]]:
    """The word where the bit is surely 0, and the turns in rising order of their odds."""
    first, by_odds = 0, dict[Fraction, Turn]()
    for choice in choices:
        if_zero, if_one = choice.losses(np.diag(np.array(part.prior, object)))
        answers = list(map(_Answer, if_zero, if_one, choice.answers))
        now = min(answers)
        first ^= now.word
        # Of the answers that do better on a 1, the next is the one that pays at the lowest odds.
        while better := [one for one in answers if one.if_one < now.if_one]:
            odds, _, following = min(
                ((one.if_zero - now.if_zero) / (now.if_one - one.if_one), one.if_one, one)
                for one in better
            )
            same = by_odds.get(odds, Turn(Fraction(0), Fraction(0), 0))
            by_odds[odds] = Turn(
                same.if_zero + following.if_zero - now.if_zero,
                same.if_one + now.if_one - following.if_one,
                same.word ^ now.word ^ following.word,
            )
            now = following
    return first, [by_odds[odds] for odds in sorted(by_odds)]


def counting_rule(part: Part, turns: Sequence[Turn]) -> Rule | None:
    """The exact rule, where one-bit noise makes a plain count or a lead enough. Otherwise None."""
    (read,) = part.reads
    if read.noise.is_soft or part.decay or read.price is not None:
        return None
    is_even = len(turns) == 1 and turns[0].if_zero == turns[0].if_one
    if read.lead:
        return Lead(read.lead, read.repeats) if is_even else None
    assert read.repeats
    if is_even:
        return CappedCount(read.repeats, *read.noise.vote(read.repeats))
    cuts = [_fewest_ones(read.noise, read.repeats, turn) for turn in turns]
    if cuts == [read.repeats + 1]:
        return Skip(read.repeats)
    if len(cuts) == 1 and cuts[0]:
        return CappedCount(read.repeats, read.repeats, cuts[0])
    return Accumulator(read.repeats, np.arange(2), tuple(np.array(cuts)[:, None]), max(cuts))


def _fewest_ones(noise: Noise, repeats: int, turn: Turn) -> int:
    """The least count that passes a turn. The odds rise with the count, under a spread too."""

    def likelihood(value: int, ones: int) -> gmpy2.mpfr:
        total = gmpy2.mpfr(0)
        for share, flips in noise.mixture:
            chance = gmpy2.mpq(flips.chance_of_one(value))
            total += share * gmpy2.mpfr(chance) ** ones * gmpy2.mpfr(1 - chance) ** (repeats - ones)
        return total

    def passes(ones: int) -> bool:
        saved, spent = turn.if_one * likelihood(1, ones), turn.if_zero * likelihood(0, ones)
        return bool(saved - spent > spent * 1e-100)  # What is closer than this is a tie.

    with gmpy2.context(precision=512, emin=gmpy2.get_emin_min()):
        return bisect_left(range(repeats + 1), True, key=passes)
