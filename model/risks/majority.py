"""The design of habit for one bit: a fixed number of reads, one threshold, and a count."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import ExperimentError
from ..experiment import Experiment
from ..experiment.noise.levels import cuts_of
from ..gf2 import Bits
from ..parts.evidence import Evidence
from ..parts.factoring import Factoring
from .losses import Risks

LONGEST_MAJORITY = 255


class Majority(NamedTuple):
    """Of `reads` observations it counts those from `level` up. It answers `high` if there are
    `needed` or more, and otherwise the opposite. `cut` is the raw number at which `level` begins.

    `loss` is the mean price of its wrong answers.
    """

    reads: int
    needed: int
    level: int
    cut: float | None
    high: int
    miss: float
    false_alarm: float
    error: float
    loss: float

    def answers(self, observations: Bits) -> Bits:
        """For each row, from its first observations."""
        counts = np.count_nonzero(observations[:, : self.reads] >= self.level, axis=1)
        return np.where(counts >= self.needed, self.high, 1 - self.high).astype(np.uint8)


class Majorities(NamedTuple):
    """`matching` is the shortest that loses no more by wrong answers than the controller does."""

    matching: Majority | None
    best: Majority


def majorities(experiment: Experiment, risks: Risks) -> Majorities:
    """Beside a controller that has these risks. Every threshold between the levels is tried, with
    every count, for up to `LONGEST_MAJORITY` reads. The figures are in floating point."""
    evidence, truths = _one_bit(experiment)
    cuts = cuts_of(experiment.schedule[0].noise)
    prices = np.array([experiment.loss.false_alarm, experiment.loss.miss], float)
    prior = evidence.prior[truths]
    by_reads = []
    for reads, counts in enumerate(_counts(evidence), 1):
        zero, one = counts[:, truths].swapaxes(0, 1)
        (zero_below, zero_above), (one_below, one_above) = _tails(zero), _tails(one)
        # By the answer to a high count, the level, the count that is needed, and the truth.
        wrong = np.stack([[zero_below, one_above], [zero_above, one_below]]).transpose(0, 2, 3, 1)
        losses = wrong @ (prior * prices)
        is_best = losses <= losses.min() * (1 + 1e-9)
        high, level, needed = np.argwhere(is_best)[-1].tolist()
        false_alarm, miss = rates = wrong[high, level, needed]
        rule = reads, needed + 1, level + 1, cuts[level] if cuts else None, high
        figures = miss, false_alarm, rates @ prior, losses[high, level, needed]
        by_reads.append(Majority._make((*rule, *map(float, figures))))

    own = np.array([one.value if one else 0 for one in (*risks.false_alarm, *risks.miss)])
    allowed = own @ (prior * prices) * (1 + 1e-9)
    matching = next((one for one in by_reads if one.loss <= allowed), None)
    return Majorities(matching, min(by_reads, key=lambda one: one.loss))


def _one_bit(experiment: Experiment) -> tuple[Evidence, list[int]]:
    """The evidence, and the cases in which the diagnosis is 0 and 1."""
    if experiment.loss.unsure is not None:
        raise ExperimentError("`majority`: a majority always answers, so drop unsure to compare")
    block, *others = experiment.schedule
    if not others and len(experiment.diagnoses) == 1 and not experiment.queries:
        site, *_ = (one for one in Factoring(experiment, to_decide=False).sites if one.blocks)
        (diagnosis,) = experiment.diagnoses
        reading = experiment.reading(block.context, block.port)
        if site.part.is_one_bit and diagnosis.rows == reading.rows:
            return Evidence(site.part), list(site.first_values(diagnosis))
    raise ExperimentError(
        "`majority` decides one bit; it needs one block, one diagnosis of the bit that the block "
        "reads, and no queries"
    )


def _counts(evidence: Evidence) -> Iterator[Floats]:
    """After each read: by threshold, first value and count, the chance of that count."""
    rises, falls = evidence.changes
    moves = np.array([[1 - rises, falls], [rises, 1 - falls]])
    laws = np.array([law for _, law in evidence.laws]).transpose(2, 0, 1)[:, :, None, :, None]
    below, above = laws.cumsum(axis=0)[:-1], laws[::-1].cumsum(axis=0)[-2::-1]
    # By threshold, drawn rate, first value, present value and count.
    mass = np.array([share * np.eye(2) for share, _ in evidence.laws])[None, ..., None]
    for _ in range(LONGEST_MAJORITY):
        stay, rise = mass * below, mass * above
        mass = moves @ (np.insert(stay, stay.shape[-1], 0, -1) + np.insert(rise, 0, 0, -1))
        yield mass.sum(axis=(1, 3))


def _tails(counts: Floats) -> tuple[Floats, Floats]:
    """For each count from 1 up, the chance to stay below it, and the chance to reach it."""
    return counts.cumsum(axis=1)[:, :-1], counts[:, ::-1].cumsum(axis=1)[:, -2::-1]
