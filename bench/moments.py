"""Scores the estimators as whestbench's first round did, on 50 networks that no choice has seen.

The score is the last layer's squared error, less the truth's noise, times the share of the budget
spent. Then come the default at other shapes, and a check in whestbench's own harness.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from moments_harness import harness_figures
from moments_shapes import print_shapes
from moments_study import (
    DEPTH,
    FIRST_ROUND_BUDGET,
    TEST_SAMPLES,
    TEST_SEEDS,
    WIDTH,
    Interval,
    argument_parser,
    average,
    gathered,
    ratio,
    raw_error,
    score,
)

from tallygate.cli.output import print_table
from tallygate.model.moments import Method, Truth, estimate, ground_truth, random_network, thinning
from tallygate.model.moments.backend import Array
from tallygate.model.moments.strassen import StrassenProduct

METHODS = {
    "default": Method(),
    "kerdock": Method("kerdock"),
    "monte-carlo": Method("monte-carlo", samples=6_500),  # Its score is flat from here up.
    "trajectory": Method("trajectory"),
    "state-keyed": Method("state-keyed"),
    "plain": Method("plain"),
}
IN_HARNESS = {"Default": "default", "Kerdock": "kerdock", "Trajectory": "trajectory"}
REQUIRED, AIM = 1.1e-7, 0.9e-7
# One draw of rotations can double a network's error, so the default is judged on several.
DRAW_OFFSETS = (0, 100, 200, 300)


@contextmanager
def ordinary_products() -> Iterator[None]:
    """The same sums in a sixth of the time. The FLOPs are still counted as the default spends them.

    The run in the harness checks both the count and the error against the real products.
    """
    with (
        patch.object(StrassenProduct, "__call__", lambda _, left, right: left @ right),
        patch.object(thinning, "sparse_product", lambda outgoing, h, _: outgoing.T @ h),
    ):
        yield


def judged(weights: Array, truth: Truth, method: Method, sampling_seed: int) -> tuple[float, int]:
    """The error and the FLOPs."""
    with ordinary_products():
        result = estimate(weights, method, sampling_seed)
    return raw_error(result.mean[-1], truth), result.flops


def first_round(seed: int, cache: Path) -> dict[str, Array]:
    """The error and the FLOPs of each method and of the default's draws, and the truth's noise."""
    weights = random_network(WIDTH, DEPTH, seed)
    truth = ground_truth(weights, TEST_SAMPLES, cache=cache)
    figures = {name: judged(weights, truth, method, seed) for name, method in METHODS.items()}
    later = [judged(weights, truth, METHODS["default"], seed + step) for step in DRAW_OFFSETS[1:]]
    return figures | {"draws": [figures["default"], *later], "noise": truth.noise[-1].mean()}


def seconds(method: Method) -> float:
    weights, start = random_network(WIDTH, DEPTH, TEST_SEEDS[0]), time.process_time()
    estimate(weights, method)
    return time.process_time() - start


def print_scores(figures: dict[str, Array]) -> None:
    rows, errors, scores = [], {}, {}
    for name, method in METHODS.items():
        errors[name], flops = figures[name].T
        scores[name] = score(errors[name], flops, FIRST_ROUND_BUDGET)
        share = f"{flops.mean() / FIRST_ROUND_BUDGET:.3f}"
        rows.append(
            [name, average(errors[name]), share, average(scores[name]), f"{seconds(method):.2g}"]
        )
    print(f"{len(TEST_SEEDS)} networks; noise of the truth: {average(figures['noise'])}")
    print_table(rows, ["method", "raw error", "FLOPs / budget", "score", "CPU seconds"])

    def target(name: str, measured: Interval, relation: str, wanted: float) -> list[object]:
        met = measured.value <= wanted if relation == "<=" else measured.value >= wanted
        return [name, measured, f"{relation} {wanted:g}", "met" if met else "MISSED"]

    default, by_draw = scores["default"], score(*figures["draws"].T, FIRST_ROUND_BUDGET)
    print("The default's score in each draw:", *(f"{one.mean():.3g}" for one in by_draw))
    over_draws = average(by_draw.mean(axis=0))
    rows = [
        target("default's score, over the draws", over_draws, "<=", REQUIRED),
        target("the same (the aim)", over_draws, "<=", AIM),
        *(
            target(f"{name} / default, score", ratio(scores[name], default), ">=", 1)
            for name in list(METHODS)[1:]
        ),
        target("trajectory, raw", average(errors["trajectory"]), "<=", 8.5e-6),
        target("plain / trajectory, raw", ratio(errors["plain"], errors["trajectory"]), ">=", 8),
    ]
    print_table(rows, ["target", "measured (95% interval)", "wanted", ""])


def print_harness(cache: Path) -> None:
    seed, rows = TEST_SEEDS[0], []
    weights = random_network(WIDTH, DEPTH, seed)
    truth = ground_truth(weights, TEST_SAMPLES, cache=cache)
    for estimator, theirs in harness_figures(list(IN_HARNESS), seed, truth).items():
        error, flops = judged(weights, truth, METHODS[IN_HARNESS[estimator]], 0)
        columns = [
            theirs["flops"] / flops,
            theirs["raw"] / (error + truth.noise[-1].mean()),
            *(theirs[name] for name in ("adjusted", "billed seconds", "seconds")),
        ]
        rows.append([estimator, *(f"{column:.4g}" for column in columns)])
    headers = ["its FLOPs / ours", "its error / ours", "its score", "billed seconds", "seconds"]
    print_table(rows, ["in the harness", *headers])


def main() -> None:
    cache = argument_parser(__doc__).parse_args().cache
    print_scores(gathered(first_round, TEST_SEEDS, cache))
    print_shapes(cache)
    print_harness(cache)


if __name__ == "__main__":
    main()
