"""Which columns of a table hold observations: those that the user names, or all but the labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise

from ...errors import InputError
from ...fields import show, suggestion
from .spelling import Spelling, is_lost

LABEL_NAME = re.compile(
    r"(#|unnamed: \d+|index|idx|id|no|nr|num|number|count|row|line|run|trial|shot|sample|read|sweep"
    r"|cycle|power.?up|cell|channel|chip|board|device|label|name|truth|note|comment|remark"
    r"|time|timestamp|date|datetime|zeit|datum|lauf|messung)"
    r"([ _-]?(id|no|nr|number|index|[mun]?s))?\.?( ?[(\[].*[)\]])?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"-?\d{1,20}([.,]\d+)?(e[-+]?\d+)?", re.IGNORECASE)
_MOST_LABELS_A_SIDE = 32


@dataclass(frozen=True)
class Columns:
    """A table's first rows, and the names above them if it has any. Columns count from 0."""

    rows: list[list[str]]
    names: list[str]
    spelling: Spelling

    @cached_property
    def width(self) -> int:
        """How many cells most rows have."""
        counts = Counter(map(len, self.rows))
        return len(self.names) or max(counts, key=lambda width: (counts[width], -width))

    @cached_property
    def series(self) -> set[int]:
        """The columns of the longest series of numbered names, such as y1, y2, y3."""
        stems = re.sub(r"\d+", "0", "\n".join(self.names)).split("\n")
        for longest, count in Counter(stem for stem in stems if "0" in stem).most_common(1):
            if count > 1:
                return {at for at, stem in enumerate(stems) if stem == longest}
        return set()

    def describe(self, column: int) -> str:
        name = self.names[column] if column < len(self.names) else ""
        return f"column {column + 1}" + (f" ({show(name)})" if name else "")

    def named(self, wanted: Sequence[str]) -> list[int]:
        """The columns of names, patterns such as y*, numbers from 1, and ranges of them."""
        items = [
            item for one in wanted for item in ([one] if one in self.names else one.split(","))
        ]
        columns = [column for item in items for column in self._matching(item.strip())]
        for column, count in Counter(columns).most_common(1):
            if count > 1:
                raise InputError(f"`column` names {self.describe(column)} twice")
        return columns

    def of_names(self, wanted: Sequence[str]) -> list[int]:
        """The column of each name, in any letter case. Empty unless the header has each once."""
        fold = str if set(wanted) <= set(self.names) else str.casefold
        counts = Counter(map(fold, self.names))
        places = {fold(name): at for at, name in enumerate(self.names)}
        found = [places[name] for name in map(fold, wanted) if counts[name] == 1]
        if len(set(found)) == len(wanted):
            return found
        if found != sorted(found):
            missing = next((name for name in wanted if counts[fold(name)] != 1), wanted[0])
            raise InputError(
                f"its columns are not in the order of the unknowns, and {show(missing)} does not "
                "name exactly one of them; name a column after each unknown"
            )
        return []

    def labels(self, widths: tuple[int, ...]) -> list[int]:
        """The columns that are no observations. `widths` are the lengths that a row may have."""
        labels = self._labels_among_names(widths) if self.names else self._labels_at_ends(widths)
        filled = (at for at in range(self.width) if at not in labels and self.values(at))
        return labels if next(filled, None) is not None else []

    def counts_rows(self, column: int) -> bool:
        """Whether it holds the number of each row."""
        values = self.values(column)
        return len(values) == len(self.rows) and counts_up(values)

    def _matching(self, item: str) -> Sequence[int]:
        if matches := [at for at, name in enumerate(self.names) if name == item]:
            return matches
        if item.isdecimal():
            if not 1 <= int(item) <= self.width:
                raise InputError(f"`column`: there is no column {item}, only 1 to {self.width:,}")
            return [int(item) - 1]
        if matches := [at for at, name in enumerate(self.names) if fnmatchcase(name, item)]:
            return matches
        first, _, last = item.partition("-")
        if first and last:
            start, end = self._matching(first)[0], self._matching(last)[0]
            return range(start, end + 1) if start <= end else range(start, end - 1, -1)
        advice = suggestion(item, self.names[:1000]) if self.names else "give numbers from 1"
        raise InputError(f"`column`: no column is named {show(item)}; {advice}")

    def values(self, column: int) -> list[str]:
        """Its cells that are not empty."""
        cells = (row[column].strip() for row in self.rows if column < len(row))
        return [cell for cell in cells if cell]

    def _labels_among_names(self, widths: tuple[int, ...]) -> list[int]:
        others = [at for at in range(self.width) if at not in self.series]
        by_values = [at for at in others if self._holds_labels(at)]
        labels = sorted({*by_values, *(at for at in others if self._is_named_label(at, widths))})
        unlike = [at for at in others if at not in labels and self.values(at)]
        if self.series and not widths and unlike and not re.search(r"\d", self.names[unlike[0]]):
            held = "numbers" if self.spelling.is_numeric else "bits"
            raise InputError(  # No experiment would notice one column too many.
                f"{self.describe(unlike[0])} holds {held}, but is not named as the others are; "
                "pick the observations with `column`"
            )
        return labels if len(labels) < self.width else by_values

    def _is_named_label(self, column: int, widths: tuple[int, ...]) -> bool:
        """An index may have no name, and so may an empty column that sets others apart."""
        name, values = self.names[column], self.values(column)
        if not values:
            return bool(self.series) if name else any(self.names[column:])
        if not name:
            return column == 0
        if column == 0 and self.series and len(values) > 1 and self.counts_rows(0):
            return True
        # Without a series of names, the line may be a title that begins with such a word.
        return bool(LABEL_NAME.fullmatch(name) and (self.series or not widths or rises(values)))

    def _labels_at_ends(self, widths: tuple[int, ...]) -> list[int]:
        labels: set[int] = set()
        for side in (range(self.width), range(self.width - 1, -1, -1)):
            for depth, column in enumerate(side[:_MOST_LABELS_A_SIDE], 1):
                values = self.values(column)
                bits = sum(map(self.spelling.is_value, values))
                # Where the row fits with it, a column of mostly bits is damaged and no label.
                is_needed = self.width in widths and len(values) <= 2 * bits < 2 * len(values)
                if values and (is_needed or not self._holds_labels(column)):
                    break
                if values:
                    labels.update(side[:depth])  # With the empty columns outside it.
        if len(labels) >= _MOST_LABELS_A_SIDE:
            return []  # So many are not labels, but values of another kind.
        return sorted(labels)

    def _holds_labels(self, column: int) -> bool:
        values = self.values(column)
        known = [value for value in values if not is_lost(value)]
        strangers = sum(not self.spelling.is_value(value) for value in known)
        if len(self.rows) > 2 and not self.spelling.is_numeric and self.counts_rows(column):
            return True
        is_mostly = 2 * len(known) >= len(values) and 4 * strangers >= 3 * len(known)
        return strangers > 0 and (is_mostly or rises(values))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether they go up by one from 0 or from 1."""
    return any(list(cells) == [str(at + first) for at in range(len(cells))] for first in (0, 1))


def rises(values: list[str]) -> bool:
    """Whether they are numbers that go up as an index or a time does."""
    if not all(map(_NUMBER.fullmatch, values)):
        return False
    return all(a < b for a, b in pairwise(float(value.replace(",", ".")) for value in values))
