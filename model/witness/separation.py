"""Telling two mechanisms apart: the cheapest probe, and how often to read it through noise."""

import itertools
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any

from .. import fields
from ..errors import ExperimentError, InputError, LimitError
from ..experiment import Experiment, Number
from ..experiment.noise import Noise
from ..experiment.readings import Reading
from ..gf2 import set_bits
from ..notation import at_least_text
from ..progress import progress
from .choice import Objective
from .probes import PricedProbe, all_probes, block_readings, noise_of

MAX_WITNESS_REPEATS = 250_000
_MAX_ERROR_BITS = 1 << 22
_INTERPOLATIONS = 6

Mechanism = int | Iterable[str]
"""The unknowns that are 1, or an integer whose bit i is unknown i."""


@dataclass(frozen=True)
class SeparatingVote:
    """A vote on one probe that tells two mechanisms apart.

    Read `repeats` times, and take `threshold` ones or more for a true 1.

    `error` is the mean over the two mechanisms, and `worst_error` the larger.
    """

    repeats: int
    threshold: int
    error: Fraction
    worst_error: Fraction


@dataclass(frozen=True)
class Separation:
    """The blocks of the schedule that separate two mechanisms, and the cheapest probe that does."""

    mechanisms: tuple[int, int]
    blocks: tuple[int, ...]
    probe: PricedProbe | None
    vote: SeparatingVote | None
    objective: Objective = "identification"


def separate(
    experiment: Experiment, first: Mechanism, second: Mechanism, error: Number | None = None
) -> Separation:
    """With an `error` budget, the probe is the one whose fewest repeats cost the least."""
    pair = _read_mechanism(experiment, first), _read_mechanism(experiment, second)
    budget = None if error is None else _read_budget(error)

    def differs(reading: Reading) -> bool:
        return reading.value(pair[0]) != reading.value(pair[1])

    readings = block_readings(experiment, experiment.schedule)
    blocks = tuple(index for index, reading in enumerate(readings) if differs(reading))
    probes = [probe for probe in all_probes(experiment) if differs(probe.reading)]
    if budget is None or not probes:
        return Separation(pair, blocks, min(probes, key=lambda one: one.cost, default=None), None)
    if cause := _why_no_vote(experiment, pair, probes):
        raise ExperimentError(
            f"the repeats for an error are those of an even vote on one-bit readings, but {cause}; "
            "leave out `error` to get the probe, and let `tallygate plan` choose the repeats"
        )
    votes = _reachable_votes(set(map(noise_of, probes)), budget)
    probes = [probe for probe in probes if noise_of(probe) in votes]
    probe = min(probes, key=lambda one: one.cost * votes[noise_of(one)].repeats)
    return Separation(pair, blocks, probe, votes[noise_of(probe)])


def _why_no_vote(
    experiment: Experiment, pair: tuple[int, int], probes: Iterable[PricedProbe]
) -> str | None:
    """What in the experiment makes a plain vote the wrong model for these probes, if anything."""
    odds = {at: chance / (1 - chance) for at, chance in experiment.prior.chances.items()}
    first, second = (prod(odds.get(at, Fraction(1)) for at in set_bits(one)) for one in pair)
    if first != second:
        return "[prior] makes one of these mechanisms likelier than the other"
    loss = experiment.loss
    if loss.miss != loss.false_alarm or loss.unsure is not None or loss.observation is not None:
        return "[loss] prices more than the chance of an error"
    for probe in probes:
        where = f"port {probe.port} at context {probe.context}"
        if noise_of(probe).is_soft:
            return f"the noise of {where} has levels"
        for at in set_bits(probe.reading.named):
            if at in experiment.decay:
                return f"{where} reads {experiment.unknowns[at]}, which decays"
    return None


def _reachable_votes(noises: Collection[Noise], budget: Fraction) -> dict[Noise, SeparatingVote]:
    """Leaves out a noise whose error never falls that far, unless that is so for all."""
    best = min(noises, key=lambda noise: noise.error_floor)
    reachable = [noise for noise in noises if noise.error_floor < budget] or [best]
    return {noise: fewest_repeats(noise, budget) for noise in reachable}


def fewest_repeats(noise: Number | Noise, error: Number) -> SeparatingVote:
    """The fewest observations of one probe whose Bayes decision errs at most `error`."""
    from gmpy2 import log

    from ..risks.block_errors import vote_errors  # Late: `check` starts without it.
    from ..risks.exact import to_fraction

    rates, budget = Noise.parse(noise), _read_budget(error)
    if rates.is_soft:
        raise ExperimentError("a vote needs one-bit observations, and the noise has levels")
    if budget <= rates.error_floor:
        raise LimitError(
            f"no number of repeats errs {at_least_text(rates.error_floor, 3)} or less, since under "
            "this noise some probes are coin tosses; allow a larger error"
        )
    bits = rates.scale.bit_length() * len(rates.mixture)
    limit = min(MAX_WITNESS_REPEATS, _MAX_ERROR_BITS // bits)

    def mean_error(repeats: int) -> Any:
        return vote_errors(rates, repeats).mean

    # Another observation never harms a Bayes decision, so the error only falls.
    too_few, repeats = 0, 1
    while mean_error(repeats) > budget:
        if repeats == limit:
            raise LimitError(
                f"that error takes more than the limit of {limit:,} repeats where the noise is "
                f"{rates}; allow a larger error"
            )
        too_few, repeats = repeats, min(2 * repeats, limit)
    for sums in progress(itertools.count(), "exact sums"):
        if repeats - too_few == 1:
            break
        # Its logarithm falls almost in a line, so a few exact sums do the work of a bisection.
        # Under a spread it bends, and a bisection takes over.
        high, low = mean_error(too_few), mean_error(repeats)
        is_straight = sums < _INTERPOLATIONS and log(high / low)
        share = log(high / budget) / log(high / low) if is_straight else 0.5
        guess = too_few + 1 + int(share * (repeats - too_few - 2))
        too_few, repeats = (guess, repeats) if mean_error(guess) > budget else (too_few, guess)
    errors = vote_errors(rates, repeats)
    mean, worst = to_fraction(errors.mean), to_fraction(max(errors))
    return SeparatingVote(repeats, rates.vote(repeats)[1], mean, worst)


def _read_budget(error: Number) -> Fraction:
    budget = fields.exact_number(error, "the error budget", fields.MAX_RISK_DIGITS)
    if not 0 < budget < 1:
        raise InputError(f"the error budget is {fields.show(error)}; it must lie between 0 and 1")
    return budget


def _read_mechanism(experiment: Experiment, mechanism: Mechanism) -> int:
    count = len(experiment.unknowns)
    if isinstance(mechanism, int):
        if not 0 <= mechanism < 1 << count:
            raise InputError(f"a mechanism is a number of at most {count} bits, one an unknown")
        return mechanism
    places = {name: place for place, name in enumerate(experiment.unknowns)}
    names = [mechanism] if isinstance(mechanism, str) else mechanism
    ones = {fields.member(name, "mechanism", places, "one of the unknowns") for name in names}
    return sum(1 << places[name] for name in ones)
