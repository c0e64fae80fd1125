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
from moments_study import DEPTH, FIRST_ROUND_BUDGET, WIDTH

from tallygate.model.moments import Truth, random_network

CHECK_SAMPLES = 4096


def harness_figures(estimators: list[str], seed: int, truth: Truth) -> dict[str, dict[str, float]]:
    """For each class of moments_estimator.py, the harness's figures on the network of `seed`."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HF_HOME=folder, HF_HUB_OFFLINE="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1")
        dataset = _bake(Path(folder), seed, truth)
        return {name: _run(name, dataset) for name in estimators}


def _bake(folder: Path, seed: int, truth: Truth) -> Path:
    """whestbench's own dataset for this seed, with our far less noisy means put in."""
    import datasets
    from whestbench import dataset, dataset_io

    warnings.filterwarnings("ignore", module="whestbench")
    rough = dataset.create_dataset(
        n_mlps=1,
        n_samples=CHECK_SAMPLES,
        width=WIDTH,
        depth=DEPTH,
        mlp_seeds=[seed],
        output_path=folder / "rough",
    )
    rows = datasets.Dataset.from_parquet(str(next(rough.glob("data/*.parquet"))))
    (row,) = rows.with_format("numpy")
    if not np.array_equal(row["weights"], random_network(WIDTH, DEPTH, seed)):
        sys.exit(f"whestbench draws another network from seed {seed}")
    gap = np.mean((row["final_means"] - truth.mean[-1]) ** 2)
    noise = row["avg_variance"] / CHECK_SAMPLES
    print(f"whestbench's own sampling against our truth, in units of its noise: {gap / noise:.3g}")
    means = truth.mean.astype(np.float32)
    exact = rows.map(
        lambda _: {"all_layer_means": means, "final_means": means[-1]},
        input_columns="mlp_id",
        features=rows.features,
    )
    metadata = dataset_io.read_metadata(rough) | {"n_samples": truth.samples}
    dataset_io.write_dataset_dir(
        exact, output_dir=folder / "exact", split=metadata["split"], metadata=metadata
    )
    return folder / "exact"


def _run(estimator: str, dataset: Path) -> dict[str, float]:
    command = [
        *(Path(sys.executable).with_name("whest"), "run", "--json", "--detail", "full"),
        *("--estimator", Path(__file__).with_name("moments_estimator.py"), "--class", estimator),
        *("--dataset", dataset, "--flop-budget", FIRST_ROUND_BUDGET),
        *("--lambda-flops-per-second", "1e11", "--no-residual-wall-time-limit"),
        # The round allowed 60 s, which a busy machine would miss. The time is reported instead.
        *("--wall-time-limit", 600, "--max-threads", 1),
    ]
    output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout
    (network,) = json.loads(output)["results"]["per_mlp"]
    keys = {
        "raw": "final_layer_mse",
        "adjusted": "adjusted_final_layer_score",
        "flops": "flops_used",
        "seconds": "wall_time_s",
        "billed seconds": "residual_wall_time_s",
    }
    return {name: network[key] for name, key in keys.items()}
