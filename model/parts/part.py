"""A part: some hidden bits, the blocks that read them, and what is to be decided about them.

Nothing here says where the part lies in its experiment, so equal parts are solved once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..experiment.noise import Flips, Noise
from ..program.rule import Rule


class Read(NamedTuple):
    """A block as its part sees it. `values[case][drift]` is what its probe reads before noise.

    Bit i of a *drift* says that the part's decaying unknown i differs from its first value, and
    `names` lists the decaying unknowns that this probe names. Blocks with the same `cell` share a
    spread's drawn rate. `price` is that of one observation, or None if the block may not end early
    to save it.
    """

    values: tuple[tuple[int, ...], ...]
    noise: Noise
    repeats: int | None
    lead: int | None
    price: Fraction | None
    names: tuple[int, ...]
    cell: int

    @property
    def cancels(self) -> bool:
        """Whether observing a one and a zero leaves every belief as it was."""
        return self.noise.symmetric and not self.noise.varies and not self.names


class Decaying(NamedTuple):
    """An unknown's chances to change, and its first value in each case."""

    rates: Flips
    first: tuple[int, ...]


@dataclass(frozen=True)
class Part:
    """Hidden bits that are independent of all others, and the blocks that read them.

    A *case* is one value of the hidden bits at the start, and `prior` has each case's chance. If
    the first block reads an XOR, its value is the lowest bit of the case.
    """

    prior: tuple[Fraction, ...]
    decay: tuple[Decaying, ...]
    reads: tuple[Read, ...]

    @property
    def is_one_bit(self) -> bool:
        """Whether it is one hidden bit that one block reads."""
        return len(self.prior) == 2 and len(self.reads) == 1


class BlindAnswer(NamedTuple):
    """The best answer if nothing is read, and its expected loss."""

    loss: Fraction
    answer: int


class PricedChoice(NamedTuple):
    """One answer that a part must give, as some bits of the part's *word* of outputs.

    `truths` has the right answer in each case. A wrong one costs `prices[0]` where the truth is 0,
    and otherwise `prices[1]`. The answer `flags` leaves it open, at the price `unsure`.
    """

    truths: tuple[int, ...]
    prices: tuple[Fraction, Fraction]
    unsure: Fraction | None = None
    flags: int = 0

    @property
    def answers(self) -> list[int]:
        """Of answers that cost the same, the earliest is given."""
        return sorted(set(self.truths)) + ([] if self.unsure is None else [self.flags])

    def losses(self, masses: NDArray[Any], scale: int = 1) -> NDArray[Any]:
        """By row of `masses[row, case]`, what each answer costs, times `scale`."""

        def scaled(price: Fraction) -> Fraction | int:
            return int(price * scale) if (price * scale).denominator == 1 else price * scale

        truths = np.array(self.truths, object)
        at_stake = [
            masses[:, truths == truth].sum(axis=1) * scaled(self.prices[truth != 0])
            for truth in sorted(set(self.truths))
        ]
        total = sum(at_stake)
        losses = [total - saved for saved in at_stake]
        if self.unsure is not None:
            losses.append(masses.sum(axis=1) * scaled(self.unsure))
        return np.stack(losses, axis=1)

    def best(self, masses: NDArray[Any], scale: int) -> tuple[NDArray[Any], Integers]:
        """By row, the least loss times `scale`, and the answer that has it."""
        losses = self.losses(masses, scale)
        return losses.min(axis=1), np.array(self.answers, object)[losses.argmin(axis=1)]

    def by_prior(self, part: Part) -> BlindAnswer:
        losses, answers = self.best(np.array([part.prior], object), 1)
        return BlindAnswer(losses[0], answers[0])


def best_words(
    choices: Sequence[PricedChoice], masses: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any], int]:
    """For each row of `masses[row, case]`, the least loss of all the choices, and its word.

    The losses are multiplied by the third result, a scale that makes every price a whole number.
    """
    prices = (price for one in choices for price in (*one.prices, one.unsure or Fraction(1)))
    scale = lcm(*(price.denominator for price in prices))
    losses, words = zip(*(choice.best(masses, scale) for choice in choices), strict=True)
    return np.sum(losses, axis=0), np.sum(words, axis=0), scale


class Solution(NamedTuple):
    """A rule for each block of a part, and the word that they answer with.

    The word starts as `constant`, and the last rule's decision i flips `words[i]` in it. For a rule
    that is not exact, `log_loss` is the logarithm of its expected loss, and `log_least` that of a
    loss which no rule can beat.
    """

    rules: tuple[Rule, ...]
    words: tuple[int, ...]
    constant: int = 0
    log_loss: float | None = None
    log_least: float | None = None
