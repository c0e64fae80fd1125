"""JSON: lists of rows, and Qiskit's memory lists and counts, whose first bit is the rightmost."""

import json
import re
from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ...errors import InputError
from ...fields import show
from ...files import decode_text
from ..rows import Reading, Rows, check_size
from .bit_text import read_bits
from .number_text import read_numbers
from .numbers import allowed, parse_lines, parse_numbers

_LISTS_START = re.compile(r"\s*\[\s*\[")
_LISTS_MARKS = re.compile(r"\[\[,*+\](?:,\[,*+\])*+\]")
_BRACKETS_AS_LINE_ENDS = str.maketrans("[]\n", "\n\n ")
_WITHOUT_NUMBERS = str.maketrans("", "", "0123456789.+-eE \t\n")
_SNIFFED_BYTES = 1 << 12
_LEADING_REMARKS = re.compile(r"(?:\s*+(?:#|//).*+)++")
# The way from the whole of Qiskit's `Result.to_dict()` down to its shots.
_WRAPPERS = ("results", "data", "memory", "counts")


def is_json(content: bytes, suffix: str, reading: Reading) -> bool:
    """Under another name, a list must be of rows and on one line, and not be one run as it is."""
    head = _without_remarks(content[:_SNIFFED_BYTES]).strip()
    if head.startswith("{") or (suffix == ".json" and head.startswith("[")):
        return True
    if "\n" in head or not re.match(r"""\[\s*(\[[^\]]*\],|\[[^\]]*$|["'][01][01x ])""", head):
        return False
    text = _without_remarks(content).strip()
    count = text.count("0") + text.count("1") if reading.levels == 2 else text.count(",") + 1
    return "\n" not in text and count not in reading.widths[:2]


def read_json(content: bytes, reading: Reading) -> Rows:
    """Also reads what Python prints, which has single quotes, True and False."""
    text = _without_remarks(content)
    if rows := _plain_lists(text, reading):
        return rows
    if '"' not in text:
        text = text.replace("'", '"').replace("True", "true").replace("False", "false")
    try:
        value = _unwrapped(json.loads(text, object_pairs_hook=_without_repeated_keys))
    except (ValueError, RecursionError) as error:
        if "Extra data" in str(error) and text.lstrip().startswith("["):  # A list on each line.
            return (read_bits if reading.levels == 2 else read_numbers)(content, reading)
        raise InputError(f"not valid JSON: {error}") from None
    if not value or not isinstance(value, dict | list):
        raise InputError("expected a list of rows, or Qiskit's memory list or counts")
    if reading.levels != 2 and (isinstance(value, dict) or isinstance(value[0], str)):
        raise InputError("Qiskit's strings and counts hold bits; give a list of lists of numbers")
    if isinstance(value, dict):
        return _read_counts(value, reading)
    if isinstance(value[0], str):
        return _read_shots(value, reading)
    if isinstance(value[0], list):
        return _read_lists(value, reading)
    is_one_run = not reading.widths or len(value) in reading.widths[:2]
    return _read_lists([value] if is_one_run else [[sample] for sample in value], reading)


def _without_remarks(content: bytes) -> str:
    """The text without any remarks above its first bracket. Lines keep their numbers."""
    text = decode_text(content)
    remarks = _LEADING_REMARKS.match(text)
    return "\n" * remarks[0].count("\n") + text[remarks.end() :] if remarks else text


def _plain_lists(text: str, reading: Reading) -> Rows | None:
    """A list of lists of observations, read as lines of numbers, since JSON's parser is slow.

    For anything else there is None. That parser then reads it, or finds the fault.
    """
    if not _LISTS_START.match(text):
        return None
    marks = text.translate(_WITHOUT_NUMBERS)
    if not _LISTS_MARKS.fullmatch(marks):
        return None
    lines = text.rstrip().translate(_BRACKETS_AS_LINE_ENDS)
    try:
        values, counts = parse_lines(
            lines, lambda block: allowed(*parse_numbers(block), reading), ValueError
        )
    except ValueError:
        return None
    lengths = counts[2:-1:2]
    if not lengths.all() or not lengths.sum() == len(values) == marks.count(",") + 1:
        return None
    return Rows(values, lengths, np.arange(1, len(lengths) + 1), "entry")


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {show(key)} stands twice")
    return entries


