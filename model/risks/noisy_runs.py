"""A simulated system that answers many runs side by side."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Integers
from ..errors import LimitError
from ..experiment import Experiment
from ..experiment.noise import Noise
from ..experiment.readings import Reading
from ..gf2 import Bits, set_bits, to_matrix
from ..program.program import Stage
from .true_noise import Bursts

_PATIENCE = 20_000


def _value(reading: Reading, unknowns: Bits, rows: Integers | slice) -> Bits:
    sums = (np.bitwise_xor.reduce(unknowns[list(set_bits(row))][:, rows]) for row in reading.rows)
    places = sum(one.astype(np.int64) << at for at, one in enumerate(sums))
    values: Bits = to_matrix([reading.table], 1 << len(reading.rows))[0][places]
    return values


def values_of(
    readings: Sequence[Reading], unknowns: Bits, rows: Integers | slice = slice(None)
) -> Bits:
    """From `unknowns[unknown, run]`, the true readings, with a row for each of these runs."""
    return np.stack([_value(one, unknowns, rows) for one in readings], axis=1)


class NoisyRuns:
    """Each run has a mechanism of its own, and each of its probes draws its rates once.

    It is a source of `Observations`, where block b has the noise `noises[b]`.
    """

    def __init__(
        self,
        experiment: Experiment,
        noises: Sequence[Noise],
        bursts: Bursts | None,
        generator: "np.random.Generator",
        runs: int,
    ) -> None:
        self._experiment, self._noises, self._bursts = experiment, noises, bursts
        self._generator, self.runs = generator, runs
        self._unknowns = experiment.prior.draw(generator, runs)
        self._present = self._unknowns.copy() if experiment.decay else self._unknowns
        self._in_burst = generator.random(runs) < float(bursts.share if bursts else 0)
        self._drawn: dict[tuple[str, str, Noise], Integers] = {}
        self._chances: dict[int, Floats] = {}
        self.taken = np.zeros(runs, np.int64)

    def values(self, readings: Sequence[Reading], rows: Integers | slice = slice(None)) -> Bits:
        """What the readings truly are at the start, with a row for each of these runs."""
        return values_of(readings, self._unknowns, rows)

    def _chances_of_one(self, index: int) -> Floats:
        """For a block: a row for the runs outside a burst, and a row for them inside one."""
        if index not in self._chances:
            block = self._experiment.schedule[index]
            values = self.values([self._experiment.reading(block.context, block.port)])[:, 0]
            rows = []
            for noise in [self._noises[index], *([self._bursts.bad] if self._bursts else [])]:
                table = [[rates.chance_of_one(bit) for bit in (0, 1)] for _, rates in noise.mixture]
                rows.append(
                    np.array(table, float)[self._draw(block.context, block.port, noise), values]
                )
            self._chances[index] = np.stack(rows)
        return self._chances[index]

    def _draw(self, context: str, port: str, noise: Noise) -> Integers | int:
        """Which entry of the noise's mixture the probe has in each run."""
        if not noise.varies:
            return 0
        if (context, port, noise) not in self._drawn:
            shares = [float(share) for share, _ in noise.likelihoods]
            drawn = self._generator.choice(len(shares), self.runs, p=shares)
            self._drawn[context, port, noise] = drawn
        return self._drawn[context, port, noise]

    def whole_block(self, block: int, length: int) -> Bits:
        if self._bursts or not self._is_steady(block):
            rows, chosen = np.arange(self.runs), np.asarray(block)
            return np.stack([self.next_each(rows, chosen) for _ in range(length)], axis=1)
        self.taken += length
        draws = self._generator.random((self.runs, length))
        return np.asarray(draws < self._chances_of_one(block)[0, :, None]).view(np.uint8)

    def next_each(self, rows: Integers, blocks: Integers) -> Bits:
        if not all(map(self._is_steady, np.unique(blocks).tolist())):
            levels, blocks = np.zeros(len(rows), np.uint8), np.broadcast_to(blocks, len(rows))
            for block in np.unique(blocks).tolist():
                levels[blocks == block] = self._weighed_each(rows[blocks == block], block)
            return levels
        in_burst, chances = self._in_burst[rows], np.zeros(len(rows))
        for block in np.unique(blocks).tolist():
            own = self._chances_of_one(block)[in_burst.view(np.uint8), rows]
            chances = np.where(blocks == block, own, chances)
        observations = np.asarray(self._generator.random(len(rows)) < chances).view(np.uint8)
        self.taken[rows] += 1
        if self._bursts:
            turns = np.where(in_burst, float(self._bursts.leave), float(self._bursts.enter))
            self._in_burst[rows] ^= self._generator.random(len(rows)) < turns
        return observations

    def _is_steady(self, index: int) -> bool:
        """Whether a block shows one lasting value in one bit."""
        return not self._experiment.decay and not self._noises[index].is_soft

    def _weighed_each(self, rows: Integers, index: int) -> Bits:
        """One observation of any law. The unknowns that it names may then decay."""
        block, noise = self._experiment.schedule[index], self._noises[index]
        reading = self._experiment.reading(block.context, block.port)
        laws = np.array([law for _, law in noise.likelihoods], object) / noise.scale
        drawn = np.broadcast_to(self._draw(block.context, block.port, noise), self.runs)[rows]
        values, draws = _value(reading, self._present, rows), self._generator.random(len(rows))
        # Each law gets a stretch of the number line to itself, so one search serves them all.
        starts = 2 * drawn + values
        edges = laws.astype(float).cumsum(axis=2).clip(max=1).reshape(-1, noise.levels)
        places = (
            (edges + np.arange(len(edges))[:, None]).ravel().searchsorted(starts + draws, "right")
        )
        for at in set_bits(reading.named):
            if rates := self._experiment.decay.get(at):
                by_value = np.array([rates.misread(0), rates.misread(1)], float)
                chances = by_value[self._present[at, rows]]
                self._present[at, rows] ^= self._generator.random(len(rows)) < chances
        self.taken[rows] += 1
        return np.asarray((places - starts * noise.levels).clip(0, noise.levels - 1), np.uint8)

    def have_more(self, rows: Integers, stage: Stage, seen: int) -> bool:
        # Even fair coin flips take a walk through its states in about their number squared.
        if seen > stage.rule.span + 25 * stage.rule.states**2 + _PATIENCE:
            raise LimitError(
                f"a simulated run has not ended after {seen:,} observations; cap its blocks"
            )
        return True
