"""The flags that give other noise than the controller was made for, in `risk` and in `plan`."""

import argparse

from ..model.experiment.file import read_value
from ..model.experiment.noise import Noise
from ..model.risks import Bursts


def add_noise_arguments(group: "argparse._ActionsContainer") -> None:
    group.add_argument(
        "--true-noise",
        metavar="P",
        help="a flip rate, ZERO_TO_ONE:ONE_TO_ZERO if skewed, or a table as in the file: "
        "'{ rates = [...], shares = [...] }'",
    )
    group.add_argument(
        "--bursts",
        nargs=3,
        metavar=("ENTER", "LEAVE", "P"),
        help="the chances that a burst starts and ends at an observation, and the noise in one",
    )


def given_noise(arguments: argparse.Namespace) -> tuple[Noise | None, Bursts | None]:
    """The true noise and the bursts."""
    true_noise = bursts = None
    if arguments.true_noise is not None:
        true_noise = _rates(arguments.true_noise, "--true-noise")
    if arguments.bursts:
        enter, leave, bad = arguments.bursts
        bursts = Bursts(enter, leave, _rates(bad, "--bursts P"))
    return true_noise, bursts


def _rates(text: str, flag: str) -> Noise:
    if text.lstrip().startswith("{"):
        return Noise.from_rates(read_value(text, flag), flag)
    rise, colon, fall = text.partition(":")
    return Noise.from_rates({"zero_to_one": rise, "one_to_zero": fall} if colon else text, flag)
