"""Probabilities straight from their definitions, sharing no logic with the product."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import comb, prod

from gmpy2 import mpq


def truth(parity, mechanism):
    return (bin(parity.row & mechanism).count("1") + parity.constant) % 2


def mechanisms(experiment):
    return range(1 << len(experiment.unknowns))


def transcripts(experiment):
    return product((0, 1), repeat=experiment.length)


def drawn_rates(experiment, true_noise=None):
    """Each way for the probes to draw their rates: its chance, and the rates of each block."""
    keys = [(block.context, block.port, true_noise or block.noise) for block in experiment.schedule]
    distinct = list(dict.fromkeys(keys))
    for draw in product(*(noise.mixture for _, _, noise in distinct)):
        yield prod(share for share, _ in draw), [draw[distinct.index(key)][1] for key in keys]


def chance_at_rates(experiment, mechanism, transcript, rates):
    """The chance of a transcript of fixed length, where each block has its entry of `rates`."""
    chance = mpq(1)
    observations = iter(transcript)
    for block, flips in zip(experiment.schedule, rates, strict=True):
        value = truth(experiment.reading(block.context, block.port), mechanism)
        flip = mpq(flips.one_to_zero if value else flips.zero_to_one)
        for _ in range(block.repeats):
            chance *= 1 - flip if next(observations) == value else flip
    return chance


def likelihood(experiment, mechanism, transcript):
    """The chance of a transcript of fixed length."""
    return sum(
        share * chance_at_rates(experiment, mechanism, transcript, rates)
        for share, rates in drawn_rates(experiment)
    )


def least_widths(answers):
    """Distinct residual functions at each time, from the answers to all transcripts in order."""
    widths = []
    size = len(answers)
    while size:
        widths.append(len({tuple(answers[at : at + size]) for at in range(0, len(answers), size)}))
        size //= 2
    return widths


def residual_widths(controller):
    """As `least_widths`, but it steps the controller, so it takes longer transcripts."""
    queries = controller.contexts or [None]
    futures = [{} for _ in range(controller.shape.length + 1)]

    @cache
    def future(time, state):
        """A number that two states share if they answer alike after every continuation."""
        if controller.finished(state):
            outcome = tuple(controller.readout(state, query) for query in queries)
        else:
            outcome = tuple(future(time + 1, controller.step(state, bit)) for bit in (0, 1))
        return futures[time].setdefault(outcome, len(futures[time]))

    future(0, controller.initial)
    return [len(distinct) for distinct in futures]


@cache
def majority_error(repeats, flip=Fraction(1, 5)):
    wrong, right = flip.numerator, flip.denominator - flip.numerator
    ways = (
        comb(repeats, k) * wrong**k * right ** (repeats - k)
        for k in range(repeats // 2 + 1, repeats + 1)
    )
    return Fraction(sum(ways), flip.denominator**repeats)


def more_than(wrong, trials, chance):
    """The chance that more than so many of the independent trials go wrong."""
    terms = (comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(wrong + 1))
    return 1 - sum(terms)


def mean(values):
    return sum(values) / len(values)


def number(bits):
    """The lowest bit comes first."""
    return sum(bit << place for place, bit in enumerate(bits))
