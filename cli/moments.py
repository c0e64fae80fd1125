"""`tallygate moments`: estimate a ReLU network's mean activations, or fit a correction table."""

import argparse
import io
from pathlib import Path

import numpy as np

from ..model import moments
from ..model.errors import InputError
from ..model.moments.backend import Array
from ..model.moments.fit import DEFAULT_NETWORKS, DEFAULT_TRUTH_SAMPLES
from ..model.moments.kerdock import DEFAULT_SAMPLES
from ..model.moments.networks import MAX_SAMPLES, check_count
from ..model.moments.weight_files import LAYOUTS
from .output import add_output_arguments, print_json, print_table
from .output_folder import write_outputs

_RANDOM_NETWORK = {"width": 256, "depth": 32, "seed": 0}
_NEURONS_SHOWN = 8
_TRUTH_FOLDER = "moments-truth"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    estimate, fit = (
        actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in (
            ("estimate", "estimate every neuron's mean, beside Monte Carlo at equal FLOPs"),
            ("fit", "fit the chain's corrections for one shape; a stopped run resumes"),
        )
    )
    for action, seed in ((estimate, "of the random network"), (fit, "of the first network")):
        for name, default in _RANDOM_NETWORK.items():
            text = f"{seed}; " if name == "seed" else ""
            action.add_argument(
                f"--{name}", type=int, metavar="N", help=f"{text}default: {default}"
            )
        add_output_arguments(action)

    add = estimate.add_argument
    add(
        "weights",
        nargs="?",
        type=Path,
        help=".npz, .npy or .safetensors; default: a random network",
    )
    add("--layout", choices=LAYOUTS, help="in-out for h @ W (the default), out-in for W @ h")
    add(
        "--method", choices=moments.METHODS, default=moments.METHODS[0], help="default: %(default)s"
    )
    add(
        "--budget",
        type=_flops,
        metavar="FLOPS",
        help="what auto may spend, as 2.72e11; default: the cost of 65,536 plain samples",
    )
    add("--samples", type=int, metavar="N", help=f"for a sampler; default: {DEFAULT_SAMPLES}")
    add("--sample-seed", type=int, default=0, metavar="N", help="of the sampling; default: 0")
    add("--strassen", type=int, default=0, metavar="LEVELS", help="fewer FLOPs but more seconds")
    add("--table", type=Path, metavar="FILE", help="from `fit`; default: the one for 256 x 32")
    add("--extrapolate", action="store_true", help="use the table past its depth")
    add("--truth-samples", type=int, metavar="N", help="measure the errors against a run this long")
    add("--save", action="store_true", help="write all the means to DIR/moments-METHOD.npy")

    add = fit.add_argument
    add("--networks", type=int, default=DEFAULT_NETWORKS, metavar="N", help="default: %(default)s")
    add(
        "--truth-samples",
        type=int,
        default=DEFAULT_TRUTH_SAMPLES,
        metavar="N",
        help="for each network; default: %(default)s",
    )


def _flops(text: str) -> int:
    try:
        return int(float(text))
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of FLOPs") from None


def run(arguments: argparse.Namespace) -> int:
    given = {name: vars(arguments)[name] for name in _RANDOM_NETWORK}
    given = {name: value for name, value in given.items() if value is not None}
    if arguments.action == "fit":
        _fit(arguments, **_RANDOM_NETWORK | given)
    else:
        _estimate(arguments, _weights(arguments, given))
    return 0


def _weights(arguments: argparse.Namespace, given: dict[str, int]) -> Array:
    if arguments.weights is None:
        if arguments.layout:
            raise InputError("--layout describes a weights file; name one, or leave it out")
        return moments.random_network(**_RANDOM_NETWORK | given)
    if given:
        raise InputError(
            f"--{next(iter(given))} describes a random network, but {arguments.weights} gives the "
            "weights; leave one out (--sample-seed seeds the sampling)"
        )
    return moments.load_weights(arguments.weights, arguments.layout)


