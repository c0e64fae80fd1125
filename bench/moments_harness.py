"""Runs the estimators in whestbench's own harness, to check our FLOP counts and errors against it.

Needs whestbench. The harness bills wall time spent between array operations, so its own score
needs a quiet machine.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from moments_study import DEPTH, FIRST_ROUND_BUDGET, TEST_SAMPLES, TEST_SEEDS, WIDTH, ratio

from tallygate.model.moments import Truth, ground_truth, random_network
from tallygate.model.moments.backend import Array

HARNESS_SEEDS = TEST_SEEDS[:1]
CHECK_SAMPLES = 4096


def harness_figures(estimators: list[str], cache: Path) -> dict[str, dict[str, Array]]:
    """For each class of moments_estimator.py, the harness's figures on each network."""
    networks = [random_network(WIDTH, DEPTH, seed) for seed in HARNESS_SEEDS]
    truths = [ground_truth(weights, TEST_SAMPLES, cache=cache) for weights in networks]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HF_HOME=folder, HF_HUB_OFFLINE="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1")
        dataset = _bake(Path(folder), truths)
        return {name: _run(name, dataset) for name in estimators}


def _bake(folder: Path, truths: list[Truth]) -> Path:
    """whestbench's own dataset for these seeds, with our far less noisy means put in."""
    import datasets
    from whestbench import dataset, dataset_io

    warnings.filterwarnings("ignore", module="whestbench")
    rough = dataset.create_dataset(
        n_mlps=len(truths),
        n_samples=CHECK_SAMPLES,
        width=WIDTH,
        depth=DEPTH,
        mlp_seeds=list(HARNESS_SEEDS),
        output_path=folder / "rough",
    )
    rows = datasets.Dataset.from_parquet(str(next(rough.glob("data/*.parquet"))))
    gaps, noises = [], []
    for seed, truth, row in zip(HARNESS_SEEDS, truths, rows.with_format("numpy"), strict=True):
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


def _run(estimator: str, dataset: Path) -> dict[str, Array]:
    command = [
        *(Path(sys.executable).with_name("whest"), "run", "--json", "--detail", "full"),
        *("--estimator", Path(__file__).with_name("moments_estimator.py"), "--class", estimator),
        *("--dataset", dataset, "--flop-budget", FIRST_ROUND_BUDGET),
        *("--lambda-flops-per-second", "1e11", "--no-residual-wall-time-limit"),
        # The round allowed 60 s, which a busy machine would miss. The time is reported instead.
        *("--wall-time-limit", 600, "--max-threads", 1),
    ]
    output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout
    networks = json.loads(output)["results"]["per_mlp"]
    keys = {
        "raw": "final_layer_mse",
        "adjusted": "adjusted_final_layer_score",
        "flops": "flops_used",
        "seconds": "wall_time_s",
        "billed seconds": "residual_wall_time_s",
    }
    return {name: np.array([network[key] for network in networks]) for name, key in keys.items()}
