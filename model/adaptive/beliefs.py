"""All that a part can come to believe when its blocks may be read in any order."""

from collections.abc import Iterator, Sequence
from math import comb, lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..parts.part import Part, PricedChoice, Read, best_words
from ..parts.world import Mass, World
from ..progress import progress

MAX_DEPTH = 1000


def _cancels(read: Read, depth: int) -> bool:
    """Whether a one and a zero leave everything as it was. Under a cap they use up repeats."""
    return read.cancels and (read.repeats or depth) >= depth


def most_reads(part: Part, depth: int) -> int:
    """The most observations, up to `depth`, that the blocks' own caps allow."""
    return min(depth, sum(read.repeats or depth for read in part.reads))


def reach(part: Part, depth: int, size: int) -> int:
    """The most observations, up to `depth`, whose beliefs can be listed in about `size` numbers."""
    times = np.arange(min(most_reads(part, depth), MAX_DEPTH) + 1)
    orders = sum(read.noise.levels for read in part.reads if read.names)
    with np.errstate(over="ignore"):
        beliefs = np.minimum(float(orders) ** times, size)
    for read in (read for read in part.reads if not read.names):
        if _cancels(read, depth):
            own = [1, *[2] * (len(times) - 1)]
        else:
            counts = times[: (read.repeats or depth) + 1].tolist()
            own = [min(comb(count + read.noise.levels - 1, count), size) for count in counts]
        beliefs = np.minimum(np.convolve(beliefs, own)[: len(times)], size)
    moves, listed = sum(read.noise.levels for read in part.reads), beliefs.cumsum()
    width = World(part, keeps_draws=True).width(0)
    return int((listed * (width + moves) + listed.cumsum() * moves <= size).sum()) - 1


class Beliefs:
    """The beliefs that up to `depth` observations can lead to, and the moves between them.

    They are numbered by the fewest observations that lead to them, so the first `within[t]` are
    those within t observations. A belief is a mass of integers, whose sum is in `totals`. `words`
    has its best answer, and `losses` what that costs, times `price_scale`.

    A *move* is a block together with the level that it shows, and `starts` has each block's first
    move. A move leads to `successors[belief, move]`, whose mass must then be multiplied by
    `factors[belief, move]` over `scale`. `is_open[belief, block]` is false where the block has
    reached its cap.
    """

    def __init__(self, part: Part, choices: Sequence[PricedChoice], depth: int) -> None:
        self.part, self.depth = part, depth
        self._world = World(part, keeps_draws=True)
        self._likelihoods = [self._world.likelihoods(at) for at in range(len(part.reads))]
        self._decay = [self._world.decay(at) for at in range(len(part.reads))]
        scales = [a[1] * b[1] for a, b in zip(self._likelihoods, self._decay, strict=True)]
        self.scale = lcm(*scales)
        sizes = [read.noise.levels for read in part.reads]
        self.starts = np.cumsum([0, *sizes[:-1]])
        self._blocks = np.repeat(np.arange(len(sizes)), sizes)
        self._outward = np.array([self.scale // one for one in scales], object)[self._blocks]
        self._inward = self._outward * [self._both(block) for block in self._blocks.tolist()]

        masses, successors, is_open = zip(*self._layers(), strict=True)
        self.within = np.cumsum(list(map(len, masses))).tolist()
        self.successors, self.is_open = np.concatenate(successors), np.concatenate(is_open)
        is_inward = self.successors < np.arange(len(self.successors))[:, None]
        self.factors = np.where(is_inward, self._inward, self._outward)
        by_case = np.concatenate(masses)
        self.totals = by_case.sum(axis=1)
        self.losses, self.words, self.price_scale = best_words(choices, by_case)

    def _both(self, block: int) -> int:
        """The weight of a one and a zero. Where they cancel, it is the same in all cases."""
        return int(self._likelihoods[block][0][:2].prod(axis=0).flat[0])

    def _layers(self) -> Iterator[tuple[Mass, NDArray[Any], NDArray[np.bool_]]]:
        """For each number of observations: the new masses by case, and their moves."""
        cases, reads = len(self.part.prior), self.part.reads
        caps = np.array([read.repeats or self.depth for read in reads])
        mass, taken = self._first_mass(), np.zeros((1, len(reads)), np.int64)
        keys, numbers = np.zeros(1, object), {0: 0}
        for _ in progress(range(self.depth), "beliefs"):
            is_open, known = taken < caps, len(numbers)
            is_move = is_open[:, self._blocks]
            successors = np.zeros(is_move.shape, np.int64)
            later = self._later_keys(keys)[is_move]
            successors[is_move] = [numbers.setdefault(key, len(numbers)) for key in later.tolist()]
            yield mass.reshape(len(mass), cases, -1).sum(axis=2), successors, is_open

            found, firsts = np.unique(successors[is_move], return_index=True)
            firsts = firsts[found >= known]
            parents, moves = np.argwhere(is_move)[firsts].T
            keys, mass, taken = later[firsts], mass[parents], taken[parents]
            taken[np.arange(len(moves)), self._blocks[moves]] += 1
            for block, start in enumerate(self.starts):
                rows = self._blocks[moves] == block
                weighed = mass[rows] * self._likelihoods[block][0][moves[rows] - start]
                mass[rows] = self._decay[block][0](weighed)
        by_case = mass.reshape(len(mass), cases, -1).sum(axis=2)
        yield by_case, np.zeros((0, len(self._blocks)), np.int64), np.zeros((0, len(reads)), bool)

    def _first_mass(self) -> Mass:
        shares = self._world.shares()
        scale = lcm(*(share.denominator for share in shares))
        weights = np.array([int(share * scale) for share in shares], object)
        first: Mass = self._world.start(self.part.prior)[0] * weights.reshape(self._world.draws)
        return first

    def _later_keys(self, keys: NDArray[Any]) -> NDArray[Any]:
        """By move, a number that is the same wherever the observations so far come to the same.

        It has a digit for each count. Under decay the order matters, so above those digits is a
        list of the moves that can change an unknown.
        """
        radix, digit, columns = 2 * self.depth + 1, 1, []
        for read in self.part.reads:
            if _cancels(read, self.depth):
                columns += [keys - digit, keys + digit]
                digit *= radix
            else:
                columns += [keys + digit * radix**level for level in range(read.noise.levels)]
                digit *= radix**read.noise.levels
        for move, block in enumerate(self._blocks):
            if self.part.reads[block].names:
                history = (keys + digit // 2) // digit
                columns[move] = keys + (history * len(columns) + move + 1) * digit
        return np.stack(columns, axis=1)

    def chances(self) -> tuple[Floats, Floats]:
        """In floating point: each belief's loss, and the chance of each move given its block."""
        totals = np.maximum(self.totals, 1)
        later = self.factors * self.totals[self.successors]
        moves = later / (totals[: len(later), None] * self.scale)
        return (self.losses / (totals * self.price_scale)).astype(float), moves.astype(float)
