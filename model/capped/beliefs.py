"""What a machine without a cap could know at one time, and still learn after it."""

from itertools import islice

import numpy as np

from ..arrays import Floats
from .passes import Passes
from .products import dot_rows, sum_rows_by

# Rows count as proportional if they agree to this many bits, which is far finer than any claim.
_BITS = 40
_MOST_ENTRIES = 1 << 16
_MOST_STEPS = 512


class FullMemory:
    """Lists a part's transcripts before and after each time, as if nothing were forgotten.

    Transcripts whose chances are proportional are of one *kind*. `futures[t]` has a row for each
    kind from time t on, with its chance in each hidden state. Early times are missing if their
    kinds are too many. No block may end early.
    """

    def __init__(self, passes: Passes, most_steps: int = _MOST_STEPS) -> None:
        self.chain, self._passes = passes.chain, passes
        chain, rows = passes.chain, np.ones((1, passes.chain.width))
        self.futures = {len(chain.steps): rows}
        for time, step in islice(reversed([*enumerate(chain.steps)]), most_steps):
            if rows.size * len(step.likelihoods) > _MOST_ENTRIES:
                break
            rows = (chain.before_decay(rows, step)[:, None] * step.likelihoods).reshape(
                -1, chain.width
            )
            self.futures[time] = rows = _merged(rows)

    def pasts(self, most: int) -> list[Floats]:
        """By time, a mass for each kind of transcript so far, while they are at most so many."""
        found = [self.chain.start]
        for step in self.chain.steps[:_MOST_STEPS]:
            if found[-1].size * len(step.likelihoods) > 4 * _MOST_ENTRIES:
                break
            if len(rows := _merged(self.chain.observed(found[-1], step))) > most:
                break
            found.append(rows)
        return found

    def answer_losses(self, masses: Floats, time: int) -> list[Floats]:
        """For each choice: by mass, future and answer, the loss."""
        futures, passes, found = self.futures[time], self._passes, []
        for at, choice in enumerate(passes.problem.choices):
            own = self.chain.from_cases(passes.readout.choice_vectors(at, choice.answers))
            vectors = (futures[:, None] * own).reshape(-1, self.chain.width)
            found.append(dot_rows(masses, vectors).reshape(len(masses), len(futures), -1))
        return found

    def least_losses(self, masses: Floats, time: int) -> Floats:
        """The loss of each mass, if nothing were forgotten from this time on."""
        own = [one.min(axis=2).sum(axis=1) for one in self.answer_losses(masses, time)]
        total: Floats = np.sum(own, axis=0)
        return total

    def work(self, time: int) -> int:
        """The multiplications that one mass takes."""
        answers = sum(len(choice.answers) for choice in self._passes.problem.choices)
        return self.futures[time].size * answers


def rounded(rows: Floats) -> Floats:
    mantissas, exponents = np.frexp(rows)
    return np.asarray(np.ldexp(np.round(mantissas * (1 << _BITS)), exponents - _BITS))


def by_odds(masses: Floats) -> np.ndarray:
    """The order of masses of one bit, along the last axis but one, by the odds on that bit."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.argsort(masses[..., 1] / masses[..., 0], kind="stable")


def _merged(rows: Floats) -> Floats:
    """The sum of each set of proportional rows."""
    rows = rows[rows.any(axis=1)]
    shapes = rounded(rows / rows.max(axis=1, keepdims=True))
    numbers: dict[bytes, int] = {}
    places = [numbers.setdefault(shape.tobytes(), len(numbers)) for shape in shapes]
    return sum_rows_by(np.array(places), rows, len(numbers))
