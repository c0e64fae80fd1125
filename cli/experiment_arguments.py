"""The arguments that choose an experiment, the same in every verb."""

import argparse
from pathlib import Path

from ..model import fields
from ..model.errors import InputError
from ..model.experiment import INTERFACES, Experiment
from ..model.experiment.noise import Noise
from ..model.experiment.paper import paper_experiment
from ..model.experiment.schedule import MAX_REPEATS
from .finished import trail


def add_experiment_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the experiment")
    group.add_argument(
        "experiment", nargs="?", type=Path, metavar="EXPERIMENT", help="default: the paper's"
    )
    group.add_argument("-n", type=int, help="the paper's repeats a baseline block (default 3)")
    group.add_argument("-r", type=int, help="the paper's repeats an audit block (default 3)")
    group.add_argument("--noise", metavar="P", help="the paper's flip probability (default 1/5)")
    group.add_argument(
        "--interface", choices=INTERFACES, default="joint", help="prediction drops the diagnoses"
    )
    group.add_argument("--channels", type=int, metavar="N", help="copies of the system")


def add_tolerate_argument(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--tolerate",
        type=int,
        default=0,
        metavar="T",
        help="any_channel counts only more than T wrong channels, as before an outer code",
    )


def load_experiment(arguments: argparse.Namespace) -> Experiment:
    shaping = {
        key: value for key in ("n", "r", "noise") if (value := getattr(arguments, key)) is not None
    }
    if arguments.experiment is None:
        for key in shaping.keys() & {"n", "r"}:
            fields.count(shaping[key], f"-{key}", MAX_REPEATS)
        if "noise" in shaping:
            Noise.parse(shaping["noise"], "--noise")
        experiment = paper_experiment(**shaping)
    elif shaping:
        raise InputError(
            f"{arguments.experiment}: -n, -r and --noise shape the paper's experiment alone; "
            "leave them out and edit the file"
        )
    else:
        experiment = Experiment.load(arguments.experiment)
    if arguments.channels is not None:
        experiment = experiment.replace(channels=arguments.channels)
    trail(arguments).experiment = experiment = experiment.with_interface(arguments.interface)
    return experiment
