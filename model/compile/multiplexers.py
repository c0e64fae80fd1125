"""A table as a network of two-way multiplexers, which all bits of its words share."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Integers, number_rows
from ..gf2 import bits_for

_MAX_SEARCH_WORK = 1 << 23
_INPUTS_A_CELL = 3.5


class Multiplexers(NamedTuple):
    """The multiplexers that one address bit steers: bit `bit` of the index on `axis`.

    Each row of `inputs` names the two signals that one of them chooses between. Signals 0 and 1 are
    the constants, and each multiplexer's output takes the next number.
    """

    axis: int
    bit: int
    inputs: Integers


class MultiplexerNetwork:
    """A reduced decision diagram. Its size depends on the order of the address bits, which it
    searches within a fixed amount of work.

    An index past the table's end reads whatever takes least logic.
    `outputs` has a signal for each bit.
    """

    def __init__(self, table: Integers) -> None:
        widths = [bits_for(size) for size in table.shape]
        words = table[np.ix_(*map(_folded_back, table.shape))].reshape((2,) * sum(widths))
        self._planes = np.stack(
            [words >> bit & 1 for bit in range(int(words.max() | 1).bit_length())]
        )
        self._address = [
            (index, bit) for index, width in enumerate(widths) for bit in reversed(range(width))
        ]
        self.layers, self.outputs = self._reduced(self._best_order())

    @cached_property
    def cells(self) -> float:
        """About how many 4-input look-up tables it takes."""
        return _live_inputs(self.layers) / _INPUTS_A_CELL

    def _reduced(self, order: Sequence[int]) -> tuple[list[Multiplexers], list[int]]:
        """The order runs from the address bit at the outputs to the one at the constants."""
        signals = self._planes.transpose(0, *(1 + axis for axis in order)).ravel()
        layers, made = [], 2
        for axis in reversed(order):
            pairs = signals.reshape(-1, 2)
            signals, differ = pairs[:, 0].copy(), pairs[:, 0] != pairs[:, 1]
            if differ.any():
                needed = pairs[differ]
                numbers, firsts = number_rows(*needed.T)
                signals[differ], made = made + numbers, made + len(firsts)
                layers.append(Multiplexers(*self._address[axis], needed[firsts]))
        return layers, signals.tolist()

    def _best_order(self) -> list[int]:
        def size(order: Sequence[int]) -> int:
            return _live_inputs(self._reduced(order)[0])

        axes = list(range(len(self._address)))
        # Comparisons are smallest with the bits of one weight side by side.
        by_weight = sorted(axes, key=lambda axis: -self._address[axis][1])
        least, best = min(
            (size(one), one) for one in (axes, axes[::-1], by_weight, by_weight[::-1])
        )
        tries, before = _MAX_SEARCH_WORK // max(self._planes.size, 1 << 14), None
        while best != before:
            before = best
            for axis in axes:
                moved = list(_moved(best, axis))[:tries]
                least, best = min([(least, best), *((size(one), one) for one in moved)])
                tries -= len(moved)
        return best


def _folded_back(size: int) -> Integers:
    """For each index up to a power of two, itself without the bits that take it past the end."""
    indices = np.arange(1 << bits_for(size))
    folded = np.zeros_like(indices)
    for bit in reversed(range(bits_for(size))):
        higher = folded | indices & 1 << bit
        folded = np.where(higher < size, higher, folded)
    return folded


def _moved(order: list[int], axis: int) -> Iterator[list[int]]:
    rest = [other for other in order if other != axis]
    return ([*rest[:place], axis, *rest[place:]] for place in range(len(order)))


def _live_inputs(layers: Sequence[Multiplexers]) -> int:
    """Against a constant a multiplexer is a plain gate, and between two it is a wire."""
    return sum(int(np.count_nonzero(layer.inputs > 1)) for layer in layers)


def network_of(table: Integers) -> MultiplexerNetwork:
    """The estimate, the core and its decoder all ask for the same one."""
    return _network(table.shape, table.astype(np.int64).tobytes())


@lru_cache(maxsize=64)
def _network(shape: tuple[int, ...], words: bytes) -> MultiplexerNetwork:
    return MultiplexerNetwork(np.frombuffer(words, np.int64).reshape(shape))
