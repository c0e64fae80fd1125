"""A lower bound on states that anyone can check, and its file."""

import json
import re
from typing import NamedTuple

from .. import fields
from ..errors import InputError
from ..files import StrPath, read_text
from ..output_files import write_files

FORMAT = 1
MAX_PREFIXES = 1 << 16
MAX_OBSERVATIONS = 1 << 26


class Suffix(NamedTuple):
    """The rest of a transcript, and the query asked after it. The diagnoses are always read."""

    continuation: str
    query: str | None


class Certificate(NamedTuple):
    """Prefixes of one length, any two of which get different answers after one of the suffixes.

    So a controller that gives those answers has a state for each prefix at that time.
    """

    prefixes: tuple[str, ...]
    suffixes: tuple[Suffix, ...]

    @property
    def time(self) -> int:
        return len(self.prefixes[0])

    def save(self, path: StrPath) -> None:
        suffixes = [suffix._asdict() for suffix in self.suffixes]
        entries = {"format": FORMAT, "prefixes": self.prefixes, "suffixes": suffixes}
        write_files({path: json.dumps(entries, indent=1) + "\n"})

    @classmethod
    def load(cls, path: StrPath) -> "Certificate":
        text = read_text(path, 2 * MAX_OBSERVATIONS)
        try:
            entries = fields.table(json.loads(text), "the file")
            if entries.get("format", FORMAT) != FORMAT:
                raise InputError(f"format: this release reads format {FORMAT} only")
            fields.check_keys(entries, "", ("format", "prefixes", "suffixes"))
            prefixes, suffixes = (
                fields.sequence(entries[key], key, MAX_PREFIXES) for key in ("prefixes", "suffixes")
            )
            if not prefixes:
                raise InputError("prefixes: there is none")
            return cls(
                tuple(_bits(prefix, "prefixes") for prefix in prefixes),
                tuple(map(_suffix, suffixes)),
            )
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not a certificate: {error}") from None


def _bits(value: object, field: str) -> str:
    bits = fields.text(value, field)
    if not re.fullmatch("[01]*", bits):
        raise InputError(f"{field}: {fields.show(bits)} is not a string of 0 and 1")
    return bits


def _suffix(value: object) -> Suffix:
    entries = fields.table(value, "suffixes")
    fields.check_keys(entries, "suffixes", Suffix._fields)
    query = None if entries["query"] is None else _bits(entries["query"], "query")
    return Suffix(_bits(entries["continuation"], "continuation"), query)
