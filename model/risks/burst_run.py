"""A run under bursts as a row of passages.

It is cut wherever none of the votes that matter to an event is under way. So only votes that take
turns with each other are worked out together, however many follow them.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import accumulate

from ..compile.factors import Factors
from ..experiment.noise import Noise
from ..program.rules import Lead
from .burst_passage import BurstPassage, LeadPassage, idle_passage
from .burst_votes import TimedVote, check_passage_size, votes_passage
from .true_noise import Bursts

# A passage, and the places of those of its groups whose decisions matter.
_Piece = tuple[BurstPassage, Sequence[int]]


class BurstRun:
    """A run as passages. `most_work` limits the steps for each set of votes that take turns."""

    def __init__(
        self, factors: Factors, noises: Sequence[Noise], bursts: Bursts, most_work: int
    ) -> None:
        self._schedule, self._groups = factors.experiment.schedule, factors.groups
        self._noises, self._bursts, self._most_work = noises, bursts, most_work
        # Only differences of these times are used, and never across a block that ends early.
        self._starts = [*accumulate((block.repeats or 0 for block in self._schedule), initial=0)]
        passage = cache(lambda lead, cap, noise: LeadPassage(Lead(lead, cap), noise, bursts))
        self.leads = {
            index: passage(block.lead, block.repeats, noises[index])
            for index, block in enumerate(self._schedule)
            if block.lead
        }

    def pieces(self, places: Collection[int], sure: Collection[int] = ()) -> Iterator[_Piece]:
        """The passages from the first block of the groups at these places to their last.

        The runs in which one of the groups in `sure` errs may be left out, which saves work.
        """
        block = self.first_block(places)
        for together in self._overlapping(places):
            first = self.first_block(together)
            yield from ((passage, ()) for passage in self.idle(range(block, first)))
            block = 1 + max(self._groups[place].blocks[-1] for place in together)
            if first in self.leads:
                yield self.leads[first], together
                continue
            start = self._starts[first]
            votes = tuple(self._vote(place, start, place in sure) for place in together)
            check_passage_size(votes, self._bursts, self._most_work)
            yield votes_passage(votes, self._bursts), together
            # An even vote ignores its last observation.
            if ignored := self._starts[block] - start - 1 - max(one.times[-1] for one in votes):
                yield idle_passage(ignored, self._bursts), ()

    def first_block(self, places: Collection[int]) -> int:
        return self._groups[min(places)].blocks[0]

    def idle(self, blocks: range) -> list[BurstPassage]:
        """The passages of blocks whose decisions do not matter."""
        if not self.leads:
            length = self._starts[blocks.stop] - self._starts[blocks.start]
            return [idle_passage(length, self._bursts)] if length else []
        return [
            self.leads.get(index) or idle_passage(self._schedule[index].repeats or 0, self._bursts)
            for index in blocks
        ]

    def _overlapping(self, places: Collection[int]) -> list[list[int]]:
        """The groups in order, joined wherever one starts before an earlier one has ended."""
        joined: list[list[int]] = []
        last = -1
        for place in sorted(places):
            blocks = self._groups[place].blocks
            if blocks[0] > last:
                joined.append([])
            joined[-1].append(place)
            last = max(last, blocks[-1])
        return joined

    def _vote(self, place: int, start: int, must_be_right: bool) -> TimedVote:
        blocks, starts = self._groups[place].blocks, self._starts
        times = [time - start for at in blocks for time in range(starts[at], starts[at + 1])]
        votes, threshold = self._schedule[blocks[0]].noise.vote(len(times))
        return TimedVote(tuple(times[:votes]), threshold, self._noises[blocks[0]], must_be_right)
