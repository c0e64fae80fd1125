"""The arguments that name a capture and say how to read it, the same in every verb."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..model.capture import (
    BIT_ORDERS,
    FIRST_ROWS,
    FORMATS,
    MEANINGS,
    Capture,
    CaptureLayout,
    MisfitError,
    RawNumbersError,
    Samples,
)
from ..model.capture.samples import block_cuts
from ..model.errors import InputError
from ..model.experiment import Experiment
from ..model.experiment.noise.levels import MAX_LEVELS

Loaded = TypeVar("Loaded", Capture, Samples)


def add_capture_arguments(
    parser: argparse.ArgumentParser, *, required: bool = True, with_levels: bool = False
) -> None:
    add = parser.add_argument_group("the capture").add_argument
    add(
        "--capture",
        type=Path,
        required=required,
        metavar="FILE",
        help="recorded observations, or a folder with one dump a file",
    )
    add(
        "--rows",
        choices=MEANINGS,
        help="a row is one run (or one channel's), or one read of every channel",
    )
    add(
        "--column",
        action="append",
        metavar="COLUMNS",
        help="read only these: names, patterns such as 'y*', numbers from 1, or ranges such as 2-4",
    )
    add("--format", choices=FORMATS, help="default: by the file's name and content")
    add("--bit-order", choices=BIT_ORDERS, help="of a row's observations (default: the format's)")
    add(
        "--row-length",
        type=int,
        metavar="N",
        help="the observations in a row, where the file's lines do not show it",
    )
    add("--first-row", choices=FIRST_ROWS, help="where a row such as 0,1,2,3 may be either")
    add("--raw", action="store_true", help="it holds raw numbers, which cuts turn into levels")
    if with_levels:
        add(
            "--levels",
            type=int,
            metavar="L",
            help="it holds levels from 0 to L-1; with --raw, cut its numbers into so many",
        )


def load_runs(
    arguments: argparse.Namespace, experiment: Experiment, *, any_length: bool = False
) -> Capture:
    """The experiment's runs. With --raw, its cuts turn the numbers into levels."""
    length = None if any_length else experiment.length
    if arguments.raw:
        block_cuts(experiment)  # Missing cuts fail before a long read.
        return load_samples(arguments, length, experiment.channels).cut_for(experiment)
    return load_capture(arguments, length, experiment.channels, experiment.levels)


def load_capture(
    arguments: argparse.Namespace, length: int | None, channels: int, levels: int = 2
) -> Capture:
    """Runs of this shape. The reader's notes go to standard error."""
    return _load(arguments, partial(Capture.load, length=length, channels=channels, levels=levels))


def load_cells(arguments: argparse.Namespace, levels: int = 2) -> Capture:
    """Repeated reads of some cells, where no experiment says how many there are of either."""
    return _load(arguments, partial(Capture.load_cells, levels=levels))


def load_power_ups(arguments: argparse.Namespace) -> Capture:
    """As `load_cells`, for a verb that takes only bits."""
    if arguments.raw:
        raise InputError("--raw: a memory's cells read 0 or 1, so there is nothing to cut; drop it")
    return load_cells(arguments)


def load_samples(arguments: argparse.Namespace, length: int | None, channels: int) -> Samples:
    """As `load_capture`, for raw numbers."""
    return _load(arguments, partial(Samples.load, length=length, channels=channels))


def load_sample_cells(arguments: argparse.Namespace) -> Samples:
    """As `load_cells`, for raw numbers."""
    return _load(arguments, Samples.load_cells)


def _load(arguments: argparse.Namespace, load: Callable[..., Loaded]) -> Loaded:
    is_fitting = "levels" in vars(arguments)
    if is_fitting and arguments.levels is not None and not 2 <= arguments.levels <= MAX_LEVELS:
        raise InputError(f"--levels: give 2 to {MAX_LEVELS}, not {arguments.levels}")
    layout = {key: vars(arguments)[key] for key in CaptureLayout.__annotations__}
    try:
        loaded = load(arguments.capture, **layout)
    except RawNumbersError as error:
        advice = "give --raw to read them through the cuts of the experiment's noise"
        if is_fitting:
            advice = (
                "give --raw --levels L to cut them into L levels, or --levels L if they are levels"
            )
        raise InputError(f"{error}: {advice}") from None
    except MisfitError as error:
        if arguments.experiment or getattr(arguments, "rom", None) or is_fitting:
            raise
        raise MisfitError(
            f"{error}. No experiment file was given, so this is the paper's experiment"
        ) from None
    except InputError as error:
        is_untold = is_fitting and not (arguments.experiment or arguments.levels or arguments.raw)
        if is_untold and "is no observation" in str(error):
            raise InputError(f"{error}. If it holds levels, give --levels L") from None
        raise
    for note in loaded.notes:
        print(f"tallygate: {arguments.capture}: {note}", file=sys.stderr)
    return loaded


def given_layout_flag(arguments: argparse.Namespace) -> str | None:
    """The first flag that was given of those that say how to read a capture."""
    for name in (*CaptureLayout.__annotations__, "raw", "levels", "truth"):
        if (value := getattr(arguments, name, None)) is not None and value is not False:
            return "--" + name.replace("_", "-")
    return None
