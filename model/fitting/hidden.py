"""What an experiment declares of some of its blocks, as a chain of hidden states."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from itertools import product
from math import prod
from operator import or_

import numpy as np

from ..arrays import Floats, Integers
from ..experiment import Experiment
from ..experiment.readings import Reading
from ..gf2 import set_bits
from .chain import Link

MAX_STATES = 256


def readings_of(experiment: Experiment) -> list[Reading]:
    return [experiment.reading(block.context, block.port) for block in experiment.schedule]


def joined_blocks(experiment: Experiment) -> list[list[int]]:
    """The blocks in groups, of which no two name the same unknown."""
    groups: dict[int, list[int]] = {}
    for index, reading in enumerate(readings_of(experiment)):
        touched = [named for named in groups if named & reading.named or named == reading.named]
        blocks = [block for named in touched for block in groups.pop(named)]
        groups[reduce(or_, touched, reading.named)] = [*sorted(blocks), index]
    return sorted(groups.values())


class Hidden:
    """The hidden states behind some blocks, and the chain that the experiment declares for them.

    A state is a value for each XOR that the `blocks` depend on, and a rate for each spread. With
    `with_unknowns` it also tells the value of each unknown. `chances` gives, by position, the
    chance that an unknown is 1 as the first block begins.
    """

    def __init__(
        self,
        experiment: Experiment,
        blocks: Sequence[int],
        chances: Mapping[int, float],
        *,
        with_unknowns: bool = False,
    ) -> None:
        self._decay, self._chances = experiment.decay, chances
        self._blocks = [experiment.schedule[index] for index in blocks]
        self._readings = [experiment.reading(one.context, one.port) for one in self._blocks]
        self.unknowns = list(set_bits(reduce(or_, (one.named for one in self._readings))))
        rows = [row for reading in self._readings for row in reading.rows]
        rows += [1 << at for at in self.unknowns if with_unknowns or at in self._decay]
        self._rows = {row: place for place, row in enumerate(dict.fromkeys(rows))}
        self._draws = {(one.context, one.port, one.noise): one.noise for one in self._blocks}

    def _column(self, unknown: int) -> int:
        """The XORs that change with an unknown."""
        return sum((row >> unknown & 1) << place for row, place in self._rows.items())

    @cached_property
    def _states(self) -> dict[tuple[int, tuple[int, ...]], float]:
        """The chance of each state, or nothing if they are too many."""
        shares = [[float(share) for share, _ in one.likelihoods] for one in self._draws.values()]
        values = {0: 1.0}
        for unknown in self.unknowns:
            before, values = values, defaultdict(float)
            one, column = self._chances.get(unknown, 0.5), self._column(unknown)
            for value, chance in before.items():
                values[value] += chance * (1 - one)
                values[value ^ column] += chance * one
            if len(values) * prod(map(len, shares)) > MAX_STATES:
                return {}
        return {
            (value, draws): chance * prod(map(list.__getitem__, shares, draws))
            for value, chance in values.items()
            for draws in product(*(range(len(own)) for own in shares))
        }

    @property
    def start(self) -> Floats:
        """The chance of each state at first. It is empty if there are more than `MAX_STATES`."""
        return np.array(list(self._states.values()))

    def unknown_values(self, unknown: int) -> Integers:
        """The value of one unknown in each state."""
        return np.array([value >> self._rows[1 << unknown] & 1 for value, _ in self._states])

    @cached_property
    def values(self) -> list[Integers]:
        """For each block, what it truly reads in each state."""

        def read(reading: Reading, value: int) -> int:
            bits = (value >> self._rows[row] & 1 for row in reading.rows)
            return reading.table >> sum(bit << at for at, bit in enumerate(bits)) & 1

        return [np.array([read(one, value) for value, _ in self._states]) for one in self._readings]

    @cached_property
    def links(self) -> list[Link]:
        links = []
        for block, reading, values in zip(self._blocks, self._readings, self.values, strict=True):
            noise = block.noise
            laws = [
                [[weight / noise.scale for weight in row] for row in weights]
                for _, weights in noise.likelihoods
            ]
            which = list(self._draws).index((block.context, block.port, noise))
            drawn = [draws[which] for _, draws in self._states]
            changes = np.eye(len(drawn))
            for unknown in self._decay.keys() & set_bits(reading.named):
                changes = changes @ self._changes(unknown)
            links.append(Link(np.array(laws)[drawn, values], changes))
        return links

    def _changes(self, unknown: int) -> Floats:
        numbers = {state: number for number, state in enumerate(self._states)}
        changes, column = np.zeros((len(numbers), len(numbers))), self._column(unknown)
        for (value, draws), number in numbers.items():
            rate = float(self._decay[unknown].misread(value >> self._rows[1 << unknown] & 1))
            changes[number, [number, numbers[value ^ column, draws]]] = 1 - rate, rate
        return changes


def chains_of(experiment: Experiment) -> list[tuple[list[int], Hidden]]:
    """Groups of blocks whose observations have a known law, taken apart from all the others.

    A block of fixed length stands alone. Where one may end early, its end depends on what
    other blocks showed of its unknowns, so those are followed together.
    """
    chances = {at: float(chance) for at, chance in experiment.prior.chances.items()}
    ends_early = experiment.loss.observation is not None
    if ends_early or (experiment.decay and experiment.length is None):
        return [(group, Hidden(experiment, group, chances)) for group in joined_blocks(experiment)]
    chains = []
    for index, reading in enumerate(readings_of(experiment)):
        own = {at: chances.get(at, 0.5) for at in set_bits(reading.named)}
        chains.append(([index], Hidden(experiment, [index], own)))
        for at in own.keys() & experiment.decay.keys():
            rise, fall = (float(experiment.decay[at].misread(value)) for value in (0, 1))
            settled, left = rise / (rise + fall), 1 - rise - fall
            repeats = experiment.schedule[index].repeats or 0
            chances[at] = settled + (own[at] - settled) * left**repeats
    return chains
