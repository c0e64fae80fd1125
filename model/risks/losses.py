"""What the losses are, and the result that every exact route fills in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from typing import Any, Protocol

from gmpy2 import expm1, log1p, mpq

from ..errors import LimitError
from ..experiment import Experiment
from ..progress import progress
from .block_errors import Exact
from .exact import MAX_EXACT_BITS, decimal_text, exact_text, log10, to_fraction

LOSSES = ("hamming", "vector", "any_diagnosis", "mechanism")

# An event is that all of these entries of `Experiment.targets()` are decided rightly.
Event = range
# The place of an unknown in `Experiment.unobserved`, and the value that it is given.
Given = tuple[int, int] | None


def loss_events(experiment: Experiment) -> dict[str, list[Event]]:
    """For each loss of the controller, equally likely events. The loss is their mean failure."""
    diagnoses, ports = len(experiment.diagnoses), len(experiment.ports)
    end = diagnoses + ports * len(experiment.queries)
    events = {
        "hamming": [range(at, at + 1) for at in range(diagnoses, end)],
        "vector": [range(at, at + ports) for at in range(diagnoses, end, ports)],
        "any_diagnosis": [range(diagnoses)] if diagnoses else [],
        **{f"diagnosis[{at}]": [range(at, at + 1)] for at in range(diagnoses)},
    }
    return {key: listed for key, listed in events.items() if listed}


@dataclass(frozen=True)
class Loss:
    """The average over mechanisms, and the largest. That is None if its search is too large."""

    exact: Fraction
    worst: Fraction | None

    @property
    def value(self) -> float:
        return float(self.exact)

    @property
    def log10(self) -> float | None:
        return log10(self.exact)

    def to_json(self) -> dict[str, Any]:
        text = cache(exact_text)
        worst = None if self.worst is None else text(self.worst)
        return {"exact": text(self.exact), "value": self.value, "log10": self.log10, "worst": worst}


@dataclass(frozen=True)
class Risks:
    """The losses of one channel. One is None if there is no such output, or else see `reasons`.

    `observations` is the expected length of a run, and `length_quantile` a length that nearly all
    runs stay within. `unobserved[name][value]` holds the risks where that unknown has that value.
    """

    hamming: Loss | None
    vector: Loss | None
    any_diagnosis: Loss | None
    mechanism: Loss | None
    diagnosis: tuple[Loss | None, ...]
    any_channel: Loss | None
    observations: Fraction
    length_quantile: int | None = None
    unobserved: Mapping[str, tuple["Risks", "Risks"]] = field(default_factory=dict)
    reasons: Mapping[str, str] = field(default_factory=dict)

    def losses(self) -> dict[str, Loss | None]:
        """Those that the experiment has, by the keys of `reasons`."""
        every = {key: getattr(self, key) for key in (*LOSSES, "any_channel")}
        every |= {f"diagnosis[{at}]": loss for at, loss in enumerate(self.diagnosis)}
        return {key: loss for key, loss in every.items() if loss or key in self.reasons}


class Route(Protocol):
    """A way to exact risks. A method raises `LimitError` for a loss that is out of its reach."""

    experiment: Experiment

    def mean(self, key: str, given: Given = None) -> Exact: ...

    def worst(self, key: str, given: Given = None) -> Exact: ...

    def observations(self) -> Exact: ...


def collect(route: Route) -> Risks:
    experiment = route.experiment
    keys = [*loss_events(experiment), "mechanism"]
    observations = to_fraction(route.observations())

    def risks(given: Given) -> Risks:
        reasons: dict[str, str] = {}

        def attempt(key: str, figure: Callable[[str, Given], Exact]) -> Fraction | None:
            try:
                return to_fraction(figure(key, given))
            except LimitError as error:
                reasons[key] = str(error)
                return None

        def loss(key: str, mean: Callable[..., Exact], worst: Callable[..., Exact]) -> Loss | None:
            exact = attempt(key, mean)
            return None if exact is None else Loss(exact, attempt(key, worst))

        found = {key: loss(key, route.mean, route.worst) for key in progress(keys, "losses")}
        any_channel = None
        if experiment.channels > 1 and experiment.diagnoses:
            mean, worst = (_in_any(experiment.channels, one) for one in (route.mean, route.worst))
            any_channel = loss("any_channel", mean, worst)
        return Risks(
            **{key: found.get(key) for key in LOSSES},  # type: ignore[arg-type]
            diagnosis=tuple(found[f"diagnosis[{at}]"] for at in range(len(experiment.diagnoses))),
            any_channel=any_channel,
            observations=observations,
            reasons=reasons,
        )

    by_value = {
        name: (risks((entry, 0)), risks((entry, 1)))
        for entry, name in enumerate(experiment.unobserved)
    }
    return replace(risks(None), unobserved=by_value)


def _in_any(channels: int, figure: Callable[[str, Given], Exact]) -> Callable[..., Exact]:
    def in_any(_: str, given: Given) -> Exact:
        each = figure("any_diagnosis", given)
        bits = each.denominator.bit_length() * channels
        if bits > MAX_EXACT_BITS:
            rounded = to_fraction(mpq(-expm1(channels * log1p(-each))))
            raise LimitError(
                f"it is {decimal_text(rounded)}, but as a fraction it takes {bits:,} bits, "
                f"and the limit is {MAX_EXACT_BITS:,}"
            )
        return 1 - (1 - each) ** channels

    return in_any
