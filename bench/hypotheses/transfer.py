"""H2: does the frozen generator work on families that it never saw?"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tallygate.model.witness.row_choosers import beam_row, learned_row
from tallygate.model.witness.row_task import RowChooser, RowTask

from .contest import at_equal_cpu, one_row
from .paired import Samples, is_below, is_near, show
from .tasks import Case, cases
from .training import train

FAMILIES = ("new masks", "radius 3", "totalistic", "XOR probes")


def run(size: Callable[[int], int]) -> tuple[dict[str, bool], dict[str, Samples]]:
    """The findings, and the candidates left in each family."""
    findings, left = {}, {}
    for kind in FAMILIES:
        lessons = cases(kind, "training", size(200))
        rivals = {
            "retrained": partial(learned_row, scorer=train(lessons)),
            "replay": replay(lessons),
        }
        figures = one_row(cases(kind, "test", size(200)), at_equal_cpu(kind) | rivals)
        show(f"H2, {kind}, one row", figures, "learned")
        left[kind] = figures["left"]
        findings |= {
            f"H2, {kind}: beats replay": is_below(left[kind], "learned", "replay"),
            f"H2, {kind}: within 5% of retraining": is_near(left[kind], "learned", "retrained"),
            f"H2, {kind}: beats coverage": is_below(left[kind], "learned", "coverage"),
        }
    return findings, left


def replay(lessons: Sequence[Case]) -> RowChooser:
    """The row of the nearest task of the new family, cut to the budget, at its best rotation."""
    chance = np.random.default_rng(0)
    known = np.array([_description(case.task) for case in lessons])
    rows = [case.task.language.cells(beam_row(case.task, chance)) for case in lessons]

    def choose(task: RowTask, chance: np.random.Generator) -> np.ndarray:
        row = rows[((known - _description(task)) ** 2).sum(axis=1).argmin()]
        turned = np.array([np.roll(row, turn) for turn in range(len(row))])
        by_price = task.language.prices.argsort()
        spent = (turned * task.language.prices)[:, by_price].cumsum(axis=1)
        turned[:, by_price] &= spent <= task.most
        return task.most_informative(task.language.windows(turned))

    return choose


def _description(task: RowTask) -> np.ndarray:
    ones = task.tables @ task.weights
    return np.concatenate(
        [np.minimum(task.language.prices, 5) / 5, 4 * ones * (1 - ones), [task.most]]
    )
