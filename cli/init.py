"""`tallygate init`: a commented experiment to start from."""

import argparse
import re
import shlex
from contextlib import suppress
from pathlib import Path

from ..model.errors import InputError
from ..model.experiment.names import module_name
from ..model.output_files import write_files
from .output import print_json

STARTERS = {
    "plain": "two sensors, with a remark on each key of the file",
    "sram-key": "SRAM cells that are read at power-up, for a key",
    "qubit": "a qubit that is read until its state is clear, and may decay meanwhile",
    "self-test": "rare faults, pooled probes, a deadline, and a retry when unsure",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        default=Path("experiment.toml"),
        metavar="EXPERIMENT",
        help="the file to create (default: experiment.toml)",
    )
    parser.add_argument(
        "--starter", choices=STARTERS, default="plain", metavar="JOB", help="default: plain"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(), metavar="DIR", help="default: this folder"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    parser.add_argument("--json", action="store_true", help="print the file's name as JSON")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n  ".join(
        ["starters:", *(f"{name:9}  {summary}" for name, summary in STARTERS.items())]
    )


def run(arguments: argparse.Namespace) -> int:
    path = arguments.output / arguments.file
    write_files({path: starter_text(arguments.starter, path)}, overwrite=arguments.force)
    if arguments.json:
        print_json({"file": str(path)})
    else:
        print(f"wrote {path}")
    return 0


def starter_text(starter: str, path: Path) -> str:
    """The starter, with the module named after the file, and the file in the commands it shows."""
    source = Path(__file__).with_name("starters") / f"{starter}.toml"
    text = source.read_text(encoding="utf-8")
    with suppress(InputError):  # If no module can have the file's name, keep the starter's.
        text = re.sub(r'(?m)^name = "\w+"', f'name = "{module_name(path.stem)}"', text)
    # A comment cannot hold a line break or a control character.
    return text.replace("EXPERIMENT", shlex.quote(str(path))) if str(path).isprintable() else text
