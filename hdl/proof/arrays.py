"""Tables of constants, and the contents of memories, as functions of an address."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .circuit import FALSE, TRUE, Circuit, Word

Numbers = NDArray[np.int64]


def table(circuit: Circuit, address: Word, keys: Numbers, columns: NDArray[Any]) -> Word:
    """Row i of `columns` where the address is `keys[i]`, and 0 at any other address.

    Each column becomes a reduced decision diagram, so a regular table is small whatever its depth.
    """
    nodes = np.where(columns, TRUE, FALSE)
    for select in address:
        parents, rows = np.unique(keys >> 1, return_inverse=True)
        children = np.full((len(parents), 2, nodes.shape[1]), FALSE)
        children[rows, keys & 1] = nodes
        # Two signed node numbers in one integer: np.unique is far quicker on that than on pairs.
        pairs, which = np.unique(
            children[:, 1] << 32 | children[:, 0] + (1 << 31), return_inverse=True
        )
        built = [
            circuit.choose(select, pair >> 32, pair % (1 << 32) - (1 << 31))
            for pair in pairs.tolist()
        ]
        keys, nodes = parents, np.array(built, np.int64)[which].reshape(len(parents), -1)
    return list(nodes[keys == 0][0].tolist()) if 0 in keys else [FALSE] * nodes.shape[1]


def bit_columns(values: Numbers, width: int) -> NDArray[np.bool_]:
    return (values[:, None] >> np.arange(width) & 1).astype(bool)


class Write(NamedTuple):
    """`enable` has a bit for each bit of the word."""

    enable: Word
    address: Word
    data: Word

    def over(self, circuit: Circuit, address: Word | int, old: Word) -> Word:
        hit = circuit.equal(self.address, address)
        return [
            circuit.choose(circuit.both(hit, enable), new, bit)
            for enable, new, bit in zip(self.enable, self.data, old, strict=True)
        ]


class Contents(Protocol):
    def read(self, circuit: Circuit, address: Word) -> Word: ...

    def after(self, circuit: Circuit, write: Write) -> "Contents": ...


@dataclass(frozen=True)
class AnyContents:
    """Arbitrary contents, then some writes. It is exact, and its size is not the memory's depth:
    a read gives new variables unless an earlier read or a write had the same address."""

    width: int
    reads: list[tuple[Word, Word]]
    writes: tuple[Write, ...] = ()

    def read(self, circuit: Circuit, address: Word) -> Word:
        word = next((found for place, found in self.reads if place == address), None)
        if word is None:
            word = circuit.variables(self.width)
            for place, found in self.reads:
                word = circuit.pick(circuit.equal(place, address), found, word)
            self.reads.append((address, word))
        for write in self.writes:
            word = write.over(circuit, address, word)
        return word

    def after(self, circuit: Circuit, write: Write) -> "AnyContents":
        return replace(self, writes=(*self.writes, write))


@dataclass(frozen=True)
class ListedContents:
    """Every word by its address, for a model checker that knows only flip-flops."""

    words: dict[int, Word]

    def read(self, circuit: Circuit, address: Word) -> Word:
        cases = [(circuit.equal(address, place), word) for place, word in self.words.items()]
        return circuit.select(cases, len(cases[0][1]))

    def after(self, circuit: Circuit, write: Write) -> "ListedContents":
        return ListedContents(
            {place: write.over(circuit, place, word) for place, word in self.words.items()}
        )
