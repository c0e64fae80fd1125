"""The ways to decide a group from its counts: by a table, or along its trellis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from ..arrays import Integers
from ..gf2 import Span, set_bits, transpose
from .kept_counts import Count, Verdict
from .ops import Ops, W


@dataclass(frozen=True)
class ParityChecks:
    """The counts of a group whose rows check each other.

    A count whose row is no sum of earlier rows is in the *basis*, and any other is a *check*. Each
    of `rows` is a sum of basis counts. The *first guess* takes the basis at its votes: it is
    `constant`, with `columns[i]` flipped if basis count i votes 1. A check's bit of the *syndrome*
    says that its own vote disagrees with that guess.
    """

    counts: tuple[Count, ...]
    rows: tuple[int, ...]
    columns: tuple[int, ...]
    constant: int

    @cached_property
    def basis(self) -> list[int]:
        return [self.rows.index(1 << place) for place in range(len(self.columns))]

    @cached_property
    def checks(self) -> list[int]:
        return [index for index in range(len(self.rows)) if index not in self.basis]

    def first_guess(self, ops: Ops[W], votes: Sequence[W]) -> W:
        word = ops.number(self.constant)
        for index, column in zip(self.basis, self.columns, strict=True):
            word = ops.xor(word, ops.select(votes[index], column, 0))
        return ops.named("first_guess", word)

    def guessed(self, ops: Ops[W], votes: Sequence[W], check: int) -> W:
        """What the first guess says that a check reads."""
        value = ops.number(0)
        for place in set_bits(self.rows[check]):
            value = ops.xor(value, votes[self.basis[place]])
        return ops.named(f"guess{check}", value)

    def votes(self, ops: Ops[W], values: Sequence[W]) -> list[W]:
        pairs = enumerate(zip(self.counts, values, strict=True))
        return [ops.named(f"vote{at}", count.vote(ops, value)) for at, (count, value) in pairs]

    def disagrees(self, ops: Ops[W], votes: Sequence[W], check: int) -> W:
        """A check's bit of the syndrome."""
        return ops.named(f"syndrome{check}", ops.xor(self.guessed(ops, votes, check), votes[check]))


def output_basis(flips: Sequence[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Chooses decisions that are outputs themselves, so that the readout needs no XOR for those.

    Each of `flips` is a mask of outputs. The first result rewrites each as a mask of the new
    decisions. The second gives the outputs that each decision flips.
    """
    decisions = Span()
    sums = list(map(decisions.add, transpose(flips, max(flips, default=0).bit_length())))
    return tuple(transpose(decisions.basis, len(flips))), tuple(transpose(sums, decisions.rank))


@final
@dataclass(frozen=True, eq=False)
class CountTable(Verdict):
    """Looks the decisions up in a table with an axis for each count's value. It suits any group."""

    counts: tuple[Count, ...]
    table: Integers

    def word(self, ops: Ops[W], values: Sequence[W]) -> W:
        return ops.lookup(self.table, *values)

    def wording(self) -> str:
        return "a table of the counts"


@final
@dataclass(frozen=True, eq=False)
class CorrectionTable(Verdict):
    """Decisions that treat 0 and 1 alike: the first guess, with the flips that `table` gives.

    Those depend only on the syndrome and on each vote's *margin*: how far its count is from a tie.
    For the Hamming code at three reads that is 10 bits, where the counts are 14.
    """

    code: ParityChecks
    table: Integers

    @property
    def counts(self) -> tuple[Count, ...]:  # type: ignore[override]
        return self.code.counts

    def word(self, ops: Ops[W], values: Sequence[W]) -> W:
        votes = self.code.votes(ops, values)
        flips = ops.lookup(self.table, *correction_address(ops, self.code, values, votes))
        return ops.xor(self.code.first_guess(ops, votes), ops.named("correction", flips))

    def wording(self) -> str:
        return "the counts' votes, corrected by a table of their syndrome and their margins"


def margins(count: Count) -> Integers:
    """The margin of each value, in whole steps. It has one bit less than the count."""
    steps = np.abs(2 * (np.arange(1 << count.bits) - count.start) - count.length) // 2
    clipped: Integers = np.minimum(steps, (1 << count.bits - 1) - 1)
    return clipped


def correction_address(
    ops: Ops[W], code: ParityChecks, values: Sequence[W], votes: Sequence[W]
) -> list[W]:
    """The bits of the syndrome, and then the margins of the counts of more than one observation."""
    address = [code.disagrees(ops, votes, check) for check in code.checks]
    for at, (count, value) in enumerate(zip(code.counts, values, strict=True)):
        if count.length > 1:
            address.append(ops.named(f"margin{at}", ops.lookup(margins(count), value)))
    return address
