"""An image's tables as the ROM core stores them: without the words that no transcript reaches.

At most times few of the S states occur. So each time gets only the least power of two of words
that holds its states. Placed largest first, each such row starts at a multiple of its size, and an
address is `base | state` with no adder.
"""

from typing import NamedTuple

import numpy as np

from ...model.errors import ExperimentError, LimitError
from ...model.gf2 import Bits, bits_for, to_matrix
from ...model.program.explorer import explore_controllers
from ...rom import RomImage
from ...rom.tables import word_bits

MAX_CORE_WORDS = 1 << 20
_ICE40_BLOCK_BITS = 4096


class CoreTables(NamedTuple):
    """A row of bits, lowest first, for each word.

    `update[base | state]` is the next state after a 0, then after a 1. `readout[{query, state}]`
    is the image's word. `schedule[t]` is the probe of time t + 1, then its base; time 0 has base 0.
    """

    update: Bits
    readout: Bits
    schedule: Bits


def check_one_channel(channels: int) -> None:
    if channels > 1:
        raise ExperimentError(
            "channels: the ROM core runs one channel, since a result would need two reads in a "
            "row; use the logic core, or `channels=1`"
        )


def varying_columns(words: Bits) -> int:
    return int((words != words[0]).any(axis=0).sum())


def stored(words: Bits) -> Bits:
    """A table as its memory holds it, padded with words and columns that nothing reads.

    Yosys 0.71 spreads the X of an iCE40 block's unused bits into the used ones beside them. So the
    padding fills whole 16-bit rows of a block. It varies, since Yosys drops constant columns.
    """
    lanes = min(16, max(2, _ICE40_BLOCK_BITS >> bits_for(len(words))))
    padded = np.pad(words, ((0, -len(words) % 8), (0, 0)), mode="edge")
    filler = np.zeros((len(padded), -varying_columns(words) % lanes), np.uint8)
    filler[0] = 1
    return np.hstack([padded, filler])


def core_tables(image: RomImage, name: str) -> CoreTables:
    tables, layout = image.tables, image.layout
    reached = (layer.data[0] for layer in explore_controllers(image.controller()))
    *sizes, terminal = (1 << bits_for(int(states[-1]) + 1) for states in reached)
    # The rows are laid out from the top down, so that the smallest, that of time 0, lands at 0.
    used = sum(sizes)
    top = -(-used // max(sizes)) * max(sizes)
    if (depth := max(top, len(tables.readout) * terminal)) > MAX_CORE_WORDS:
        raise LimitError(
            f"the ROM core of {name} needs a memory of {depth:,} words, and the limit is "
            f"{MAX_CORE_WORDS:,}; shorten the schedule, or try the logic core"
        )
    bases = [0] * layout.length
    successors = np.zeros((top, 2), np.uint16)
    for time in sorted(range(layout.length), key=lambda time: (sizes[time], time), reverse=True):
        top -= sizes[time]
        bases[time] = top if time else 0
        row = tables.update[time, : sizes[time]]
        successors[bases[time] :][: len(row)] = row
    update = word_bits(successors, layout.state_bits).reshape(len(successors), -1)

    rows, states, width = layout.readout_shape
    readout = np.zeros((rows, terminal, width), np.uint8)
    readout[:, :states] = tables.readout[:, :terminal]
    by_time = np.hstack([tables.probe, to_matrix(bases, bits_for(len(update)))])
    return CoreTables(update, readout.reshape(-1, width), np.roll(by_time, -1, axis=0))
