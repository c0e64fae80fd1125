"""`tallygate enrol`: a key from power-ups of a memory, and all that rebuilds it."""

import argparse
import os
from pathlib import Path

from ..model.errors import InputError
from ..model.experiment import Experiment, file
from ..model.keys import Enrolment, enrol, load_key
from ..model.keys.key_file import key_text
from ..model.output_files import write_files
from ..model.progress import waiting
from .capture_arguments import add_capture_arguments, load_power_ups
from .enrol_report import core_flags, enrolment_json, print_enrolment
from .fit_files import with_decimals
from .output import add_output_arguments, print_json

_FILES = ("enrolment.toml", "key.toml", "helper.mem", "key.hex")
_MASKING_HEADER = """\
# From `tallygate enrol`: a channel for each cell, and a sweep for each power-up. At this price,
# `unsure` marks just the unstable cells.
"""
_REBUILDING_HEADER = """\
# From `tallygate enrol`: a channel for each bit of the key. An observation is one cell XOR its
# offset, and the noise is what the kept cells are predicted to show in later power-ups.
# The core that takes helper.mem has the flags {flags}.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_capture_arguments(parser)
    add = parser.add_argument_group("the key").add_argument
    add("--bits", type=int, default=128, metavar="N", help="its length (default 128)")
    add("--target", default="1e-6", metavar="P", help="the highest failure rate (default 1e-6)")
    add("--min-entropy", metavar="BITS", help="that the helper data must leave (default: N - 1)")
    add("--key", type=Path, metavar="FILE", help="bind this hex number (default: a random one)")
    add("--votes", type=int, metavar="V", help="cells for each bit (default: the fewest that do)")
    add("--lanes", type=int, default=1, metavar="W", help="for a core that takes W cells a clock")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    paths = [arguments.output / name for name in _FILES]
    _check_outputs(paths, arguments)
    key = arguments.key and load_key(arguments.key, arguments.bits)
    capture = load_power_ups(arguments)
    with waiting("enrolling"):
        result = enrol(
            capture,
            bits=arguments.bits,
            target=arguments.target,
            min_entropy=arguments.min_entropy,
            key=key,
            votes=arguments.votes,
            lanes=arguments.lanes,
        )
    files = dict(zip(paths, _texts(result), strict=True))
    write_files(files, overwrite=arguments.force, private=paths[-1:])
    if arguments.json:
        print_json(enrolment_json(result) | {"files": list(map(str, paths))})
    else:
        print_enrolment(result)
        for path in paths:
            print(f"wrote {path}")
    return 0


def _check_outputs(paths: list[Path], arguments: argparse.Namespace) -> None:
    for path in paths:
        if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(arguments.capture)):
            raise InputError(f"{path} would change the capture; give another -o")
        if os.path.lexists(path) and not arguments.force:
            raise InputError(
                f"{path}: it exists, and a key is lost with its helper data, so nothing is "
                "written; give another -o, or replace the enrolment with --force"
            )


def _texts(result: Enrolment) -> list[str]:
    """Those of `_FILES`."""
    return [
        _MASKING_HEADER + _text_of(result.masking),
        _REBUILDING_HEADER.format(flags=core_flags(result)) + _text_of(result.rebuilding),
        result.helper.to_text(),
        key_text(result.key, result.helper.bits),
    ]


def _text_of(experiment: Experiment) -> str:
    return file.to_text(with_decimals(experiment.to_table()))
