"""The rules for a group of parity checks whose whole word is wanted, as under `joint`."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Integers
from ..compile.cheapest_verdict import suits_a_table
from ..compile.tallies import RowRead, RowTally, shared_tallies
from ..gf2 import Span, combine
from ..program.kept_counts import MAX_COUNT_BITS, Count, CountedBlock, CountedGroup
from ..program.likeliest_word import LikeliestWord
from ..program.verdicts import ParityChecks, output_basis
from .integer_weights import integer_weights
from .part import Part, PricedChoice, Solution

MAX_BRANCHES = 1 << 11


def likeliest_word(part: Part, choices: Sequence[PricedChoice]) -> Solution | None:
    """The exact rules, if the best answer is the likeliest case and its trellis is small enough."""
    reads, word = _row_reads(part), _word_of_the_case(part, choices)
    if reads is None or word is None:
        return None
    tallies = sorted(shared_tallies(dict(enumerate(reads))), key=lambda tally: tally.blocks[-1])
    rows, (constant, *flips) = Span(), word
    sums = tuple(rows.add(tally.row) for tally in tallies)
    is_checked = len(tallies) > rows.rank == len(flips)
    if not is_checked or sum(one.length.bit_length() for one in tallies) > MAX_COUNT_BITS:
        return None

    # The case in which just one basis count reads 1 gives that count's column.
    others = (rows.basis[:at] + rows.basis[at + 1 :] for at in range(rows.rank))
    cases = (Span(rest).separator(row) for rest, row in zip(others, rows.basis, strict=True))
    columns, words = output_basis([combine(flips, case) for case in cases])
    if (weights := integer_weights(tallies)) is None:
        return None
    counts = tuple(_count(tally, own, reads) for tally, own in zip(tallies, weights, strict=True))
    code = ParityChecks(counts, sums, columns, 0)
    if suits_a_table(code) and all(tally.noise.symmetric for tally in tallies):
        # If ties go to the fewest flips, the table takes a quarter less logic.
        weights = [own * (len(tallies) + 1) + np.sign(own) for own in weights]
    verdict = LikeliestWord(code, tuple(map(_by_value, counts, weights)))
    if verdict.branches > MAX_BRANCHES:
        return None
    place = {block: at for at, tally in enumerate(tallies) for block in tally.blocks}
    blocks = (
        CountedBlock(read.repeats, bool(read.constant), place[at], place[at])
        for at, read in enumerate(reads)
    )
    return Solution(CountedGroup(tuple(blocks), verdict).rules, words, constant)


def _affine(values: Sequence[int]) -> list[int] | None:
    """The value in case 0 and what each bit of the case flips in it, if that gives all values."""
    flips = [values[1 << bit] ^ values[0] for bit in range(len(values).bit_length() - 1)]
    expected = [values[0]]
    for flip in flips:
        expected += [value ^ flip for value in expected]
    return [values[0], *flips] if expected == list(values) else None


def _row_reads(part: Part) -> list[RowRead] | None:
    """None unless the cases are equally likely, and fixed blocks read XORs of them in one bit."""
    if part.decay or len(set(part.prior)) > 1:
        return None
    reads = []
    for read in part.reads:
        terms = _affine([own[0] for own in read.values])
        if not terms or read.noise.is_soft or read.lead or read.price is not None:
            return None
        row = sum(flip << bit for bit, flip in enumerate(terms[1:]))
        reads.append(RowRead(row, terms[0], read.noise, read.cell, read.repeats or 0))
    return reads


def _word_of_the_case(part: Part, choices: Sequence[PricedChoice]) -> list[int] | None:
    """As `_affine` gives it. None unless one answer of several bits must name the very case."""
    choice, *others = choices
    is_whole = len(set(choice.truths)) == len(part.prior) > 2
    if others or not is_whole or choice.unsure is not None or len(set(choice.prices)) > 1:
        return None
    return _affine(choice.truths)


def _count(tally: RowTally, weights: Integers, reads: Sequence[RowRead]) -> Count:
    later = sum(read.repeats for read in reads[tally.blocks[-1] + 1 :])
    return Count(tally.length, int(np.count_nonzero(weights <= 0)), later)


def _by_value(count: Count, weights: Integers) -> Integers:
    """Values that no run reaches go on in a straight line, which takes the least logic."""
    margins = count.start, (1 << count.bits) - count.start - len(weights)
    return np.abs(np.pad(weights, margins, "reflect", reflect_type="odd"))
