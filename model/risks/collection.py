"""Gathering every loss from a route, with the reason for each that is out of its reach."""

from dataclasses import replace
from fractions import Fraction
from typing import Protocol

from ..errors import LimitError
from ..experiment import Experiment
from ..experiment.losses import loss_events
from ..progress import progress
from .channels import channel_loss
from .exact import Exact, to_fraction
from .losses import Given, Loss, Risks


class Figures(Protocol):
    """Gives a loss's average over mechanisms, and its largest, by the loss's key.

    A method raises `LimitError` for a figure that is out of its reach.
    """

    def mean(self, key: str, given: Given = None) -> Exact: ...

    def worst(self, key: str, given: Given = None) -> Exact: ...


class Route(Figures, Protocol):
    """A way to exact risks."""

    experiment: Experiment

    @property
    def two_runs(self) -> Figures:
        """By the key of a diagnosis, the chance that two runs on one system answer differently."""

    def observations(self) -> Exact: ...


def collect(route: Route, tolerate: int = 0) -> Risks:
    observations = to_fraction(route.observations())

    def risks(given: Given) -> Risks:
        return _Collector(route, given).risks(observations, tolerate)

    by_value = {
        name: (risks((entry, 0)), risks((entry, 1)))
        for entry, name in enumerate(progress(route.experiment.unobserved, "unobserved"))
    }
    return replace(risks(None), unobserved=by_value)


class _Collector:
    """Gathers the risks where one unobserved unknown, or none, has a given value."""

    def __init__(self, route: Route, given: Given) -> None:
        self._route, self._given = route, given
        self._reasons: dict[str, str] = {}

    def risks(self, observations: Fraction, tolerate: int) -> Risks:
        route, experiment = self._route, self._route.experiment
        keys = progress([*loss_events(experiment), "mechanism"], "losses")
        found = {key: self._loss(route, key, key) for key in keys}
        diagnoses = range(len(experiment.diagnoses))
        any_channel = any_channel_loss(
            experiment, found.get("any_diagnosis"), tolerate, self._reasons
        )
        return Risks(
            hamming=found.get("hamming"),
            vector=found.get("vector"),
            any_diagnosis=found.get("any_diagnosis"),
            mechanism=found["mechanism"],
            diagnosis=tuple(found[f"diagnosis[{at}]"] for at in diagnoses),
            any_channel=any_channel,
            two_runs_differ=tuple(
                self._loss(route.two_runs, f"diagnosis[{at}]", f"two_runs_differ[{at}]")
                for at in progress(diagnoses, "pairs of runs")
            ),
            observations=observations,
            tolerate=tolerate,
            reasons=self._reasons,
        )

    def _loss(self, figures: Figures, key: str, name: str) -> Loss | None:
        """What is out of reach is None, and its reason is kept under `name`."""
        mean = worst = None
        try:
            mean = to_fraction(figures.mean(key, self._given))
            worst = to_fraction(figures.worst(key, self._given))
        except LimitError as error:
            self._reasons[name] = str(error)
        return None if mean is None else Loss(mean, worst)


def any_channel_loss(
    experiment: Experiment, each: Loss | None, tolerate: int, reasons: dict[str, str]
) -> Loss | None:
    """From `any_diagnosis`. If it is missing or rounded, `reasons` gains why."""
    if experiment.channels == 1 or not experiment.diagnoses:
        return None
    loss = reason = None
    try:
        if each:
            loss, reason = channel_loss(each, experiment, tolerate)
    except LimitError as error:
        reason = str(error)
    if reason := reason or reasons.get("any_diagnosis"):
        reasons["any_channel"] = reason
    return loss
