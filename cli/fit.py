"""`tallygate fit`: the noise, decay and prior of a capture, and the experiment that has them."""

import argparse
import sys
from pathlib import Path

from ..model import fields
from ..model.capture import Capture, MisfitError, Samples
from ..model.errors import InputError
from ..model.experiment import Experiment
from ..model.experiment.names import module_name
from ..model.fitting import Fit, fit
from ..model.fitting.inputs import one_bit, takes_any_shape
from ..model.notation import rate_text
from ..model.output_files import write_files
from ..model.progress import waiting
from .capture_arguments import (
    add_capture_arguments,
    load_capture,
    load_cells,
    load_sample_cells,
    load_samples,
)
from .fit_files import check_outputs, fit_files
from .fit_findings import finding_lines
from .fit_report import fit_json, print_fit
from .output import add_output_arguments, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("experiment", nargs="?", type=Path, metavar="EXPERIMENT", help="default: one bit, reread")
    add("--channels", type=int, metavar="N", help="copies of the system")
    add_fit_arguments(parser, required=True)
    add("--write", type=Path, metavar="FILE", help="write the experiment with what was fitted")
    add("--plot", type=Path, metavar="FILE", help="draw the votes' tables: .svg, .png or .pdf")
    add("--rates", type=Path, metavar="FILE", help="write each channel's flip rate, as CSV")
    add("--mask", type=Path, metavar="FILE", help="write a line for each channel: 1 if stable")
    add("--stable", default="0", metavar="RATE", help="the highest stable flip rate (default 0)")
    add_output_arguments(parser)


def add_fit_arguments(parser: argparse.ArgumentParser, *, required: bool) -> None:
    add_capture_arguments(parser, required=required, with_levels=True)
    parser.add_argument(
        "--truth", type=Path, metavar="FILE", help="the unknowns' true values, a row for each run"
    )


def run(arguments: argparse.Namespace) -> int:
    check_outputs(arguments)
    stable_rate = float(fields.probability(arguments.stable, "--stable"))
    experiment, loaded = _load(arguments)
    result, capture = fit_capture(arguments, experiment, loaded)
    stable = result.stable(stable_rate)
    files = fit_files(arguments, result, stable)
    write_files(files)

    if arguments.json:
        print_json(fit_json(result) | {"files": list(map(str, files))})
    else:
        print_fit(result, experiment, capture)
        if arguments.mask in files:
            kept, rate = int(stable.sum()), result.stable_flip_rate(stable_rate)
            sentence = f"The mask keeps {kept:,} of {len(stable):,}."
            if kept and rate:
                sentence += f" Those still flip in about {rate_text(rate, 2)} of reads."
            print(sentence)
        for path in files:
            print(f"wrote {path}")
    if result.consistent:
        return 0
    sys.stdout.flush()
    print("tallygate: no model fits, so nothing is written", file=sys.stderr)
    for line in finding_lines(result.failed, experiment, capture):
        print(f"tallygate: {line}", file=sys.stderr)
    return 1


def fit_capture(
    arguments: argparse.Namespace, experiment: Experiment, loaded: Capture | Samples
) -> tuple[Fit, Capture]:
    """The fit, and the capture whose rows its findings name."""
    # Any cut of raw numbers has their rows, which are all that the truth and the findings need.
    capture = loaded.cut([0]) if isinstance(loaded, Samples) else loaded
    truth = arguments.truth and capture.load_truth(arguments.truth, experiment.unknowns)
    with waiting("fitting"):
        return fit(loaded, experiment, truth=truth, levels=arguments.levels), capture


def _load(arguments: argparse.Namespace) -> tuple[Experiment, Capture | Samples]:
    if arguments.experiment is None:
        if arguments.raw and arguments.levels is None:
            raise InputError(
                "--raw: give --levels too, the number of levels to cut the numbers into"
            )
        cells = _load_cells(arguments, 2)
        channels = cells.channels if arguments.channels is None else arguments.channels
        return one_bit(int(cells.lengths[0]), channels, _name(arguments.write)), cells
    experiment = Experiment.load(arguments.experiment)
    if arguments.channels is not None:
        experiment = experiment.replace(channels=arguments.channels)
    return experiment, load_for_fit(arguments, experiment)


def load_for_fit(arguments: argparse.Namespace, experiment: Experiment) -> Capture | Samples:
    shape, levels = (experiment.length, experiment.channels), arguments.levels or experiment.levels
    try:
        if arguments.raw:
            return load_samples(arguments, *shape)
        return load_capture(arguments, *shape, levels)
    except MisfitError:
        # Another shape than the experiment's has one reading, unless a run may hold many channels.
        is_clear = arguments.rows == "sweeps" or (arguments.rows and experiment.channels == 1)
        if not (is_clear and takes_any_shape(experiment)):
            raise
    return _load_cells(arguments, levels)


def _load_cells(arguments: argparse.Namespace, usual_levels: int) -> Capture | Samples:
    if arguments.raw:
        return load_sample_cells(arguments)
    return load_cells(arguments, arguments.levels or usual_levels)


def _name(path: Path | None) -> str:
    """That of the written file, if a module can have it."""
    try:
        return module_name(path and path.stem)
    except InputError:
        return "cells"
