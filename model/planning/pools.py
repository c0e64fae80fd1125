"""Pools: blocks of one group among which only the total of the repeats matters to any risk."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from ..compile.factors import Factors, Group
from ..compile.tallies import group_tallies
from ..experiment.noise import Noise
from .menus import Setting

# The repeats of each of some blocks.
Repeats = tuple[int, ...]


class Pool(NamedTuple):
    """The blocks read `row`, a sum of the group's basis blocks, or its opposite if `inverted`."""

    blocks: tuple[int, ...]
    noise: Noise
    row: int
    inverted: bool


def group_pools(factors: Factors, group: Group) -> list[Pool]:
    """One pool for each tally, or two if it reads a row and its opposite under skewed noise."""
    pools = []
    for tally in group_tallies(factors, group):
        sides = defaultdict(list)
        for index in tally.blocks:
            inverted = not tally.noise.symmetric and bool(factors.readings[index].constant)
            sides[inverted].append(index)
        pools += [Pool(tuple(sides[side]), tally.noise, tally.row, side) for side in sides]
    return pools


def share_out(total: int, blocks: int, longest: int) -> tuple[Setting, ...]:
    """Give each block one observation, and the rest to the first blocks that have room."""
    spare, settings = total - blocks, []
    for _ in range(blocks):
        extra = min(spare, longest - 1)
        settings.append(Setting(1 + extra))
        spare -= extra
    return tuple(settings)


def evenly(total: int, blocks: int) -> Repeats:
    """Shares that differ by one at most, the larger first."""
    return tuple((total + blocks - 1 - at) // blocks for at in range(blocks))


def moves(repeats: Repeats, less: int, more: int) -> Iterator[Repeats]:
    """Every way to take `less` from one block and give `more` to another."""
    for giver, taker in permutations(range(len(repeats)), 2):
        moved = list(repeats)
        moved[giver] -= less
        moved[taker] += more
        yield tuple(moved)
