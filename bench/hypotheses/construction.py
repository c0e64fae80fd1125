"""H1: does the learned generator construct better rows than search does?"""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tallygate.model.witness import identify
from tallygate.model.witness.learned import shipped_scorer
from tallygate.model.witness.row_choosers import ROW_CHOOSERS
from tallygate.model.witness.row_task import RowChooser

from .contest import NOISE, PEERS, at_equal_cpu, one_row
from .paired import Samples, is_below, is_near, show, show_rows
from .tasks import Case, cases

ERROR = 0.01


def world(rule: int, radius: int, noise: float, seed: int) -> Callable[[str], str]:
    """The referee. It shares no code with the product."""
    chance = random.Random(seed)

    def step(row: str) -> str:
        ring = row[-radius:] + row + row[:radius]
        windows = (int(ring[at : at + 2 * radius + 1], 2) for at in range(len(row)))
        return "".join(str(rule >> window & 1 ^ (chance.random() < noise)) for window in windows)

    return step


def run(size: Callable[[int], int]) -> tuple[dict[str, bool], Samples]:
    """The findings, and the candidates left on the large tasks."""
    exact = {name: ROW_CHOOSERS[name] for name in ("information", "identification")}
    small = one_row(cases("small", "test", size(300)), at_equal_cpu("small") | exact)
    show("H1, small tasks, one row", small, "learned")
    tested, choosers = cases("large", "test", size(300)), at_equal_cpu("large")
    large = one_row(tested, choosers)
    show("H1, large tasks, one row", large, "learned")
    longer = one_row(tested[: size(150)], at_equal_cpu("large", 512))
    show("H1, large tasks, one row, with four times the breadth", longer, "learned")

    by_score = {
        "learned": lambda task, _: task.covering(shipped_scorer().scores(task), 128)[0],
        "coverage": lambda task, _: task.covering(task.splits, 128)[0],
    }
    show("H1, large tasks, the row of the highest score", one_row(tested, by_score), "learned")

    clean, clean_lost = _loops(tested[: size(200)], choosers, 0)
    noisy, _ = _loops(tested[: size(100)], choosers, NOISE)
    show("H1, large tasks, until one candidate is left", clean, "learned")
    show("H1, the same through noise", noisy, "learned")

    def beats(*peers: str) -> bool:
        return is_below(large["left"], "learned", *peers) and is_below(
            clean["rows"], "learned", *peers
        )

    findings = {f"H1: beats {peer}": beats(peer) for peer in ("random", *PEERS)}
    return findings | {
        "H1: within 5% of exact information gain": is_near(small["left"], "learned", "information"),
        "H1: beats sampled through noise": all(
            is_below(noisy[measure], "learned", "sampled") for measure in ("rows", "cost")
        ),
        "the referee's rule is never lost without noise": clean_lost == 0,
        "outsiders are not identified": _outsiders(tested, size),
    }, large["left"]


def _loops(
    tested: Sequence[Case], choosers: Mapping[str, RowChooser], noise: float
) -> tuple[dict[str, Samples], int]:
    """The rows and cost of the product's loop, and how often it lost the truth."""
    rows, costs, lost = {}, {}, 0
    for name, chooser in choosers.items():
        runs = []
        for seed, case in enumerate(tested):
            truth = random.Random(seed).choice(case.ring.candidates)
            options = {"noise": noise, "error": ERROR, "budget": case.task.most, "seed": seed}
            runs.append(
                identify(case.ring, world(truth, 2, noise, seed), chooser, confirm=False, **options)
            )
            lost += truth not in runs[-1].candidates
        rows[name] = np.array([len(inquiry.steps) for inquiry in runs])
        costs[name] = np.array([float(inquiry.cost) for inquiry in runs])
    print(
        f"\nAt noise {noise}, the truth was lost in {lost} of {len(choosers) * len(tested)} runs."
    )
    return {"rows": rows, "cost": costs}, lost


def _outsiders(tested: Sequence[Case], size: Callable[[int], int]) -> bool:
    """Truths one flip outside the family, at a budget that no neighbourhood is beyond."""
    rows, wrong = [], {}
    for noise, confirm, count in ((0, False, 300), (0, True, 300), (NOISE, True, 100)):
        endings: Counter[str] = Counter()
        for seed, case in enumerate(tested[: size(count)]):
            truth = sum(int(bit) << at for at, bit in enumerate(case.outsiders[:, 0]))
            options = {"noise": noise, "error": ERROR, "budget": 20, "confirm": confirm}
            endings[
                identify(case.ring, world(truth, 2, noise, seed), "learned", **options).status
            ] += 1
        rows.append((noise, confirm, dict(endings)))
        wrong[noise] = endings["identified"] / endings.total()
    show_rows("Truths outside the family", rows, ("noise", "confirm", "endings"))
    return wrong[0] == 0 and wrong[NOISE] <= ERROR
