"""Decision diagrams in floating point, while they are searched for."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..parts.part import Part, PricedChoice
from ..parts.world import World

ENDING = -1


def settled(values: Floats) -> Floats:
    """Without the last digits, which differ by machine, so that every machine chooses alike."""
    return values.astype(np.float32)


class Stakes:
    """What a part's reads show and its answers cost. Nothing in it may decay.

    A *mass* has a weight for each hidden state: a case, and the rates that its spread cells drew.
    `likelihoods[block, level]` is a mass, which is 0 for a level that the block lacks.
    """

    def __init__(
        self, part: Part, choices: Sequence[PricedChoice], prices: Sequence[Fraction]
    ) -> None:
        world = World(part, is_exact=False, keeps_draws=True)
        shares = np.array(world.shares(), float)
        self.prior: Floats = np.outer(np.array(part.prior, float), shares).ravel()
        self.prices = np.array(prices, float)
        self.levels = [read.noise.levels for read in part.reads]
        self.likelihoods = np.zeros((len(prices), max(self.levels), len(self.prior)))
        for block, levels in enumerate(self.levels):
            rows = world.likelihoods(block)[0] * np.ones(world.draws)
            self.likelihoods[block, :levels] = rows.reshape(levels, -1)
        self._answers = [one.answers for one in choices]
        self._losses = [_by_case(one).repeat(len(shares), axis=1) for one in choices]

    def endings(self, masses: Floats) -> dict[int, Floats]:
        """The best words for these masses, each with its loss in every hidden state."""
        picks = np.transpose([settled(masses @ one.T).argmin(axis=1) for one in self._losses])
        found = {}
        for row in np.unique(picks, axis=0).tolist():
            word = sum(own[pick] for own, pick in zip(self._answers, row, strict=True))
            found[word] = np.sum(
                [own[pick] for own, pick in zip(self._losses, row, strict=True)], 0
            )
        return found

    def stopping_losses(self, masses: Floats) -> Floats:
        losses: Floats = np.sum([(masses @ one.T).min(axis=1) for one in self._losses], axis=0)
        return losses

    def after(self, masses: Floats) -> Floats:
        """A row for each mass, block and level."""
        return (masses[:, None, None] * self.likelihoods).reshape(-1, masses.shape[1])

    def best_reads(
        self, masses: Floats, losses: Floats, is_allowed: NDArray[np.bool_]
    ) -> tuple[Integers, Integers]:
        """For each mass, the best block to read, and the best node to go on to after each level."""
        nodes, shape = np.flatnonzero(is_allowed), (len(masses), *self.likelihoods.shape[:2])
        scores = settled(self.after(masses) @ losses[nodes].T)
        picks = scores.argmin(axis=1)
        totals = scores[np.arange(len(picks)), picks].reshape(shape).sum(axis=2, dtype=float)
        blocks = settled(totals + masses.sum(axis=1)[:, None] * self.prices).argmin(axis=1)
        return blocks, nodes[picks.reshape(shape)[np.arange(len(masses)), blocks]]

    def reading_losses(self, blocks: Integers, later: Floats) -> Floats:
        """By hidden state, the loss of reading `blocks[i]` and going on to `later[i, level]`."""
        losses: Floats = (self.likelihoods[blocks] * later).sum(axis=1) + self.prices[blocks, None]
        return losses


def _by_case(choice: PricedChoice) -> Floats:
    """What each answer costs in each case."""
    truths = np.array(choice.truths, object)
    at_stake = np.where(truths != 0, float(choice.prices[1]), float(choice.prices[0]))
    rows = [at_stake * (truths != answer) for answer in sorted(set(choice.truths))]
    if choice.unsure is not None:
        rows.append(np.full(len(truths), float(choice.unsure)))
    return np.array(rows, float)


class Network(NamedTuple):
    """Node i reads `blocks[i]` and goes on to `edges[i, level]`, or is an `ENDING` with `words[i]`.

    `losses[i]` is what is yet to be lost from there in each hidden state, and `heights[i]` the most
    observations that are yet to be taken.
    """

    blocks: Integers
    edges: Integers
    words: list[int]
    losses: Floats
    heights: Integers

    def joined(self, other: "Network") -> "Network":
        """With more nodes, whose edges count from the first of these."""
        return Network(
            np.r_[self.blocks, other.blocks],
            np.r_[self.edges, other.edges],
            self.words + other.words,
            np.r_[self.losses, other.losses],
            np.r_[self.heights, other.heights],
        )

    def with_endings(self, stakes: Stakes, masses: Floats) -> "Network":
        """With the best ending for each of these masses."""
        known = {self.words[at] for at in np.flatnonzero(self.blocks == ENDING).tolist()}
        new = {word: loss for word, loss in stakes.endings(masses).items() if word not in known}
        if not new:
            return self
        zeros = np.zeros(len(new), np.int64)
        edges = np.zeros((len(new), self.edges.shape[1]), np.int64)
        return self.joined(Network(zeros + ENDING, edges, [*new], np.array([*new.values()]), zeros))

    def under(self, root: int, *, keeps_endings: bool = True) -> "Network":
        """The nodes that `root` leads to, by rising height, so that it comes last."""
        is_kept, reached = (self.blocks == ENDING) & keeps_endings, np.array([root])
        while len(reached):
            is_kept[reached] = True
            reached = np.unique(self.edges[reached])
            reached = reached[~is_kept[reached]]
        kept = np.flatnonzero(is_kept)
        kept = kept[np.argsort(self.heights[kept], kind="stable")]
        numbers = np.zeros(len(is_kept), np.int64)
        numbers[kept] = np.arange(len(kept))
        return Network(
            self.blocks[kept],
            numbers[self.edges[kept]],
            [self.words[at] for at in kept.tolist()],
            self.losses[kept],
            self.heights[kept],
        )

    @property
    def reads(self) -> Integers:
        """The nodes that are no endings."""
        return np.flatnonzero(self.blocks != ENDING)

    def listed(self, levels: Sequence[int]) -> list[tuple[int, tuple[int, ...]]]:
        """The result of `under` in the form that `reading_rule` takes."""
        endings = len(self.blocks) - len(self.reads)
        names = [~word for word in self.words[:endings]] + list(range(len(self.reads)))
        pairs = zip(self.blocks[endings:].tolist(), self.edges[endings:].tolist(), strict=True)
        return [(block, tuple(names[at] for at in own[: levels[block]])) for block, own in pairs]
