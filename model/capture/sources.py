"""From a file or a folder to its rows: which format it has, and in which order its bits stand."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import fields
from ..errors import InputError, LimitError
from ..files import StrPath, read_bytes
from ..progress import progress
from .formats import bit_text, hex_text, lists, number_text, packed
from .rows import BIT_ORDERS, MAX_BYTES, RawNumbersError, Reading, Rows, check_size

_READERS: dict[str, Callable[[bytes, Reading], Rows]] = {
    "bits": bit_text.read_bits,
    "hex": hex_text.read_hex,
    "binary": packed.read_binary,
    "bytes": packed.read_bit_a_byte,
    "npy": packed.read_npy,
    "json": lists.read_json,
    "01": bit_text.read_01,
    "b8": packed.read_b8,
    "numbers": number_text.read_numbers,
    "digits": number_text.read_numbers,
}
FORMATS = tuple(_READERS)

_TABLES = ("bits", "hex", "numbers", "digits")
_ONLY_BITS = ("bits", "hex", "binary", "01", "b8")
_FORMAT_OF_SUFFIX = {".npy": "npy", ".01": "01", ".b8": "b8"}
_FOREIGN = {
    b"PK\x03\x04": "a workbook or a zip archive; save the sheet as CSV, or unpack the archive",
    b"\xd0\xcf\x11\xe0": "a workbook; save the sheet as CSV",
    b"\x1f\x8b\x08": "compressed with gzip; unpack it",
}
_NO_DUMP = re.compile(r"\..*|(readme|licen[cs]e).*|.*\.md|thumbs\.db|desktop\.ini", re.IGNORECASE)


@contextmanager
def errors_about(path: StrPath, notes: Sequence[str] = ()) -> Iterator[None]:
    """Put the source's name before the errors raised inside, and how it was read after them."""
    try:
        yield
    except (InputError, LimitError) as error:
        how = f" ({'; '.join(notes)})" if notes else ""
        raise type(error)(f"{path}: {error}{how}") from None


def read_observations(path: StrPath, reading: Reading) -> Rows:
    """As `read_rows`. If the source is refused and plainly holds raw numbers, the error says so."""
    try:
        return read_rows(path, reading)
    except InputError as error:
        if reading.levels and _holds_raw_numbers(path, reading):
            raise RawNumbersError(f"{error}. It seems to hold raw numbers") from None
        raise


def _holds_raw_numbers(path: StrPath, reading: Reading) -> bool:
    if Path(path).is_fifo():  # It cannot be read again.
        return False
    try:
        values = read_rows(path, replace(reading, levels=None)).values
    except (InputError, LimitError):
        return False
    strangers = values[~reading.allows(values)]
    return 4 * len(strangers) > len(values) and np.ptp(strangers) > 0


def read_rows(path: StrPath, reading: Reading) -> Rows:
    """The rows of a file or a folder, each with its earliest observation first."""
    if reading.format is not None:
        fields.member(reading.format, "`format`", FORMATS, "a format")
    if reading.bit_order is not None:
        fields.member(reading.bit_order, "`bit_order`", BIT_ORDERS, "an order")
    rows = _read_folder(Path(path), reading) if Path(path).is_dir() else _read_file(path, reading)
    with errors_about(path, rows.notes):
        return rows if rows.by_name else _in_order(rows, reading)


def _in_order(rows: Rows, reading: Reading) -> Rows:
    """Bytes are turned before the rows are cut, since their order says where the filling is."""
    order = reading.bit_order or rows.bit_order
    if order == "low-bit-first":
        if reading.levels != 2:
            raise InputError('`bit_order="low-bit-first"` is for observations of one bit')
        rows = rows.with_bytes_mirrored()
    if reading.row_length:
        rows = rows.without_filling([reading.row_length]).regrouped(reading.row_length)
    return rows.mirrored() if order == "right-to-left" else rows


def _read_file(path: StrPath, reading: Reading) -> Rows:
    content = read_bytes(path, MAX_BYTES)
    with errors_about(path):
        if not content:
            raise InputError("the file is empty")
        name = reading.format or _format_of(Path(path).suffix.lower(), content, reading)
        if name in _ONLY_BITS and reading.levels != 2:
            wanted = f"{reading.levels} levels" if reading.levels else "raw numbers"
            raise InputError(
                f"the format {name} holds bits, not {wanted}; give "
                '`format="numbers"` for decimal text, or `format="bytes"` for one a byte'
            )
        if (reading.column or reading.first_row) and name not in _TABLES:
            given = "column" if reading.column else "first_row"
            raise InputError(f"`{given}` picks from a table of text, and this is read as {name}")
        return _READERS[name](content, reading)


def _format_of(suffix: str, content: bytes, reading: Reading) -> str:
    if content.startswith(packed.NPY_SIGNATURE):
        return "npy"
    if suffix in _FORMAT_OF_SUFFIX:
        return _FORMAT_OF_SUFFIX[suffix]
    if suffix in (".pickle", ".pkl"):
        raise InputError("a pickle can run any code, so it is not read; use numpy.save")
    for signature, advice in _FOREIGN.items():
        if content.startswith(signature):
            raise InputError(f"the file is {advice}")
    if packed.is_binary(content, suffix):
        return "binary" if reading.levels in (2, None) else "bytes"
    if lists.is_json(content, suffix, reading):
        return "json"
    if reading.levels != 2:
        return "hex" if suffix == ".hex" else "numbers"
    return "hex" if hex_text.is_hex(content, suffix, reading.widths) else "bits"


def _read_folder(folder: Path, reading: Reading) -> Rows:
    """Each file is one row, however many lines it has."""
    with errors_about(folder):
        try:
            entries = sorted(folder.iterdir(), key=_by_name_and_number)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None
        files = [entry for entry in entries if not _NO_DUMP.fullmatch(entry.name)]
        if not files:
            raise InputError("the folder holds no dump")
    dumps: list[Rows] = []
    notes = {f"read each file as one row, from {files[0].name} to {files[-1].name}": None}
    unit = "bits" if reading.levels == 2 else "observations"
    for file in progress(files, "files"):
        dump = _read_file(file, replace(reading, widths=()))
        with errors_about(file):
            check_size(len(files), len(files) * len(dump.values))
            if dumps and len(dump.values) != len(dumps[0].values):
                raise InputError(
                    f"it has {len(dump.values):,} {unit}, but {files[0].name} has "
                    f"{len(dumps[0].values):,}; every file of the folder must be one whole dump"
                )
        dumps.append(dump)
        notes |= dict.fromkeys(dump.notes)
    if others := [entry.name for entry in entries if _NO_DUMP.fullmatch(entry.name)]:
        notes[f"left out: {', '.join(others)}"] = None
    rows = Rows.of_matrix(np.stack([dump.values for dump in dumps]), "file")
    order, in_bytes = dumps[0].bit_order, dumps[0].in_bytes
    return replace(rows, meaning="sweeps", bit_order=order, in_bytes=in_bytes, notes=tuple(notes))


def _by_name_and_number(path: Path) -> list[str | int]:
    """Puts dump2 before dump10."""
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]
