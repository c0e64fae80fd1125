"""`tallygate rebuild`: whether later power-ups give the enrolled key."""

import argparse
from pathlib import Path

from ..model.experiment import Experiment
from ..model.keys import HelperData, load_key, rebuild
from ..model.keys.key_file import key_bits
from ..model.notation import rate_text
from .capture_arguments import add_capture_arguments, load_power_ups
from .output import add_output_arguments, print_json, print_table

_MOST_LISTED = 10
_UNRELATED_RATE = 0.25  # Halfway to that of coin tosses.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("experiment", type=Path, metavar="EXPERIMENT", help="the key.toml that enrol wrote")
    add("--helper", type=Path, metavar="FILE", help="default: helper.mem beside the experiment")
    add("--key", type=Path, metavar="FILE", help="default: key.hex beside the experiment")
    add_capture_arguments(parser)
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    experiment, folder = Experiment.load(arguments.experiment), arguments.experiment.parent
    helper = HelperData.load(arguments.helper or folder / "helper.mem")
    key = load_key(arguments.key or folder / "key.hex", helper.bits)
    capture = load_power_ups(arguments)
    keys = rebuild(experiment, helper, capture)
    wrong = [number for number, rebuilt in enumerate(keys, 1) if rebuilt != key]
    flips = helper.observations(capture) != key_bits(key, helper.bits)[:, None]
    rate, most = float(flips.mean()), int(flips.sum(axis=2).max())
    if arguments.json:
        print_json(
            {"power_ups": len(keys), "wrong": wrong, "flip_rate": rate, "most_wrong_votes": most}
        )
        return int(bool(wrong))
    listed = ", ".join(map(str, wrong[:_MOST_LISTED])) + ", ..." * (len(wrong) > _MOST_LISTED)
    rows = {
        "wrong keys": f"{len(wrong):,} of {len(keys):,} power-ups"
        + f" (from 1: {listed})" * bool(wrong),
        "flips": f"{rate_text(rate, 2)} of the votes",
        "closest vote": f"{most} of {helper.votes} cells wrong",
    }
    print_table(rows.items())
    if rate > _UNRELATED_RATE:
        print("These may be another chip's cells, or be in another order than at enrolment.")
    return int(bool(wrong))
