"""The loss that a plan is for, and the way from its events back to the figure that users see."""

from gmpy2 import mpq

from ..errors import ExperimentError, LimitError
from ..experiment import Experiment
from ..experiment.losses import chosen_loss, tolerated_channels
from ..risks.channels import channel_loss, in_any_channel, rounded_in_any_channel
from ..risks.exact import MAX_EXACT_BITS, Exact, to_fraction
from ..risks.losses import Loss, Risks
from .events import Events

EXPECTED_LOSS = "expected_loss"
MAX_BUDGET = 4_000_000
# A rounded risk is below the exact one by less than this factor.
_ROUNDING = 1 + mpq(1, 1 << 98)


class Goal:
    """The loss to plan for.

    `events` is the part of it, in one channel, that a schedule can change. `channel_key` is the
    name that `risk` has for it in one channel, and `channels` is how many channels it counts. Past
    `most_observations` the exact risks would be too long.
    """

    events: Events

    def __init__(self, experiment: Experiment, loss: str | None, tolerate: int) -> None:
        self.experiment, self.tolerate = experiment, tolerated_channels(experiment, tolerate)
        self.loss = planned_loss(experiment, "any_channel" if loss is None and tolerate else loss)
        if tolerate and self.loss != "any_channel":
            raise ExperimentError(
                f"`tolerate` counts wrong channels, so the loss must be any_channel, not {loss}"
            )
        self.channels = experiment.channels if self.loss == "any_channel" else 1
        self.channel_key = "any_diagnosis" if self.loss == "any_channel" else self.loss
        self.blocks = len(experiment.schedule)
        noises = {block.noise for block in experiment.schedule}
        self.has_spread = any(noise.varies for noise in noises)
        bits = max((noise.scale.bit_length() for noise in noises), default=1)
        self.most_observations = min(MAX_BUDGET, MAX_EXACT_BITS // bits)
        self._floor = mpq(0)

    def of_channel(self, loss: Exact) -> Exact:
        """The named loss in one channel, given the loss of `events`."""
        named = max(self._floor, loss) if self.loss == "diagnosis" else self._floor + loss
        return min(named, mpq(1))

    def rounded_risk(self, loss: Exact) -> Exact:
        """The named loss over all its channels. It is quick, and never above the exact figure."""
        each = self.of_channel(loss)
        if self.channels == 1:
            return each
        return rounded_in_any_channel(each, self.channels, self.tolerate)

    def risk(self, loss: Exact) -> Loss:
        """The named loss as `risk` gives it: exact, unless that fraction is too long."""
        each = Loss(to_fraction(self.of_channel(loss)), None)
        if self.channels == 1:
            return each
        return channel_loss(each, self.experiment, self.tolerate)[0]

    def _comparable_risk(self, loss: Exact, target: Exact) -> Exact:
        """The named loss: rounded, unless it is so near the target that rounding could matter."""
        rounded = self.rounded_risk(loss)
        if self.channels > 1 and rounded <= target <= rounded * _ROUNDING:
            return in_any_channel(self.of_channel(loss), self.channels, self.tolerate)
        return rounded

    def meets(self, loss: Exact, target: Exact) -> bool:
        return bool(target == 1 or self._comparable_risk(loss, target) <= target)

    def equals(self, loss: Exact, target: Exact) -> bool:
        return bool(target < 1 and self._comparable_risk(loss, target) == target)


def planned_loss(experiment: Experiment, loss: str | None) -> str:
    """As `chosen_loss`, but the expected loss may be named, and own odds make it the default."""
    if loss == EXPECTED_LOSS or (loss is None and experiment.has_own_odds):
        return EXPECTED_LOSS
    return chosen_loss(experiment, loss)


def named_figure(risks: Risks, key: str) -> Loss:
    """One figure of `risk`, where "diagnosis" is the worst of them. A missing one is refused."""
    named = risks.losses() | {EXPECTED_LOSS: risks.expected_loss}
    found = risks.diagnosis if key == "diagnosis" else [named.get(key)]
    if None in found:
        raise LimitError(f"{key}: {'; '.join(risks.reasons.values())}")
    return max(filter(None, found), key=lambda one: one.mean)
