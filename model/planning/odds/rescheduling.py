"""Planned copies of an experiment with its own odds, and what limits them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...errors import ExperimentError
from ...experiment import Experiment
from ...notation import number_text
from ..freedom import Freedom
from ..menus import Setting

TOO_LARGE = "Repeats stay within the size limits of a part, and within `time_limit` to solve one."


def check_plannable(experiment: Experiment, freedom: Freedom) -> None:
    if freedom.max_state_bits:
        raise ExperimentError(
            "`max_state_bits`: under priors, decay, levels, formulas or prices the state bits do "
            "not follow from each block's repeats; use `max_repeats`, or a larger tolerance"
        )
    check_observed(experiment)


def check_observed(experiment: Experiment) -> None:
    if experiment.unobserved:
        raise ExperimentError(
            "unobserved: under prices, an unknown that no block shows is answered by its prior; "
            f"list {next(iter(experiment.unobserved))} under [prior] instead"
        )


def with_repeats(experiment: Experiment, repeats: Sequence[int], **prices: Any) -> Experiment:
    """A copy with these repeats, no leads, and any other prices that are given."""
    pairs = zip(experiment.schedule, repeats, strict=True)
    schedule = [Setting(count).applied_to(block) for block, count in pairs]
    return experiment.replace(schedule=schedule, loss=replace(experiment.loss, **prices).to_value())


def tolerance_restriction(experiment: Experiment) -> str:
    share = number_text(100 * experiment.tolerance)
    return (
        "Each schedule has the controller that is built for it. Under levels or decay its expected "
        f"loss is only within the tolerance, {share}%, of the least."
    )
