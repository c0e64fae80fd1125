"""`tallygate memory`: the least numbers of states, checks of them, and the loss with fewer."""

import argparse
from pathlib import Path
from typing import Any

from ..model.errors import InputError
from ..model.experiment import Experiment
from ..model.program.layers import check_listable
from ..model.program.reference import ReferenceController
from ..model.progress import waiting
from ..model.widths import Certificate, Memory, certificate_fault, certify, refined_widths
from .experiment_arguments import add_experiment_arguments, load_experiment
from .figures import check_plot, save_plot
from .memory_report import VOTE_HEADERS, memory_json, summary_rows, vote_rows, width_plot
from .output import add_output_arguments, print_json, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    parser.add_argument("--widths", action="store_true", help="list the states at every time")
    parser.add_argument(
        "--curve", action="store_true", help="search for the least loss with each number of states"
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the widths or the curve: .svg, .png or .pdf"
    )
    parser.add_argument(
        "--refine", action="store_true", help="confirm them by listing and refining all states"
    )
    proof = parser.add_mutually_exclusive_group()
    proof.add_argument(
        "--certificate", type=Path, metavar="FILE", help="write a proof of the peak's lower bound"
    )
    proof.add_argument("--check-certificate", type=Path, metavar="FILE", help="check such a proof")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.certificate and arguments.certificate.suffix.lower() == ".toml":
        raise InputError(
            f"--certificate {arguments.certificate}: that is where the proof would be written; "
            "give the experiment first, then --certificate FILE.json"
        )
    experiment = load_experiment(arguments)
    if arguments.curve:
        return _run_curve(arguments, experiment)
    with waiting("counting states"):
        controller = ReferenceController(experiment)
        least = Memory(controller.program)
    if least.no_widths and (arguments.widths or arguments.plot or arguments.refine):
        raise InputError(f"{least.no_widths}; drop --widths, --plot and --refine")

    checks: dict[str, Any] = {}
    notes = [f"No widths: {least.no_widths}."] if least.no_widths else []
    if controller.program.is_capped:
        notes.append(
            f"These are the decisions of the best controller found within state_bits = "
            f"{experiment.state_bits}; --curve shows what other caps give."
        )
    passed = True
    if arguments.refine:
        check_listable(least.peak_states, sum(least.widths or ()))
        passed = checks["refinement_agrees"] = refined_widths(controller) == least.widths
        notes.append(f"Refinement gives {'the same' if passed else 'OTHER'} widths.")
    certificate = None
    if arguments.certificate or arguments.check_certificate:
        path = arguments.check_certificate
        certificate = Certificate.load(path) if path else certify(controller.program)
        fault = certificate_fault(controller, certificate)
        states, time = len(certificate.prefixes), certificate.time
        checks["certificate"] = {"holds": not fault, "states": states, "time": time, "fault": fault}
        claim = f"holds: these decisions need at least {states:,} states at time {time:,}"
        notes.append(f"The certificate {f'FAILS: {fault}' if fault else claim}.")
        passed &= not fault
    if arguments.plot:
        save_plot(width_plot(least), arguments.plot)
    if certificate and arguments.certificate and passed:
        certificate.save(arguments.certificate)

    if arguments.json:
        print_json(memory_json(least) | checks)
    else:
        _print_report(least, arguments.widths, notes)
    return int(not passed)


def _run_curve(arguments: argparse.Namespace, experiment: Experiment) -> int:
    # Late: start-up is most of the default command's time.
    from ..model.widths.curve import memory_curve
    from .memory_curve import curve_json, curve_plot, print_curve

    if arguments.widths or arguments.refine or arguments.certificate or arguments.check_certificate:
        raise InputError(
            "--curve is about many controllers, and --widths, --refine and certificates about "
            "one; give them apart"
        )
    if arguments.plot:
        check_plot(arguments.plot)
    curve = memory_curve(experiment)
    if arguments.plot:
        save_plot(curve_plot(curve), arguments.plot)
    if arguments.json:
        print_json({"curve": curve_json(curve)})
    else:
        print_curve(curve)
    return 0


def _print_report(least: Memory, with_widths: bool, notes: list[str]) -> None:
    print_table(summary_rows(least))
    if votes := vote_rows(least):
        print("\nA vote on its own takes fewer states to decide than to give its posterior:")
        print_table(votes, VOTE_HEADERS)
    if with_widths:
        print("\ntime\tstates")
        print("\n".join(f"{time}\t{width}" for time, width in enumerate(least.widths or ())))
    if notes:
        print("", *notes, sep="\n")
