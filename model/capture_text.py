"""A capture file's text, reduced to its bits and their lines."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .fields import show
from .files import StrPath, read_text
from .gf2 import Bits

MAX_CAPTURE_BYTES = 1 << 29
MAX_LINES = 1 << 25
MAX_TITLE_LINES = 64

# Neither "-" nor ".": dropping them would read -1 as 1, and 1.0 as two observations.
_BLANKS = b" _\"'[]()\x1a"
_DELIMITERS = b",;\t|"
_UNICODE_BLANKS = "\ufeff\u00a0\u202f\u200b\u2018\u2019\u201c\u201d"
_REMARK = re.compile(rb"#[^\n]*")
_FLOAT_TAIL = re.compile(rb"\.(?<![\w.][01]\.)(?<=[01]\.)0+(?:[eE][-+]0+)?(?![\w.])")


class BitLines(NamedTuple):
    """All bits in a row. Each line that has any is in `numbers` (from 1) and `lengths`."""

    bits: Bits
    numbers: NDArray[np.int64]
    lengths: NDArray[np.int64]
    titles: list[int]


def read_bit_lines(path: StrPath, *, allow_empty_cells: bool) -> BitLines:
    """Empty cells are harmless only where the caller knows how long a line must be."""
    content, titles = _without_titles(_plain_bytes(read_text(path, MAX_CAPTURE_BYTES)))
    if content.count(b"\n") > MAX_LINES:
        raise InputError(f"{path}: more lines than the limit of {MAX_LINES:,}; split the file")
    content = _FLOAT_TAIL.sub(b"", content) if b"." in content else content
    bare = content.translate(None, _BLANKS + _DELIMITERS)
    if strangers := bare.translate(None, b"01\n"):
        at = content.find(strangers[:1])
        character = content[at : at + 4].decode(errors="ignore")[0]
        raise InputError(
            f"{_place(path, content, at)}: {character!r} is no observation; write 0 and 1, "
            "with or without spaces or commas, and start a remark with #"
        )
    if not allow_empty_cells:
        _refuse_empty_cells(path, content)
    ends = np.flatnonzero(np.frombuffer(bare, np.uint8) == ord("\n"))
    lengths = np.diff(ends, prepend=-1) - 1
    filled = np.flatnonzero(lengths)
    if not len(filled):
        raise InputError(f"{path}: no line is a transcript; write one a line, as 0 and 1")
    bits = np.frombuffer(bare.translate(bytes.maketrans(b"01", b"\0\1"), b"\n"), np.uint8)
    return BitLines(bits, filled + 1, lengths[filled], titles)


def _plain_bytes(text: str) -> bytes:
    """Without remarks, and with every line ended by a line feed."""
    if not text.isascii():
        for blank in _UNICODE_BLANKS:
            text = text.replace(blank, " ")
    content = text.encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return _REMARK.sub(b"", content) + b"\n"


def _without_titles(content: bytes) -> tuple[bytes, list[int]]:
    """Empty the title and header lines above the first transcript, and give their numbers."""
    titles, start, number = [], 0, 0
    while number < MAX_TITLE_LINES and (end := content.find(b"\n", start)) >= 0:
        line = content[start:end]
        if _is_title(line):
            titles.append(number + 1)
        elif line.strip(_BLANKS + _DELIMITERS):
            break
        start, number = end + 1, number + 1
    return (b"\n" * number + content[start:] if titles else content), titles


def _is_title(line: bytes) -> bool:
    """Words, or column numbers. A mistyped or labelled transcript is neither, so it is reported."""
    bare = line.translate(None, _BLANKS + _DELIMITERS)
    others = bare.translate(None, b"01")
    if not others:
        return False
    if others.isdigit():
        cells = [cell.decode() for cell in re.findall(rb"\d+", line)]
        return any(cells == [str(at + first) for at in range(len(cells))] for first in (0, 1))
    words = re.findall(r"[^\W\d_]+", line.decode())
    looks_like_values = all(re.fullmatch("(?i)[olixz]+|nan?|null|true|false", one) for one in words)
    mostly_bits = 2 * len(others) < len(bare) and not re.search(rb"\D[01]?[2-9]", line)
    return not looks_like_values and not mostly_bits and not re.search(rb"\b[01]{5}", line)


def _refuse_empty_cells(path: StrPath, content: bytes) -> None:
    commas = bytes.maketrans(_DELIMITERS, b"," * len(_DELIMITERS))
    cells = b"\n" + content.translate(commas, _BLANKS)
    for gap in (b",,0", b",,1", b"\n,0", b"\n,1"):
        if (at := cells.find(gap)) >= 0:
            number = cells.count(b"\n", 0, at + 1)
            raise InputError(
                f"{path}: line {number} has an empty cell, so an observation may be missing; "
                "fill or remove it"
            )


def _place(path: StrPath, content: bytes, at: int) -> str:
    start = content.rfind(b"\n", 0, at) + 1
    line = content[start : content.find(b"\n", at)][:200].decode(errors="ignore")
    number = content.count(b"\n", 0, at) + 1
    return f"{path}: line {number}, {show(line)}"
