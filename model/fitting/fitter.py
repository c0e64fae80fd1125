"""`fit`: from a capture to an experiment with its noise, or to the reason that there is none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..capture import Capture, Samples
from ..errors import ExperimentError, InputError
from ..experiment import Experiment
from ..experiment.noise import Noise
from ..experiment.noise.levels import cuts_of
from ..progress import progress
from .consistency import check_blocks
from .findings import Finding
from .inputs import Recording, recording_of
from .models import Chooser, Models
from .priors import fit_priors, with_priors
from .result import BlockFit, Fit
from .summaries import as_bits, describe, describe_chain, lack_of_signal, lack_of_values, support_of
from .tolerance import is_slight


def fit(
    capture: Capture | Samples | ArrayLike,
    experiment: Experiment | None = None,
    *,
    truth: ArrayLike | None = None,
    rows: str = "runs",
    levels: int | None = None,
) -> Fit:
    """Fit the noise, decay and prior of an experiment or, without one, of one bit that is reread.

    A matrix in place of a `Capture` has a row for each run of one channel, or for each of the
    `"sweeps"` of one run. `truth` gives the unknowns' values, in a row for each run of one channel.
    With `levels`, a matrix of integers holds so many levels, and `Samples` or a matrix of floats
    are cut into so many.
    """
    if experiment and experiment.deadline:
        raise ExperimentError(
            "deadline: a fit changes which probes the controller would choose; fit a capture of a "
            "fixed schedule, and add the deadline afterwards"
        )
    recording = recording_of(capture, experiment, truth, rows, levels)
    tried = []
    for models in Chooser(recording).candidates():
        tried.append(result := _tested(recording, models))
        if result.consistent:
            return result
    # The tests of a lasting bit name the cause best, where they apply.
    return next((one for one in tried if one.model not in ("decay", "levels")), tried[0])


def _tested(recording: Recording, models: Models) -> Fit:
    reads, counted, chains = recording.reads, models.counted, models.chains
    laws = [describe(choice, reads) for choice in progress(counted, "laws")]
    laws = sorted([*laws, *map(describe_chain, chains)], key=lambda law: law.blocks)
    noises = {index: law.noise for law in laws for index in law.blocks}
    _check_enough(recording, noises)
    shown = [reads[index] for choice in counted for index in choice.blocks]
    shown += [as_bits(reads[index], choice) for choice in chains for index in choice.blocks]
    flips = np.asarray(sum(one.by_channel(one.flips()) for one in shown))
    seen = np.asarray(sum(one.by_channel(one.ones + one.zeros) for one in shown))
    signals = [*map(lack_of_signal, counted), *map(lack_of_values, chains)]
    if failed := [finding for finding in signals if finding]:
        return Fit(None, laws, failed, [], flips, seen, models.decay, [], [], [])

    experiment = _with_laws(recording.experiment, laws, models)
    priors = fit_priors(experiment, reads, recording.truth, noises.keys())
    experiment, priors = with_priors(experiment, priors)
    check, slight = check_blocks(experiment, reads), list[Finding]()
    # A prior that the data contradict is either fitted, or reported with the reason that it is not.
    doubts = []
    for finding in check.findings:
        if finding.test != "prior":
            (slight if is_slight(finding, counted, reads) else failed).append(finding)
        elif not any(prior.reason for prior in priors):
            doubts.append(finding)
    written = None if failed else experiment
    return Fit(
        written, laws, failed, slight, flips, seen, models.decay, priors, check.untested, doubts
    )


def _check_enough(recording: Recording, noises: dict[int, Noise]) -> None:
    """A block that was not fitted keeps its noise, which must then have the right levels."""
    blocks = enumerate(
        zip(recording.experiment.schedule, recording.levels, recording.cuts, strict=True)
    )
    if noises and all(
        index in noises or (block.noise.levels, cuts_of(block.noise)) == (levels, cuts)
        for index, (block, levels, cuts) in blocks
    ):
        return
    raise InputError(
        "a single observation of an unknown value shows no noise, and levels take 3 reads, as "
        "decay does; capture repeated reads, or give the true values as `truth`"
    )


def _with_laws(experiment: Experiment, laws: Sequence[BlockFit], models: Models) -> Experiment:
    noises = {index: law.noise for law in laws for index in law.blocks}
    schedule = [
        replace(block, noise=noises.get(index, block.noise))
        for index, block in enumerate(experiment.schedule)
    ]
    return experiment.replace(
        noise=max(laws, key=lambda law: len(law.blocks)).noise,
        schedule=schedule,
        decay=experiment.to_table().get("decay", {}) | models.decay,
        fitted=support_of(laws),
    )
