"""`tallygate c`."""

import argparse

from ..hdl.c.header import c_header
from .core_arguments import experiment_words
from .experiment_arguments import add_experiment_arguments, load_experiment
from .output import add_output_arguments, print_json
from .output_folder import write_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    parser.add_argument(
        "--name", help="of the file, and the start of every identifier (default: the experiment's)"
    )
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    experiment = load_experiment(arguments)
    text = c_header(experiment, arguments.name, experiment_words(arguments))
    prefix = arguments.name or experiment.name
    (path,) = write_outputs(arguments, {f"{prefix}.h": text})
    if arguments.json:
        print_json({"file": str(path), "prefix": prefix})
    else:
        print(f"wrote {path}")
    return 0
