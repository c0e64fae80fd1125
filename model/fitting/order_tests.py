"""Whether an observation depends on its place in the block, or on the one before it.

Under every noise law all orders of a run's ones and zeros are equally likely, whatever its rate
and its true bit. So these tests compare each run with its own shuffles, and need no law.

Given the counts, the flips at one place are a sum of independent 0-or-1 terms. So are the flips
that follow a flip, since a run's number of them is hypergeometric. The two trends are rank sums,
whose moment generating function lies below the Gaussian's. Bennett's inequality therefore bounds
the tails of all four, at any size of capture.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from ..arrays import Floats
from ..gf2 import Bits
from .reads import count_ones


class Departure(NamedTuple):
    """By how much some sums exceed their means over the shuffles.

    `variance` is theirs over the shuffles, and `excess / scale` is the size of the effect.
    """

    excess: Floats
    variance: Floats
    scale: Floats

    @classmethod
    def of(cls, excess: Floats | float, variance: float, scale: float) -> "Departure":
        sums = np.atleast_1d(excess)
        return cls(sums, np.full(len(sums), variance), np.full(len(sums), scale))

    def plus(self, other: "Departure") -> "Departure":
        """The departure of two blocks together. The shorter one adds nothing at later places."""
        shorter, longer = sorted([self, other], key=lambda one: len(one.excess))
        total = np.array(longer)
        total[:, : len(shorter.excess)] += shorter
        return Departure(*total)

    def strongest(self) -> tuple[int, float]:
        """The sum that departs most, and minus the log of a bound on the chance that any does."""
        variance = np.maximum(self.variance, 1e-9)  # Where it is 0, so is the excess.
        ratio = np.abs(self.excess) / variance
        exponents = variance * ((1 + ratio) * np.log1p(ratio) - ratio)
        return int(exponents.argmax()), float(exponents.max() - np.log(2 * len(exponents)))


class Shuffles:
    """The runs of a block, `bits[place, row]`. A flip here differs from its run's majority."""

    def __init__(self, bits: Bits) -> None:
        self.bits, self.length = bits, len(bits)
        ones = count_ones(bits)
        self.flipped: Bits = bits ^ (2 * ones > self.length).view(np.uint8)
        self.minority = np.minimum(ones, self.length - ones)
        runs = np.bincount(self.minority)
        # `runs[i]` runs have `few[i]` flips against `many[i]`.
        self.few = np.flatnonzero(runs).astype(np.float64)
        self.many, self.runs = self.length - self.few, runs[runs > 0]
        self.flips = float(self.runs @ self.few)
        self.variance_at_a_place = float(self.runs @ (self.few * self.many)) / self.length**2


class OrderTest(ABC):
    """A test that compares some sums over the runs with their means over all shuffles."""

    name: ClassVar[str]

    @abstractmethod
    def departure(self, shuffles: Shuffles) -> Departure:
        """The sums of all runs."""

    @abstractmethod
    def by_row(self, shuffles: Shuffles, which: int) -> Floats:
        """Each run's part in the excess of one of the sums."""

    @abstractmethod
    def cause(self, which: int, size: float) -> str:
        """What that sum's departure means."""


class _Trend(OrderTest):
    @abstractmethod
    def marks(self, shuffles: Shuffles) -> Bits:
        """What may grow or fade along the block."""

    def departure(self, shuffles: Shuffles) -> Departure:
        length = shuffles.length
        places = np.linspace(-0.5, 0.5, length)
        squares = float(places @ places)
        variance = shuffles.variance_at_a_place * squares * length / (length - 1)
        excess = float(places @ _by_place(self.marks(shuffles)))
        return Departure.of(excess, variance, squares * shuffles.flips / length)

    def by_row(self, shuffles: Shuffles, which: int) -> Floats:
        places = np.linspace(-0.5, 0.5, shuffles.length)
        return np.asarray(np.einsum("i,ij->j", places, self.marks(shuffles)))


class _Decay(_Trend):
    name = "decay"

    def marks(self, shuffles: Shuffles) -> Bits:
        return shuffles.bits

    def cause(self, which: int, size: float) -> str:
        old, new = (1, 0) if size < 0 else (0, 1)
        return (
            f"later observations read {new} more often than earlier ones, by {abs(size):.1%} of "
            f"the flip rate, as when a {old} decays to {new}"
        )


class _Drift(_Trend):
    name = "drift"

    def marks(self, shuffles: Shuffles) -> Bits:
        return shuffles.flipped

    def cause(self, which: int, size: float) -> str:
        verb = "falls" if size < 0 else "rises"
        return (
            f"the flip rate {verb} from the first place to the last, by {abs(size):.1%} of its mean"
        )


class _OddPlace(OrderTest):
    name = "place"

    def departure(self, shuffles: Shuffles) -> Departure:
        mean = shuffles.flips / shuffles.length
        excess = _by_place(shuffles.flipped) - mean
        return Departure.of(excess, shuffles.variance_at_a_place, mean)

    def by_row(self, shuffles: Shuffles, which: int) -> Floats:
        return np.asarray(shuffles.flipped[which] - shuffles.minority / shuffles.length)

    def cause(self, which: int, size: float) -> str:
        more = "less" if size < 0 else "more"
        return f"read number {which + 1:,} flips {abs(size):.1%} {more} often than the mean read"


class _Persistence(OrderTest):
    name = "bursts"

    def departure(self, shuffles: Shuffles) -> Departure:
        few, many, length = shuffles.few, shuffles.many, shuffles.length
        pairs = np.count_nonzero(shuffles.flipped[1:] & shuffles.flipped[:-1])
        means = few * (few - 1) / length
        variance = shuffles.runs @ (means * many * (many + 1)) / (length * (length - 1))
        scale = shuffles.variance_at_a_place * length
        return Departure.of(float(pairs - shuffles.runs @ means), float(variance), scale)

    def by_row(self, shuffles: Shuffles, which: int) -> Floats:
        pairs = count_ones(shuffles.flipped[1:] & shuffles.flipped[:-1])
        return np.asarray(pairs - shuffles.minority * (shuffles.minority - 1) / shuffles.length)

    def cause(self, which: int, size: float) -> str:
        habit = "avoid each other" if size < 0 else "come in bursts, or the value changes and stays"
        return f"an observation depends on the one before (correlation {size:.2g}): flips {habit}"


ORDER_TESTS = (_Decay(), _Drift(), _OddPlace(), _Persistence())


def _by_place(marks: Bits) -> Floats:
    return np.asarray(marks.sum(axis=1, dtype=np.uint32), np.float64)
