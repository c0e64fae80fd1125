"""Trains the entry scorer. Run as a program, it remakes the generator that ships.

Each task keeps a pool of rows with their true information gain. The scorer learns to rank a pool
by the summed scores of the entries that each row shows. The rows that it then decodes join the
pool, so that it also learns from its own mistakes.
"""

import json
from collections.abc import Sequence

import numpy as np

from tallygate.model.witness.learned import GENERATOR_FILE, EntryScorer, features
from tallygate.model.witness.row_task import RowTask

from .tasks import Case, cases

_ROUNDS = 3
_STEPS_A_ROUND = 150
_BREADTH = 32
_TEACHER_SHARPNESS = 30  # For each bit of information.
_STUDENT_SHARPNESS = 60  # For the whole of a task's weighted coverage.


def train(
    lessons: Sequence[Case], hidden: int = 16, seed: int = 0, blind_to: Sequence[int] = ()
) -> EntryScorer:
    """`blind_to` lists features that the scorer may not use."""
    tasks = [case.task for case in lessons if len(case.task.disputed)]
    inputs = _padded([features(task) for task in tasks])
    inputs[..., list(blind_to)] = 0
    splits = _padded([task.splits / task.splits.sum() for task in tasks]) * _STUDENT_SHARPNESS
    first = np.random.default_rng(seed).normal(0, 0.3, (inputs.shape[-1], hidden))
    first[list(blind_to)] = 0
    scorer = EntryScorer(first, np.zeros(hidden))
    pools = [task.language.beam(task.most, task.information, _BREADTH) for task in tasks]
    for _ in range(_ROUNDS):
        pools = [
            np.unique(np.vstack([pool, task.covering(scorer.scores(task), _BREADTH)]), axis=0)
            for task, pool in zip(tasks, pools, strict=True)
        ]
        _descend(scorer, inputs, splits, *_ranked(tasks, pools))
    return scorer


def _ranked(tasks: list[RowTask], pools: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """What each row shows, whether it is a row or padding, and the teacher's chance of it."""
    shown = [task.language.shown(pool) for task, pool in zip(tasks, pools, strict=True)]
    pairs = list(zip(tasks, shown, strict=True))
    real = _padded([np.ones(len(pool)) for pool in pools]) > 0
    gains = _padded([task.information(rows) for task, rows in pairs])
    wanted = _softmax(gains * _TEACHER_SHARPNESS, real)
    return _padded([rows[:, task.disputed] for task, rows in pairs]), real, wanted


def _descend(
    scorer: EntryScorer,
    inputs: np.ndarray,
    splits: np.ndarray,
    shown: np.ndarray,
    real: np.ndarray,
    wanted: np.ndarray,
) -> None:
    """Adam on the cross entropy, in place."""
    weights = (scorer.hidden, scorer.output)
    means, squares = ([np.zeros_like(one) for one in weights] for _ in range(2))
    for step in range(1, _STEPS_A_ROUND + 1):
        active = np.tanh(inputs @ scorer.hidden)
        scores = splits * np.exp(active @ scorer.output)
        excess = _softmax((shown @ scores[..., None])[..., 0], real) - wanted
        by_entry = (excess[:, None] @ shown)[:, 0] * scores / len(shown)
        by_unit = by_entry[..., None] * scorer.output * (1 - active**2)
        gradients = (
            np.tensordot(inputs, by_unit, ([0, 1], [0, 1])),
            np.tensordot(by_entry, active),
        )
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            gradient += 1e-3 * weight
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= 0.02 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)


def _softmax(logits: np.ndarray, real: np.ndarray) -> np.ndarray:
    logits = np.where(real, logits, -np.inf)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _padded(arrays: list[np.ndarray]) -> np.ndarray:
    padded = np.zeros((len(arrays), *np.max([one.shape for one in arrays], axis=0)))
    for place, one in zip(padded, arrays, strict=True):
        place[tuple(map(slice, one.shape))] = one
    return padded


def main() -> None:
    scorer = train(cases("small", "training", 300) + cases("large", "training", 300))
    stored = {"version": 1} | {name: one.round(4).tolist() for name, one in vars(scorer).items()}
    GENERATOR_FILE.write_text(json.dumps(stored) + "\n", encoding="utf-8")
    print(f"wrote {GENERATOR_FILE.name}")


if __name__ == "__main__":
    main()
