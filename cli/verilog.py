"""`tallygate verilog`."""

import argparse
import sys

from ..hdl.buses.choice import choose_bus
from ..hdl.emit.languages import VERILOG, Language, entity_name_fault
from ..hdl.verilog import emitted_core
from ..model.compile.joint_advice import joint_advice
from ..model.errors import LimitError
from .core_arguments import add_core_arguments, core_options, experiment_words
from .experiment_arguments import add_experiment_arguments, load_experiment
from .output import add_output_arguments, print_json
from .output_folder import write_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    add_core_arguments(parser)
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    return write_core(arguments, VERILOG)


def write_core(arguments: argparse.Namespace, language: Language) -> int:
    experiment, options = load_experiment(arguments), core_options(arguments)
    is_logic = options.core == "logic"
    try:
        bus = choose_bus(experiment, options)
        files = emitted_core(bus, experiment_words(arguments), language).files
    except LimitError as error:
        if is_logic and (advice := joint_advice(experiment, None)):
            raise LimitError(f"{error}. Or else: {advice}") from None
        raise
    core, *others = map(str, write_outputs(arguments, files))
    if fault := entity_name_fault(bus):
        print(f"tallygate: note: {fault}; a VHDL design will need another --name", file=sys.stderr)
    if is_logic and (advice := joint_advice(experiment, bus.program)):
        print(f"tallygate: note: {advice}", file=sys.stderr)
    if arguments.json:
        tables = [path for path in others if path.endswith(".mem")]
        report = {"file": core, "module": bus.module_name, "memory_files": tables}
        registers = [path for path in others if path not in tables]
        print_json(report | ({"register_files": registers} if registers else {}))
    else:
        print(f"wrote {', '.join([core, *others])}")
    return 0
