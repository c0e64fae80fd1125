"""`tallygate run`: the decisions for captured transcripts."""

import argparse
import re
import sys
from pathlib import Path

import numpy as np

from ..model import fields
from ..model.arrays import Integers
from ..model.capture import Capture
from ..model.errors import InputError
from ..model.experiment import MAX_CHANNELS, Experiment
from ..model.gf2 import Bits
from ..model.program.controller import Shape
from ..model.program.reference import ReferenceController
from .capture_arguments import add_capture_arguments, load_capture, load_runs
from .experiment_arguments import add_experiment_arguments, load_experiment
from .output import add_output_arguments
from .run_blocks import report_noise
from .run_decisions import print_decisions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    add_capture_arguments(parser)
    add = parser.add_argument
    add("--query", metavar="CONTEXT", help="where to predict; without it, diagnoses alone")
    add("--rom", type=Path, metavar="FILE", help="run this image; it needs no experiment")
    add("--blocks", action="store_true", help="print only each block's disagreement rate")
    add("--trim", action="store_true", help="a row may go on after its run has ended")
    add("--truth", type=Path, metavar="FILE", help="count errors against these true values")
    add("--majority", action="store_true", help="with --truth, score a thresholded majority too")
    guessing = parser.add_mutually_exclusive_group().add_argument
    guessing("--seed", type=int, default=0, help="of the fresh bits that guess (default 0)")
    guessing("--random-bits", metavar="BITS", help="one bit a guessed unknown, for every run")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    described = any(vars(arguments)[key] is not None for key in ("experiment", "n", "r", "noise"))
    experiment = load_experiment(arguments) if described or not arguments.rom else None
    _check_scoring(arguments, experiment)
    if arguments.rom:
        capture, decisions = _run_image(arguments, experiment)
        ends = None
    else:
        assert experiment
        whole, capture, decisions, ends = _run_reference(arguments, experiment)

    if experiment and arguments.truth:
        from .run_scores import report_scores  # Late: only --truth needs the risks.

        report_scores(arguments, experiment, whole, capture.lengths.mean(), decisions["diagnosis"])
    elif not arguments.blocks:
        print_decisions(capture, decisions, as_json=arguments.json)
    if experiment:
        report_noise(
            experiment, capture, ends, blocks_only=arguments.blocks, as_json=arguments.json
        )
    return 0


def _check_scoring(arguments: argparse.Namespace, experiment: Experiment | None) -> None:
    if arguments.rom and (arguments.truth or arguments.trim):
        raise InputError("--truth and --trim use the experiment's own controller; drop --rom")
    if arguments.majority and not arguments.truth:
        raise InputError("--majority counts errors, so give --truth too")
    if arguments.truth and (arguments.blocks or arguments.query is not None):
        raise InputError("--truth prints the errors of the diagnoses; drop --blocks and --query")
    if arguments.truth and experiment and not experiment.diagnoses:
        raise InputError("--truth counts wrong diagnoses, and the experiment has none")


def _run_reference(
    arguments: argparse.Namespace, experiment: Experiment
) -> tuple[Capture, Capture, dict[str, Bits], Integers]:
    """The rows as they were recorded, the runs in them, their decisions and their ends."""
    reference = ReferenceController(experiment)
    reference.program.response_outputs(arguments.query)
    _check_arguments(arguments, reference.shape)
    whole = load_runs(arguments, experiment, any_length=arguments.trim)
    capture = whole.trimmed(reference) if arguments.trim else whole
    shape = (len(capture.lines), reference.shape.guesses)
    if arguments.random_bits or not shape[1]:
        random = np.broadcast_to(np.array(list(arguments.random_bits or ""), np.uint8), shape)
    else:
        random = np.random.default_rng(arguments.seed).integers(0, 2, shape, np.uint8)
    response, diagnosis, ends = capture.replay(reference, arguments.query, random)
    decisions = {"response": response, "diagnosis": diagnosis}
    return whole, capture, decisions | ({"random_bits": random} if shape[1] else {}), ends


def _run_image(
    arguments: argparse.Namespace, experiment: Experiment | None
) -> tuple[Capture, dict[str, Bits]]:
    from ..rom import RomImage  # Late: only --rom needs these.
    from .image_check import image_warning

    image = RomImage.load(arguments.rom)
    controller = image.controller()
    if experiment and experiment.levels > 2:
        raise InputError(
            f"{arguments.rom}: an image reads bits, and {experiment.name} has "
            f"{experiment.levels} levels; give the experiment that it was made from, or none"
        )
    if experiment and not image.follows_schedule(experiment):
        raise InputError(
            f"{arguments.rom}: its probes are not the schedule of {experiment.name}; "
            "give the experiment that it was made from, or none"
        )
    if arguments.blocks and not experiment:
        raise InputError("--blocks: an image has no blocks and no noise; give its experiment too")
    diagnoses = controller.shape.diagnoses if arguments.interface == "joint" else 0
    controller.readout_many(np.zeros(0, np.int64), arguments.query)  # A bad query fails early.
    _check_arguments(arguments, controller.shape._replace(diagnoses=diagnoses))
    channels = 1 if arguments.channels is None else arguments.channels
    channels = experiment.channels if experiment else channels
    fields.count(channels, "--channels", MAX_CHANNELS)
    if not arguments.raw:
        capture = load_capture(arguments, image.layout.length, channels)
    elif experiment:
        capture = load_runs(arguments, experiment)
    else:
        raise InputError("--raw: an image has no cuts; give its experiment too")
    if experiment and (warning := image_warning(arguments.rom, controller, experiment)):
        print(f"tallygate: warning: {warning}", file=sys.stderr)
    terminal = controller.terminal_states(capture.observations)
    response, diagnosis = controller.readout_many(terminal, arguments.query)
    return capture, {"response": response, "diagnosis": diagnosis[:, :diagnoses]}


def _check_arguments(arguments: argparse.Namespace, shape: Shape) -> None:
    if arguments.query is None and not shape.diagnoses and not arguments.blocks:
        raise InputError("--query: there are no diagnoses, so give a context to predict at")
    if arguments.seed < 0:
        raise InputError(f"--seed: give 0 or more, not {arguments.seed}")
    bits = arguments.random_bits
    if bits is not None and not re.fullmatch(f"[01]{{{shape.guesses}}}", bits):
        raise InputError(
            f"--random-bits: give one 0 or 1 for each guessed unknown ({shape.guesses} here), "
            f"not {fields.show(bits)}"
        )
