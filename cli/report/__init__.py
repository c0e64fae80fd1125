"""`tallygate report`: the datasheet, as one HTML page that needs no other file."""

import argparse
from importlib.resources import files

from ...hdl.flow.synthesis import TARGETS
from ...model.capture import Capture
from ...model.errors import InputError, import_extra
from ...model.experiment import Experiment
from ...model.fitting import Fit
from ..capture_arguments import given_layout_flag
from ..core_arguments import add_core_arguments, core_options, experiment_words
from ..experiment_arguments import add_experiment_arguments, add_tolerate_argument, load_experiment
from ..fit import add_fit_arguments, fit_capture, load_for_fit
from ..output import add_output_arguments, print_json
from ..output_folder import write_outputs
from .datasheet import Datasheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    add_core_arguments(parser)
    add_tolerate_argument(parser)
    add_fit_arguments(parser, required=False)
    more = parser.add_argument_group("slower sections")
    more.add_argument("--prove", action="store_true", help="prove the core, and give the result")
    more.add_argument("--synth", action="store_true", help="give cells and clock rate")
    more.add_argument("--target", choices=TARGETS, help="implies --synth")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    jinja = import_extra("jinja2", "plot")
    import_extra("matplotlib", "plot")
    experiment, options = load_experiment(arguments), core_options(arguments)
    fitted = _fit(arguments, experiment)
    sheet = Datasheet(experiment, options, experiment_words(arguments), arguments.tolerate, fitted)
    if arguments.prove:
        sheet.add_proof()
    if arguments.synth or arguments.target:
        sheet.add_synthesis(arguments.target)

    template = files(__name__).joinpath("datasheet.html.jinja").read_text(encoding="utf-8")
    environment = jinja.Environment(
        autoescape=True, undefined=jinja.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(template).render(sheet=sheet) + "\n"
    (path,) = write_outputs(arguments, {f"{sheet.module}.html": page})
    if arguments.json:
        print_json({"file": str(path), "sections": [one.title for one in sheet.sections]})
    else:
        print(f"wrote {path}")
    return 0


def _fit(arguments: argparse.Namespace, experiment: Experiment) -> tuple[Fit, Capture] | None:
    if arguments.capture:
        return fit_capture(arguments, experiment, load_for_fit(arguments, experiment))
    if flag := given_layout_flag(arguments):
        raise InputError(f"{flag}: it is about a capture; give --capture too")
    return None
