"""The rows of a table, checked for empty cells and empty rows, where observations may be lost."""

import re

import numpy as np

from ...arrays import Integers
from ..rows import Reading, Rows, Values, listed_lines
from .lines import BLANKS, DELIMITERS, blocks_of, words_of
from .table import TextTable

_HAS_CELLS = re.compile(f'[{re.escape(DELIMITERS)}]|""')
_EMPTY_CELL = "an empty cell, so an observation may be missing; fill it, or pick with `column`"


def rows_of_table(table: TextTable, values: Values, lengths: Integers, reading: Reading) -> Rows:
    """`lengths` says how many of `values` stand on each line of the table's text."""
    empty = _empty_rows(table, np.flatnonzero(lengths == 0) + 1)
    numbers = np.arange(1, len(lengths) + 1)
    if not lengths.all():
        numbers, lengths = numbers[lengths > 0], lengths[lengths > 0]
    rows = Rows(values, lengths, numbers, by_name=table.by_name, notes=table.notes)
    rows = rows.with_titles(table.titles)
    _refuse_empty_cells(table, rows, reading.widths[:2])
    if between := [number for number in empty if rows.numbers[0] < number < rows.numbers[-1]]:
        return rows.noting(f"skipped, since all cells are empty: {listed_lines(between)}")
    return rows


def _empty_rows(table: TextTable, without_bits: Integers) -> list[int]:
    """The lines whose cells are all empty. One that has a label and nothing else is refused."""
    below_titles = without_bits[without_bits > max(table.titles, default=0)].tolist()
    lines = table.source.split("\n", below_titles[-1]) if below_titles else []
    empty = []
    for number in below_titles:
        if line := lines[number - 1].strip():
            if words_of(line):
                raise table.refusal(number, 0, _EMPTY_CELL)
            if _HAS_CELLS.search(line):
                empty.append(number)
    return empty


def _refuse_empty_cells(table: TextTable, rows: Rows, widths: tuple[int, ...]) -> None:
    """An empty cell would move the later ones up. `widths` are the lengths of whole runs."""
    if table.separator == " ":
        return
    columns = table.columns
    # An empty column may set blocks apart, if nothing else could be standing in for it.
    is_plain = not columns.series and not table.kept and not columns.counts_rows(0)
    suspects = rows.numbers[~np.isin(rows.lengths, widths)] if is_plain else rows.numbers
    if not len(suspects):
        return
    is_suspect = np.zeros(rows.numbers[-1] + 1, bool)
    is_suspect[suspects] = True
    # Where a run's length is fixed, an empty cell at the end of a named or a short row counts too.
    has_short_rows = is_plain and rows.lengths.min() < rows.lengths.max() in widths
    needs_all = bool(widths) and (has_short_rows or columns.width - 1 in columns.series)
    for first, block in blocks_of(table.text):
        lines, positions = _gaps(block, table.separator, at_ends=needs_all)
        for gap in np.flatnonzero(is_suspect[first + lines])[:1]:
            raise table.refusal(first + int(lines[gap]), int(positions[gap]), _EMPTY_CELL)


def _gaps(block: bytes, separator: str, *, at_ends: bool) -> tuple[Integers, Integers]:
    """The line and the position, both from 0, of each empty cell that a filled one follows.

    With `at_ends`, also those of each empty cell that follows a filled one.
    """
    characters = np.frombuffer(b"\n" + block.translate(None, BLANKS.encode()) + b"\n", np.uint8)
    is_border, is_line_end = characters == ord(separator), characters == ord("\n")
    is_value = ~is_border & ~is_line_end
    # Element i is whether an empty cell ends at character i + 1.
    is_gap = ~is_value[:-2] & is_border[1:-1] & is_value[2:]
    if at_ends:
        is_gap[1:] |= is_value[:-3] & is_border[1:-2] & ~is_value[2:-1]
    if not len(ends := np.flatnonzero(is_gap) + 1):
        return ends, ends
    line_ends, borders = np.flatnonzero(is_line_end), np.flatnonzero(is_border)
    lines = np.searchsorted(line_ends, ends) - 1
    return lines, np.searchsorted(borders, ends) - np.searchsorted(borders, line_ends[lines])
