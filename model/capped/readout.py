"""The words that a machine may answer with.

A program's outputs are XORs of its kept bits. So the words of a machine that keeps r bits form an
affine space: the word at index i is a constant, plus one direction for each bit of i.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from ..arrays import Floats
from ..gf2 import Span, set_bits
from ..parts.part import PricedChoice
from .products import dot_rows, sum_rows_by

Words = tuple[int, ...]

_TRIED_DIRECTIONS, _TRIED_FIRSTS = 32, 16


def bits_of(choice: PricedChoice) -> int:
    """The bits of the word that hold this choice's answer."""
    return reduce(or_, choice.truths, choice.flags)


class WordChooser:
    """Prices words, and chooses them. Masses and vectors have an entry for each case.

    If the part toggles, a second copy of the cases follows, in which the answer is flipped.
    """

    def __init__(self, choices: Sequence[PricedChoice], copies: int = 1) -> None:
        self._choices, self._copies = choices, copies
        self._masks = list(map(bits_of, choices))
        self._rows: dict[tuple[int, int], Floats] = {}
        self._forbidden = 2 * float(sum(sum(one.prices) + (one.unsure or 0) for one in choices))

    def is_allowed(self, word: int) -> bool:
        """An unanswered diagnosis must read 0."""
        pairs = zip(self._choices, self._masks, strict=True)
        return all(word & mask == one.flags for one, mask in pairs if word & one.flags)

    def _row(self, at: int, answer: int) -> Floats:
        if (at, answer) not in self._rows:
            choice = self._choices[at]
            row: list[float] = []
            for shown in (answer ^ flip for flip in range(self._copies)):
                if shown & choice.flags:
                    price = choice.unsure if shown == choice.flags else self._forbidden
                    row += [float(price or 0)] * len(choice.truths)
                else:
                    prices = list(map(float, choice.prices))
                    row += [prices[truth != 0] * (truth != shown) for truth in choice.truths]
            self._rows[at, answer] = np.array(row)
        return self._rows[at, answer]

    def choice_vectors(self, at: int, words: Sequence[int]) -> Floats:
        """What each word loses by one choice."""
        return np.array([self._row(at, word & self._masks[at]) for word in words])

    def vectors(self, words: Sequence[int]) -> Floats:
        total = self.choice_vectors(0, words)
        for at in range(1, len(self._choices)):
            total += self.choice_vectors(at, words)
        return total

    def best_words(self, masses: Floats) -> list[int]:
        words = np.zeros(len(masses), object)
        for at, choice in enumerate(self._choices):
            losses = dot_rows(masses, self.choice_vectors(at, choice.answers))
            words |= np.array(choice.answers, object)[losses.argmin(axis=1)]
        return list(words)

    def chosen(self, masses: Floats, rank: int) -> Words:
        """A space of at most this rank for the masses, grown from each of a few likely words."""
        firsts = dict.fromkeys([*self.best_words(masses.sum(axis=0)[None]), *self._wanted(masses)])
        tried = list(firsts)[: max(1, _TRIED_FIRSTS >> rank)]
        spaces = [self.improved((first,), masses, rank) for first in tried]
        return min(spaces, key=lambda one: dot_rows(masses, self.vectors(one)).min(axis=1).sum())

    def improved(self, words: Words, masses: Floats, rank: int) -> Words:
        """A space of at most this rank that serves the masses no worse than `words` does."""
        words = tuple(dict.fromkeys(words))
        if len(words) < 1 << rank:
            words = self._widened(words, masses, rank)
        nearest = dot_rows(masses, self.vectors(words)).argmin(axis=1)
        return self._refitted(words, sum_rows_by(nearest, masses, len(words)))

    def _wanted(self, masses: Floats) -> list[int]:
        """The best word for each mass, from the heaviest down, and each word once."""
        order = np.argsort(-masses.sum(axis=1), kind="stable")
        return list(dict.fromkeys(self.best_words(masses[order])))

    def _widened(self, words: Words, masses: Floats, rank: int) -> Words:
        """Adds directions one at a time, each the best of those that the heaviest masses want."""
        differences = [word ^ words[0] for word in self._wanted(masses)]
        least = dot_rows(masses, self.vectors(words)).min(axis=1)
        while len(words) < 1 << rank:
            span = Span(word ^ words[0] for word in words)
            directions = list(dict.fromkeys(span.reduce(one)[0] for one in differences))
            directions = [one for one in directions if one]
            if not directions:
                break
            if len(words) << Span(directions).rank > 1 << rank:
                singles = (span.reduce(1 << at)[0] for at in set_bits(reduce(or_, directions)))
                tried = [*directions[:_TRIED_DIRECTIONS], *filter(None, singles)]
                losses = [
                    np.minimum(least, self._least(masses, words, one))
                    for one in tried[: 2 * _TRIED_DIRECTIONS]
                ]
                best = int(np.argmin([one.sum() for one in losses]))
                directions, least = [tried[best]], losses[best]
            words += tuple(word ^ directions[0] for word in words)
        return words

    def _least(self, masses: Floats, words: Words, direction: int) -> Floats:
        least: Floats = dot_rows(masses, self.vectors([one ^ direction for one in words])).min(1)
        return least

    def _refitted(self, words: Words, masses: Floats) -> Words:
        """Each bit of the word in turn becomes the XOR of kept bits that loses least."""
        indices = np.arange(len(words))
        sums = np.bitwise_count(indices[:, None] & indices) % 2 == 1
        functions = np.vstack([sums, ~sums])
        for at, mask in enumerate(self._masks):
            for bit in (1 << place for place in set_bits(mask)):
                cleared = [word & ~bit for word in words]
                if_clear, if_set = (
                    (masses * self.choice_vectors(at, [word | own for word in cleared])).sum(axis=1)
                    for own in (0, bit)
                )
                best = functions[np.where(functions, if_set, if_clear).sum(axis=1).argmin()]
                words = tuple(
                    word | bit * on for word, on in zip(cleared, best.tolist(), strict=True)
                )
        return words
