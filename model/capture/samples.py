"""Raw numbers, such as ADC samples, and the cuts that turn them into levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..errors import ExperimentError
from ..experiment import Experiment
from ..experiment.noise.levels import cuts_of, parse_cuts
from ..files import StrPath
from ..gf2 import Bits
from .transcripts import Capture, CaptureLayout, read_cells, read_runs


@dataclass(frozen=True, eq=False)
class Samples:
    """A capture of raw numbers. `values` has the rows that `Capture.observations` would have."""

    _uncut: Capture

    @classmethod
    def load(
        cls, path: StrPath, length: int | None, channels: int = 1, **layout: Unpack[CaptureLayout]
    ) -> "Samples":
        """As `Capture.load`, for any finite numbers."""
        return cls(read_runs(path, length, channels, None, layout))

    @classmethod
    def load_cells(cls, path: StrPath, **layout: Unpack[CaptureLayout]) -> "Samples":
        """As `Capture.load_cells`, for any finite numbers."""
        return cls(read_cells(path, None, layout))

    @property
    def values(self) -> NDArray[np.float64]:
        return np.asarray(self._uncut.observations, np.float64)

    @property
    def recorded(self) -> NDArray[np.float64]:
        """All samples end to end, without the zeros that fill short rows."""
        return self.values[self._is_recorded()]

    @property
    def lengths(self) -> Integers:
        return self._uncut.lengths

    @property
    def channels(self) -> int:
        return self._uncut.channels

    @property
    def notes(self) -> tuple[str, ...]:
        return self._uncut.notes

    def cut(self, cuts: Sequence[float]) -> Capture:
        """A sample's level is the number of cuts that it reaches."""
        checked = parse_cuts(list(cuts), "`cuts`")
        return self._with_levels(levels_of(self.values, checked), len(checked) + 1)

    def cut_for(self, experiment: Experiment) -> Capture:
        """Cut each block's samples where its noise law says."""
        cuts = block_cuts(experiment)
        if len(set(cuts)) == 1:
            return self.cut(cuts[0])
        blocks = by_block(self.values, experiment)
        return self._with_levels(np.hstack(list(map(levels_of, blocks, cuts))), experiment.levels)

    def _with_levels(self, observations: Bits, levels: int) -> Capture:
        return replace(self._uncut, observations=observations * self._is_recorded(), levels=levels)

    def _is_recorded(self) -> NDArray[np.bool_]:
        return np.arange(self._uncut.observations.shape[1]) < self.lengths[:, None]


def block_cuts(experiment: Experiment) -> list[tuple[float, ...]]:
    """The cuts of each block, if they are enough to turn a run's samples into levels."""
    cuts = [cuts_of(block.noise) for block in experiment.schedule]
    if () in cuts:
        raise ExperimentError(
            f"raw numbers need cuts, and the noise of schedule[{cuts.index(())}] has none; "
            "write them beside given_0 and given_1, or let `tallygate fit` choose them"
        )
    if experiment.length is None and len(set(cuts)) > 1:
        raise ExperimentError(
            "blocks may end early, so a sample's place does not show its block; to read raw "
            "numbers, give every block the same cuts"
        )
    return cuts


def by_block(values: NDArray[np.float64], experiment: Experiment) -> list[NDArray[np.float64]]:
    """The columns of each block, for runs of a fixed length."""
    ends = list(accumulate(block.repeats or 0 for block in experiment.schedule))
    return np.split(values, ends[:-1], axis=1)


def levels_of(values: NDArray[np.float64], cuts: Sequence[float]) -> Bits:
    return np.searchsorted(np.array(cuts), values, side="right").astype(np.uint8)
