"""Scores the estimators with whestbench's harness, on 50 networks that no fit or choice has seen.

Needs whestbench. The harness bills wall time spent between array operations, so use a quiet
machine; the last column of the first table leaves that time out.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from moments_study import (
    DEPTH,
    TEST_SAMPLES,
    TEST_SEEDS,
    WIDTH,
    Interval,
    argument_parser,
    average,
    ratio,
)

from tallygate.cli.output import print_table
from tallygate.model.moments import Truth, ground_truth, random_network
from tallygate.model.moments.backend import Array
from tallygate.model.progress import progress

ESTIMATORS = ("Default", "Strassen", "MonteCarlo", "Trajectory", "StateKeyed", "Plain")
BUDGET = 272_000_000_000
CHECK_SAMPLES = 4096


def bake(folder: Path, truths: list[Truth]) -> Path:
    """whestbench's own dataset for the test seeds, with our far less noisy means put in."""
    import datasets
    from whestbench import dataset, dataset_io

    warnings.filterwarnings("ignore", module="whestbench")
    rough = dataset.create_dataset(
        n_mlps=len(truths),
        n_samples=CHECK_SAMPLES,
        width=WIDTH,
        depth=DEPTH,
        mlp_seeds=list(TEST_SEEDS),
        output_path=folder / "rough",
    )
    rows = datasets.Dataset.from_parquet(str(next(rough.glob("data/*.parquet"))))
    gaps, noises = [], []
    for seed, truth, row in zip(TEST_SEEDS, truths, rows.with_format("numpy"), strict=True):
        if not np.array_equal(row["weights"], random_network(WIDTH, DEPTH, seed)):
            sys.exit(f"whestbench draws another network from seed {seed}")
        gaps.append(np.mean((row["final_means"] - truth.mean[-1]) ** 2))
        noises.append(row["avg_variance"] / CHECK_SAMPLES)
    print(
        f"whestbench's own sampling against our truth, in units of its noise: {ratio(gaps, noises)}"
    )
    means = np.array([truth.mean for truth in truths], dtype=np.float32)
    exact = rows.map(
        lambda _, index: {"all_layer_means": means[index], "final_means": means[index, -1]},
        with_indices=True,
        input_columns="mlp_id",
        features=rows.features,
        writer_batch_size=4,
    )
    metadata = dataset_io.read_metadata(rough) | {"n_samples": truths[0].samples}
    dataset_io.write_dataset_dir(
        exact, output_dir=folder / "exact", split=metadata["split"], metadata=metadata
    )
    return folder / "exact"


def score(estimator: str, dataset: Path) -> dict[str, Array]:
    """The harness's figures for each network."""
    command = [
        *(Path(sys.executable).with_name("whest"), "run", "--json", "--detail", "full"),
        *("--estimator", Path(__file__).with_name("moments_estimator.py"), "--class", estimator),
        *("--dataset", dataset, "--flop-budget", BUDGET, "--lambda-flops-per-second", "1e11"),
        *("--no-residual-wall-time-limit", "--wall-time-limit", 60, "--max-threads", 1),
        "--fail-fast",
    ]
    output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout
    networks = json.loads(output)["results"]["per_mlp"]
    keys = {
        "raw": "final_layer_mse",
        "adjusted": "adjusted_final_layer_score",
        "flops": "flops_used",
    }
    return {name: np.array([network[key] for network in networks]) for name, key in keys.items()}


def print_scores(scores: dict[str, dict[str, Array]], noise: Array) -> None:
    rows = []
    for name, figures in scores.items():
        raw, share = figures["raw"] - noise, figures["flops"] / BUDGET
        ideal = average(raw * np.maximum(0.1, share))
        rows.append(
            [name, average(raw), f"{share.mean():.3f}", average(figures["adjusted"]), ideal]
        )
    headers = ["raw, less noise", "FLOPs / budget", "harness's score", "less noise and time"]
    print_table(rows, ["estimator", *headers])


def print_targets(scores: dict[str, dict[str, Array]], noise: Array) -> None:
    def row(name: str, measured: Interval, relation: str, target: float) -> list[object]:
        met = measured.value <= target if relation == "<=" else measured.value >= target
        return [name, measured, f"{relation} {target:g}", "met" if met else "MISSED"]

    raw = {name: figures["raw"] - noise for name, figures in scores.items()}
    adjusted = {name: figures["adjusted"] for name, figures in scores.items()}
    rows = [
        row("trajectory, raw", average(raw["Trajectory"]), "<=", 8.5e-6),
        row("plain / trajectory, raw", ratio(raw["Plain"], raw["Trajectory"]), ">=", 8),
        row("default, score", average(adjusted["Default"]), "<=", 4.5e-7),
        row(
            "Monte Carlo / default, score",
            ratio(adjusted["MonteCarlo"], adjusted["Default"]),
            ">=",
            1,
        ),
        row("default, score (aim)", average(adjusted["Default"]), "<=", 1.5e-7),
        row("with --strassen 3, score (aim)", average(adjusted["Strassen"]), "<=", 1.5e-7),
    ]
    print_table(rows, ["target", "measured (95% interval)", "wanted", ""])


def main() -> None:
    cache = argument_parser(__doc__).parse_args().cache
    truths = [
        ground_truth(random_network(WIDTH, DEPTH, seed), TEST_SAMPLES, cache=cache)
        for seed in progress(TEST_SEEDS, "networks")
    ]
    noise = np.array([truth.noise[-1].mean() for truth in truths])
    print(f"{len(truths)} networks; noise of the truth: {average(noise)}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HF_HOME=folder, HF_HUB_OFFLINE="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1")
        dataset = bake(Path(folder), truths)
        scores = {name: score(name, dataset) for name in progress(ESTIMATORS, "harness")}
    print_scores(scores, noise)
    print()
    print_targets(scores, noise)


if __name__ == "__main__":
    main()
