"""The tests of fit for an experiment with its own odds."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats
from ..experiment import Experiment
from ..notation import rate_text
from ..progress import progress
from .chain import Runs, start_likelihoods
from .findings import Finding
from .forecast_tests import Miss, missed_forecasts
from .hidden import MAX_STATES, Hidden, chains_of, readings_of
from .reads import BlockReads
from .shares import share_evidence

_REFITTING_ROUNDS = 30


def plain_blocks(experiment: Experiment) -> set[int]:
    """The blocks that flip a lasting value, and end by their repeats or their lead."""
    if experiment.loss.observation is not None:
        return set()
    decaying = sum(1 << at for at in experiment.decay)
    blocks = enumerate(zip(experiment.schedule, readings_of(experiment), strict=True))
    return {at for at, (one, read) in blocks if not (one.noise.is_soft or read.named & decaying)}


def check_odds(
    experiment: Experiment, reads: Sequence[BlockReads], evidence: float
) -> tuple[list[Finding], list[Finding]]:
    """The tests that failed, and those that do not apply.

    Under the model, each of a block's two tests fails with a chance of at most exp(-`evidence`).
    """
    failed, untested = list[Finding](), list[Finding]()
    plain, channels = plain_blocks(experiment), reads[0].channels
    for group, hidden in progress(chains_of(experiment), "odds"):
        varies = any(experiment.schedule[index].noise.varies for index in group)
        if obstacle := _obstacle(hidden, varies and channels == 1):
            untested += [Finding("prior" if at in plain else "all", at, obstacle) for at in group]
            continue
        # A channel keeps its rate, so under a spread only the first run's rows are independent.
        blocks = [reads[index].runs.rows(slice(channels if varies else None)) for index in group]
        failed += _findings(group, hidden, blocks, plain, channels, evidence)
    return failed, untested


def _obstacle(hidden: Hidden, is_one_draw: bool) -> str | None:
    if not len(hidden.start):
        return f"it depends on more than {MAX_STATES} hidden states"
    if is_one_draw:
        return "one channel shows only one of a spread's rates; capture many channels"
    return None


def _findings(
    group: list[int],
    hidden: Hidden,
    blocks: list[Runs],
    plain: set[int],
    channels: int,
    evidence: float,
) -> Iterator[Finding]:
    def misses(start: Floats) -> list[Miss | None]:
        if plain.issuperset(group):
            return [None] * len(group)
        return missed_forecasts(start, hidden.links, hidden.values, blocks, evidence)

    start, likelihoods = hidden.start, start_likelihoods(hidden.links, blocks)
    if any(declared := misses(start)):
        # A wrong prior spoils the forecasts too. The noise is at fault only if no prior mends them.
        refitted = misses(_likeliest_start(start, likelihoods))
        for index, miss in zip(group, refitted, strict=True):
            if miss:
                size = None if miss.test in ("rate", "spread") else miss.size
                yield Finding(miss.test, index, miss.cause, size)
        if any(refitted):
            return
    found = False
    for index, values in zip(group, hidden.values, strict=True):
        if 0 < (share := float(start @ values)) < 1 and values.min() < values.max():
            shown = share_evidence(start, likelihoods, values, channels)
            if shown.against(share) >= evidence:
                found = True
                cause = (
                    f"it truly reads 1 in about {rate_text(shown.likeliest, 3)} of the runs, and "
                    f"the prior gives that a chance of {rate_text(share, 3)}"
                )
                yield Finding("prior", index, cause)
    if any(declared) and not found and channels == 1:
        yield Finding("prior", group[0], "its unknowns are not independent, as the prior has them")


def _likeliest_start(start: Floats, likelihoods: Floats) -> Floats:
    start = (start + 1 / len(start)) / 2
    for _ in range(_REFITTING_ROUNDS):
        start = start * (likelihoods @ (1 / (start @ likelihoods))) / likelihoods.shape[1]
    return np.maximum(start, 1e-12)
