"""The errors of a dependent group: of its decisions, and of the best guess of all it reads."""

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from math import lcm, prod

import numpy as np
from gmpy2 import mpq, mpz

from ..arrays import Integers
from ..compile.factors import Factors, Group
from ..compile.group_decisions import decide_group
from ..compile.tallies import Weights, true_values
from ..errors import LimitError
from ..experiment.noise import Noise
from ..gf2 import combine, dot
from ..progress import progress
from .exact import Exact
from .sources import ErrorSource
from .tally_laws import tally_laws

MAX_GROUP_WORK = 1 << 26


class GroupErrors:
    """The exact errors of one dependent group, where its blocks really have these `noises`.

    A *case* gives each of the group's basis blocks a true value. All cases are equally likely.
    """

    def __init__(self, factors: Factors, group: Group, noises: Sequence[Noise]) -> None:
        self.factors, self.group = factors, group
        self._laws = tally_laws(factors, group, noises)
        self._tallies = [law.tally for law in self._laws]
        declared = [tally.noise for tally in self._tallies]
        # Symmetric noise and the tie rule treat all cases alike, so one stands for all.
        alike = all(noise.symmetric for noise in (*noises, *declared))
        self.cases = 1 if alike else 1 << group.selection.bit_count()
        # The length of the exact numbers, found without working any of them out.
        self._bits = sum(
            length * draw.noise.scale.bit_length()
            for law in self._laws
            for draw, length in law.draws
        )

    @cached_property
    def scale(self) -> mpz:
        return mpz(prod(law.scale for law in self._laws))

    @cached_property
    def _values(self) -> Integers:
        return true_values(self._tallies)

    @cached_property
    def _decisions(self) -> Integers:
        return decide_group(self.factors, self.group, self._tallies)

    def _check(self, steps: int) -> None:
        work = steps * (1 + self._bits // 1024)
        if work > MAX_GROUP_WORK:
            raise LimitError(
                f"the dependent group at schedule[{self.group.blocks[0]}] takes about "
                f"2^{work.bit_length()} steps, and the limit is {MAX_GROUP_WORK:,}"
            )

    def _by_case(self, table: Weights, weights: Iterable[Weights]) -> Weights:
        """The weighted sum of a table by summaries, under every case at once."""
        sums: Weights = _contract(table, weights)[tuple(self._values.T)]
        return sums

    def source(self, columns: Sequence[int]) -> ErrorSource:
        """Its errors, where a wrong decision on part i flips the outputs `columns[i]`."""
        used = sum(1 << part for part, column in enumerate(columns) if column)
        patterns, which = np.unique(self._decisions.ravel() & used, return_inverse=True)
        # Either sum each pattern of decisions under all cases, or each case over all patterns.
        passes = len(patterns) * len(self._laws)
        self._check(self._decisions.size * min(self.cases * 2, passes))
        weights = [law.by_summary for law in self._laws]
        if passes < self.cases * 2:
            marks = (which.reshape(self._decisions.shape) == at for at in range(len(patterns)))
            sums = np.stack([self._by_case(mark.astype(object), weights) for mark in marks], 1)
        else:
            sums = np.zeros((self.cases, len(patterns)), object)
            for case in progress(range(self.cases), "cases"):
                rows = [one[value] for one, value in zip(weights, self._values[case], strict=True)]
                np.add.at(sums[case], which, reduce(np.multiply.outer, rows).ravel())
        shown = [combine(columns, pattern) for pattern in patterns.tolist()]
        parts = [self.group.local(part) for part in self.group.parts]
        laws = []
        for case in range(self.cases):
            truth = combine(columns, sum(dot(part, case) << at for at, part in enumerate(parts)))
            laws.append(
                {flips ^ truth: weight for flips, weight in zip(shown, sums[case], strict=True)}
            )
        return ErrorSource(reduce(int.__or__, columns), self.scale, laws)

    def two_runs_differ(self, part: int) -> Exact:
        """The chance that two runs in one case, at the same drawn rates, decide a part apart."""
        values = 1 if self.cases == 1 else 2  # In the first case every tally truly reads 0.
        terms = [min(law.rate_choices, law.tally.summaries) for law in self._laws]
        summaries = [tally.summaries for tally in self._tallies]
        largest = prod(max(values * one, size) for one, size in zip(terms, summaries, strict=True))
        listed = sum(law.rate_choices * law.tally.summaries for law in self._laws)
        self._check(2 * (largest + 16 * listed) * max(terms))
        firsts, seconds, scales = zip(*(law.in_two_runs() for law in self._laws), strict=True)
        signs = (1 - 2 * (self._decisions >> part & 1)).astype(object)
        first, second = (
            _contract(signs, map(np.vstack, (table[:values] for table in run)))
            for run in (firsts, seconds)
        )
        # Each axis now runs over a tally's values and terms. Sum the terms, and pick the cases.
        products = (first * second).reshape([size for one in terms for size in (values, one)])
        agreement = products.sum(axis=tuple(range(1, products.ndim, 2)))
        total = agreement[tuple(self._values[: self.cases].T)].sum()
        return (1 - mpq(total, prod(scales) * self.cases)) / 2

    @cached_property
    def guess_errors(self) -> list[Exact]:
        """By case, the error of the likeliest case given the counts. A tie is drawn fairly."""
        self._check(4 * prod(tally.length + 1 for tally in self._tallies) * len(self._tallies))
        weights = [law.by_count for law in self._laws]
        best, counts, cases = self._likeliest()
        ties = np.bincount(counts)[counts]
        shares = lcm(len(self._values), *np.unique(ties).tolist())
        won = shares // ties.astype(object)
        by_tally = np.unravel_index(counts, best.shape)
        for at, (rows, own_counts) in enumerate(zip(weights, by_tally, strict=True)):
            won = won * rows[self._values[cases, at], own_counts]
        right = np.zeros(len(self._values), object)
        np.add.at(right, cases, won)
        if not best.all():  # Counts that the declared noise rules out leave every case tied.
            right += self._by_case((best == 0).astype(object), weights) * (shares // len(right))
        return [1 - mpq(weight, self.scale * shares) for weight in right[: self.cases]]

    def _likeliest(self) -> tuple[Weights, Integers, Integers]:
        """By counts, the greatest likelihood; and every pair of counts and case that attains it.

        Each forward pass turns one tally's true value into its count, and notes which values are
        best. The backward passes follow those notes from the counts to the cases.
        """
        best = np.zeros((2,) * len(self._tallies), object)
        best[tuple(self._values.T)] = 1
        choices = []
        for tally in self._tallies:
            either = list(map(np.multiply.outer, best, tally.likelihoods()))
            best = np.maximum(*either)
            choices.append(np.stack([one == best for one in either]).reshape(2, -1))
        counts = places = np.flatnonzero(best)
        for attains, tally in zip(reversed(choices), reversed(self._tallies), strict=True):
            values, kept = np.nonzero(attains[:, places])
            self._check(4 * len(kept))
            counts = counts[kept]
            places = (values * attains.shape[1] + places[kept]) // (tally.length + 1)
        case_at = np.zeros((2,) * len(self._tallies), np.int64)
        case_at[tuple(self._values.T)] = np.arange(len(self._values))
        return best, counts, case_at.ravel()[places]


def _contract(table: Weights, weights: Iterable[Weights]) -> Weights:
    """Each pass replaces one tally's axis of summaries by the rows of that tally's weights."""
    for rows in weights:
        table = np.tensordot(table, rows, axes=(0, 1))
    return table
