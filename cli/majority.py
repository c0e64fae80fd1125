"""The controller beside the design of habit, in `risk` and in `run`."""

from typing import Any, NamedTuple

from ..model.capture import Capture
from ..model.experiment import Experiment
from ..model.gf2 import Bits
from ..model.notation import number_text, rate_text
from ..model.risks import Risks
from ..model.risks.majority import LONGEST_MAJORITY, Majority, majorities
from ..model.risks.scoring import score
from .output import print_table


class Labelled(NamedTuple):
    """Whole rows of observations, the truth for each, and what the controller made of them."""

    capture: Capture
    truth: Bits
    error: float


def majority_entries(
    experiment: Experiment, risks: Risks, labelled: Labelled | None = None
) -> dict[str, dict[str, Any] | None]:
    """The JSON. A majority that takes more reads than a row has is not measured."""

    def entry(one: Majority) -> dict[str, Any]:
        measured = None
        if labelled and one.reads <= labelled.capture.lengths.min():
            answers = one.answers(labelled.capture.observations)[:, None]
            times, runs = score(experiment, answers, labelled.truth)["any_diagnosis"]
            measured = times / runs
        return one._asdict() | ({"measured": measured} if labelled else {})

    found = majorities(experiment, risks)
    return {key: entry(one) if one else None for key, one in found._asdict().items()}


def print_majorities(
    entries: dict[str, dict[str, Any] | None], risks: Risks, labelled: Labelled | None = None
) -> None:
    assert risks.any_diagnosis
    own = [number_text(risks.observations, 4), rate_text(risks.any_diagnosis.mean)]
    rows = [["this controller", *own, rate_text(labelled.error) if labelled else "", ""]]
    key = "matching" if entries["matching"] else "best"
    if one := entries[key]:
        measured = "-" if one.get("measured") is None else rate_text(one["measured"])
        start = f"level {one['level']}" if one["cut"] is None else number_text(one["cut"])
        rule = f"{one['high']} if {one['needed']} or more reads reach {start}"
        rows.append(["majority", str(one["reads"]), rate_text(one["error"]), measured, rule])
    table = [["design", "reads", "predicted error", "measured", "answers"], *rows]
    headers, *body = ([cell for at, cell in enumerate(row) if labelled or at != 3] for row in table)
    print()
    print_table(body, headers)
    print(
        "No shorter majority is as good, at any count or any threshold between levels."
        if entries["matching"]
        else f"That is the best majority of up to {LONGEST_MAJORITY} reads, at any count or "
        "threshold between levels. None is as good as this controller."
    )
