"""Schedules in which probes take turns, so that one burst spoils few observations of each.

The probes keep their order, and are cut into *batches* of nearly equal size. Those of a batch take
turns, and the batches follow each other. The *depth* is the size of the largest batch.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, groupby, pairwise

from ...experiment.schedule import MAX_BLOCKS, Block
from ...risks.true_noise import Bursts
from ..pools import Repeats, evenly

# Once the hidden state's correlation is below this, more distance gains next to nothing.
_FORGOTTEN = 0.01


def probe_of(block: Block) -> Block:
    """Equal for blocks whose observations can trade places."""
    return replace(block, repeats=1, lead=None)


def reads_by_probe(schedule: Sequence[Block]) -> Counter[Block]:
    """Each probe's observations in all, in the order of their first blocks."""
    reads = Counter[Block]()
    for block in schedule:
        reads[probe_of(block)] += block.repeats or 0
    return reads


def depth_of(schedule: Sequence[Block]) -> int:
    """The most probes that are under way at one time."""
    probes = list(map(probe_of, schedule))
    changes = [0] * (len(probes) + 1)
    for first in {probe: at for at, probe in reversed(list(enumerate(probes)))}.values():
        changes[first] += 1
    for last in {probe: at for at, probe in enumerate(probes)}.values():
        changes[last + 1] -= 1
    return max(accumulate(changes))


def useful_depths(probes: int, bursts: Bursts) -> list[int]:
    """Every depth up to 8 and then ever fewer, until the bursts are forgotten between two turns."""
    correlation = abs(float(1 - bursts.enter - bursts.leave))
    depths, wanted = [], 1
    while True:
        sizes = _batch_sizes(probes, wanted)
        if sizes[0] not in depths:
            depths.append(sizes[0])
        if len(sizes) == 1 or correlation ** sizes[-1] <= _FORGOTTEN:
            return depths
        wanted += max(1, wanted // 4)


def _batch_sizes(probes: int, depth: int) -> Repeats:
    return evenly(probes, -(-probes // depth))


def most_turns(probes: int) -> int:
    """A schedule has only so many blocks. Past this, a turn takes several observations."""
    return MAX_BLOCKS // probes


def interleaved(probes: Sequence[Block], reads: Repeats, depth: int) -> tuple[Block, ...]:
    """The schedule in which each probe's observations are spread evenly over its batch."""
    block = cache(lambda probe, repeats: replace(probes[probe], repeats=repeats))
    turns = []
    for start, stop in pairwise(accumulate(_batch_sizes(len(probes), depth), initial=0)):
        for probe in range(start, stop):
            lengths = evenly(reads[probe], min(reads[probe], most_turns(len(probes))))
            offset = (probe - start + 0.5) / (stop - start)
            for turn, length in enumerate(lengths):
                turns.append((start + (turn + offset) / len(lengths), probe, length))
    runs = groupby(sorted(turns), key=lambda turn: turn[1])
    return tuple(block(probe, sum(length for _, _, length in run)) for probe, run in runs)
