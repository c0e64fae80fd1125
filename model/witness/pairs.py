"""Telling pairs of candidates apart: one pair, every pair, and all at once with a fixed suite."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic

import numpy as np

from ..deadline import Deadline
from ..progress import progress
from .choice import Objective
from .cover_search import greedy_order, select_cover
from .solver import DEFAULT_TIME_LIMIT, check_time_limit, total
from .table import Candidate, Indices, OutcomeTable, Query, check_count, class_sizes, first_alike

_PAIRS_A_ROUND = 40_000
_CELLS_A_ROUND = 1 << 22
_GREEDY_CELLS = 1 << 24
_WIDEST_GAP = 512  # Pairs with two answers can be rare, and looking for them all is quadratic.
# Rounds that may run after the time limit, on a table that is small enough. A larger one with
# answers gets one, since that gives its only lower bound.
_FREE_ROUNDS = 8
_SMALL_TABLE = 1 << 17


@dataclass(frozen=True)
class Witness(Generic[Query]):
    """A query that tells two candidates apart."""

    query: Query
    cost: Fraction
    objective: Objective = "identification"


@dataclass(frozen=True)
class PairProfile:
    """How many pairs have their cheapest witness at each cost, and how many have none."""

    pairs_by_cost: dict[Fraction, int]
    inseparable: int
    objective: Objective = "identification"


@dataclass(frozen=True)
class Suite(Generic[Candidate, Query]):
    """Queries that separate every pair that can be separated.

    No query tells apart two members of a group in `inseparable`; with no groups, the suite
    identifies every candidate.
    """

    queries: tuple[Query, ...]
    cost: Fraction
    lower_bound: Fraction
    inseparable: tuple[tuple[Candidate, ...], ...]
    objective: Objective = "identification"

    @property
    def proved_cheapest(self) -> bool:
        return self.cost == self.lower_bound


def cheapest_witness(
    table: OutcomeTable[Candidate, Query], first: Candidate, second: Candidate
) -> Witness[Query] | None:
    """The cheapest query on which two candidates differ, or None if there is none."""
    one, other = (table.labels[:, table.candidate_place(each)] for each in (first, second))
    place = min(np.flatnonzero(one != other).tolist(), key=table.weights.__getitem__, default=None)
    return None if place is None else Witness(table.queries[place], table.costs[place])


def pair_profile(table: OutcomeTable[Candidate, Query]) -> PairProfile:
    """Go through the queries from the cheapest up, and count the pairs that each cost splits."""
    together = _joint_partition(table.labels[:0])
    left = int(_pairs_left(together)[0])
    profile: Counter[Fraction] = Counter()
    inseparable = int(_pairs_left(_joint_partition(table.labels))[0])
    for place, *_ in progress(table.equivalent_places, "queries"):
        together = _refine(together, table.labels[[place]])
        if split := left - int(_pairs_left(together)[0]):
            profile[table.costs[place]] += split
            left -= split
        if left == inseparable:
            break
    return PairProfile(dict(profile), left)


def cheapest_suite(
    table: OutcomeTable[Candidate, Query],
    time_limit: float = DEFAULT_TIME_LIMIT,
    answers: Sequence[Hashable] | None = None,
) -> Suite[Candidate, Query]:
    """The cheapest non-adaptive suite: a set cover of the pairs. See `cheapest_cover`.

    With `answers`, one for each candidate, a pair that shares its answer need not be separated.
    Pairs enter the cover only once a suite has failed to separate them, so a large table never
    lists them all. The cheapest cover of some pairs is a lower bound for all.
    """
    check_time_limit(time_limit)
    deadline = Deadline(time_limit)
    places = [alike[0] for alike in table.equivalent_places]
    weights = [table.weights[place] for place in places]
    labels = table.labels[places]
    finest = _joint_partition(labels)[0]
    labels = first_alike(labels[:, np.unique(finest)])
    goal = None if answers is None else _goal(finest, answers)

    best, bound, rounds = _complete(labels, weights, [], goal), 0, 0
    chosen: list[int] = []
    separates = np.zeros((len(places), 0), bool)
    batch = min(_PAIRS_A_ROUND, max(16, _CELLS_A_ROUND // len(places)))
    free_rounds = _FREE_ROUNDS if labels.size < _SMALL_TABLE else int(goal is not None)
    while bound < total(weights, best) and (rounds < free_rounds or not deadline.passed):
        first, second = _pairs_within(_joint_partition(labels[chosen])[0], batch, goal)
        if not len(first):
            break
        separates = np.hstack([separates, labels[:, first] != labels[:, second]])
        chosen, round_bound = select_cover(separates, weights, deadline.remaining())
        completed = _complete(labels, weights, chosen, goal)
        best = min(best, completed, key=lambda rows: total(weights, rows))
        bound, rounds = max(bound, round_bound), rounds + 1
    return Suite(
        tuple(table.queries[place] for place in sorted(places[row] for row in best)),
        total(weights, best) * table.cost_unit,
        bound * table.cost_unit,
        tuple(group for group in table.classes_of(finest) if len(group) > 1),
    )


def _goal(finest: Indices, answers: Sequence[Hashable]) -> Indices:
    """The classes that nothing splits, partitioned by their answers, as one row.

    A class with several answers differs from every other class in one of them, so it stands alone.
    """
    check_count(answers, len(finest), "the answers", "candidate")
    first: dict[Hashable, int] = {}
    goal = np.array(list(map(first.setdefault, answers, range(len(answers)))))
    mixed = finest[goal != goal[finest]]
    goal[mixed] = len(goal) + mixed
    return first_alike(goal[None, np.unique(finest)])


def _refine(together: Indices, labels: Indices) -> Indices:
    """For each row of labels, the partition that results if that row refines the given one."""
    return first_alike(together.astype(np.int64) * labels.shape[1] + labels)


def _joint_partition(labels: Indices) -> Indices:
    """The partition by all the rows together, as one row."""
    first: dict[bytes, int] = {}
    columns = enumerate(np.ascontiguousarray(labels.T))
    return np.array([[first.setdefault(column.tobytes(), place) for place, column in columns]])


def _pairs_left(labels: Indices, goal: Indices | None = None) -> Indices:
    """By row, the pairs that share a class. With a `goal`, only those that it tells apart."""
    if goal is not None:
        return _pairs_left(labels) - _pairs_left(_refine(goal, labels))
    sizes = class_sizes(labels)
    return np.asarray((sizes * (sizes - 1)).sum(axis=1) // 2)


def _pairs_within(together: Indices, enough: int, goal: Indices | None) -> tuple[Indices, Indices]:
    """Up to `enough` pairs that share a class and must not, spread over the classes."""
    shuffled = np.random.default_rng(0).permutation(len(together))
    answers = np.arange(len(together)) if goal is None else goal[0]
    is_mixed = np.isin(together, together[answers != answers[together]])
    shuffled = shuffled[is_mixed[shuffled]]
    order = shuffled[np.argsort(together[shuffled], kind="stable")]
    found, count = [np.empty((2, 0), np.intp)], 0
    for gap in range(1, len(order)):
        pairs = np.stack([order[:-gap], order[gap:]])
        pairs = pairs[:, together[pairs[0]] == together[pairs[1]]]
        found.append(pairs[:, answers[pairs[0]] != answers[pairs[1]]])
        count += found[-1].shape[1]
        if count >= enough or not pairs.size or gap == _WIDEST_GAP:
            break
    first, second = np.hstack(found)[:, :enough]
    return first, second


def _complete(
    labels: Indices, weights: Sequence[int], chosen: list[int], goal: Indices | None
) -> list[int]:
    """Add the queries that split the most pairs for their cost, until no pair is left."""
    chosen, together = list(chosen), _joint_partition(labels[chosen])
    by_value = greedy_order(weights)
    rankings = max(1, _GREEDY_CELLS // labels.size)
    while left := _pairs_left(together, goal)[0]:
        ranked = by_value(left - _pairs_left(_refine(together, labels), goal)).tolist()
        rankings -= 1
        # When ranking afresh gets too dear, the last ranking has to do for the rest.
        for row in ranked[:1] if rankings else ranked:
            together = _refine(together, labels[[row]])
            before, left = left, _pairs_left(together, goal)[0]
            if left < before:
                chosen.append(row)
            if not left:
                break
    return chosen
