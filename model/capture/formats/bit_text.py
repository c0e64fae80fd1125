"""Text whose observations are written as 0 and 1, as 1.0 or 1,0, or as TRUE and FALSE."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from ...arrays import Integers
from ...errors import InputError
from ...fields import show
from ..rows import Reading, Rows, Values
from .gaps import rows_of_table
from .lines import plain_text, without_numpy_layout
from .numbers import AS_SPACES, SEPARATORS, parse_digits, parse_lines
from .spelling import Spelling
from .table import TextTable, read_table, with_decimal_points

# As spreadsheets write them in English, German, French, Spanish, Italian and Dutch.
_TRUTH_WORDS = {
    **dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], "0"),
    **dict.fromkeys(["true", "wahr", "vrai", "verdadero", "vero", "waar"], "1"),
}
BITS = Spelling(
    "01",
    re.compile(rf"[01](?:\.0*)?(?:e[-+]0+)?|{'|'.join(_TRUTH_WORDS)}", re.ASCII | re.IGNORECASE),
)

_LOWER_AND_SPACED = AS_SPACES.lower()
_SAMPLED_BYTES = 64
_DECIMAL_COMMA = re.compile(r"[01],0+(e[-+]0+)?", re.IGNORECASE)
_SHOWN_BITS = 32
_LIST_OF_STRINGS = re.compile(r"""\[\s*+["'][01][01 ]++["']""")


def read_bits(content: bytes, reading: Reading) -> Rows:
    table = read_table(without_numpy_layout(plain_text(content)), BITS, reading)
    if _has_decimal_commas(table):
        table = with_decimal_points(table)
    values, lengths = parse_lines(table.text, _parse_bits, partial(_refusal, table))
    rows = rows_of_table(table, values, lengths, reading)
    if len(rows.lengths) > 1 and not reading.bit_order and reading.format in (None, "json"):
        _refuse_a_list_of_strings(table.source)
    return rows


def read_01(content: bytes, reading: Reading) -> Rows:
    """Stim's 01: a shot on each line."""
    return replace(read_bits(content, reading), meaning="runs")


def _refuse_a_list_of_strings(text: str) -> None:
    """As JSON such a list is read from the right, and as lines it would be read from the left."""
    if len(_LIST_OF_STRINGS.findall(text)) == 1:
        raise InputError(
            "it holds a list of strings, but is not a plain .json file, so its bits may run "
            'either way; give `bit_order="right-to-left"` if Qiskit wrote it, or '
            '`bit_order="left-to-right"`'
        )


def _has_decimal_commas(table: TextTable) -> bool:
    """Whether the first rows have commas inside their cells, and all stand as in 1,0."""
    with_commas = {cell for row in table.first_cells() for cell in row if "," in cell}
    return bool(with_commas) and all(map(_DECIMAL_COMMA.fullmatch, with_commas))


def _parse_bits(block: bytes) -> tuple[Values, Integers]:
    digits = block.translate(None, SEPARATORS) if _is_plain(block[:_SAMPLED_BYTES]) else block
    return parse_digits(digits if _is_plain(digits) else _as_digits(block))


def _is_plain(content: bytes) -> bool:
    return not content.translate(None, b"01\n" + SEPARATORS)


def _as_digits(block: bytes) -> bytes:
    """Turn words such as 1.00 and TRUE into digits. One search serves all cells of a spelling."""
    spaced = b" " + block.translate(_LOWER_AND_SPACED)
    characters = np.frombuffer(spaced, np.uint8)
    is_gap = (characters == ord(" ")) | (characters == ord("\n"))
    is_foreign = ~is_gap & (characters | 1 != ord("1"))
    digits, is_kept = characters.copy(), characters != ord(" ")
    while is_foreign[at := int(is_foreign.argmax())]:
        start = max(spaced.rfind(gap, 0, at) for gap in b" \n") + 1
        word = spaced[start : at + int(is_gap[at:].argmax())]
        if not BITS.count(text := word.decode()):
            raise ValueError("a word is no bit")
        size = len(spaced) - len(word) - 1
        found = is_gap[:size] & is_gap[-size:]  # Element i is whether it starts at i + 1.
        for place, character in enumerate(word, 1):
            found &= characters[place : place + size] == character
        digits[1 : size + 1] ^= found * np.uint8(word[0] ^ ord(_TRUTH_WORDS.get(text, text[0])))
        elsewhere = ~found
        for place in range(1, len(word) + 1):
            is_foreign[place : place + size] &= elsewhere
            if place > 1:
                is_kept[place : place + size] &= elsewhere
    return digits.compress(is_kept).tobytes()


def _refusal(table: TextTable, first: int) -> InputError:
    """The error for the first word that is no observation, from line `first` on."""
    for number, position, word in table.words_from(first):
        if not BITS.count(word):
            return table.refusal(number, position, _complaint(word, table))
    raise AssertionError("a word was no observation, but none is found")


def _complaint(word: str, table: TextTable) -> str:
    if (good := len(word) - len(word.lstrip("01"))) > _SHOWN_BITS:
        return f"{word[good]!r}, after {good:,} bits, is no observation"
    advice = "write 0 or 1, and start a remark with #"
    if re.fullmatch("(0x)?[0-9a-f]{2,}", word, re.IGNORECASE) and re.search("[a-fA-Fx]", word):
        advice = 'if the file is hexadecimal, give `format="hex"`'
    elif table.columns.width > 1 and word.isdecimal():
        advice = "write 0 or 1, or pick the columns of observations with `column`"
    return f"{show(word)} is no observation; {advice}"
