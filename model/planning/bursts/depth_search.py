"""The search over each probe's observations and the depth of interleaving.

Bursts tie the probes' errors together, so the bounds of the usual search do not hold. A guess at
each depth is improved by small moves, and only a small problem is then searched in full.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, permutations
from math import comb

from ..aims import WithinBudget
from ..pools import Repeats
from .scores import BurstScores, Candidate
from .shares import Shares

_MOST_PROBES_TO_MOVE = 12
_MOST_LISTED = 1500
# A bisection ends once it knows the fewest observations to one part in so many.
_RESOLUTION = 200
_MOST_FRUITLESS_DEPTHS = 3


class DepthSearch:
    """Tries schedules at each of the `depths`, and leaves what it finds in `scores`."""

    def __init__(self, scores: BurstScores, shares: Shares, depths: Sequence[int]) -> None:
        self._scores, self._shares, self._depths = scores, shares, depths
        self._probes, self._aim = scores.goal.blocks, scores.aim

    def run(self, own: Repeats | None) -> bool:
        """Whether every choice was tried. `own` are the experiment's own observations."""
        scores = self._scores
        self._deepen(own)
        if not scores.best:
            return False
        # The plan without interleaving gets the same care, so that the gain is not overstated.
        for depth in dict.fromkeys([self._winner().depth, 1]):
            self._improve(depth)
        for depth in self._depths if self._probes <= _MOST_PROBES_TO_MOVE else ():
            scores.scored(self._winner().reads, depth)
        return self._try_all()

    def _deepen(self, own: Repeats | None) -> None:
        scores, fruitless = self._scores, 0
        for depth in self._depths:
            left_out = scores.too_large + scores.too_slow
            if isinstance(self._aim, WithinBudget):
                self._spend(int(self._aim.limit), depth)
            else:
                self._approach(depth)
            if own and sum(own) <= self._reach():
                scores.scored(own, depth)
            scores.count_state(depth)
            is_past_limits = scores.too_large + scores.too_slow > left_out
            if depth > 1 and depth not in scores.best and is_past_limits:
                return  # Deeper batches are larger still.
            fruitless = fruitless + 1 if scores.best and self._winner().depth != depth else 0
            if fruitless == _MOST_FRUITLESS_DEPTHS:
                return

    def _winner(self) -> Candidate:
        return min(self._scores.best.values(), key=self._scores.rank)

    def _reach(self) -> int:
        """The most observations that a better plan could have."""
        if self._scores.best:
            return int(self._aim.reach(self._winner().outcome))
        return self._scores.goal.most_observations

    def _guess(self, total: int, depth: int) -> Candidate | None:
        """A good way to spend so many. The longest votes are cut until the state fits."""
        scores = self._scores
        if scores.deadline.passed:
            return None
        reads = self._shares.of(total, scores.freedom.longest)

        def is_too_long(longest: int) -> bool:
            cut = tuple(min(one, longest) for one in reads)
            return scores.deadline.passed or not scores.fits(scores.candidate(cut, depth))

        if is_too_long(max(reads)):
            longest = bisect_left(range(1, max(reads)), True, key=is_too_long)
            reads = self._shares.of(total, max(longest, 1))
        return scores.scored(reads, depth)

    def _spend(self, budget: int, depth: int) -> None:
        """Without interleaving, a budget that is too large to score is halved until it is not."""
        while not self._guess(budget, depth) and depth == 1 and budget >= 2 * self._probes:
            budget //= 2

    def _approach(self, depth: int) -> None:
        """Lengthen the schedule until it meets the target, and then bisect."""
        short, long = self._probes - 1, self._reach() + 1
        is_met = is_too_large = False
        while long - short > 1 + (long // _RESOLUTION if is_met else 0):
            total = (short + long) // 2
            if not self._scores.best and not is_too_large:
                total = min(total, 2 * short + self._probes)
            found = self._guess(total, depth)
            if not found:
                long, is_too_large = total, True
            elif self._aim.admits(found.outcome):
                long, is_met = sum(found.reads), True
            elif sum(found.reads) + 2 * self._probes < total:
                return  # A limit keeps the votes from growing.
            else:
                short = total
            if is_too_large and not is_met and long - short < long / 4:
                return  # All that is left lies near a size limit, and so is slow.

    def _improve(self, depth: int) -> None:
        scores, start = self._scores, None
        if self._probes > _MOST_PROBES_TO_MOVE:
            return
        while start is not (start := scores.best.get(depth)):
            for changes in self._moves():
                reads = tuple(
                    own + changes.get(probe, 0)
                    for probe, own in enumerate(scores.best[depth].reads)
                )
                if min(reads) > 0 and sum(reads) <= self._aim.reach(scores.best[depth].outcome):
                    scores.scored(reads, depth)

    def _moves(self) -> Iterator[dict[int, int]]:
        """Changes to some probes' observations. Most votes gain only from two more."""
        for step in (-2, 2, -1, 1):
            yield from ({probe: step} for probe in range(self._probes))
        for step in (2, 1) if self._shares.has_checks else (2,):
            for giver, taker in permutations(range(self._probes), 2):
                yield {giver: -step, taker: step}

    def _try_all(self) -> bool:
        scores, reach = self._scores, self._reach()
        if comb(reach, self._probes) * len(self._depths) > _MOST_LISTED:
            return False
        for ends in combinations(range(1, reach + 1), self._probes):
            for depth in self._depths:
                scores.scored(tuple(end - start for start, end in pairwise((0, *ends))), depth)
        return not scores.too_slow
