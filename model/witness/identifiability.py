"""Whether the schedule determines the targets (Proposition 1), and what is missing if not."""

from collections.abc import Collection
from dataclasses import dataclass

from ..experiment import Experiment
from ..experiment.essential_rows import beyond, lies_in
from ..experiment.readings import Parity, Reading
from ..gf2 import Span, set_bits
from .linked import LookAlikes
from .probes import block_readings


@dataclass(frozen=True)
class OpenTarget:
    """A target, and two mechanisms that differ in it but read the same in every block."""

    label: str
    target: Reading
    mechanisms: tuple[int, int]


@dataclass(frozen=True)
class Identifiability:
    """The ranks of the schedule and of the targets, and the targets that are left open.

    `open_targets` labels all that the noiseless readings leave open. `undetermined` is the first of
    them that neither [unobserved] nor the prior fills in. If there is none, `assumed` is the first
    of them. Readings with a formula among them have no rank, so it is None.
    """

    rank: int | None
    target_rank: int | None
    assumed: OpenTarget | None
    undetermined: OpenTarget | None
    open_targets: tuple[str, ...] = ()

    @property
    def identifiable(self) -> bool:
        """Whether observations alone determine every target."""
        return self.assumed is None and self.undetermined is None


def check_schedule(experiment: Experiment) -> Identifiability:
    """Readings are taken without noise, and of the unknowns' first values."""
    readings, labelled = block_readings(experiment, experiment.schedule), experiment.targets()
    targets = dict.fromkeys(target for _, target in labelled)
    ranks = _rank(readings), _rank(targets)
    if ranks[0] == len(experiment.unknowns):
        return Identifiability(*ranks, None, None)
    alike = LookAlikes(readings, targets)
    unseen = [(label, target) for label, target in labelled if target in alike.open]
    if not unseen:
        return Identifiability(*ranks, None, None)

    labels, covered = tuple(label for label, _ in unseen), _covered(experiment, readings)
    for label, target in unseen:
        if not lies_in(covered, target):
            undetermined = OpenTarget(label, target, beyond(covered, target))
            return Identifiability(*ranks, None, undetermined, labels)
    label, target = unseen[0]
    assumed = OpenTarget(label, target, alike.mechanisms(target))
    return Identifiability(*ranks, assumed, None, labels)


def _rank(readings: Collection[Reading]) -> int | None:
    is_linear = all(isinstance(reading, Parity) for reading in readings)
    return Span(reading.row for reading in readings).rank if is_linear else None


def _covered(experiment: Experiment, readings: Collection[Reading]) -> Span:
    """The XORs that the compiler gives an answer for, whether or not the readings determine it."""
    span = Span(row for reading in readings for row in reading.rows)
    for name in experiment.unobserved:
        span.add(experiment.parity(name, "unobserved").row)
    if experiment.has_own_odds or experiment.deadline:
        named = {at for reading in readings for at in set_bits(reading.named)}
        for at in [*experiment.prior.chances, *(named & experiment.decay.keys())]:
            span.add(1 << at)
    return span
