"""The reference controller on many recorded transcripts at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Integers
from ..errors import InputError
from ..gf2 import Bits
from ..progress import progress
from .lockstep import run_stages
from .program import Program, Stage
from .reference import ReferenceController, read_planes

_ROWS_IN_CACHE = 1 << 15


class Replay(NamedTuple):
    """A row for each transcript. `ends[i, b]` is the number of observations to stage b's end.

    A diagnosis that is left unanswered is `UNSURE`.
    """

    response: Bits
    diagnosis: Bits
    ends: Integers


class WrongTranscript(InputError):
    """Transcript number `row` is no run of the experiment, for this `reason`."""

    def __init__(self, row: int, reason: str) -> None:
        self.row, self.reason = row, reason
        super().__init__(f"transcript {row} {reason}")


class WrongLength(WrongTranscript):
    """It does not end where its run does."""

    def __init__(self, row: int, length: int, needed: str) -> None:
        super().__init__(row, f"has {length:,} observations, but the run takes {needed}")


def replay(
    controller: ReferenceController,
    transcripts: ArrayLike,
    query: str | None = None,
    *,
    lengths: ArrayLike | None = None,
    random_bits: ArrayLike | None = None,
) -> Replay:
    """Decide every row of a matrix of observations.

    Where blocks end early, rows may be padded: `lengths` then gives each row's true length to
    check. `random_bits` has a row for each transcript, and is needed if the controller guesses.
    """
    controller.program.response_outputs(query)
    observations = _matrix(transcripts, "transcripts", controller.shape.levels)
    runs, width = observations.shape
    length = controller.shape.length
    if length not in (None, width):
        raise WrongLength(0, width, f"{length:,}")
    guesses = controller.shape.guesses
    random = _matrix(np.zeros((runs, 0)) if random_bits is None else random_bits, "random_bits", 2)
    if random.shape != (runs, guesses):
        raise InputError(f"random_bits: give {guesses} for each of the {runs} transcripts")

    program = controller.program
    # Where runs part, each step gathers from every row, and that is quick only within the cache.
    rows_at_once = _ROWS_IN_CACHE if program.adapts else max(runs, 1)
    pieces = [
        run_stages(program, _Recorded(program, observations[first : first + rows_at_once], first))
        for first in progress(range(0, max(runs, 1), rows_at_once), "transcripts")
    ]
    kept, ends = pieces[0]
    if len(pieces) > 1:
        kept, ends = np.hstack([one[0] for one in pieces]), np.vstack([one[1] for one in pieces])
    given = np.full(runs, width) if lengths is None else np.asarray(lengths)
    wrong = ends[:, -1] > given if lengths is None else ends[:, -1] != given
    for row in np.flatnonzero(wrong)[:1].tolist():
        needed = "more" if ends[row, -1] > given[row] else f"{ends[row, -1]:,}"
        raise WrongLength(row, int(given[row]), needed)
    return Replay(*read_planes(program, kept, random.T, query), ends)


def run_ends(program: Program, observations: Bits) -> Integers:
    """How many observations the run in each row takes, or more than the row has."""
    return run_stages(program, _Recorded(program, observations, 0))[1][:, -1]


def counts_by_block(program: Program, observations: Bits) -> Integers:
    """For whole runs: by block, the observations of each run that are 0, and those that are not."""
    source = _Counted(program, observations)
    run_stages(program, source)
    return source.counts


def _matrix(values: ArrayLike, field: str, levels: int) -> Bits:
    matrix = np.asarray(values)
    is_bytes = matrix.dtype == np.uint8  # As from a capture: then one quick pass does.
    fits = int(matrix.max(initial=0)) < levels if is_bytes else np.isin(matrix, range(levels)).all()
    if matrix.ndim != 2 or not fits:
        allowed = "0 and 1" if levels == 2 else f"levels from 0 to {levels - 1}"
        raise InputError(f"{field}: expected a matrix of {allowed} with a row for each transcript")
    return np.asarray(matrix, np.uint8)


class _Recorded:
    """Observations from the rows of a matrix. A run that needs more ends up past its row's end."""

    def __init__(self, program: Program, observations: Bits, first_row: int) -> None:
        self._program, self._matrix, self._first_row = program, observations, first_row
        self.runs, self._width = observations.shape
        self.taken = np.zeros(1, np.int64)  # One for all runs, until they part.
        self._furthest = 0
        self._levels = np.array([block.noise.levels for block in program.experiment.schedule])
        self._fewest_levels = self._levels.min()

    def _checked(self, blocks: Integers | int, rows: Integers | range, observations: Bits) -> Bits:
        """A block may have fewer levels than others have."""
        if self._fewest_levels < self._program.shape.levels:
            for place, *_ in np.argwhere(observations >= self._levels[blocks])[:1].tolist():
                block = np.broadcast_to(blocks, len(rows))[place]
                reason = (
                    f"has a level past {self._levels[block] - 1}, the highest of schedule[{block}]"
                )
                raise WrongTranscript(self._first_row + int(rows[place]), reason)
        return observations

    def whole_block(self, block: int, length: int) -> Bits:
        return self._checked(block, range(self.runs), self._next_columns(length))

    def _next_columns(self, length: int) -> Bits:
        start = self.taken
        self.taken, self._furthest = start + length, self._furthest + length
        if len(start) == 1 and self.taken[0] <= self._width:
            return self._matrix[:, start[0] : self.taken[0]]
        places = np.minimum(start[:, None] + np.arange(length), self._width - 1)
        return np.take_along_axis(self._matrix, places, axis=1)

    def have_more(self, rows: Integers, stage: Stage, seen: int) -> bool | Integers:
        if len(self.taken) < self.runs:
            self.taken = self.taken.repeat(self.runs)
        if self._furthest < self._width:
            return True
        is_able = self.taken[rows] < self._width
        self.taken[rows[~is_able]] = self._width + 1
        return np.flatnonzero(is_able)

    def next_each(self, rows: Integers, blocks: Integers) -> Bits:
        places = self.taken[rows]
        self.taken[rows] = places + 1
        self._furthest = max(self._furthest, int(places.max(initial=0)) + 1)
        return self._checked(blocks, rows, self._matrix[rows, places])


class _Counted(_Recorded):
    def __init__(self, program: Program, observations: Bits) -> None:
        super().__init__(program, observations, 0)
        shape = len(program.experiment.schedule), 2, self.runs
        self.counts = np.zeros(shape, np.min_scalar_type(self._width))

    def whole_block(self, block: int, length: int) -> Bits:
        observations = super().whole_block(block, length)
        ones = np.count_nonzero(observations, axis=1)
        self.counts[block] = length - ones, ones
        return observations

    def next_each(self, rows: Integers, blocks: Integers) -> Bits:
        observations = super().next_each(rows, blocks)
        self.counts[blocks, np.minimum(observations, 1), rows] += 1
        return observations
