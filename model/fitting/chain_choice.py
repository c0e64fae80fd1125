"""Which chain of one bit fits some blocks, as the experiment file holds it, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..experiment.noise import Flips, Noise
from .chain_law import CHANGES, SHOWS, ChainForm, ChainLaw, expected_counts
from .choice import REALLY_BETTER
from .law import Interval, profile_interval, short_decimals
from .mixtures import ALLOWANCE
from .sequences import Sequences
from .tally import safe_log

DECAYS = ((), (1,), (0,), (0, 1))  # The values that may change, the simplest model first.
_DIRECTIONS = ("zero_to_one", "one_to_zero")


@dataclass(frozen=True, eq=False)
class ChainChoice:
    """The chain that was chosen for some blocks.

    `gain` is the log likelihood that decay adds to held-out reads.
    """

    blocks: list[int]
    data: Sequences
    law: ChainLaw
    gain: float = 0
    cuts: tuple[float, ...] = ()

    @classmethod
    def of(
        cls,
        blocks: list[int],
        data: Sequences,
        decays: Sequence[tuple[int, ...]],
        is_inverted: bool,
        among: int = 1,
    ) -> "ChainChoice":
        """The best of these `decays`, fitted to a sample of the data.

        Where it is one `among` many choices, decay needs that much more evidence.
        """
        margin = REALLY_BETTER + log(among)
        sample = data.sample()
        simplest = ChainLaw.first_guess(sample, is_inverted).with_form(ChainForm(decays[0]))
        best = simplest = simplest.fitted(sample)
        if len(decays) == 1 or sample.rows.sum() < 2:
            return cls(blocks, data, best)
        # What gains nothing on the reads that it was fitted to gains nothing on others.
        richest = simplest.with_form(ChainForm(decays[-1])).fitted(sample)
        if richest.log_likelihood < simplest.log_likelihood + margin:
            return cls(blocks, data, best)
        least = top = held_out_score(simplest, sample)
        for decaying in decays[1:]:
            law = richest.with_form(ChainForm(decaying))
            if (score := held_out_score(law, sample)) > top + margin:
                best, top = law, score
        gain = (top - least) * data.observations / sample.observations
        return cls(blocks, data, best.fitted(sample), gain)

    def completed(self) -> "ChainChoice":
        """Fitted to all of the data, with one flip rate unless two are really better."""
        law, sample = self.law, self.data.sample()
        is_flips = self.data.levels == 2 and not self.cuts and self.speaks_for_one[1]
        is_all = sample is self.data  # A sample may hide a skew that the rest shows.
        if is_flips and is_all and sample.rows.sum() > 1:
            even = law.with_form(law.form._replace(symmetric=True))
            if held_out_score(law, sample) < held_out_score(even, sample) + REALLY_BETTER:
                law = even
        return replace(self, law=law.fitted(self.data))

    @property
    def model(self) -> str:
        if self.data.levels > 2 or self.cuts:
            return "levels"
        if self.law.form.decaying:
            return "decay"
        return "uniform" if self.law.form.symmetric else "skewed"

    @property
    def speaks_for_one(self) -> NDArray[np.bool]:
        """For each level, whether a true 1 shows it more often than a true 0 does."""
        return np.asarray(self.law.table[1] > self.law.table[0])

    @property
    def noise(self) -> Noise:
        zero, one = (self._short(value, self.data.levels) for value in (0, 1))
        if self.law.form.symmetric:
            return Flips.at(max(zero[1], one[0]))
        cuts = {"cuts": list(self.cuts)} if self.cuts else {}
        return Noise.from_rates({"given_0": zero, "given_1": one} | cuts, "noise")

    @property
    def decay(self) -> dict[str, Fraction]:
        return {
            _DIRECTIONS[value]: self._short(CHANGES.start + value, 2)[1 - value]
            for value in sorted(self.law.form.decaying)
        }

    def _short(self, row: int, width: int) -> list[Fraction]:
        """A row of chances, none of them 0, in few decimals."""
        chances = self.law.table[row, :width]
        counts = chances * max(self.law.counts[row].sum(), 1)
        top = int(chances.argmax())

        def log_likelihood(short: Floats) -> float:
            rest = 1 - (short.sum() - short[top])
            return float(counts @ safe_log(np.where(np.arange(width) == top, rest, short)))

        short = short_decimals(chances, log_likelihood, positive=True)
        short[top] += 1 - sum(short)
        return short

    def figures(self) -> list[Interval]:
        high = self.speaks_for_one
        names = _DIRECTIONS if len(high) == 2 else ("a 0 reads like a 1", "a 1 reads like a 0")
        figures = [(names[0], 0, high), (names[1], 1, ~high)]
        if self.law.form.symmetric:
            figures = [("flip rate", 0, high)]
        for value in sorted(self.law.form.decaying):
            other = np.arange(len(high)) == 1 - value
            figures.append((f"a {value} decays after a read", CHANGES.start + value, other))
        sample = self.data.sample()
        law = self.law.fitted(sample)
        return [self._figure(sample, law, *figure) for figure in figures if figure[2].any()]

    def _figure(
        self, sample: Sequences, law: ChainLaw, name: str, row: int, events: NDArray[np.bool]
    ) -> Interval:
        """The interval of the chance of some `events` in one row of the table.

        A full profile would take many fits. So the chance is moved once, and the fall in likelihood
        says how many plain trials the data are worth. The interval is the binomial's for so many.
        """
        is_tied = law.form.symmetric and row < SHOWS.stop

        def trials(of: ChainLaw) -> float:
            return max(float(of.counts[SHOWS if is_tied else row].sum()), 1)

        def hold(table: Floats) -> Floats:
            table, share = table.copy(), table[row, events].sum()
            table[row] *= np.where(events, moved / share, (1 - moved) / (1 - share))
            if is_tied:
                table[1] = table[0, ::-1]
            return table

        chance, count = float(law.table[row, events].sum()), trials(law)
        reach = sqrt(4 * ALLOWANCE * chance / count) + ALLOWANCE / count
        moved = min(chance + reach, (1 + chance) / 2)
        fall = law.log_likelihood - law.fitted(sample, hold).log_likelihood
        full = _binomial(count, chance, chance) - _binomial(count, chance, moved)
        count = trials(self.law) * float(np.clip(fall / full, 1e-3, 1))
        chance = float(self.law.table[row, events].sum())
        return profile_interval(name, partial(_binomial, count, chance), chance, 1)


def held_out_score(law: ChainLaw, data: Sequences) -> float:
    """Each half of the rows is predicted from the other."""
    first, second = data.halves()
    pairs = ((first, second), (second, first))
    return sum(expected_counts(law.fitted(known).table, other)[0] for known, other in pairs)


def _binomial(trials: float, seen: float, chance: float) -> float:
    return float(trials * np.array([seen, 1 - seen]) @ safe_log(np.array([chance, 1 - chance])))