def _unwrapped(value: Any) -> Any:
    for key in _WRAPPERS:
        if isinstance(value, dict) and key in value:
            value = value[key]
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
            value = value[0]
    return value


def _read_counts(counts: dict[str, Any], reading: Reading) -> Rows:
    keys = _read_shots(list(counts), reading)
    repeats = []
    for key, count in counts.items():
        if not (whole := re.fullmatch(r"([0-9]{1,30})(\.0)?", str(count))):
            raise InputError(f"key {show(key)}: {show(count)} is no whole number of shots")
        repeats.append(int(whole[1]))
    if not (shots := sum(repeats)):
        raise InputError("every count is 0")
    check_size(shots, shots * int(keys.lengths.max()))
    chosen = np.arange(len(counts)).repeat(repeats)
    lengths = keys.lengths[chosen]
    matrix = keys.matrix()[chosen]
    bits = matrix[np.arange(matrix.shape[1]) < lengths[:, None]]
    return replace(keys, values=bits, lengths=lengths, numbers=chosen + 1, shuffled=True)


def _read_shots(shots: list[Any], reading: Reading) -> Rows:
    """Strings of bits, with a space between registers, or numbers such as "0x1b"."""
    if str(shots[0]).startswith("0x"):
        shots = _hex_as_bits(shots, reading)
    written = [shot.replace(" ", "") if isinstance(shot, str) else "" for shot in shots]
    lengths = np.fromiter(map(len, written), np.int64, len(written))
    bits = np.frombuffer("".join(written).encode("ascii", "replace"), np.uint8) - ord("0")
    if not lengths.all() or bits.max() > 1:
        at = next(at for at, shot in enumerate(written) if not shot or shot.strip("01"))
        raise InputError(f"entry {at + 1}, {show(shots[at])}, is no string of 0 and 1")
    rows = Rows(bits, lengths, np.arange(1, len(shots) + 1), "entry", "runs", "right-to-left")
    if reading.bit_order:
        return rows
    return rows.noting("read as Qiskit writes it: a string's first observation is its rightmost")


def _hex_as_bits(shots: list[Any], reading: Reading) -> list[str]:
    if not reading.widths:
        raise InputError(f"{show(shots[0])} does not say how many bits it has; give `row_length`")
    for at, shot in enumerate(shots):
        if not isinstance(shot, str) or not re.fullmatch("0x[0-9a-fA-F]+", shot):
            raise InputError(f"entry {at + 1}, {show(shot)}, is no hexadecimal number")
    check_size(len(shots), len(shots) * reading.widths[0])
    return [f"{int(shot, 16):0{reading.widths[0]}b}" for shot in shots]


def _read_lists(lists: list[Any], reading: Reading) -> Rows:
    for at, row in enumerate(lists):
        if not isinstance(row, list) or not row:
            raise InputError(f"entry {at + 1}, {show(row)}, is no list of observations")
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    values = list(chain.from_iterable(lists))
    if not set(map(type, values)) <= {int, float, bool}:
        values = [one if isinstance(one, int | float) else np.nan for one in values]
    try:
        numbers = np.array(values, np.float64)
    except OverflowError:
        raise InputError("a number is too large to be an observation") from None
    for at in np.flatnonzero(~reading.allows(numbers))[:1].tolist():
        row = int(np.searchsorted(lengths.cumsum(), at, side="right"))
        value = json.dumps(lists[row][at - lengths[:row].sum()])
        raise InputError(f"entry {row + 1}: {show(value)} is no observation; {reading.advice}")
    return Rows(reading.stored(numbers), lengths, np.arange(1, len(lists) + 1), "entry")
