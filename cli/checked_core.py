"""Which text `prove` and `sim` check: a named file, the written core, or a fresh one."""

import argparse
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..hdl.buses.choice import choose_bus
from ..hdl.emit.languages import LANGUAGES, VERILOG, Language
from ..hdl.options import CoreOptions
from ..hdl.verilog import emitted_core
from ..model.errors import InputError
from ..model.experiment import Experiment
from ..model.files import read_bytes
from .core_arguments import experiment_words

_MAX_FILE_BYTES = 1 << 28
# The name in `include "name" or $readmemh("name", if it lies in the file's folder or below.
_LOADED = re.compile(rb'(?:`include|\$readmem[hb]\s*\()\s*"((?:\./)?(?:\w[^"/]*/)*\w[^"/]*)"')
_COMMAND_IN_HEADER = re.compile(r"^(?://|--) +(tallygate (?:verilog|vhdl)\b.*?)\r?$", re.MULTILINE)


class CheckedCore(NamedTuple):
    """`source` is None where the text is that of a fresh core. `files` are those that it loads."""

    language: Language
    description: str
    path: Path | None = None
    source: str | None = None
    files: Mapping[str, bytes] = {}

    def json_keys(self) -> dict[str, str | None]:
        path = str(self.path) if self.path else None
        return {"checked": self.description, "verilog": None, self.language.name: path}

    def refusal(self, cause: object) -> InputError:
        """An error about this text, which also says why it was checked if nobody named it."""
        reason = "" if self.description == str(self.path) else f" (checked: {self.description})"
        return InputError(f"{self.path or 'the core'}: {cause}{reason}")


def add_source_arguments(parser: argparse.ArgumentParser, action: str) -> None:
    group = parser.add_argument_group("the text").add_mutually_exclusive_group()
    group.add_argument(
        "--language",
        choices=LANGUAGES,
        default=VERILOG.name,
        help=f"{action} DIR/NAME.v, or with GHDL DIR/NAME.vhd (default: verilog)",
    )
    for name, language in LANGUAGES.items():
        meaning = f"{action} this {language.title} file"
        group.add_argument(f"--{name}", type=Path, metavar="FILE", help=meaning)


def choose_core(
    arguments: argparse.Namespace, experiment: Experiment, options: CoreOptions
) -> CheckedCore:
    for language in LANGUAGES.values():
        if named := getattr(arguments, language.name):
            return CheckedCore(language, str(named), named, *_read(named))
    language = LANGUAGES[arguments.language]
    path = arguments.output / (options.module_name(experiment) + language.suffix)
    if not path.exists():
        return CheckedCore(language, f"a fresh core, since there is no {path}")
    source, files = _read(path)
    bus = choose_bus(experiment, options)
    emitted = emitted_core(bus, experiment_words(arguments), language).files
    fresh = emitted.pop(path.name)
    tables = {name: text.encode() for name, text in emitted.items() if name.endswith(".mem")}
    if source == fresh and files == tables:
        return CheckedCore(language, f"{path}, which is the same as a fresh core", path)
    # A file that names no command may be a damaged core, so only other flags excuse a file.
    commands = _COMMAND_IN_HEADER.findall(source)[:1]
    if commands and commands != _COMMAND_IN_HEADER.findall(fresh)[:1]:
        return CheckedCore(language, f"a fresh core, not {path}, which was made by `{commands[0]}`")
    return CheckedCore(language, f"{path}, which differs from a fresh core", path, source, files)


def _read(path: Path) -> tuple[str, dict[str, bytes]]:
    """A file's text, and the files that it names. A name in a comment need not be a file."""
    content = read_bytes(path, _MAX_FILE_BYTES)
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise InputError(f"{path}: it is in UTF-16, which HDL tools do not read; save it as UTF-8")
    files: dict[str, bytes] = {}
    pending = _LOADED.findall(content)
    while pending:
        name = pending.pop().decode(errors="replace")
        if name not in files and (path.parent / name).is_file():
            files[name] = read_bytes(path.parent / name, _MAX_FILE_BYTES)
            pending += _LOADED.findall(files[name])
    # Only comments can hold other characters than ASCII, so their encoding does not matter.
    return content.decode("utf-8-sig", errors="replace"), files
