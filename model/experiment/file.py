"""The experiment file as TOML text: its syntax, its version and its keys."""

import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from .. import fields
from ..errors import InputError
from ..files import StrPath, read_text

FORMAT = 1
MAX_FILE_BYTES = 128 << 20
_REQUIRED = ("name", "unknowns", "ports", "system")
_OPTIONAL = (
    "noise",
    "schedule",
    "queries",
    "diagnoses",
    "channels",
    "secret",
    "cost",
    "unobserved",
    "prior",
    "decay",
    "loss",
    "tolerance",
    "state_bits",
    "deadline",
    "fitted",
)


def read_table(path: StrPath) -> dict[str, Any]:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = f" in {fields.show(text.split(chr(10))[int(place[1]) - 1].strip())}" if place else ""
        raise InputError(
            f"{path}: not valid TOML: {error}{line}. Write key = value, put contexts, fractions "
            'and percentages in straight quotes ("001", "1/5", "20%"), use a decimal point, '
            "and start a title or remark with #"
        ) from None


def read_value(text: str, field: str) -> object:
    """One value, written as it would be after the = in the file."""
    try:
        return tomllib.loads(f"value = {text}", parse_float=Decimal)["value"]
    except (ValueError, ArithmeticError, RecursionError):
        raise InputError(
            f"{field}: {fields.show(text)} is not valid TOML; write it as the experiment file "
            "does, as in { rates = [0.01, 0.4], shares = [9, 1] }"
        ) from None


def arguments_from(entries: Mapping[str, Any]) -> dict[str, Any]:
    """The file's entries as arguments of `Experiment`."""
    version = entries.get("format", FORMAT)
    if type(version) is not int:
        raise InputError(
            f"format: expected a whole number without quotes, not {fields.show(version)}"
        )
    if version != FORMAT:
        raise InputError(
            f"format: version {fields.show(version)} is not known; this release reads format "
            f"{FORMAT}, and a later format needs a later tallygate"
        )
    noise = ("noise",) if "noise" not in entries and _needs_noise(entries) else ()
    fields.check_keys(entries, "", (*_REQUIRED, *noise), ("format", *_OPTIONAL))
    return {key: value for key, value in entries.items() if key != "format"}


def _needs_noise(entries: Mapping[str, Any]) -> bool:
    blocks = entries.get("schedule")
    return isinstance(blocks, list) and any(
        isinstance(block, dict) and "noise" not in block for block in blocks
    )


def to_text(entries: Mapping[str, Any]) -> str:
    import tomli_w  # Late: most runs write no experiment.

    return tomli_w.dumps({"format": FORMAT, **entries})
