"""The flags that shape a core, the same in every verb that builds one."""

import argparse

from ..hdl.options import CORES, OPTIMIZE, CoreOptions


def add_core_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the core")
    group.add_argument("--core", choices=CORES, default="logic", help="default: logic")
    group.add_argument(
        "--optimize", choices=OPTIMIZE, default="registers", help="default: registers"
    )
    group.add_argument("--name", help="the module's name (default: the experiment's)")


def core_options(arguments: argparse.Namespace) -> CoreOptions:
    return CoreOptions(arguments.core, arguments.optimize, arguments.name)
