"""`tallygate verilog`."""

import argparse

from ..hdl.verilog import verilog
from ..model.files import write_files
from .core_arguments import add_core_arguments, core_options
from .experiment_arguments import add_experiment_arguments, load_experiment
from .output import add_json_argument, add_output_argument, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    add_core_arguments(parser)
    add_output_argument(parser)
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    experiment, options = load_experiment(arguments), core_options(arguments)
    module = options.module_name(experiment)
    path = arguments.output / f"{module}.v"
    write_files({path: verilog(experiment, options)})
    if arguments.json:
        print_json({"file": str(path), "module": module})
    else:
        print(f"wrote {path}")
    return 0
