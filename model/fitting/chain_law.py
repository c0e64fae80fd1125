"""The likeliest chain of one hidden bit, by the Baum-Welch algorithm."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .chain import Link, row_pieces
from .sequences import Sequences
from .tally import UNKNOWN, safe_log

# The rows of a law's table. Each holds chances that sum to 1: those of the levels under either
# value, those of the next value after either one, and those of the first value.
SHOWS, CHANGES, START = slice(0, 2), slice(2, 4), 4

_MAX_ROUNDS = 200
_MAX_WORK = 1 << 26  # A fit stops early once it has gone over this many observations.
_SETTLED = 0.01
_FEW_LEVELS = 16


class ChainForm(NamedTuple):
    """Which true values may change, and whether both are misread alike."""

    decaying: tuple[int, ...] = ()
    symmetric: bool = False


@dataclass(frozen=True, eq=False)
class ChainLaw:
    """The chances of a chain of one bit, in the rows `SHOWS`, `CHANGES` and `START` of `table`.

    `counts` are the expected numbers of events behind the chances in `table`.
    """

    form: ChainForm
    table: Floats
    counts: Floats
    log_likelihood: float = -np.inf

    @classmethod
    def first_guess(cls, data: Sequences, is_inverted: bool) -> "ChainLaw":
        """Without the truth, the runs of high levels hold 1 or, if `is_inverted`, 0."""
        is_read, values = data.runs.is_read, data.truth
        if (values == UNKNOWN).any():
            means = (data.runs.levels * is_read).sum(axis=0) / data.runs.lengths
            middle = 0.5 if data.levels == 2 else (means.min() + means.max()) / 2
            values = np.where(values == UNKNOWN, (means > middle) ^ is_inverted, values)
        counts = np.zeros((5, data.levels))
        for value in (0, 1):
            rows = data.rows * (values == value)
            weights = (rows * is_read).ravel()
            counts[value] = np.bincount(data.runs.levels.ravel(), weights, data.levels)
            counts[START, value] = rows.sum()
        if data.levels == 2:  # So that a value which no run holds is still read as itself.
            counts[SHOWS] += 4 * np.eye(2)[:: -1 if is_inverted else 1]
        return cls(ChainForm(), _likeliest(counts, ChainForm()), counts)

    def with_form(self, form: ChainForm) -> "ChainLaw":
        """A start for fitting another model."""
        counts = self.counts.copy()
        for value in set(form.decaying) - set(self.form.decaying):
            counts[CHANGES][value, [value, 1 - value]] = 1000, 5
        return ChainLaw(form, _likeliest(counts, form), counts)

    def fitted(self, data: Sequences, hold: Callable[[Floats], Floats] = np.copy) -> "ChainLaw":
        """Climb from this law. `hold` moves each table onto a constraint."""
        rounds = int(np.clip(_MAX_WORK // data.runs.levels.size, 1, _MAX_ROUNDS))
        table, stride = hold(self.table), 1.0
        level, counts = expected_counts(table, data)
        for _ in range(rounds - 1):
            # Steps grow while they gain, since plain ones crawl where the evidence is weak.
            step = safe_log(hold(_likeliest(counts, self.form))) - safe_log(table)
            trial = hold(_normalised(table * np.exp(np.clip(stride * step, -30, 30))))
            trial_level, trial_counts = expected_counts(trial, data)
            gain = trial_level - level
            if gain > 0:
                table, level, counts = trial, trial_level, trial_counts
            if gain < _SETTLED and (stride == 1 or gain >= 0):
                break
            stride = 1.7 * stride if gain > 0 else 1.0
        return ChainLaw(self.form, hold(_likeliest(counts, self.form)), counts, level)

    def inverted(self) -> "ChainLaw":
        """With the two values' names exchanged."""

        def turned(table: Floats) -> Floats:
            table = table[[1, 0, 3, 2, 4]]
            table[2:, :2] = table[2:, [1, 0]]
            return table

        form = self.form._replace(decaying=tuple(1 - one for one in self.form.decaying))
        return replace(self, form=form, table=turned(self.table), counts=turned(self.counts))


def expected_counts(table: Floats, data: Sequences) -> tuple[float, Floats]:
    """The log likelihood, given any known truth, and how often each event is expected to occur."""
    link, counts, level = Link(table[SHOWS], table[CHANGES, :2]), np.zeros_like(table), 0.0
    starts = np.column_stack([np.eye(2), table[START, :2]])  # By the truth: 0, 1 or `UNKNOWN`.
    for chosen in row_pieces(len(data.runs), 2):
        runs, rows = data.runs.rows(chosen), data.rows[chosen].astype(np.float64)
        beliefs = link.beliefs(starts[:, data.truth[chosen]], runs)
        laters = list(link.likelihoods(np.ones((2, len(runs))), runs))[-2::-1]
        shortest = runs.lengths.min()
        for place, (seen, belief, later) in enumerate(
            zip(runs.levels, beliefs, laters, strict=False)
        ):
            weights = rows if place < shortest else rows * (place < runs.lengths)
            joint = belief * link.shows.take(seen, axis=1)
            level += float(weights @ np.log(joint[0] + joint[1]))
            now = joint * (link.changes @ later)
            scale = weights / (now[0] + now[1] + 1e-300)
            now *= scale
            counts[SHOWS] += [np.bincount(seen, own, data.levels) for own in now]
            if not place:
                counts[START, :2] += now.sum(axis=1)
            # Only a later read can show a change.
            is_followed = place + 1 < runs.lengths if place + 1 >= shortest else 1
            counts[CHANGES, :2] += (joint * (scale * is_followed)) @ later.T * link.changes
    return level, counts


def _likeliest(counts: Floats, form: ChainForm) -> Floats:
    """An event that was not seen counts as half of one, so that it is not called impossible."""
    table = np.zeros_like(counts)
    shown = counts[SHOWS] + counts[SHOWS][::-1, ::-1] if form.symmetric else counts[SHOWS]
    table[SHOWS] = np.maximum(shown, 0.5 * min(1, _FEW_LEVELS / counts.shape[1]))
    table[CHANGES, :2] = np.eye(2)
    for value in form.decaying:
        table[CHANGES][value, :2] = np.maximum(counts[CHANGES][value, :2], 0.5)
    table[START, :2] = np.maximum(counts[START, :2], 0.5)
    return _normalised(table)


def _normalised(table: Floats) -> Floats:
    return np.asarray(table / table.sum(axis=1, keepdims=True))
