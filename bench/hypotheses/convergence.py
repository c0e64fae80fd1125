"""H4: do unlike models reach the same query classes more often than their nulls do?"""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from tallygate.model.witness.learned import EntryScorer, features
from tallygate.model.witness.row_choosers import every_row, learned_row, random_row, sampled_row
from tallygate.model.witness.row_task import RowTask

from .contest import NOISE
from .paired import is_below, show
from .tasks import Case, cases
from .training import train

# Hidden units, and the features that each model is blind to.
_MODELS = ((2, (1, 2)), (4, (3, 4)), (8, (0, 1)), (16, (2, 5, 6, 7)), (32, ()))
_PAIRS = list(combinations(range(len(_MODELS)), 2))
_BREADTH = 32
_ROWS_SAMPLED = 256
_EQUAL_INFORMATION = 0.05


def run(size: Callable[[int], int]) -> dict[str, bool]:
    lessons = cases("small", "training", len(_MODELS) * size(100))
    scorers = [
        train(lessons[at :: len(_MODELS)], hidden, at, blind_to)
        for at, (hidden, blind_to) in enumerate(_MODELS)
    ]
    findings, tested = {}, cases("small", "test", size(200))
    for condition in ("clean", "noisy", "outside"):
        tasks = (_task(case, condition) for case in tested)
        found = [one for task in tasks if (one := _agreements(task, scorers)) is not None]
        pairs, against_sampled = (np.array(side) for side in zip(*found, strict=True))
        measures = {"two learned models": pairs, "learned and sampled": against_sampled}
        names = ("observed", "equal cost", "equal cost and information", "untrained")
        means = {
            measure: dict(zip(names, table.mean(axis=1).T, strict=True))
            for measure, table in measures.items()
        }
        show(f"H4, {condition}, {len(found)} tasks, the share in one class", means, "observed")
        for null in names[1:]:
            above = all(is_below(samples, null, "observed") for samples in means.values())
            findings[f"H4, {condition}: above the null '{null}'"] = above
        if condition == "clean":
            inputs = np.vstack([features(case.task) for case in tested])
            layers = [np.tanh(inputs @ scorer.hidden) for scorer in scorers]
            likeness = [_kernel_alignment(layers[one], layers[other]) for one, other in _PAIRS]
            ranks = np.argsort(np.argsort([likeness, pairs[..., 0].mean(axis=0)]))
            correlation = np.corrcoef(ranks)[0, 1]
            print(f"\nRank correlation of agreement with the hidden layers' CKA: {correlation:.2f}")
            findings["H4: agreement does not follow the hidden layers"] = correlation < 0.8
    return findings


def _task(case: Case, condition: str) -> RowTask:
    """Except when clean, the weights are those after one cheap row, read as if through noise."""
    if condition == "clean":
        return case.task
    task, chance = case.task, np.random.default_rng(case.base)
    row = random_row(replace(task, most=2), chance)
    if condition == "noisy":
        seen = chance.choice(task.tables.T)[row] ^ (chance.random(len(row)) < NOISE)
    else:
        seen = case.outsiders[row, 0]
    misses = (task.tables[row] != seen[:, None]).sum(axis=0)
    odds = (NOISE / (1 - NOISE)) ** (misses - misses.min())
    return replace(task, weights=odds / odds.sum())


def _agreements(task: RowTask, scorers: list[EntryScorer]) -> tuple[list, list] | None:
    """For each pair: whether it agrees, and the chance of that with a null for its second."""
    chance, rows = np.random.default_rng(0), every_row(task)
    shown, prices = task.language.shown(rows), task.language.price(rows)
    labels, gains = task.labels(shown), task.information(shown)
    if (labels == np.arange(labels.shape[1])).all(axis=1).any():
        return None  # Any two rows that identify every candidate agree for nothing.

    def place(row: np.ndarray) -> int:
        return int((rows == row).all(axis=1).argmax())

    def chosen(models: list[EntryScorer]) -> list[int]:
        return [place(learned_row(task, chance, _BREADTH, model)) for model in models]

    def agreement(first: int, second: int, untrained_first: int) -> list[float]:
        same = (labels == labels[first]).all(axis=1)
        equal_cost = prices == prices[second]
        as_good = equal_cost & (abs(gains - gains[second]) <= _EQUAL_INFORMATION)
        blind = (labels[untrained_first] == labels[second]).all()
        return [same[second], same[equal_cost].mean(), same[as_good].mean(), blind]

    untrained = [
        EntryScorer(chance.normal(0, 0.3, one.hidden.shape), chance.normal(0, 0.3, len(one.output)))
        for one in scorers
    ]
    learned, unlearned = chosen(scorers), chosen(untrained)
    sampled = place(sampled_row(task, chance, _ROWS_SAMPLED))
    return (
        [agreement(learned[one], learned[other], unlearned[one]) for one, other in _PAIRS],
        [agreement(one, sampled, blind) for one, blind in zip(learned, unlearned, strict=True)],
    )


def _kernel_alignment(first: np.ndarray, second: np.ndarray) -> float:
    """Linear centred kernel alignment (CKA) of two layers on the same inputs."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    norm = np.linalg.norm
    return norm(first.T @ second) ** 2 / (norm(first.T @ first) * norm(second.T @ second))
