"""Ties in a dependent group. Either value of a tied bit is optimal, but not every word of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ..arrays import Integers, number_rows
from ..errors import LimitError
from .factors import BlockSum, Factors, Group
from .tallies import RowTally, Weights, outer_code_advice, parities, true_values

MAX_TIE_WORK = 1 << 26
_BATCH = 1 << 18


class JointTies:
    """Gives the tied decisions the values that make the likeliest word.

    A *word* has a bit for each of the group's parts. The word of the diagnoses comes first, then
    the responses to the queries, then the whole word. What is still tied after that follows the
    *reference*: the case in which each basis block reads what its own tally votes for. Under
    symmetric noise the reference changes with the truth, so the rule favours no value.
    """

    def __init__(
        self,
        factors: Factors,
        group: Group,
        tallies: Sequence[RowTally],
        likelihoods: Sequence[Weights],
    ) -> None:
        self._factors, self._group = factors, group
        self._tallies, self._likelihoods = tallies, likelihoods
        self._values = true_values(tallies)
        cases = np.arange(len(self._values))
        self._words = np.zeros_like(cases)  # The true word in each case.
        for bit, part in enumerate(group.parts):
            self._words |= parities(cases & group.local(part)) << bit

    def settle(self, decisions: Integers, tied: Integers) -> Integers:
        """Both tables are by summaries. A bit that is set in `tied` is 0 in `decisions`."""
        votes = np.ix_(
            *(tally.votes() * (tally.row if tally.in_basis else 0) for tally in self._tallies)
        )
        references: Integers = np.asarray(sum(votes))
        settled = decisions | tied & self._words[references]
        # Even where only one bit is tied, the other bits can make one of its values likelier.
        if len(self._group.parts) > 1 and len(places := np.flatnonzero(tied)):
            summaries = np.stack(np.unravel_index(places, tied.shape), axis=1)
            reference = references.flat[places]
            settled.flat[places] ^= self._changes(
                summaries, reference, settled.flat[places], tied.flat[places]
            )
        return settled

    def _changes(
        self, summaries: Integers, references: Integers, words: Integers, tied: Integers
    ) -> Integers:
        """For each row of summaries, the tied bits of its word that should be inverted."""
        if all(tally.noise.symmetric for tally in self._tallies):
            # Seen from their references, many ties are the same one. Solve only that.
            last = np.array([tally.summaries - 1 for tally in self._tallies])
            summaries = np.where(self._values[references], last - summaries, summaries)
            words = words ^ self._words[references]
        numbers, distinct = number_rows(*summaries.T)
        if (work := len(distinct) * len(self._words)) > MAX_TIE_WORK:
            raise LimitError(
                f"{self._group.subject} needs {work:,} steps to break its ties, and the limit is "
                f"{MAX_TIE_WORK:,}; {self._factors.loosening(self._group)}"
                f"{outer_code_advice(len(self._tallies))}"
            )
        batches = np.array_split(distinct, min(work // _BATCH + 1, len(distinct)))
        changes = [self._best(summaries[rows], words[rows], tied[rows]) for rows in batches]
        return np.concatenate(changes)[numbers]

    def _best(self, summaries: Integers, words: Integers, tied: Integers) -> Integers:
        """Each case offers its own values for the tied bits, and the best offer is taken."""
        posteriors = np.ones((len(words), len(self._words)), object)
        for at, (tally, rows) in enumerate(zip(self._tallies, self._likelihoods, strict=True)):
            posteriors *= rows.T[tally.counts[summaries[:, at]]][:, self._values[:, at]]
        changes = (words[:, None] ^ self._words) & tied[:, None]
        offers, in_play = words[:, None] ^ changes, np.ones(changes.shape, bool)
        for masks in self._aims:
            total = sum(self._chances(posteriors, offers, mask) * masks[mask] for mask in masks)
            scores = np.where(in_play, total, -1)
            in_play = scores == scores.max(axis=1, keepdims=True)
        least: Integers = np.where(in_play, changes, tied[:, None]).min(axis=1)
        return least

    def _chances(self, posteriors: Weights, offers: Integers, mask: int) -> Weights:
        """For each offer, the posterior weight of its being right in all the bits of the mask."""
        order = np.argsort(self._words & mask)
        possible, starts = np.unique(self._words[order] & mask, return_index=True)
        weights = np.add.reduceat(posteriors[:, order], starts, axis=1)
        found = np.searchsorted(possible, offers & mask).clip(max=len(possible) - 1)
        return np.where(possible[found] == offers & mask, np.take_along_axis(weights, found, 1), 0)

    @cached_property
    def _aims(self) -> list[Counter[int]]:
        """In order of importance, the masks of the words whose summed chances should be highest."""
        factors, group = self._factors, self._group
        bit_of = {part: 1 << bit for bit, part in enumerate(group.parts)}

        def mask(outputs: Iterable[BlockSum]) -> int:
            return sum({bit_of.get(one.selection & group.selection, 0) for one in outputs})

        responses = [factors.responses[query] for query in factors.experiment.queries]
        aims = ([mask(factors.diagnoses)], map(mask, responses), [sum(bit_of.values())])
        # A word of one bit is as likely under one offer as under any other.
        counted = (Counter(one for one in aim if one.bit_count() > 1) for aim in aims)
        return [masks for masks in counted if masks]
