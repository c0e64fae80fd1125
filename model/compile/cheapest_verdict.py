"""Which way of deciding a group takes the least logic, by an estimate that needs no synthesis."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import prod

import numpy as np

from ..arrays import Integers
from ..gf2 import Span
from ..program.kept_counts import Count, KeptCounts, Verdict
from ..program.likeliest_word import LikeliestWord
from ..program.ops import ARRAYS
from ..program.program import Stage
from ..program.rules import table_size
from ..program.verdicts import (
    CorrectionTable,
    CountTable,
    ParityChecks,
    correction_address,
    margins,
)
from .multiplexers import network_of
from .table_counts import MAX_OUTCOMES

MAX_ADDRESS_BITS = 18
# Past this a table has never been smaller than the trellis, so it is not worked out.
_ADDRESS_BITS_BESIDE_A_TRELLIS = 13
_CELLS_A_BRANCH_BIT, _CELLS_A_TABLE_ENTRY = 1.6, 0.4


def group_cells(stages: Sequence[Stage]) -> float:
    """As `logic_cells`, for the stages of a group that has kept counts or tables."""
    if isinstance(rule := stages[0].rule, KeptCounts):
        return logic_cells(rule.group.verdict)
    return stages[0].count_bits + _CELLS_A_TABLE_ENTRY * table_size(one.rule for one in stages)


def logic_cells(verdict: Verdict) -> float:
    """About how many cells of one 4-input look-up table and one flip-flop it takes."""
    counting = sum(count.stored_bits + 1 for count in verdict.counts)
    match verdict:
        case CountTable():
            return counting + network_of(verdict.table).cells
        case CorrectionTable():
            return 1.5 * counting + network_of(verdict.table).cells
        case LikeliestWord():
            return 2 * counting + _CELLS_A_BRANCH_BIT * verdict.branches * (verdict.cost_bits + 1)
    raise TypeError(f"no estimate gives the logic of {type(verdict).__name__}")


@lru_cache(maxsize=256)
def trellis_or_table(trellis: Verdict) -> Verdict:
    """The trellis, or a table of the very same decisions if that takes less logic."""
    if not isinstance(trellis, LikeliestWord) or not suits_a_table(trellis.code):
        return trellis
    code, most_bits = trellis.code, _ADDRESS_BITS_BESIDE_A_TRELLIS
    tables = table_verdicts(code.counts, code.rows, trellis.listed(), most_bits)
    return min([trellis, *tables], key=logic_cells)


def suits_a_table(code: ParityChecks) -> bool:
    """Whether a table of corrections is worth working out beside the trellis."""
    is_listable = prod(count.length + 1 for count in code.counts) <= MAX_OUTCOMES
    return is_listable and _correction_bits(code) <= _ADDRESS_BITS_BESIDE_A_TRELLIS


def _correction_bits(code: ParityChecks) -> int:
    return len(code.checks) + sum(count.bits - 1 for count in code.counts)


def table_verdicts(
    counts: tuple[Count, ...], rows: Sequence[int], words: Integers, most_bits: int
) -> Iterator[Verdict]:
    """Tables of up to so many address bits for these words, which are listed by counts."""
    if sum(count.bits for count in counts) <= most_bits:
        unused = [(one.start, (1 << one.bits) - one.start - one.length - 1) for one in counts]
        yield CountTable(counts, np.pad(words, unused, "edge"))
    code = _parity_checks(counts, rows, words)
    if code.checks and _correction_bits(code) <= most_bits:
        yield from _corrections(code, words)


def _parity_checks(counts: tuple[Count, ...], rows: Sequence[int], words: Integers) -> ParityChecks:
    """The first guess is read from the words of the runs that no noise has touched."""
    basis = Span()
    sums = tuple(map(basis.add, rows))

    def clean_word(ones: int) -> int:
        pairs = zip(counts, sums, strict=True)
        return int(words[tuple(count.length * (row & ones != 0) for count, row in pairs)])

    columns = tuple(clean_word(1 << place) ^ clean_word(0) for place in range(basis.rank))
    return ParityChecks(counts, sums, columns, clean_word(0))


def _corrections(code: ParityChecks, words: Integers) -> Iterator[CorrectionTable]:
    """One table, if outcomes with one syndrome and the same margins all need the same flips."""
    values = np.ix_(*(count.start + np.arange(count.length + 1) for count in code.counts))
    votes = code.votes(ARRAYS, values)
    indices = correction_address(ARRAYS, code, values, votes)
    address = tuple(np.broadcast_to(index.astype(np.int64), words.shape) for index in indices)
    flips = words ^ code.first_guess(ARRAYS, votes)
    table = np.zeros([int(index.max()) + 1 for index in address], np.int64)
    table[address] = flips
    if (table[address] == flips).all():
        # The counts' bits can also hold values that no run reaches.
        sizes = [2] * len(code.checks)
        sizes += [int(margins(count).max()) + 1 for count in code.counts if count.length > 1]
        unused = [(0, size - known) for size, known in zip(sizes, table.shape, strict=True)]
        yield CorrectionTable(code, np.pad(table, unused, "edge"))
