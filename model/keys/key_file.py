"""A key as one hex number, whose bit i is channel i's."""

import re

import numpy as np

from .. import fields
from ..errors import InputError
from ..files import StrPath, read_text
from ..gf2 import Bits

MAX_BITS = 1 << 14
_MAX_FILE_BYTES = 1 << 20


def key_bits(key: int, bits: int) -> Bits:
    return np.array([key >> at & 1 for at in range(bits)], np.uint8)


def key_text(key: int, bits: int) -> str:
    return f"{key:0{_digits(bits)}x}\n"


def load_key(path: StrPath, bits: int) -> int:
    """No error quotes the file, which is secret."""
    fields.count(bits, "`bits`", MAX_BITS)
    text = re.sub(r"[\s_:]", "", read_text(path, _MAX_FILE_BYTES)).lower().removeprefix("0x")
    if not re.fullmatch(f"[0-9a-f]{{{_digits(bits)}}}", text) or int(text, 16) >> bits:
        raise InputError(
            f"{path}: a key of {bits:,} bits is one number of {_digits(bits):,} hex digits, with "
            "nothing else in the file"
        )
    return int(text, 16)


def _digits(bits: int) -> int:
    return -(-bits // 4)
