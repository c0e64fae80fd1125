"""A header or an index that is made of numbers, in a table whose observations are numbers too.

Either is taken for what it seems only on evidence. Where two readings remain, the user is asked.
"""

import re

import numpy as np

from ...errors import InputError
from ..rows import Reading
from .columns import LABEL_NAME, Columns, counts_up, rises
from .lines import Line
from .spelling import NUMBERS, is_lost

_LEAST_INDEX_ROWS = 3
_LEAST_TIME_ROWS = 6
_BEYOND_CHANCE = 12  # So many observations do not count or rise by chance.


def is_header(line: Line, columns: Columns, reading: Reading, *, by_spaces: bool) -> bool:
    """Whether `line`, the first of the rows of `columns`, numbers the columns as 0,1,2 does."""
    if reading.first_row:
        return reading.first_row == "header"
    cells, *below = ([cell.strip() for cell in row] for row in columns.rows)
    numbers = [cell for cell in cells if NUMBERS.is_value(cell)]
    if not below or not numbers or not counts_up(numbers):
        return False
    for at, (cell, under) in enumerate(zip(cells, below[0], strict=False)):
        is_name = not NUMBERS.is_value(cell) and not is_lost(cell) and (cell or at == 0)
        if is_name and (NUMBERS.is_value(under) or not cell or LABEL_NAME.fullmatch(cell)):
            return True
    if len(numbers) == 1:
        return False
    has_index = all(len(row) == len(cells) + 1 for row in below) and counts_up(
        [row[0] for row in below]
    )
    has_fractions = all(re.search(r"\d[.,]\d", " ".join(row[len(cells) - 1 :])) for row in below)
    is_too_high = not reading.allows(np.array(len(numbers) - 1 + int(numbers[0])))
    is_long = reading.levels is None and len(numbers) >= _BEYOND_CHANCE
    if (has_index and (reading.widths or len(below) > 2)) or is_too_high or is_long:
        return True
    if by_spaces and reading.levels:  # As transcripts are printed.
        return False
    if has_fractions and all(len(row) == len(cells) for row in below):
        return True
    raise InputError(
        f'{line}: it may be observations or number the columns; give `first_row="data"` or '
        '`first_row="header"`'
    )


def with_index(columns: Columns, labels: list[int], reading: Reading) -> list[int]:
    """`labels`, and also the first other columns if they hold an index or a time."""
    others = [at for at in range(columns.width) if at not in labels and columns.values(at)]
    if len(others) < 2 or others[0] in columns.series:
        return labels
    first, values = others[0], columns.values(others[0])
    counts = len(values) >= _LEAST_INDEX_ROWS and columns.counts_rows(first)
    is_named = bool(columns.names and LABEL_NAME.fullmatch(columns.names[first]))
    is_long = len(values) >= _BEYOND_CHANCE and rises(values)
    is_unchecked = not reading.widths and len(values) >= _LEAST_TIME_ROWS and rises(values)
    if not (counts or is_long or is_named or is_unchecked):
        return labels
    fits_with, fits_without = (len(others) - less in reading.widths for less in (0, 1))
    if fits_with and not (fits_without or is_long or is_named):
        return labels
    if counts or is_long:
        numbers = np.array([float(value.replace(",", ".")) for value in values])
        is_plain = (counts and is_long) or is_named or not reading.allows(numbers).all()
        if not fits_with and (fits_without or is_plain):
            return with_index(columns, sorted([*labels, first]), reading)
    raise InputError(
        f"{columns.describe(first)} may hold observations, or an index or a time; pick the "
        f"observations with `column`, as {first + 2}-{columns.width} or {first + 1}-{columns.width}"
    )
