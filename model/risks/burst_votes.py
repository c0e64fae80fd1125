"""Votes that take turns under bursts, or one vote alone.

The bursts tie the votes together, so their counts of misread observations are followed jointly, in
a table with an axis for each vote. Counts that are sure to end right share one entry, and so do
those that are already wrong.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from ..errors import LimitError
from ..experiment.noise import Flips, Noise
from ..progress import progress
from .burst_passage import BurstPassage, Matrix, PassageCase, idle_passage
from .transfer import check_push_size
from .true_noise import Bursts, ObservationLaw

MAX_INTERLEAVED_WORK = 1 << 24
# A step over a small table takes as long as one over so many more entries.
_STEP_OVERHEAD = 16
_BITS_AN_ENTRY = 4096


class TimedVote(NamedTuple):
    """It decides 1 if `threshold` or more of the observations at these `times` are ones.

    `noise` is the true noise outside a burst. If it `must_be_right`, the runs in which it errs are
    left out.
    """

    times: tuple[int, ...]
    threshold: int
    noise: Noise
    must_be_right: bool

    def margin(self, value: int) -> int:
        """How many misread observations make it err on this true value."""
        return len(self.times) + 1 - self.threshold if value else self.threshold

    def counts(self, value: int, seen: int) -> range:
        """The numbers of misread observations that must be told apart after so many."""
        harmless = self.margin(value) - 1
        lowest = max(0, harmless - (len(self.times) - seen))
        return range(lowest, min(seen, harmless + (not self.must_be_right)) + 1)

    def cases(self, bursts: Bursts) -> list[tuple[Fraction, Flips, int]]:
        """The chance of each drawn rate and true value. If both values fare alike, 0 serves."""
        is_even = self.noise.symmetric and bursts.bad.symmetric and self.margin(0) == self.margin(1)
        values = (0,) if is_even else (0, 1)
        mixture = self.noise.mixture
        return [(share / len(values), flips, value) for share, flips in mixture for value in values]


def _turns(votes: Sequence[TimedVote]) -> list[tuple[int, int, int]]:
    """In order: each observation's time, its vote, and how many that vote has seen after it."""
    return sorted(
        (time, place, seen)
        for place, vote in enumerate(votes)
        for seen, time in enumerate(vote.times, 1)
    )


def check_passage_size(votes: Sequence[TimedVote], bursts: Bursts, most_work: int) -> None:
    """Raises `LimitError` if the votes would take over `most_work` steps on one entry each."""
    bits = sum(
        len(vote.times) * (vote.noise.scale * bursts.moves.scale).bit_length() for vote in votes
    )
    if len(votes) == 1:
        check_push_size(4 * len(votes[0].times), len(votes[0].times), bits)
        return
    sizes, entries, work = [1] * len(votes), 1, 0
    for _, place, seen in _turns(votes):
        size = len(votes[place].counts(0, seen))
        entries, sizes[place] = entries // sizes[place] * size, size
        work += entries + _STEP_OVERHEAD
    work *= prod(len(vote.cases(bursts)) for vote in votes)
    work += work * bits // _BITS_AN_ENTRY
    if work > most_work:
        raise LimitError(
            f"under bursts, {len(votes):,} votes that take turns need about "
            f"2^{work.bit_length()} steps, and the limit is {most_work:,}; simulate it instead"
        )


@lru_cache(maxsize=1024)
def votes_passage(votes: tuple[TimedVote, ...], bursts: Bursts) -> BurstPassage:
    """From time 0 to just after the votes' last observation. Decision i is that of `votes[i]`."""
    cases = product(*(vote.cases(bursts) for vote in votes))
    return BurstPassage([_one_case(votes, case, bursts) for case in progress(cases, "cases")])


def _one_case(
    votes: Sequence[TimedVote], case: Sequence[tuple[Fraction, Flips, int]], bursts: Bursts
) -> PassageCase:
    shares, rates, values = zip(*case, strict=True)
    laws = [ObservationLaw.of(flips, bursts) for flips in rates]
    table: Matrix = np.eye(2, dtype=object)
    sizes, now, scale = [1] * len(votes), 0, 1
    for time, place, seen in progress(_turns(votes), "observations"):
        vote, value, gap = votes[place], values[place], idle_passage(time - now, bursts)
        right, misread = gap.ways[0] @ laws[place].weights[value, [value, 1 - value]]
        table = table.reshape(prod(sizes[:place]), sizes[place], -1, 2)
        table = _counted(table @ right, table @ misread, vote, value, seen)
        sizes[place] = table.shape[1]
        now, scale = time + 1, scale * gap.scale * laws[place].scale

    # Each axis now has an entry for a right decision, and perhaps one for a wrong decision.
    masks = product(*([0, 1 << place][:size] for place, size in enumerate(sizes)))
    ways = dict(zip(map(sum, masks), table.reshape(-1, 2, 2), strict=True))
    return PassageCase(Fraction(prod(shares)), scale, ways)


def _counted(right: Matrix, misread: Matrix, vote: TimedVote, value: int, seen: int) -> Matrix:
    """The table after one more observation, from its parts where that is right and misread."""
    table = np.concatenate([right[:, :1], right[:, 1:] + misread[:, :-1], misread[:, -1:]], axis=1)
    before, after = vote.counts(value, seen - 1), vote.counts(value, seen)
    if after.stop == before.stop:
        if not vote.must_be_right:
            table[:, -2] += table[:, -1]
        table = table[:, :-1]
    if after.start > before.start:
        table[:, 1] += table[:, 0]
        table = table[:, 1:]
    return table
