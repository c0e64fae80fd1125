"""Counting states without listing them: sizes of sums of offset sets.

Within one group, prefixes fall into classes whose futures differ by more than a constant. The
constants that a class can carry in the kept bits are its *offsets*. The whole controller then has
one state for each choice of a class from every group and each sum of their offsets.

Two things keep the count small. Directions that the offsets fill freely are divided out, as a
power of two. And a partial sum is cut into pieces that no later offset can join, which are then
only counted, so groups that share no output never meet.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..errors import LimitError
from ..gf2 import Span

MAX_SUMS = 1 << 22

# Only sizes matter, so every set is moved to hold 0.
Offsets = frozenset[int]
# How many classes have each set.
Classes = Mapping[Offsets, int]

POINT: Offsets = frozenset({0})


class Resting(NamedTuple):
    """A group that is paused or finished during some blocks."""

    blocks: range
    classes: Classes


def count_states(resting: Sequence[Resting], asked: Sequence[Sequence[Offsets]]) -> list[list[int]]:
    """For each block and each set asked there: the states that one class with those offsets has."""
    return _visit(range(len(asked)), {POINT: 1}, 1, resting, asked)


def _visit(
    blocks: range,
    pieces: Classes,
    factor: int,
    resting: Sequence[Resting],
    asked: Sequence[Sequence[Offsets]],
) -> list[list[int]]:
    """Add the groups that rest during all these blocks, and leave the others to each half."""
    here, below = [], []
    for one in resting:
        if one.blocks.start <= blocks.start and blocks.stop <= one.blocks.stop:
            here.append(one.classes)
        elif one.blocks.start < blocks.stop and blocks.start < one.blocks.stop:
            below.append(one)

    free = Span()
    for classes in here:
        _add_free_directions(free, _modulo(classes, free))
    if free.rank:
        factor <<= free.rank
        pieces = _modulo(pieces, free)
        here = [_modulo(classes, free) for classes in here]
        below = [Resting(one.blocks, _modulo(one.classes, free)) for one in below]
        asked = [[_residues(offsets, free) for offsets in sets] for sets in asked]

    irregular = []
    for classes in here:
        if classes.keys() == {POINT}:
            factor *= classes[POINT]
        else:
            irregular.append(classes)
    if irregular or pieces.keys() != {POINT}:
        later = [*(one.classes for one in below), *asked]
        pieces = _add_all(pieces, irregular or [{POINT: 1}], later)

    if len(blocks) == 1:
        return [[factor * _total_size(pieces, offsets) for offsets in asked[0]]]
    half = len(blocks) // 2
    return [
        *_visit(blocks[:half], pieces, factor, below, asked[:half]),
        *_visit(blocks[half:], pieces, factor, below, asked[half:]),
    ]


def _residues(offsets: Offsets, free: Span) -> Offsets:
    if offsets == POINT or not free.rank:
        return offsets
    return frozenset([free.reduce(offset)[0] for offset in offsets])


def _modulo(classes: Classes, free: Span) -> Classes:
    merged: dict[Offsets, int] = {}
    for offsets, times in classes.items():
        residues = _residues(offsets, free)
        merged[residues] = merged.get(residues, 0) + times
    return merged


def _add_free_directions(free: Span, classes: Classes) -> None:
    """Take in each vector that moves every set onto itself."""
    for vector in min(classes, key=len):
        if vector not in free and all(one ^ vector in sets for sets in classes for one in sets):
            free.add(vector)


def _add_all(
    pieces: Classes, groups: Sequence[Classes], later: Iterable[Iterable[Offsets]]
) -> Classes:
    # Built last first, so that what is still to come is always a prefix of the basis.
    future = Span({offset for sets in later for offsets in sets for offset in offsets})
    ranks = []
    for classes in reversed(groups):
        ranks.append(future.rank)
        for offset in frozenset().union(*classes):
            future.add(offset)
    for classes in groups:
        _check_work(sum(map(len, pieces)) * sum(map(len, classes)))
        rank = ranks.pop()
        added: Counter[Offsets] = Counter()
        for piece, times in pieces.items():
            for offsets, class_count in classes.items():
                for part in _cut(_sum(piece, offsets), future, rank):
                    added[part] += times * class_count
        pieces = added
    return pieces


def _cut(vectors: set[int], future: Span, rank: int) -> list[Offsets]:
    """The vectors by coset of the first `rank` basis vectors."""
    cosets: dict[tuple[int, int], list[int]] = {}
    for vector in sorted(vectors):
        residue, selection = future.reduce(vector)
        cosets.setdefault((residue, selection >> rank), []).append(vector)
    return [frozenset([vector ^ coset[0] for vector in coset]) for coset in cosets.values()]


def _sum(left: Offsets, right: Offsets) -> set[int]:
    return {one ^ other for one in left for other in right}


def _total_size(pieces: Classes, offsets: Offsets) -> int:
    _check_work(sum(map(len, pieces)) * len(offsets))
    return sum(times * len(_sum(piece, offsets)) for piece, times in pieces.items())


def _check_work(sums: int) -> None:
    if sums > MAX_SUMS:
        raise LimitError(
            f"schedule: the dependent groups share so many outputs that counting states takes "
            f"{sums:,} sums at once, and the limit is {MAX_SUMS:,}; put each group's blocks "
            "next to each other, or ask for fewer outputs"
        )
