"""The two passes of the search for a clocked machine with few states.

Forward, each state and observation goes to the next state whose vector suits its mass best.
Backward, each state gets the best vector for its mass. Neither can raise the loss.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..parts.part import Part, PricedChoice
from .chain import Chain
from .narrowing import nearest_few, tangents
from .products import dot_rows, sum_rows_by
from .readout import WordChooser, Words


class CappedProblem(NamedTuple):
    """Find a machine for a part with at most `states` at any time before the end.

    It ends in one of at most `endings` words, which span at most `rank` bits. `Chain` explains
    `toggles`.
    """

    part: Part
    choices: tuple[PricedChoice, ...]
    states: int
    rank: int
    endings: int
    toggles: bool = False


@dataclass(frozen=True)
class ClockedMachine:
    """`moves[t][state, level]` is the next state; if the part toggles, twice that plus the flip.

    A move below 0 ends the block early, and its complement is the move into the next block's first
    states. The last states are indices of `words`. `masses[t]` has a row for each state at time t.
    """

    moves: list[Integers]
    words: Words
    masses: list[Floats]
    loss: float


class Passes:
    """The forward and the backward pass for one problem. `Chain` explains masses and vectors."""

    def __init__(self, problem: CappedProblem) -> None:
        self.problem = problem
        self.chain = Chain(problem.part, toggles=problem.toggles)
        self.readout = WordChooser(problem.choices, self.chain.copies)

    def last_vectors(self, words: Words) -> Floats:
        return self.chain.from_cases(self.readout.vectors(words))

    def choices_after(self, time: int, vectors: Sequence[Floats]) -> Floats:
        """The vector of each move at this time. Those below 0 count from the end, as in Python."""
        going = self.chain.with_flips(vectors[time + 1])
        if (exit := self.chain.steps[time].exit) is None:
            return going
        return np.vstack([going, self.chain.with_flips(vectors[exit])[::-1]])

    def masses_of(self, moves: Sequence[Sequence[int]]) -> list[Floats]:
        """The masses of a machine that neither toggles nor ends a block early."""
        masses = [self.chain.start]
        for step, table in zip(self.chain.steps, moves, strict=True):
            rows = self.chain.observed(masses[-1], step)
            masses.append(sum_rows_by(np.array(table), rows, max(table) + 1))
        return masses

    def forward(
        self, vectors: Sequence[Floats] | None, words: Words, states: int
    ) -> ClockedMachine:
        """The machine that sends each mass to the vector which is best for it.

        Where there are more vectors than `states`, the least useful ones are left out. Without
        vectors no block ends early, and the masses that are most alike share a state.
        """
        chain, masses, loss = self.chain, [self.chain.start], 0.0
        moves: list[Integers] = []
        leaving: dict[int, list[tuple[int, Integers, Floats]]] = defaultdict(list)
        for time, step in enumerate(chain.steps):
            loss += step.price and step.price * float(masses[time].sum())
            rows = chain.observed(masses[time], step)
            moves.append(np.zeros((len(masses[time]), len(step.likelihoods)), np.int64))
            going = np.arange(len(rows))
            if step.exit is not None and vectors:
                best = dot_rows(rows, self.choices_after(time, vectors)).argmin(axis=1)
                stops = best >= len(vectors[time + 1]) * chain.copies
                leaving[step.exit].append((time, going[stops], rows[stops]))
                going, rows = going[~stops], rows[~stops]
            early = leaving.pop(time + 1, [])
            if early:
                rows = np.vstack([rows, *(own for _, _, own in early)])
            if time + 1 == len(chain.steps):
                words, chosen = self._endings(rows, words)
                count = len(words)
            elif len(rows):
                chosen, count = self._successors(rows, vectors and vectors[time + 1], states)
            else:  # Every run has left the block. One state stays, for the next pass to use.
                chosen, count = going, 1
            targets, flips = np.divmod(chosen, chain.copies)
            masses.append(sum_rows_by(targets, chain.flipped_where(rows, flips), count))
            moves[time].flat[going], chosen = chosen[: len(going)], chosen[len(going) :]
            for earlier, places, _ in early:
                moves[earlier].flat[places], chosen = ~chosen[: len(places)], chosen[len(places) :]
        loss += float((masses[-1] * self.last_vectors(words)).sum())
        return ClockedMachine(moves, words, masses, loss)

    def _successors(
        self, rows: Floats, vectors: Floats | Sequence[Floats] | None, states: int
    ) -> tuple[Integers, int]:
        """A move for each row, into states that are numbered without gaps; and their number."""
        copies = self.chain.copies
        if isinstance(vectors, np.ndarray):
            chosen = nearest_few(dot_rows(rows, self.chain.with_flips(vectors)), states, copies)
        else:
            chosen = nearest_few(dot_rows(rows, tangents(rows, 4 * states)), states) * copies
        targets, flips = np.divmod(chosen, copies)
        numbers = np.cumsum(np.bincount(targets) > 0)
        return (numbers[targets] - 1) * copies + flips, int(numbers[-1])

    def _endings(self, rows: Floats, words: Words) -> tuple[Words, Integers]:
        """Better words for these last masses, and a move for each."""
        chain, readout, by_case = self.chain, self.readout, self.chain.by_case(rows)
        if self.problem.toggles:
            return (0,), dot_rows(rows, chain.with_flips(self.last_vectors((0,)))).argmin(axis=1)
        rank = self.problem.rank
        words = readout.improved(words, by_case, rank) if words else readout.chosen(by_case, rank)
        allowed = np.flatnonzero(list(map(readout.is_allowed, words)))
        losses = dot_rows(by_case, readout.vectors(words)[allowed])
        return words, allowed[nearest_few(losses, self.problem.endings)]

    def backward(self, masses: Sequence[Floats], words: Words, states: int) -> list[Floats]:
        """The vectors by time. Where there are fewer than `states`, the most wanted are added."""
        chain, steps = self.chain, self.chain.steps
        last = self.last_vectors(words)
        if np.count_nonzero(is_used := masses[-1].any(axis=1)) == self.problem.endings:
            last = last[is_used]
        vectors = [last] * (len(steps) + 1)
        for time in reversed(range(len(steps))):
            following = self.choices_after(time, vectors)
            own = self._best_vectors(masses[time], time, following)
            if time and len(own) < states:
                rows = chain.observed(masses[time - 1], steps[time - 1])
                rows = rows[:: 1 + len(rows) // (4 * states + 1)]
                own = self._with_most_wanted(own, rows, time, following, states)
            vectors[time] = own
        return vectors

    def _best_vectors(self, masses: Floats, time: int, following: Floats) -> Floats:
        """The distinct vectors that are best for some of these masses."""
        step = self.chain.steps[time]
        moves = dot_rows(self.chain.observed(masses, step), following).argmin(axis=1)
        distinct = dict.fromkeys(map(tuple, moves.reshape(len(masses), -1).tolist()))
        return self.chain.expected(following[np.ravel(list(distinct))], step)

    def _with_most_wanted(
        self, own: Floats, rows: Floats, time: int, following: Floats, states: int
    ) -> Floats:
        """Adds the vectors that would save most on the masses that arrive at this time."""
        wanted = self._best_vectors(rows, time, following)
        now = dot_rows(rows, self.chain.with_flips(own)).min(axis=1)
        losses = dot_rows(rows, wanted)
        best = losses.argmin(axis=1)
        savings = np.bincount(best, np.maximum(now - losses.min(axis=1), 0), len(wanted))
        added = np.argsort(-savings, kind="stable")[: states - len(own)]
        return np.vstack([own, wanted[added[savings[added] > 0]]])
