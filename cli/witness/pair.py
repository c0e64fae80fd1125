"""`tallygate witness pair`: a witness for two mechanisms."""

import argparse
import re
from fractions import Fraction

from ...model.errors import ExperimentError, InputError
from ...model.experiment import Experiment
from ...model.notation import (
    FULL_DIGITS,
    rate_text,
)
from ...model.witness.identifiability import check_schedule
from ...model.witness.probes import describe_mechanism
from ...model.witness.separation import Mechanism, Separation, separate
from ..experiment_arguments import add_experiment_arguments, load_experiment
from ..output import add_output_arguments, print_json, print_table
from .probe_output import mechanism_json, probe_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    for flag in ("--first", "--second"):
        parser.add_argument(flag, metavar="MECHANISM", help="default: all unknowns 0")
    parser.add_argument("--error", metavar="P", help="also give the fewest repeats for this error")
    add_output_arguments(parser)
    parser.epilog = (
        "A mechanism is the unknowns that are 1 (a,c), or a bit for each unknown in order (101). "
        "With neither, it takes two that differ in a target and that the schedule confuses."
    )


def run(arguments: argparse.Namespace) -> None:
    experiment = load_experiment(arguments)
    first, second = _mechanisms(experiment, arguments)
    found = separate(experiment, first, second, arguments.error)
    (_print_json if arguments.json else _print_text)(experiment, found)


def _mechanisms(experiment: Experiment, arguments: argparse.Namespace) -> tuple[Mechanism, ...]:
    if arguments.first is not None or arguments.second is not None:
        return tuple(_read(experiment, text or "") for text in (arguments.first, arguments.second))
    found = check_schedule(experiment)
    if target := found.undetermined or found.assumed:
        return target.mechanisms
    raise ExperimentError(
        "the schedule leaves no target open, so name two mechanisms, "
        f"as in --second {experiment.unknowns[-1]}"
    )


def _read(experiment: Experiment, text: str) -> Mechanism:
    if text in experiment.unknowns or not re.fullmatch("[01]+", text):
        return [name for name in text.split(",") if name.strip()]
    if len(text) != len(experiment.unknowns):
        raise InputError(
            f"the mechanism {text} needs {len(experiment.unknowns)} bits, one for each unknown"
        )
    return int(text[::-1], 2)


def _print_json(experiment: Experiment, found: Separation) -> None:
    from ...model.risks.exact import exact_text  # Late: the other jobs start without it.

    probe, vote = found.probe, found.vote
    print_json(
        {
            "objective": found.objective,
            "mechanisms": [mechanism_json(experiment, each) for each in found.mechanisms],
            "blocks": found.blocks,
            "probe": probe and probe_json(probe),
            "cost": probe and str(probe.cost),
            "repeats": vote and vote.repeats,
            "threshold": vote and vote.threshold,
            "error": vote and exact_text(vote.error),
            "worst_error": vote and exact_text(vote.worst_error),
        }
    )


def _print_text(experiment: Experiment, found: Separation) -> None:
    probe, vote = found.probe, found.vote
    blocks = ", ".join(f"schedule[{index}]" for index in found.blocks)
    rows = [
        ("objective", str(found.objective)),
        ("first", describe_mechanism(experiment, found.mechanisms[0])),
        ("second", describe_mechanism(experiment, found.mechanisms[1])),
        ("in the schedule", blocks or "no witness"),
    ]
    if probe is None:
        rows.append(("cheapest witness", "none: every probe reads the same under both"))
    else:
        readings = " and ".join(str(probe.reading.value(each)) for each in found.mechanisms)
        rows += [
            ("cheapest witness", f"{probe.port} at {probe.context}, cost {probe.cost}"),
            ("it reads", f"{readings}, before noise"),
        ]
        if vote:
            rows += [
                ("fewest repeats", f"{vote.repeats}, cost {vote.repeats * probe.cost}"),
                ("a true 1 is", f"{vote.threshold} or more ones"),
                ("error", _chance(vote.error)),
                ("worst error", _chance(vote.worst_error)),
            ]
        else:
            rows.append(("through noise", "one sample is no witness: --error P gives the repeats"))
    print_table(rows)


def _chance(exact: Fraction) -> str:
    rounded = rate_text(exact, FULL_DIGITS)
    return f"{exact} = {rounded}" if exact.denominator < 10**20 else rounded
