"""Linear algebra over GF(2). A vector is a Python integer, bit i its coordinate i."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint8]


def set_bits(vector: int) -> Iterator[int]:
    """The coordinates that are 1, lowest first."""
    while vector:
        lowest = vector & -vector
        yield lowest.bit_length() - 1
        vector ^= lowest


def dot(left: int, right: int) -> int:
    return (left & right).bit_count() & 1


def combine(vectors: Sequence[int], selection: int) -> int:
    """The sum of the vectors whose bits are set in `selection`."""
    total = 0
    for index in set_bits(selection):
        total ^= vectors[index]
    return total


def mirrored(vector: int, width: int) -> int:
    """The first `width` coordinates in reverse order."""
    return int(f"{vector:0{width}b}"[::-1], 2)


def bits_for(values: int) -> int:
    """The width of a register that tells this many values apart."""
    return (values - 1).bit_length()


def to_matrix(rows: Sequence[int], width: int) -> Bits:
    size = -(-width // 8)
    packed = np.frombuffer(b"".join(row.to_bytes(size, "little") for row in rows), np.uint8)
    return np.unpackbits(packed.reshape(len(rows), size), axis=1, count=width, bitorder="little")


def from_matrix(matrix: Bits) -> list[int]:
    packed = np.packbits(matrix, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def transpose(rows: Sequence[int], width: int) -> list[int]:
    return from_matrix(to_matrix(rows, width).T)


class Span:
    """A growing subspace. Its `basis` is the vectors that raised the rank, in the order given."""

    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self.basis: list[int] = []
        self._pivots = 0
        self._echelon: dict[int, tuple[int, int]] = {}  # bit length: (row, its sum from `basis`)
        for vector in vectors:
            self.add(vector)

    @property
    def rank(self) -> int:
        return len(self.basis)

    def __contains__(self, vector: int) -> bool:
        return self.reduce(vector)[0] == 0

    def reduce(self, vector: int) -> tuple[int, int]:
        """Split a vector into a residue, the same for its whole coset, and a sum from `basis`."""
        selection = 0
        while pivots := vector & self._pivots:
            row, row_selection = self._echelon[pivots.bit_length()]
            vector ^= row
            selection ^= row_selection
        return vector, selection

    def add(self, vector: int) -> int:
        """Take the vector in, and return it as a sum from `basis`."""
        residue, selection = self.reduce(vector)
        if not residue:
            return selection
        own = 1 << self.rank
        self.basis.append(vector)
        self._echelon[residue.bit_length()] = (residue, selection ^ own)
        self._pivots |= 1 << residue.bit_length() - 1
        return own

    def separator(self, outsider: int) -> int:
        """A vector whose product is 0 with the whole span and 1 with a vector outside it."""
        residue = self.reduce(outsider)[0]
        separator = residue & -residue
        for length, (row, _) in sorted(self._echelon.items()):
            separator |= dot(row, separator) << length - 1
        return separator


def connected_groups(selections: Sequence[int]) -> list[list[int]]:
    """Indices of the vectors, grouped by the coordinates that they share, directly or not."""
    groups: dict[int, tuple[int, list[int]]] = {}  # By its first index: the support, the members.
    first_with: dict[int, int] = {}  # By coordinate.
    group_of, covered = list(range(len(selections))), 0
    for index, support in enumerate(selections):
        shared, met = support & covered, [(support, [index])]
        first_with |= dict.fromkeys(set_bits(support ^ shared), index)
        covered |= support
        while shared:
            met.append(groups.pop(group_of[first_with[shared.bit_length() - 1]]))
            shared &= ~met[-1][0]
        # The largest group takes the others in, so that each index moves only a few times.
        *others, (support, members) = sorted(met, key=lambda group: len(group[1]))
        for other_support, other_members in others:
            support |= other_support
            members += other_members
            for member in other_members:
                group_of[member] = members[0]
        groups[members[0]] = support, members
    return sorted(sorted(members) for _, members in groups.values())
