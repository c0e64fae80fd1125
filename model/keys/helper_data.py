"""Helper data: which cells vote, and what each is XORed with. It is public."""

import re
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from .. import fields
from ..arrays import Integers
from ..capture import Capture
from ..errors import InputError
from ..files import StrPath, read_text
from ..gf2 import Bits
from .key_file import key_bits
from .power_ups import as_power_ups
from .words import WORD_BITS

FORMAT = 1
_MAX_FILE_BYTES = 4 << 20
_VERSION = re.compile(r"tallygate helper data, format (\d{1,9})\b")
_SHAPE = re.compile(r"bits (\d{1,9}), votes (\d{1,9}), lanes (\d{1,9}), checksum (\w{8})")
_WORD = re.compile(r"([0-9a-f]{8})_?([0-9a-f]{8})")


@dataclass(frozen=True)
class HelperData:
    """Bit i of `skips[w]` and of `offsets[w]` belongs to cell 32w + i.

    The cells that are not skipped go to the key's bits in turn, in one sweep for each vote. They
    come in aligned groups of `lanes`, so a core with at most so many lanes can take them.
    """

    bits: int
    votes: int
    lanes: int
    skips: tuple[int, ...]
    offsets: tuple[int, ...]

    @classmethod
    def binding(cls, key: int, bits: int, lanes: int, used: Integers, values: Bits) -> "HelperData":
        """For a key of so many `bits`, from the addresses of the voting cells and their values."""
        cells = (used[-1] // WORD_BITS + 1) * WORD_BITS
        skips, offsets = np.ones(cells, np.uint8), np.zeros(cells, np.uint8)
        skips[used] = 0
        offsets[used] = values ^ np.resize(key_bits(key, bits), len(used))
        return cls(bits, len(used) // bits, lanes, _words(skips), _words(offsets))

    @property
    def used(self) -> Integers:
        """The addresses of the voting cells."""
        return np.flatnonzero(_bits(self.skips) == 0)

    @property
    def cells_read(self) -> int:
        """Up to the last that votes, with those that are skipped."""
        return int(self.used[-1]) + 1

    def observations(self, power_ups: Capture | ArrayLike) -> Bits:
        """The votes, by power-up, by bit of the key and by sweep."""
        cells, used = as_power_ups(power_ups), self.used
        if cells.shape[1] < self.cells_read:
            raise InputError(
                f"a power-up has {cells.shape[1]:,} cells, and the helper data need the first "
                f"{self.cells_read:,}"
            )
        votes = cells[:, used] ^ _bits(self.offsets)[used]
        return votes.reshape(-1, self.votes, self.bits).transpose(0, 2, 1)

    def to_text(self) -> str:
        """For `$readmemh` into words of 64 bits."""
        lines = [
            f"// tallygate helper data, format {FORMAT}",
            f"// bits {self.bits}, votes {self.votes}, lanes {self.lanes}, "
            f"checksum {self._checksum}",
            f"// A line for each word of {WORD_BITS} cells: word_skips, then word_offsets.",
            *map("{:08x}_{:08x}".format, self.skips, self.offsets),
        ]
        return "\n".join(lines) + "\n"

    @property
    def _checksum(self) -> str:
        """It shows accidents. Anyone who means to change the file can mend it."""
        numbers = [self.bits, self.votes, self.lanes, *self.skips, *self.offsets]
        return f"{crc32(np.array(numbers, '<u4').tobytes()):08x}"

    @classmethod
    def load(cls, path: StrPath) -> "HelperData":
        text = read_text(path, _MAX_FILE_BYTES).lower()
        spaced = " ".join(text.split())
        version, shape = _VERSION.search(spaced), _SHAPE.search(spaced)
        if version and int(version[1]) != FORMAT:
            raise InputError(
                f"{path}: format {version[1]} is not known; this release reads format {FORMAT}, "
                "and a later format needs a later tallygate"
            )
        if not (version and shape):
            raise InputError(f"{path}: it lacks the opening comments of tallygate's helper data")
        skips, offsets = [], []
        for number, line in enumerate(text.split("\n"), 1):
            for entry in line.partition("//")[0].split():
                if not (word := _WORD.fullmatch(entry)):
                    raise InputError(
                        f"{path}: line {number}: {fields.show(entry)} is not 16 hex digits; start "
                        "a remark with //"
                    )
                skips.append(int(word[1], 16))
                offsets.append(int(word[2], 16))
        bits, votes, lanes = map(int, shape.groups()[:3])
        helper = cls(bits, votes, lanes, tuple(skips), tuple(offsets))
        if helper._checksum != shape[4] or not 0 < len(helper.used) == bits * votes:
            raise InputError(f"{path}: it does not match its checksum, so it was cut or changed")
        return helper


def _words(bits: Bits) -> tuple[int, ...]:
    return tuple(np.packbits(bits, bitorder="little").view("<u4").tolist())


def _bits(words: tuple[int, ...]) -> Bits:
    return np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little")
