"""Cellular automata of any radius, on a ring whose cells differ in cost or are forbidden."""

import math
import random
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, islice

import numpy as np

from ..errors import InputError, LimitError
from .adaptive import QuerySearch
from .amounts import Amount, exact_cost, whole_multiples
from .automata import MAX_WIDTH
from .choice import Belief, Choice, Chooser, Prior, read_prior, read_utilities, score
from .rows import RowLanguage
from .table import Indices, OutcomeTable, check_count

MAX_RADIUS = 5
MAX_RULES = 8192


class RingAutomata:
    """Candidate rules against every row that may be prepared. The rows are never listed.

    Bit n of a rule is the next cell under neighbourhood n, whose highest bit is the leftmost cell.
    A row costs the sum of `costs` over its ones, by default 1 each. The `forbidden` cells, counted
    from 0, stay 0. An outcome is the next row, as a string.
    """

    def __init__(
        self,
        rules: Iterable[int],
        radius: int,
        width: int,
        *,
        forbidden: Iterable[int] = (),
        costs: Sequence[Amount] | None = None,
    ) -> None:
        self._entries = _entry_count(radius)
        self.width = _whole(width, "`width`", 2 * radius + 1, MAX_WIDTH)
        listed = list(islice(rules, MAX_RULES + 1))
        if len(listed) > MAX_RULES:
            raise LimitError(f"`rules` is longer than the limit of {MAX_RULES:,}")
        if not listed or len(set(listed)) < len(listed):
            raise InputError("`rules` must list at least one rule, and each only once")
        self.tables = np.column_stack([_table_of(rule, self._entries) for rule in listed])
        self.candidates = tuple(map(int, listed))

        costs = [1] * width if costs is None else costs
        check_count(costs, width, "the entries of `costs`", "cell")
        prices, self.cost_unit = whole_multiples([exact_cost(one, "`costs`") for one in costs])
        self._total = sum(prices)
        if self._total >= 1 << 50:
            raise LimitError("`costs` have too many digits between them; round them")
        for cell in forbidden:
            prices[_whole(cell, "a cell of `forbidden`", 0, width - 1)] = self._total + 1
        self.language = RowLanguage.on_ring(radius, np.array(prices))

    def candidate_place(self, candidate: int) -> int:
        if candidate not in self.candidates:
            raise InputError(f"{candidate!r} is not one of the candidate rules")
        return self.candidates.index(candidate)

    def search(self, chooser: Chooser | None, budget: Amount | None, seed: int) -> QuerySearch[str]:
        from .ring_search import RingSearch  # Late, since it builds on this module.

        return RingSearch(self, chooser, budget, seed)

    def most(self, budget: Amount | None) -> int:
        """A budget as a whole price, which no row with a forbidden one is within."""
        if budget is None:
            return self._total
        return min(self._total, exact_cost(budget, "`budget`") // self.cost_unit)

    def cells(self, row: object) -> Indices:
        if not isinstance(row, str) or len(row) != self.width or set(row) - {"0", "1"}:
            raise InputError(f"the row {row!r} must be a string of {self.width} cells, each 0 or 1")
        return np.array(list(map(int, row)))

    def cost(self, row: str) -> Fraction:
        prices = self.language.prices[self.cells(row) > 0]
        if (prices > self._total).any():
            raise InputError(f"the row {row} has a one in a forbidden cell")
        return int(prices.sum()) * self.cost_unit

    def step(self, rule: int, row: str) -> str:
        """The next row under any rule of this radius, whether it is a candidate or not."""
        return row_text(_table_of(rule, self._entries)[self.language.windows(self.cells(row))])

    def table(self, rows: Sequence[str]) -> OutcomeTable[int, str]:
        """The rules against some rows, for whatever takes a table."""
        shown = (self.tables[self.language.windows(self.cells(row))] for row in rows)
        outcomes = [list(map(row_text, cells.T)) for cells in shown]
        return OutcomeTable(self.candidates, rows, outcomes, self.cost)

    def choose_row(
        self,
        budget: Amount | None = None,
        objective: Chooser | None = None,
        prior: Prior | None = None,
        seed: int = 0,
    ) -> Choice[str]:
        """The row that `identify` would ask first. Only an exact objective proves it the best."""
        search = self.search(objective, budget, seed)
        read_utilities(search.chooser, None, 0)  # Refuses "value", which needs decisions.
        weights = np.array(read_prior(prior, self.candidates), float)
        everyone = Belief(np.arange(len(weights)), weights)
        (row,) = search.separating(everyone, None) or ["0" * self.width]
        return Choice(**vars(score(self.table([row]), row, prior=prior)), objective=search.chooser)


def row_text(cells: Indices) -> str:
    return (cells + ord("0")).astype(np.uint8).tobytes().decode()


def nearby_rules(
    base: int, radius: int, flips: int, count: int | None = None, seed: int = 0
) -> list[int]:
    """`base`, and others drawn evenly from the rules within `flips` bits of it.

    By default there are 32 in all, or as many as exist.
    """
    entries = _entry_count(radius)
    _table_of(base, entries)
    distances = range(1, _whole(flips, "`flips`", 0, entries) + 1)
    within = [0, *accumulate(math.comb(entries, distance) for distance in distances)]
    most = min(MAX_RULES, 1 + within[-1])
    count = (
        min(32, most) if count is None else _whole(count, "the number of rules to draw", 1, most)
    )
    chance, rules = random.Random(seed), {int(base): None}
    while len(rules) < count:
        flipped = chance.sample(range(entries), bisect_right(within, chance.randrange(within[-1])))
        rules[int(base) ^ sum(1 << entry for entry in flipped)] = None
    return list(rules)


def _entry_count(radius: int) -> int:
    return 2 << 2 * _whole(radius, "`radius`", 1, MAX_RADIUS)


def _table_of(rule: int, entries: int) -> Indices:
    if not isinstance(rule, int | np.integer) or rule < 0 or int(rule) >> entries:
        raise InputError(
            f"{rule!r} is no rule of this `radius`; give a whole number from 0 to 2^{entries} - 1"
        )
    packed = np.frombuffer(int(rule).to_bytes(entries // 8, "little"), np.uint8)
    return np.unpackbits(packed, bitorder="little")


def _whole(number: int, what: str, least: int, most: int) -> int:
    if not isinstance(number, int | np.integer) or not least <= number <= most:
        raise InputError(f"{what} is {number!r}; give a whole number from {least} to {most:,}")
    return int(number)
