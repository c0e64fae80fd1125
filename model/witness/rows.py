"""The rows that may be prepared on a ring, and three ways to search them.

A row is held as its *windows*: the neighbourhood of each cell, as a number whose highest bit is
the leftmost cell. The windows are the edges of a closed walk in the de Bruijn graph, and the row
shows exactly those entries of a rule's table. Prices are whole numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .table import Indices, Weights

Shown = NDArray[np.bool_]
"""For each row, whether it shows each entry."""

_PRICE_BANDS = 16


@dataclass(frozen=True)
class RowLanguage:
    """The rows of one ring, and their prices.

    A one in cell c costs `prices[c]` and sets the bits `marks[c]` of the windows.

    `entry_prices[e, c]` is the price of the least row whose window c is e. A forbidden cell is
    dearer than all the others together.
    """

    radius: int
    prices: Indices
    marks: Indices
    entry_prices: Indices

    @classmethod
    def on_ring(cls, radius: int, prices: Indices) -> "RowLanguage":
        cells, span = np.arange(len(prices)), np.arange(2 * radius + 1)
        neighbours = (cells + radius - span[:, None]) % len(cells)
        marks = np.zeros((len(cells), len(cells)), np.int16)
        marks[neighbours, cells] = 1 << span[:, None]
        bits = np.arange(1 << len(span))[:, None] >> span & 1
        return cls(radius, prices, marks, bits @ prices[neighbours])

    def cells(self, rows: Indices) -> Indices:
        return rows >> self.radius & 1

    def price(self, rows: Indices) -> Indices:
        return np.asarray(self.cells(rows) @ self.prices)

    def windows(self, cells: Indices) -> Indices:
        return (cells.astype(np.float32) @ self.marks.astype(np.float32)).astype(np.int16)

    def shown(self, rows: Indices) -> Shown:
        shown = np.zeros((len(rows), len(self.entry_prices)), bool)
        shown[np.arange(len(rows))[:, None], rows] = True
        return shown

    def cheapest(self, entries: Indices) -> Indices:
        """The cheapest of all the rows that show one of these entries."""
        prices = self.entry_prices[entries]
        entry, place = np.unravel_index(prices.argmin(), prices.shape)
        return self.windows(self.marks[:, place] & entries[entry] > 0)

    def listed(self, most: int, limit: int) -> Indices | None:
        """Every row that costs at most `most`, or None if there are more than `limit`."""
        rows, spent = np.zeros_like(self.marks[:1]), np.zeros(1, np.int64)
        for marks, price in zip(self.marks, self.prices.tolist(), strict=True):
            grows = spent + price <= most
            if len(rows) + grows.sum() > limit:
                return None
            rows = np.concatenate([rows, rows[grows] | marks])
            spent = np.concatenate([spent, spent[grows] + price])
        return rows

    def drawn(self, most: int, count: int, chance: np.random.Generator) -> Indices:
        """Random rows that spend the budget, on cheap cells by preference and on at most half."""
        allowed = np.flatnonzero(self.prices <= most)
        keys = chance.exponential(size=(count, len(allowed))) * (self.prices[allowed] + 1e-9)
        order = allowed[keys.argsort(axis=1)[:, : (len(self.prices) + 1) // 2]]
        cells = np.zeros((count, len(self.prices)), np.int8)
        np.put_along_axis(cells, order, self.prices[order].cumsum(axis=1) <= most, axis=1)
        return self.windows(cells)

    def beam(self, most: int, worth: Callable[[Shown], Weights], breadth: int) -> Indices:
        """The `breadth` rows of most worth that a beam over the de Bruijn graph meets.

        A walk grows by a cell at a time, and is valued as the row that zeros would complete.
        Each band of prices keeps its own best walks, or early spenders would crowd out the rest.
        """
        rows, spent = np.zeros_like(self.marks[:1]), np.zeros(1, np.int64)
        values = worth(self.shown(rows))
        met = [(rows, spent, values)]
        for cell in np.flatnonzero(self.prices <= most).tolist():
            grows = spent + self.prices[cell] <= most
            grown = rows[grows] | self.marks[cell]
            rows = np.concatenate([rows, grown])
            spent = np.concatenate([spent, spent[grows] + self.prices[cell]])
            values = np.concatenate([values, worth(self.shown(grown))])
            met.append((grown, spent[len(grows) :], values[len(grows) :]))
            nodes = rows[:, cell - self.radius] & (1 << 2 * self.radius) - 1
            best = _best_distinct(values, nodes, spent)
            bands = spent[best] * _PRICE_BANDS // (spent.max() + 1)
            ranks = (bands[:, None] == range(_PRICE_BANDS)).cumsum(axis=0)[range(len(best)), bands]
            kept = best[ranks.argsort(kind="stable")[:breadth]]
            rows, spent, values = rows[kept], spent[kept], values[kept]
        rows, spent, values = map(np.concatenate, zip(*met, strict=True))
        return rows[_best_distinct(values, np.zeros_like(spent), spent)[:breadth]]


def _best_distinct(values: Weights, nodes: Indices, spent: Indices) -> Indices:
    """Walks from the best down. Of those with one value and one node, only the cheapest stays."""
    values = values.astype(np.float32)  # Equal sums must be equal, in whatever order they ran.
    order = np.lexsort((spent, nodes, -values))
    values, nodes = values[order], nodes[order]
    is_first = np.append(True, (values[1:] != values[:-1]) | (nodes[1:] != nodes[:-1]))
    return np.asarray(order[is_first])
