"""Which estimator, with what effort, should score best on a shape within a budget of FLOPs.

The score is whestbench's: the last layer's mean squared error times the share of the budget that
was spent, where the first tenth is free. An estimator's *worth* is the number of samples from part
of a design that would give its error. The corrected chains are not on offer: at their cost, the
sampler is several times better.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import LimitError
from . import design
from .chain import chain_flops
from .kerdock import DEFAULT_SAMPLES, LEAST_BASES, most_flops
from .monte_carlo import sample_flops
from .networks import MAX_SAMPLES
from .strassen import MAX_LEVELS

FREE_SHARE = 0.1
# Every round of whestbench has allowed about this many plain samples.
_BUDGET_SAMPLES = 1 << 16

# Rough constants from random networks; bench/moments_shapes.py tests the choices that they lead to.
_MONTE_CARLO_WORTH = 0.3
_WHOLE_DESIGN_SAVING = 0.4
_RESCALED_CHAIN_WORTH, _PLAIN_CHAIN_WORTH = 0.55, 0.22  # Times width² / (depth - 1).


class Offer(NamedTuple):
    """A method with its settings, the most that it costs, and its worth."""

    name: str
    samples: int | None
    strassen: int
    flops: int
    worth: float


def default_budget(width: int, depth: int) -> int:
    return _BUDGET_SAMPLES * sample_flops(width, depth)


def best_offer(width: int, depth: int, budget: int, with_chain: bool) -> Offer:
    offers = list(_sampler_offers(width, depth, budget))
    if with_chain:
        offers += _chain_offers(width, depth, budget)
    affordable = [offer for offer in offers if offer.flops <= budget]
    if not affordable:
        least = min(offer.flops for offer in offers)
        raise LimitError(f"`budget` must be at least {least:,} FLOPs for this network")
    return min(affordable, key=lambda offer: max(FREE_SHARE, offer.flops / budget) / offer.worth)


def _sampler_offers(width: int, depth: int, budget: int) -> Iterator[Offer]:
    # Past the free share, more samples cost no score and give less error.
    cost = sample_flops(width, depth)
    samples = min(max(2, budget // cost), MAX_SAMPLES)
    yield Offer("monte-carlo", samples, 0, samples * cost, samples * _MONTE_CARLO_WORTH)

    whole = _design_samples(width)
    # Held neurons make a run cheaper than its bound, so aim well past the free share.
    wanted = max(DEFAULT_SAMPLES, _samples_within(width, depth, 2 * FREE_SHARE * budget))
    samples = min(math.ceil(wanted / whole) * whole, _samples_within(width, depth, budget))
    if samples > whole:
        samples -= samples % whole
    yield _kerdock_offer(width, depth, samples)


def _chain_offers(width: int, depth: int, budget: int) -> Iterator[Offer]:
    flops = chain_flops(width, depth)
    if depth == 1:  # The chain is exact.
        yield Offer("plain", None, 0, flops, math.inf)
        return
    scale = width * width / (depth - 1)
    yield Offer("plain", None, 0, flops, _PLAIN_CHAIN_WORTH * scale)
    samples = _samples_within(width, depth, 1.2 * FREE_SHARE * budget - flops)
    sampler = _kerdock_offer(width, depth, samples)
    # This share of the noise lies in the factor that rescales the chain, so the blend keeps it.
    kept = min(1, 2 * depth / width)
    error = kept / sampler.worth + (1 - kept) / (sampler.worth + _RESCALED_CHAIN_WORTH * scale)
    yield sampler._replace(name="blend", flops=sampler.flops + flops, worth=1 / error)


def _kerdock_offer(width: int, depth: int, samples: int) -> Offer:
    whole, levels = _design_samples(width), _strassen_levels(width)
    worth = samples / (1 - _WHOLE_DESIGN_SAVING * min(1, samples / whole))
    return Offer("kerdock", samples, levels, most_flops(width, depth, samples, levels), worth)


def _samples_within(width: int, depth: int, flops: float) -> int:
    """The samples of as many bases as surely fit in `flops`, but no fewer than a run needs."""
    per_basis, levels = 2 * design.padded_dimension(width), _strassen_levels(width)
    sizes = range(LEAST_BASES * per_basis, MAX_SAMPLES, per_basis)
    fitting = bisect_right(sizes, flops, key=lambda size: most_flops(width, depth, size, levels))
    return sizes[max(0, fitting - 1)]


def _design_samples(width: int) -> int:
    return design.design_samples(design.padded_dimension(width))


def _strassen_levels(width: int) -> int:
    """Halve down to sides of 16. The widest networks would need gigabytes for that many levels."""
    return min(max(0, width.bit_length() - 5), MAX_LEVELS if width <= 1024 else 2)
