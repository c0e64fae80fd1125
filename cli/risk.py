"""`tallygate risk`: exact error rates, their budget, and a simulation to check them."""

import argparse
from pathlib import Path
from typing import Any

from ..model import fields
from ..model.errors import InputError, LimitError
from ..model.experiment import Experiment
from ..model.experiment.file import read_value
from ..model.program.controller import Controller
from ..model.program.reference import ReferenceController
from ..model.progress import waiting
from ..model.risks import error_budget, risk, simulate
from ..model.risks.matching import judged
from ..model.risks.routes import QUANTILE
from ..model.risks.true_noise import true_world
from . import risk_json, risk_tables
from .assumptions import assumption_notes
from .experiment_arguments import add_experiment_arguments, add_tolerate_argument, load_experiment
from .noise_arguments import add_noise_arguments, given_noise
from .output import add_output_arguments, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    route = parser.add_argument_group("the route (default: the closed form)")
    either = route.add_mutually_exclusive_group()
    either.add_argument("--push", action="store_true", help="follow the controller's transitions")
    either.add_argument("--rom", type=Path, metavar="FILE", help="follow those of this image")
    noise = parser.add_argument_group("other noise than the controller was made for")
    add_noise_arguments(noise)
    noise.add_argument(
        "--true-decay",
        metavar="P",
        help="every unknown's chance to fall from 1 to 0 after a read, or ZERO_TO_ONE:ONE_TO_ZERO, "
        "or a table as in the file: '{ a = { one_to_zero = ... } }'",
    )
    more = parser.add_argument_group("further figures")
    add_tolerate_argument(more)
    more.add_argument(
        "--retries", type=int, default=0, metavar="N", help="repeat an unsure run up to N times"
    )
    more.add_argument("--majority", action="store_true", help="compare with a thresholded majority")
    more.add_argument("--error-budget", action="store_true", help="each block's part in a loss")
    more.add_argument("--loss", metavar="KEY", help="the budget's loss (default: the first)")
    more.add_argument("--simulate", type=int, metavar="RUNS", help="simulate the noisy system too")
    more.add_argument("--seed", type=int, default=0, help="the simulation's (default 0)")
    more.add_argument(
        "--quantile", default=QUANTILE, metavar="Q", help=f"of a run's length (default {QUANTILE})"
    )
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    wants_budget = arguments.error_budget or arguments.loss is not None
    if wants_budget and (arguments.rom or arguments.bursts or arguments.true_decay):
        raise InputError(
            "--error-budget needs the experiment's own controller and independent noise; "
            "drop it, or drop --rom, --bursts and --true-decay"
        )
    if arguments.retries and (wants_budget or arguments.simulate is not None):
        raise InputError("--retries: --error-budget and --simulate follow one run; drop them")
    if arguments.majority and arguments.bursts:
        raise InputError("--majority is worked out for independent reads; drop --bursts")
    true_noise, bursts = given_noise(arguments)
    given = load_experiment(arguments)
    true_decay = None if arguments.true_decay is None else _decay(arguments.true_decay, given)
    noise: dict[str, Any] = {"true_noise": true_noise, "true_decay": true_decay, "bursts": bursts}
    experiment, controller = _subject(arguments, given)

    notes = []
    if arguments.rom and controller:
        notes = _image_notes(arguments, controller, given, experiment)
    simulation = budget = risks = None
    if wants_budget:
        budget = error_budget(experiment, arguments.loss, true_noise=true_noise)
    try:
        with waiting("exact risks"):
            risks = risk(
                experiment,
                controller,
                quantile=arguments.quantile,
                tolerate=arguments.tolerate,
                retries=arguments.retries,
                **noise,
            )
    except LimitError as error:
        if arguments.simulate is None or arguments.majority:
            raise
        notes.append(f"There are no exact risks: {error}.")
    if arguments.simulate is not None:
        simulation = simulate(
            experiment, controller, runs=arguments.simulate, seed=arguments.seed, **noise
        )
    rivals = None
    if arguments.majority and risks:
        from . import majority  # Late: start-up is most of the default command's time.

        rivals = majority.majority_entries(true_world(experiment, true_noise, true_decay), risks)
    notes += assumption_notes(true_world(experiment, None, true_decay), true_noise, bursts)

    if arguments.json:
        compared = {"majority": rivals} if rivals else {}
        print_json(risk_json.report(risks, budget, simulation) | compared | {"notes": notes})
        return 0
    if risks:
        level = fields.probability(arguments.quantile, "--quantile")
        risk_tables.print_risks(experiment, risks, level)
    if risks and rivals:
        majority.print_majorities(rivals, risks)
    if budget:
        risk_tables.print_budget(experiment, budget)
    if simulation:
        risk_tables.print_simulation(simulation, risks)
    print("", *notes, sep="\n")
    return 0


def _image_notes(
    arguments: argparse.Namespace, image: Controller, given: Experiment, judged: Experiment
) -> list[str]:
    """How the image differs from the given experiment. `judged` has the image's own schedule."""
    from .image_check import image_warning  # Late: start-up is most of the default command's time.

    notes = []
    if judged.schedule != given.schedule:
        repeats = ", ".join(str(block.repeats) for block in judged.schedule)
        notes.append(f"The image has a schedule of its own, with repeats {repeats}.")
    if arguments.interface != "joint":  # The image may have the diagnoses that the flag dropped.
        whole = load_experiment(argparse.Namespace(**vars(arguments) | {"interface": "joint"}))
        judged = whole.replace(schedule=judged.schedule)
    if warning := image_warning(arguments.rom, image, judged):
        notes.append(f"{warning}.")
    return notes


def _decay(text: str, experiment: Experiment) -> Any:
    if text.lstrip().startswith("{"):
        return read_value(text, "--true-decay")
    rise, _, fall = text.rpartition(":")
    return {name: {"zero_to_one": rise or 0, "one_to_zero": fall} for name in experiment.unknowns}


def _subject(
    arguments: argparse.Namespace, experiment: Experiment
) -> tuple[Experiment, Controller | None]:
    if not arguments.rom:
        return experiment, ReferenceController(experiment) if arguments.push else None
    from ..rom import RomImage  # Late: start-up is most of the default command's time.

    controller = RomImage.load(arguments.rom).controller()
    try:
        return judged(experiment, controller)
    except InputError as error:
        raise InputError(f"{arguments.rom}: {error}") from None