def _fit(arguments: argparse.Namespace, width: int, depth: int, seed: int) -> None:
    cache = arguments.output / _TRUTH_FOLDER
    table = moments.fit_table(
        width,
        depth,
        networks=arguments.networks,
        first_seed=seed,
        truth_samples=arguments.truth_samples,
        cache=cache,
    )
    (path,) = write_outputs(arguments, {f"table-{width}x{depth}.json": table.to_text()})
    if arguments.json:
        print_json({"table": str(path), "ground_truth": str(cache), "command": table.command})
    else:
        print(f"wrote {path}\nthe ground truth in {cache} serves later runs, and may be deleted")


def _estimate(arguments: argparse.Namespace, weights: Array) -> None:
    table = moments.load_table(arguments.table) if arguments.table else None
    method = moments.Method(
        arguments.method,
        arguments.samples,
        arguments.strassen,
        table,
        arguments.extrapolate,
        arguments.budget,
    )
    if arguments.truth_samples is not None:
        check_count("--truth-samples", arguments.truth_samples, 1, MAX_SAMPLES)
    comparison = moments.compare(weights, method, arguments.sample_seed)
    name = comparison.method.name
    truth = None
    if arguments.truth_samples:
        cache = arguments.output / _TRUTH_FOLDER
        truth = moments.ground_truth(weights, arguments.truth_samples, cache=cache)
    saved = None
    if arguments.save:
        buffer = io.BytesIO()
        np.save(buffer, comparison.estimate.mean)
        (saved,) = write_outputs(arguments, {f"moments-{name}.npy": buffer.getvalue()})
    if arguments.json:
        print_json(_report(name, comparison, truth) | {"saved": saved and str(saved)})
    else:
        _print_comparison(name, comparison, truth)
        if saved:
            print(f"wrote {saved}")


def _report(
    name: str, comparison: moments.Comparison, truth: moments.Truth | None
) -> dict[str, object]:
    def entry(result: moments.Estimate) -> dict[str, object]:
        errors = result.standard_error
        return {
            "flops": result.flops,
            "mean": result.mean.tolist(),
            "standard_error": None if errors is None else errors.tolist(),
            "predicted_error": result.noise,
            "measured_error": truth and result.error_against(truth.mean),
        }

    depth, width = comparison.estimate.mean.shape
    return {
        "method": name,
        "samples": comparison.method.samples,
        "strassen": comparison.method.strassen,
        "width": width,
        "depth": depth,
        "estimate": entry(comparison.estimate),
        "monte_carlo": entry(comparison.monte_carlo) | {"samples": comparison.monte_carlo_samples},
        "gap": comparison.gap,
        "agrees": comparison.agrees,
        "truth": truth and {"samples": truth.samples, "noise": truth.noise[-1].mean()},
    }


def _print_comparison(
    name: str, comparison: moments.Comparison, truth: moments.Truth | None
) -> None:
    pair = comparison.estimate, comparison.monte_carlo
    depth, width = comparison.estimate.mean.shape
    rows = [
        [f"neuron {neuron}", *(f"{result.mean[-1, neuron]:.6g}" for result in pair)]
        for neuron in range(min(width, _NEURONS_SHOWN))
    ]
    rows.append([f"mean of all {width}", *(f"{result.mean[-1].mean():.6g}" for result in pair)])
    rows.append(["FLOPs", *(f"{result.flops:.3g}" for result in pair)])
    noises = ("unknown" if result.noise is None else f"{result.noise:.2e}" for result in pair)
    rows.append(["squared error, predicted", *noises])
    if truth:
        errors = (f"{result.error_against(truth.mean):.2e}" for result in pair)
        rows.append(["squared error, measured", *errors])
    baseline = f"Monte Carlo, {comparison.monte_carlo_samples:,} samples"
    print_table(rows, [f"last of {depth} layers", name, baseline])
    if truth:
        noise = truth.noise[-1].mean()
        print(f"The measured errors include {noise:.2e} of noise from the ground truth.")
    verdict = (
        "" if comparison.agrees else f" That is far beyond sampling noise: do not trust {name}."
    )
    print(f"The two differ by {comparison.gap:.2e} in mean square.{verdict}")
