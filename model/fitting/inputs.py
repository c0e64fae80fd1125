"""What `fit` is given, checked and cut into blocks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import fields
from ..arrays import Floats, Integers
from ..capture import Capture, Samples
from ..capture.samples import by_block, levels_of
from ..errors import ExperimentError, InputError
from ..experiment import Experiment
from ..experiment.noise import Noise
from ..experiment.noise.levels import MAX_LEVELS, cuts_of
from ..gf2 import Bits
from ..program.reference import ReferenceController
from ..program.replay import replay
from .cuts import choose_cuts
from .reads import BlockReads, cut_blocks, true_readings


def one_bit(reads: int, channels: int, name: str = "cells") -> Experiment:
    """One bit in each channel, read repeatedly. Its noise is there to be replaced."""
    return Experiment(
        name=name,
        noise=0,
        channels=channels,
        unknowns=["cell"],
        ports=["read"],
        diagnoses=["cell"],
        schedule=[{"repeats": reads}],
        system={"0": ["cell"]},
    )


def takes_any_shape(experiment: Experiment) -> bool:
    """One fixed block can be fitted to more reads or more cells than its core is to take."""
    return len(experiment.schedule) == 1 and experiment.length is not None


@dataclass(frozen=True, eq=False)
class Recording:
    """For each block of the experiment: its reads, their number of levels, and any cuts."""

    experiment: Experiment
    reads: list[BlockReads]
    levels: list[int]
    cuts: list[tuple[float, ...]]
    truth: Bits | None


def recording_of(
    capture: Capture | Samples | ArrayLike,
    experiment: Experiment | None,
    truth: ArrayLike | None,
    rows: str,
    levels: int | None,
) -> Recording:
    if levels is not None and fields.count(levels, "`levels`", MAX_LEVELS) < 2:
        raise InputError(f"`levels`: give 2 to {MAX_LEVELS}, not {levels}")
    matrix, channels = _matrix_of(capture, rows)
    runs, width = matrix.shape
    experiment = experiment or one_bit(width, channels)
    if not experiment.schedule:
        raise ExperimentError("schedule: there are no blocks whose noise could be fitted")
    recorded = experiment
    if takes_any_shape(experiment):
        schedule = [replace(experiment.schedule[0], repeats=width)]
        own_channels = channels if channels > 1 else experiment.channels
        recorded = experiment.replace(schedule=schedule, channels=own_channels)
    if recorded.length not in (None, width):
        raise InputError(f"a run has {width:,} observations, but must have {recorded.length:,}")
    values = None if truth is None else _truth(truth, runs, len(experiment.unknowns))

    is_raw = isinstance(capture, Samples) or (levels and matrix.dtype.kind == "f")
    if is_raw and levels:
        observations, cuts = _cut_anew(matrix, recorded, values, levels)
        counts = [levels] * len(cuts)
    else:
        if isinstance(capture, Samples):
            capture = capture.cut_for(recorded)
            matrix = capture.observations
        levels = capture.levels if isinstance(capture, Capture) and not levels else levels
        observations = _whole_numbers(matrix, "capture", levels or experiment.levels)
        counts = [block.noise.levels for block in experiment.schedule]
        if levels and levels != experiment.levels:
            counts = [levels] * len(counts)
        declared = zip((block.noise for block in experiment.schedule), counts, strict=True)
        cuts = [cuts_of(noise) if noise.levels == count else () for noise, count in declared]
    ends = None if experiment.length else _ends(capture, observations, experiment)
    reads = list(cut_blocks(recorded, observations, ends, values))
    for index, (one, count) in enumerate(zip(reads, counts, strict=True)):
        if one.bits.max() >= count:
            raise InputError(
                f"capture: schedule[{index}] has a level past {count - 1}, its highest"
            )
    return Recording(experiment, reads, counts, cuts, values)


def _matrix_of(capture: Capture | Samples | ArrayLike, rows: str) -> tuple[NDArray[Any], int]:
    """With a row for each run of one channel; and the number of channels."""
    if isinstance(capture, Capture):
        return capture.observations, capture.channels
    if isinstance(capture, Samples):
        return capture.values, capture.channels
    matrix = np.asarray(capture)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
        raise InputError("capture: expected a matrix of 0 and 1, or of other numbers with `levels`")
    if fields.member(rows, "rows", ("runs", "sweeps"), "a kind of row") == "runs":
        return matrix, 1
    return matrix.T, matrix.shape[1]


def _cut_anew(
    samples: Floats, experiment: Experiment, truth: Bits | None, levels: int
) -> tuple[Bits, list[tuple[float, ...]]]:
    """The samples as levels, and each block's cuts."""
    if experiment.length is None:
        raise ExperimentError(
            "new cuts would change where blocks end; choose them on runs of a fixed length, "
            "without a lead or the price of an observation"
        )
    if not np.isfinite(samples).all():
        raise InputError("capture: the samples must be finite numbers")
    parts, cuts = by_block(samples, experiment), []
    truths = true_readings(experiment, len(samples), truth)
    for block, part, values in zip(experiment.schedule, parts, truths, strict=True):
        cuts.append(tuple(choose_cuts(part, values, levels, noise_is_inverted(block.noise))))
    return np.hstack(list(map(levels_of, parts, cuts))), cuts


def noise_is_inverted(noise: Noise) -> bool:
    """Whether a true 1 reads lower than a true 0, which only the truth could show otherwise."""
    zero, one = (
        sum(level * weight for level, weight in enumerate(row)) for row in noise.likelihoods[0][1]
    )
    return one < zero


def _ends(capture: object, observations: Bits, experiment: Experiment) -> Integers:
    controller = ReferenceController(experiment)
    guesses = np.zeros((len(observations), controller.shape.guesses), np.uint8)
    if isinstance(capture, Capture):
        return capture.replay(controller, None, guesses).ends
    return replay(controller, observations, random_bits=guesses).ends


def _truth(truth: ArrayLike, runs: int, unknowns: int) -> Bits:
    values = np.asarray(truth)
    values = _whole_numbers(values[:, None] if values.ndim == 1 else values, "truth", 2)
    if values.shape != (runs, unknowns):
        raise InputError(
            f"truth: give {runs:,} rows, one for each run of one channel, of {unknowns:,} values, "
            f"one for each unknown; this has {len(values):,} rows of {values.shape[1]:,}"
        )
    return values


def _whole_numbers(matrix: NDArray[Any], field: str, levels: int) -> Bits:
    is_bytes = matrix.dtype == np.uint8  # As from a capture: then one quick pass does.
    fits = int(matrix.max(initial=0)) < levels if is_bytes else np.isin(matrix, range(levels)).all()
    if matrix.ndim != 2 or not matrix.size or not fits:
        allowed = "0 and 1" if levels == 2 else f"levels from 0 to {levels - 1}"
        advice = "; give `levels` if there are more" if field == "capture" else ""
        raise InputError(f"{field}: expected a matrix of {allowed}{advice}")
    return matrix.astype(np.uint8, copy=False)
