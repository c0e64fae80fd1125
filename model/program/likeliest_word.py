"""Maximum-likelihood decisions for a group of parity checks, along its trellis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, final

import numpy as np

from ..arrays import Integers
from ..gf2 import Span, combine, dot
from .kept_counts import Count, Verdict
from .ops import Ops, W
from .verdicts import ParityChecks

_MOST_SYNDROME_BITS = 16


class _Path(NamedTuple, Generic[W]):
    """The best correction into one state of the trellis, and its `cost`, which is at most `most`.

    It flips the basis counts in `flips`, and those of each detour whose entry in `takes` is 1. A
    *detour* is the difference between two paths that merge.
    """

    flips: int
    takes: tuple[W | int, ...]
    cost: W | int
    most: int


@final
@dataclass(frozen=True, eq=False)
class LikeliestWord(Verdict):
    """Decides by the first guess of `ParityChecks`, with the cheapest correction applied.

    A correction pays for each count whose vote it contradicts. `weights[i][value]` is the price for
    count i: its log-likelihood ratio, in integers that rank the words as the true ratios do. Of
    equally cheap corrections, the one that is met first wins.

    This is Viterbi's algorithm over the counts in turn. Two corrections so far are in one *state*
    if they change the later checks alike, and then only the cheaper one is kept.
    """

    code: ParityChecks
    weights: tuple[Integers, ...]

    @property
    def counts(self) -> tuple[Count, ...]:  # type: ignore[override]
        return self.code.counts

    def wording(self) -> str:
        return "the counts' votes, with the cheapest correction along the trellis of their checks"

    @cached_property
    def cost_bits(self) -> int:
        """The width of a cost. No winner reaches the largest one, so sums may stop there."""
        code = self.code
        largest = [
            int(weights[count.start :][: count.length + 1].max())
            for count, weights in zip(self.counts, self.weights, strict=True)
        ]
        if len(code.checks) > _MOST_SYNDROME_BITS:
            return (sum(largest[check] for check in code.checks) + 1).bit_length()
        syndromes = np.arange(1 << len(code.checks))
        cheapest = np.where(syndromes, sum(largest), 0)
        for index, weight in enumerate(largest):
            own = code.rows[index] if index in code.basis else 0
            changed = sum(
                (check == index or code.rows[check] & own != 0) << place
                for place, check in enumerate(code.checks)
            )
            cheapest = np.minimum(cheapest, cheapest[syndromes ^ changed] + weight)
        return (int(cheapest.max()) + 1).bit_length()

    @cached_property
    def branches(self) -> int:
        """The size of the trellis."""
        rows, rank = self.code.rows, len(self.code.columns)
        ranks = (Span(rows[: at + 1]).rank + Span(rows[at:]).rank for at in range(len(rows)))
        return sum(1 << both - rank for both in ranks)

    def word(self, ops: Ops[W], values: Sequence[W]) -> W:
        code, detours = self.code, Span()
        votes, top = code.votes(ops, values), (1 << self.cost_bits) - 1
        paths: list[_Path[W]] = [_Path(0, (), 0, 0)]
        rows = code.rows[: code.checks[-1] + 1]  # No check covers any later count.
        for index, row in enumerate(rows[:-1]):
            weights = np.minimum(self.weights[index], top)
            weight = ops.named(f"weight{index}", ops.lookup(weights, values[index]))
            most = int(weights.max())
            if index in code.basis:
                flipped = (path._replace(flips=path.flips ^ row) for path in paths)
                paths += [_charged(ops, path, weight, most) for path in flipped]
            else:
                disagrees = code.disagrees(ops, votes, index)
                prices = (
                    ops.named(f"price{index}_to_keep", ops.select(disagrees, weight, 0)),
                    ops.named(f"price{index}_to_flip", ops.select(disagrees, 0, weight)),
                )
                paths = [_charged(ops, path, prices[dot(row, path.flips)], most) for path in paths]
            paths = self._survivors(ops, f"step{index}", paths, rows[index + 1 :], detours)

        takes_other = ops.named("takes_other", self._last_choice(ops, paths, values, votes))
        takes = _selected(ops, takes_other, paths[0], paths[1], detours)
        word = code.first_guess(ops, votes)
        for taken, detour in zip(takes, detours.basis, strict=True):
            word = ops.xor(word, ops.select(_word(ops, taken), combine(code.columns, detour), 0))
        return word

    def _survivors(
        self, ops: Ops[W], step: str, paths: list[_Path[W]], later: Sequence[int], detours: Span
    ) -> list[_Path[W]]:
        states: dict[tuple[int, ...], _Path[W]] = {}
        for path in paths:
            state = tuple(dot(row, path.flips) for row in later)
            if path.most:
                name = f"{step}_path{path.flips}"
                path = path._replace(cost=ops.named(name, _word(ops, path.cost)))
            if first := states.get(state):
                is_cheaper = ops.named(f"{step}_takes{path.flips}", ops.less(path.cost, first.cost))
                takes = _selected(ops, is_cheaper, first, path, detours)
                cost = ops.select(is_cheaper, path.cost, first.cost)
                cost = ops.named(f"{step}_best{first.flips}", cost)
                path = _Path(first.flips, takes, cost, min(first.most, path.most))
            states[state] = path
        return [self._narrowed(ops, path) for path in states.values()]

    def _narrowed(self, ops: Ops[W], path: _Path[W]) -> _Path[W]:
        if not path.most:
            return path._replace(cost=0)
        top = (1 << self.cost_bits) - 1
        cost = ops.bits(_word(ops, path.cost), 0, path.most.bit_length())
        if path.most > top:
            cost = ops.select(ops.less(cost, top + 1), ops.bits(cost, 0, self.cost_bits), top)
        return path._replace(cost=cost, most=min(path.most, top))

    def _last_choice(
        self, ops: Ops[W], paths: list[_Path[W]], values: Sequence[W], votes: Sequence[W]
    ) -> W:
        """Whether the second of the last two paths wins.

        The last check's count is the last to be ready, so it passes through one comparison and no
        sum. A constant is added to both sides, which keeps them from going below 0.
        """
        last, (straight, other) = self.code.checks[-1], paths
        count = self.counts[last]
        weights = np.minimum(self.weights[last], (1 << self.cost_bits) - 1)
        bias = (1 << int(weights.max()).bit_length()) - 1
        votes_one = np.arange(len(weights)) >= count.start + count.threshold
        if_guess_is_one = np.where(votes_one, weights, -weights)
        guessed = self.code.guessed(ops, votes, last)
        extras = bias + np.stack([-if_guess_is_one, if_guess_is_one])
        extra = ops.lookup(extras, guessed, values[last])
        return ops.less(extra, ops.subtract(ops.add(straight.cost, bias), other.cost))


def _word(ops: Ops[W], value: W | int) -> W:
    return ops.number(value) if isinstance(value, int) else value


def _charged(ops: Ops[W], path: _Path[W], price: W, most: int) -> _Path[W]:
    cost = ops.add(path.cost, price) if path.most else price
    return path._replace(cost=cost, most=path.most + most)


def _selected(
    ops: Ops[W], takes_second: W, first: _Path[W], second: _Path[W], detours: Span
) -> tuple[W | int, ...]:
    """The detours that the chosen path takes, counted from the first one's flips."""
    differences, takes = detours.add(first.flips ^ second.flips), []
    for place in range(detours.rank):
        one, other = (path.takes[place] if path.takes[place:] else 0 for path in (first, second))
        differs = differences >> place & 1
        other = other ^ differs if isinstance(other, int) else ops.xor(other, differs)
        takes.append(ops.select(takes_second, other, one))
    return tuple(takes)
