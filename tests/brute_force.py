"""Probabilities straight from their definitions, sharing no logic with the product."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import comb


def truth(parity, mechanism):
    return (bin(parity.row & mechanism).count("1") + parity.constant) % 2


def mechanisms(experiment):
    return range(1 << len(experiment.unknowns))


def transcripts(experiment):
    return product((0, 1), repeat=experiment.length)


def likelihood(experiment, mechanism, transcript):
    """The chance of a transcript of fixed length."""
    chance = Fraction(1)
    observations = iter(transcript)
    for block in experiment.schedule:
        value = truth(experiment.reading(block.context, block.port), mechanism)
        flip = block.noise.one_to_zero if value else block.noise.zero_to_one
        for _ in range(block.repeats):
            chance *= 1 - flip if next(observations) == value else flip
    return chance


def least_widths(answers):
    """Distinct residual functions at each time, from the answers to all transcripts in order."""
    widths = []
    size = len(answers)
    while size:
        widths.append(len({tuple(answers[at : at + size]) for at in range(0, len(answers), size)}))
        size //= 2
    return widths


@cache
def majority_error(repeats, flip=Fraction(1, 5)):
    wrong, right = flip.numerator, flip.denominator - flip.numerator
    ways = (
        comb(repeats, k) * wrong**k * right ** (repeats - k)
        for k in range(repeats // 2 + 1, repeats + 1)
    )
    return Fraction(sum(ways), flip.denominator**repeats)
