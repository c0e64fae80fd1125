"""An image's content as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.gf2 import Bits, to_matrix
from .layout import MAX_FIELD, Layout

MARKS = MAX_FIELD - 1  # The header's field for the mark has two other values.


@dataclass(frozen=True, eq=False)
class Tables:
    """The three tables of an image.

    `update[time, state, observation]` is the next state. `readout[context, state]` holds the bits
    of a word: the response, and then the diagnoses. `probe[time]` holds the bits of the port, and
    then those of the context.

    `mark` is None if every context is answered. Otherwise a context is not answered if its row's
    response bits are `marked_responses(layout, mark)`.
    """

    layout: Layout
    initial: int
    update: NDArray[np.uint16]
    readout: Bits
    probe: Bits
    mark: int | None

    def answered(self) -> NDArray[np.bool_]:
        """For each row of the readout table, whether it holds a response."""
        if self.mark is None:
            return np.full(len(self.readout), self.layout.has_queries)
        responses = self.readout[:, :, : self.layout.ports]
        differs = responses != marked_responses(self.layout, self.mark)
        return np.asarray(differs.any(axis=(1, 2)))


def marked_responses(layout: Layout, mark: int) -> Bits:
    """A row's response bits that spell the mark, from the last state's last port backwards."""
    size = layout.states * layout.ports
    return to_matrix([mark], size)[0, ::-1].reshape(layout.states, layout.ports)


def word_bits(words: NDArray[Any], width: int) -> Bits:
    """A row of bits, lowest first, for each word of at most 16 bits."""
    octets = words.astype("<u2").reshape(-1, 1).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little")
