"""A text as a table: its headings and label columns are taken away, and its lines stay in place."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...errors import InputError
from ..rows import MAX_BYTES, Reading
from .columns import Columns, counts_up, rises
from .header import check_order, column_names, refuse_changes_only
from .headings import count_headings, typical_row
from .lines import DELIMITERS, Line, head_lines, line_at, words_of
from .numbering import is_header, with_index
from .spelling import Spelling

if TYPE_CHECKING:
    from _csv import Reader

# Numbers with decimal commas, and only spaces between them. A lone "1,0" is two cells.
_DECIMALS = re.compile(r"-?\d+,\d+(e[-+]\d+)? +-?\d+,\d+( |e|$)[^\t;|]*|[01],00+(e[-+]\d+)?", re.I)
_ONE_DECIMAL = re.compile(r"-?\d+(?:,(\d+))?")
_MANY_ROWS = 16
_SAMPLED_COLUMNS = 1 << 12
_QUOTED = re.compile('"[^"]*"')


@dataclass(frozen=True)
class TextTable:
    """A text whose headings and columns have been found.

    `text` is `source` with only the columns in `kept`, or with all if that is empty.
    """

    source: str
    text: str
    delimiter: str  # What stands between the cells of `source`.
    separator: str  # What stands between the cells of `text`.
    columns: Columns
    kept: Sequence[int] = ()
    by_name: bool = False  # As in `Rows`.
    titles: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    def first_cells(self) -> list[list[str]]:
        """The kept cells of the first rows. Of very long rows, only the first cells."""
        kept = (self.kept or range(self.columns.width))[:_SAMPLED_COLUMNS]
        return [[row[at].strip() for at in kept if at < len(row)] for row in self.columns.rows]

    def words_from(self, first: int) -> Iterator[tuple[int, int, str]]:
        """Each word from line `first` on, after its line's number and its cell's position."""
        for number, line in enumerate(self.text.split("\n")[first - 1 :], first):
            for position, cell in enumerate(line.split(self.separator)):
                for word in words_of(cell):
                    yield number, position, word

    def refusal(self, number: int, position: int, problem: str) -> InputError:
        """The error for the cell at `position` of the line in `text` that has this number."""
        line = line_at(self.source, number)
        if self.columns.width == 1 or (self.delimiter == " " and not self.kept):
            return InputError(f"{line}: {problem}")
        column = self.kept[position] if position < len(self.kept) else position
        return InputError(f"{line}, {self.columns.describe(column)}: {problem}")


def read_table(source: str, spelling: Spelling, reading: Reading) -> TextTable:
    """The first lines settle the headings, the delimiter and the columns for the whole text."""
    head = head_lines(source)
    typical = typical_row(head, spelling)
    count = count_headings(head, typical, spelling)
    delimiter = _delimiter(typical.text)
    if _is_one_column_of_decimals(head[count:], spelling, reading.widths):
        delimiter = ";"
    rows = [next(_cells([line.text], delimiter)) for line in head[count:]]
    columns = Columns(rows, [], spelling)
    notes: tuple[str, ...] = ()
    is_unnamed = spelling.is_numeric and not _names(head[:count], delimiter, columns)
    if is_unnamed or (reading.first_row and not count):
        if is_header(head[count], columns, reading, by_spaces=delimiter == " "):
            count, columns = count + 1, replace(columns, rows=rows[1:])
        elif len(rows) > 1 and len(rows[0]) > 2 and counts_up(rows[0]) and not reading.first_row:
            notes = (f"read as observations, not as a header: {head[count]}",)
    if count == len(head):
        raise InputError(f"no line holds observations; the last is {head[-1]}")
    headings, first = head[:count], head[count]
    table = TextTable(source, source, delimiter, delimiter, columns, notes=notes)
    if headings:
        table = replace(
            table,
            text="\n" * (first.number - 1) + source[first.start :],
            columns=replace(columns, names=_names(headings, delimiter, columns)),
            titles=tuple(line.number for line in headings),
        )
    if named := table.columns.of_names(reading.names):
        return replace(keeping(table, named), by_name=True)
    if headings and not reading.column:
        check_order(headings[-1], descending=reading.bit_order == "right-to-left")
    refuse_changes_only(table.columns)
    if reading.column:
        return keeping(table, table.columns.named(reading.column))
    labels = table.columns.labels(reading.widths)
    if spelling.is_numeric:
        labels = with_index(table.columns, labels, reading)
    if not labels:
        return table
    _refuse_a_footer(table, labels[0])
    table = keeping(table, [at for at in range(table.columns.width) if at not in labels])
    listed = ", ".join(map(table.columns.describe, labels))
    return replace(table, notes=(*table.notes, f"left out as labels: {listed}"))


def with_decimal_points(table: TextTable) -> TextTable:
    """The table with points for the decimal commas in its cells."""
    if table.separator == ",":
        table = keeping(table, range(table.columns.width))  # Now tabs stand between the cells.
    notes = (*table.notes, "read the commas as decimal commas")
    return replace(table, text=table.text.replace(",", "."), notes=notes)


def _delimiter(row: str) -> str:
    unquoted = _QUOTED.sub("", row[:4096]).strip()
    if _DECIMALS.fullmatch(unquoted):
        return " "
    return next((delimiter for delimiter in DELIMITERS if delimiter in unquoted), " ")


def _is_one_column_of_decimals(
    rows: Sequence[Line], spelling: Spelling, widths: tuple[int, ...]
) -> bool:
    """Lines of 1,0 and 0,0 are two bits each, unless two cannot be meant."""
    is_unlikely = 2 not in widths if widths else len(rows) >= _MANY_ROWS
    if spelling.is_numeric:
        found = [_ONE_DECIMAL.fullmatch(row.text.strip()) for row in rows]
        fractions = {one[1] for one in found if one and one[1]}
        # No whole number is written as the 05 of 2,05.
        has_zeros = any(len(one) > 1 and one[0] == "0" for one in fractions)
        wholes = [row.text.partition(",")[0] for row in rows]
        is_decimal = has_zeros or (is_unlikely and fractions == {"0"})
        return all(found) and is_decimal and not rises(wholes)
    return is_unlikely and all(row.text.strip() in ("0,0", "1,0") for row in rows)


def _cells(lines: Iterable[str], delimiter: str) -> "Reader":
    csv.field_size_limit(MAX_BYTES)  # One cell may hold a whole dump.
    if delimiter == " ":
        lines = map(str.strip, lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _names(headings: Sequence[Line], delimiter: str, columns: Columns) -> list[str]:
    """The cells of the lowest heading that names the columns, if there is such a heading."""
    for heading in reversed(headings):
        cells = [cell.strip() for cell in next(_cells([heading.text], delimiter))]
        if names := column_names(cells, columns, by_spaces=delimiter == " "):
            return names
    return []


def _refuse_a_footer(table: TextTable, label: int) -> None:
    """A last row with a word where the others have numbers, such as a total, is no run."""
    filled = table.text.rstrip(DELIMITERS + " \n")
    last = filled[filled.rfind("\n") + 1 :]
    rows = [*table.columns.rows, next(_cells([last], table.delimiter))]
    numbered = [bool(re.search(r"\d", "".join(row[label : label + 1]))) for row in rows]
    if len(rows) > 3 and all(numbered[:-2]) and not numbered[-1]:
        line = line_at(table.source, filled.count("\n") + 1)
        raise InputError(
            f"{line}: its label is not like those above; if it is a total, remove it, "
            "and if not, pick the observations with `column`"
        )


def keeping(table: TextTable, kept: Sequence[int]) -> TextTable:
    """The table with only these columns."""
    first = kept[0]
    # Rows may differ in length only if all cells up to their ends are kept.
    is_open_ended = list(kept) == list(range(first, table.columns.width))
    if is_open_ended and table.delimiter != " ":
        # Cutting the labels off is several times as quick, and is right if no quote is left.
        border = re.escape(table.delimiter)
        label = f'(?: *+(?:"[^"\n]*+")++)?+[^{border}\n"]*+{border}?'
        text = re.sub(f"\n(?:{label}){{{first}}}", "\n", "\n" + table.text)[1:]
        if '"' not in text:
            return replace(table, text=text, kept=kept)
    text = "\n".join(_picked_cells(table, kept, is_open_ended)) + "\n"
    return replace(table, text=text, separator="\t", kept=kept)


def _picked_cells(table: TextTable, kept: Sequence[int], is_open_ended: bool) -> Iterator[str]:
    lines, width = table.text.split("\n")[:-1], table.columns.width
    for number, row in enumerate(reader := _cells(lines, table.delimiter), 1):
        if reader.line_num != number:
            raise InputError(f"{line_at(table.source, number)}: a quote is not closed on this line")
        if is_open_ended:
            yield "\t".join(row[kept[0] :])
        else:
            cells = row if len(row) == width else _fitted(row, width, table.source, number)
            yield "\t".join([cells[at] for at in kept])


def _fitted(row: list[str], width: int, source: str, number: int) -> list[str]:
    """A row of another width is refused, unless it is empty or has only empty cells too many."""
    if not words_of("".join(row)):
        return [""] * width
    if len(row) < width or any(cell.strip() for cell in row[width:]):
        raise InputError(
            f"{line_at(source, number)}: it has {len(row):,} cells, but the table has {width:,} "
            "columns, so its observations may be shifted"
        )
    return row
