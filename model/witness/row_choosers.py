"""The ways to choose the next row of a ring.

`effort` is the breadth of a beam, or the number of rows that are drawn.
"""

from dataclasses import replace
from functools import partial
from typing import Final

import numpy as np
from numpy.random import Generator

from ..errors import LimitError
from .choice import OBJECTIVES, Objective, best_row
from .learned import EntryScorer, shipped_scorer
from .row_task import RowChooser, RowTask
from .table import Indices

MAX_LISTED_CELLS = 1 << 22
BEST_UNLISTED: Final = "coverage"  # It measured best in docs/witness-study.md.
_CANDIDATES_WEIGHED = 256


def every_row(task: RowTask) -> Indices | None:
    """All the affordable rows, or None if exact search is too large."""
    cells_a_row = max(*task.tables.shape, len(task.language.prices))
    return task.language.listed(task.most, MAX_LISTED_CELLS // cells_a_row)


def exact_row(task: RowTask, chance: Generator, objective: Objective) -> Indices:
    rows = every_row(task)
    if rows is None:
        raise LimitError(
            f"'{objective}' lists every row, and these are too many; lower `budget`, or choose "
            f"'{BEST_UNLISTED}'"
        )
    rows = task.cheapest_first(rows)
    labels = task.labels(task.language.shown(rows))
    return np.asarray(rows[best_row(labels, objective, task.utilities, task.weights)])


def random_row(task: RowTask, chance: Generator) -> Indices:
    return np.asarray(task.language.drawn(task.most, 1, chance)[0])


def sampled_row(task: RowTask, chance: Generator, effort: int = 1024) -> Indices:
    return _thinned(task, chance).most_informative(task.language.drawn(task.most, effort, chance))


def coverage_row(task: RowTask, chance: Generator, effort: int = 128) -> Indices:
    return _thinned(task, chance).most_informative(task.covering(task.splits, effort))


def learned_row(
    task: RowTask, chance: Generator, effort: int = 128, scorer: EntryScorer | None = None
) -> Indices:
    task = _thinned(task, chance)
    if not len(task.disputed):
        return random_row(task, chance)
    return task.most_informative(task.covering((scorer or shipped_scorer()).scores(task), effort))


def beam_row(task: RowTask, chance: Generator, effort: int = 128) -> Indices:
    """The decoder's beam, guided by the information gain of each walk in place of scores."""
    task = _thinned(task, chance)
    return task.most_informative(task.language.beam(task.most, task.information, effort))


def _thinned(task: RowTask, chance: Generator) -> RowTask:
    """The task with a sample of its candidates, drawn by their weights, if they are many."""
    if len(task.weights) <= _CANDIDATES_WEIGHED:
        return task
    times = chance.multinomial(_CANDIDATES_WEIGHED, task.weights)
    return replace(task, tables=task.tables[:, times > 0], weights=times[times > 0] / times.sum())


ROW_CHOOSERS: dict[str, RowChooser] = {
    **{objective: partial(exact_row, objective=objective) for objective in OBJECTIVES},
    "random": random_row,
    "sampled": sampled_row,
    "coverage": coverage_row,
    "learned": learned_row,
    "beam": beam_row,
}
