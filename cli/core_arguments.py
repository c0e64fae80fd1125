"""The flags that shape a core, the same in every verb that builds one."""

import argparse
from dataclasses import fields
from pathlib import Path

from ..hdl.options import BUSES, CORES, OPTIMIZE, CoreOptions
from ..model.errors import InputError

_SWITCHES = {
    "--active-low-reset": "rst_n in place of rst",
    "--async-reset": "reset without a clock edge; implies --restart",
    "--restart": "add a synchronous input that starts a new run",
    "--readmemh": "the ROM core loads its tables from files beside it",
    "--continuous": "start the next run by itself, with no idle clock",
    "--memory-ports": "give the channels' memory as ports, for a macro of your own",
}


def add_core_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the core")
    group.add_argument("--core", choices=CORES, default="logic", help="default: logic")
    group.add_argument(
        "--optimize", choices=OPTIMIZE, default="registers", help="default: registers"
    )
    group.add_argument("--name", help="the module's name (default: the experiment's)")
    group.add_argument(
        "--bus",
        choices=BUSES,
        default="plain",
        help="axis is AXI4-Stream; apb and axil (AXI4-Lite) are registers; masked reads a key's "
        "cells from a memory",
    )
    group.add_argument("--lanes", type=int, default=1, metavar="W", help="take W channels a clock")
    group.add_argument(
        "--probe-latency",
        type=int,
        default=0,
        metavar="L",
        help="request each probe L clocks before its observation",
    )
    group.add_argument(
        "--timescale",
        nargs="?",
        const="1ns/1ps",
        metavar="UNIT/PRECISION",
        help="start the file with a `timescale directive (alone: 1ns/1ps)",
    )
    for flag, meaning in _SWITCHES.items():
        group.add_argument(flag, action="store_true", help=meaning)


def core_options(arguments: argparse.Namespace) -> CoreOptions:
    options = CoreOptions(**{one.name: getattr(arguments, one.name) for one in fields(CoreOptions)})
    if options.bus == "masked" and options.lanes > 1 and arguments.experiment:
        _check_enrolment(arguments.experiment.with_name("helper.mem"), options.lanes)
    return options


def _check_enrolment(path: Path, lanes: int) -> None:
    """Refuse a core that would stop at the helper data beside its experiment, if there are any."""
    from ..model.keys import HelperData  # Late, since no other bus needs it.

    if path.is_file() and (enrolled := HelperData.load(path).lanes) < lanes:
        raise InputError(
            f"--lanes: {path} was enrolled with --lanes {enrolled}, so a core with {lanes} cannot "
            f"take it; give at most that, or enrol again with --lanes {lanes}"
        )


def experiment_words(arguments: argparse.Namespace) -> list[str]:
    """The arguments that chose the experiment, for a header.

    The file's folder is left out, since it would differ from machine to machine.
    """
    words = [arguments.experiment.name] if arguments.experiment else []
    for flag in ("-n", "-r", "--noise", "--channels", "--interface"):
        if (value := getattr(arguments, flag.lstrip("-"))) not in (None, "joint"):
            words += [flag, str(value)]
    return words
