"""The cheapest set of queries that covers every item: weighted set cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, LimitError
from .amounts import Amount, exact_cost, whole_multiples
from .cover_search import Matrix, select_cover
from .solver import DEFAULT_TIME_LIMIT, check_time_limit, total

MAX_COVER_CELLS = 1 << 28


@dataclass(frozen=True)
class Cover:
    """Indices of the chosen queries, and of the items that no query covers."""

    queries: tuple[int, ...]
    cost: Fraction
    lower_bound: Fraction
    uncovered: tuple[int, ...]

    @property
    def proved_cheapest(self) -> bool:
        return self.cost == self.lower_bound


def cheapest_cover(
    covers: ArrayLike,
    costs: Sequence[Amount] | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
) -> Cover:
    """Cover every item that can be covered. `covers[query][item]` is true or false.

    Costs default to 1. What a short exhaustive search cannot settle goes to the solver (the
    `solve` extra) for `time_limit` seconds; with a limit of 0 the solver is never imported.
    """
    check_time_limit(time_limit)
    matrix = _read_matrix(covers)
    if costs is None:
        costs = [1] * len(matrix)
    if len(costs) != len(matrix):
        raise InputError(f"there are {len(costs)} costs for {len(matrix)} queries; give one each")
    weights, unit = whole_multiples(
        [exact_cost(cost, f"the cost of query {query}") for query, cost in enumerate(costs)]
    )
    coverable = matrix.any(axis=0)
    chosen, bound = select_cover(matrix[:, coverable], weights, time_limit)
    uncovered = tuple(np.flatnonzero(~coverable).tolist())
    return Cover(tuple(chosen), total(weights, chosen) * unit, bound * unit, uncovered)


def _read_matrix(covers: ArrayLike) -> Matrix:
    complaint = "a cover needs a row for each query, with one true or false for each item"
    try:
        matrix = np.asarray(covers)
    except ValueError:
        raise InputError(complaint) from None
    if matrix.size > MAX_COVER_CELLS:
        raise LimitError(f"the cover has {matrix.size:,} cells; the limit is {MAX_COVER_CELLS:,}")
    if matrix.ndim != 2 or (matrix.dtype != bool and not np.isin(matrix, (0, 1)).all()):
        raise InputError(complaint)
    return matrix.astype(bool, copy=False)
