"""What a capture says of each block's noise."""

import sys

import numpy as np

from ..model.arrays import Integers
from ..model.capture import Capture
from ..model.experiment import Experiment
from ..model.fitting import NoiseCheck, check_noise
from ..model.fitting.consistency import FALSE_ALARM
from ..model.notation import rate_text
from .fit_findings import finding_lines, untested_lines
from .output import print_json, print_table


def report_noise(
    experiment: Experiment,
    capture: Capture,
    ends: Integers | None,
    *,
    blocks_only: bool,
    as_json: bool,
) -> None:
    """Print the table of blocks, unless the decisions are the JSON, and warn of failed tests."""
    check = check_noise(experiment, capture.observations, ends)
    if not as_json:
        print("" if blocks_only else "\n", end="")
        headers = ("block", "context", "port", "disagreement", "fitted noise", "declared")
        print_table(_table_rows(experiment, check), headers)
    elif blocks_only:
        observations = check.observations or _observations(
            experiment, len(capture.observations), ends
        )
        print_json(_json_entries(experiment, check, observations))
    sys.stdout.flush()
    for line in untested_lines(check.untested, experiment):
        print(f"tallygate: {line}", file=sys.stderr)
    if check.findings:
        advice = (
            "the computed risks may not hold for this source, and `tallygate fit` looks for noise "
            "under which they do; if the noise is as declared, at most one capture in "
            f"{FALSE_ALARM.denominator:,} gets this warning"
        )
        for line in [*finding_lines(check.findings, experiment, capture), advice]:
            print(f"tallygate: warning: {line}", file=sys.stderr)


def _verdicts(check: NoiseCheck) -> list[bool | None]:
    """Whether each block is consistent, or None where no test applies."""
    verdicts: dict[int | None, bool | None] = {
        one.block: None for one in check.untested if one.test == "all"
    }
    verdicts |= {finding.block: False for finding in check.findings}
    return [verdicts.get(index, True) for index in range(len(check.tallies))]


def _json_entries(
    experiment: Experiment, check: NoiseCheck, observations: list[int]
) -> list[dict[str, object]]:
    untested = {one.block: [one.test] for one in check.untested}
    blocks = enumerate(zip(experiment.schedule, check.tallies, _verdicts(check), strict=True))
    return [
        {
            "context": block.context,
            "port": block.port,
            "observations": observations[index],
            "disagreement": tally and str(tally.disagreement),
            "fitted_noise": tally and tally.likeliest_rate(),
            "consistent": verdict,
        }
        | ({"untested": untested[index]} if index in untested else {})
        for index, (block, tally, verdict) in blocks
    ]


def _observations(experiment: Experiment, rows: int, ends: Integers | None) -> list[int]:
    """In each block, over all rows."""
    if experiment.length is None and ends is not None:
        return list(map(int, np.diff(ends.sum(axis=0), prepend=0)))
    return [rows * (block.repeats or 0) for block in experiment.schedule]


def _table_rows(experiment: Experiment, check: NoiseCheck) -> list[tuple[object, ...]]:
    remarks = {True: "", False: "  (inconsistent)", None: "  (not tested)"}
    blocks = enumerate(zip(experiment.schedule, check.tallies, _verdicts(check), strict=True))
    return [
        (
            index,
            block.context,
            block.port,
            rate_text(tally.disagreement) if tally else "-",
            "-"
            if not tally or (fitted := tally.likeliest_rate()) is None
            else rate_text(fitted, 3),
            f"{block.noise}{remarks[verdict]}",
        )
        for index, (block, tally, verdict) in blocks
    ]
