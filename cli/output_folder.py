"""Writing the files whose names we choose, without replacing anyone's work.

The output folder holds a hidden list with the checksum and name of each file that we wrote there.
That serves every format alike, and it tells our own file from one that was edited afterwards.
"""

import argparse
import re
import sys
from collections.abc import Mapping
from hashlib import sha256
from itertools import count
from pathlib import Path

from ..model.errors import InputError
from ..model.output_files import write_files
from .finished import trail

LIST_NAME = ".tallygate-written"

# What tells our files from others, within their first few kilobytes.
_OUR_MARKS = (
    rb"(?m)^(//|--) Made by tallygate \d",  # A core, or a header.
    rb"(?m)^// .* written by `tallygate testbench`",
    rb"\Amodule \w+ \(\n  input wire clk,\n  input wire \[0:0\] rst",  # A test bench's gates.
    rb"Its Verilog comes from <code>tallygate verilog",  # A datasheet.
    rb"\$scope module tallygate\$harness ",  # A waveform.
    rb"\A\xd7\x01",  # A ROM image.
)


def write_outputs(arguments: argparse.Namespace, files: Mapping[str, str | bytes]) -> list[Path]:
    """Write all the files into the folder of `-o`, or none of them. Returns their paths."""
    folder: Path = arguments.output
    contents = {
        folder / name: content.encode() if isinstance(content, str) else content
        for name, content in files.items()
    }
    listing = folder / LIST_NAME
    listed = set(listing.read_bytes().splitlines()) if listing.is_file() else set()
    copies = {} if arguments.force else _copies_to_keep(contents, listed)
    write_files({path.with_name(name): old for path, (name, old) in copies.items()} | contents)
    for path, (name, _) in copies.items():
        print(f"tallygate: the earlier {path} is kept as {name}", file=sys.stderr)
    # Lines are only ever added, so verbs that run side by side cannot lose each other's.
    lines = {_line(path, content) for path, content in contents.items()} - listed
    with listing.open("ab") as file:
        file.write(b"".join(line + b"\n" for line in sorted(lines)))
    trail(arguments).written += contents
    return list(contents)


def _copies_to_keep(
    contents: Mapping[Path, bytes], listed: set[bytes]
) -> dict[Path, tuple[str, bytes]]:
    """Refuse to replace what is not ours. A file that has our mark but is not listed comes from
    an earlier release or another folder. It may have been edited, so a copy of it is kept."""
    copies = {}
    for path, content in contents.items():
        if not path.is_file() or (old := path.read_bytes()) == content:
            continue
        if _line(path, old) in listed:
            continue
        was_written = any(line.endswith(b"  " + path.name.encode()) for line in listed)
        if was_written or not any(re.search(mark, old[:4096]) for mark in _OUR_MARKS):
            cause = "it was edited" if was_written else "tallygate has no record of writing it"
            raise InputError(
                f"{path}: {cause}, so it is left as it is, and nothing is written; "
                "move it, give another -o, or replace it with --force"
            )
        names = (f"{path.name}.old{number or ''}" for number in count())
        copies[path] = next(name for name in names if not path.with_name(name).exists()), old
    return copies


def _line(path: Path, content: bytes) -> bytes:
    return f"{sha256(content).hexdigest()}  {path.name}".encode()
