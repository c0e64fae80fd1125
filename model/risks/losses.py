"""The result that every exact route fills in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any

from ..experiment.losses import LOSSES
from .exact import exact_text, log10

# The place of an unknown in `Experiment.unobserved`, and the value that it is given.
Given = tuple[int, int] | None
# The figures that each diagnosis has, beside the chance that it is wrong.
BY_DIAGNOSIS = ("miss", "false_alarm", "unsure", "two_runs_differ")


@dataclass(frozen=True)
class Loss:
    """The average over mechanisms, and the largest, which is None if its search is too large.

    A figure that is too long as a fraction is rounded: `any_channel` to about 29 digits, and
    others to about 9. Its `exact` and `worst` are then None.
    """

    mean: Fraction
    largest: Fraction | None
    is_exact: bool = True

    @property
    def exact(self) -> Fraction | None:
        return self.mean if self.is_exact else None

    @property
    def worst(self) -> Fraction | None:
        return self.largest if self.is_exact else None

    @property
    def value(self) -> float:
        return float(self.mean)

    @property
    def log10(self) -> float | None:
        return log10(self.mean)

    def to_json(self) -> dict[str, Any]:
        text = cache(lambda value: None if value is None else exact_text(value))
        exact, worst = text(self.exact), text(self.worst)
        return {"exact": exact, "value": self.value, "log10": self.log10, "worst": worst}


@dataclass(frozen=True)
class Risks:
    """The losses of one channel. One is None if there is no such output, or else see `reasons`.

    `observations` is the expected length of a run, and `length_quantile` a length that nearly all
    runs stay within. `unobserved[name][value]` holds the risks where that unknown has that value.
    `any_channel` counts only runs with more than `tolerate` wrong channels.

    `miss` and `false_alarm` are given a diagnosis's true value. No controller's `expected_loss` is
    below `least_loss`, and `is_optimal` says that this one's is shown to be the least. If
    `states` is given, both speak only of controllers with at most so many, to one part in 10^9.

    With `retries` the losses are the last run's, and `observations` are those of all the `runs`.
    """

    hamming: Loss | None
    vector: Loss | None
    any_diagnosis: Loss | None
    mechanism: Loss | None
    diagnosis: tuple[Loss | None, ...]
    any_channel: Loss | None
    two_runs_differ: tuple[Loss | None, ...]
    observations: Fraction
    tolerate: int = 0
    length_quantile: int | None = None
    unobserved: Mapping[str, tuple["Risks", "Risks"]] = field(default_factory=dict)
    reasons: Mapping[str, str] = field(default_factory=dict)
    expected_loss: Loss | None = None
    least_loss: float | None = None
    is_optimal: bool = False
    miss: tuple[Loss | None, ...] = ()
    false_alarm: tuple[Loss | None, ...] = ()
    unsure: tuple[Loss | None, ...] = ()
    states: int | None = None
    retries: int = 0
    runs: Fraction = Fraction(1)

    def losses(self) -> dict[str, Loss | None]:
        """Those that the experiment has, by the keys of `reasons`."""
        every = {key: getattr(self, key) for key in LOSSES if key != "diagnosis"}
        every |= {f"diagnosis[{at}]": loss for at, loss in enumerate(self.diagnosis)}
        return {key: loss for key, loss in every.items() if loss or key in self.reasons}

    def figures(self) -> dict[str, Loss | None]:
        """The losses, and then each diagnosis's `two_runs_differ`."""
        differing = enumerate(self.two_runs_differ)
        return self.losses() | {f"two_runs_differ[{at}]": loss for at, loss in differing}
