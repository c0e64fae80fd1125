"""`tallygate sim`."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from ..hdl.options import CoreOptions
from ..model.errors import InputError
from ..model.experiment import Experiment
from ..model.program.reference import ReferenceController
from ..sim.bench.coverage import EXHAUSTIVE_CYCLES, SAMPLE_CYCLES
from ..sim.bench.runner import CompileError, StoppedError
from ..sim.equivalence import Simulation, simulate, simulate_transcripts
from ..sim.own_bench import simulate_bench
from .capture_arguments import add_capture_arguments, given_layout_flag, load_runs
from .checked_core import CheckedCore, add_source_arguments, choose_core
from .core_arguments import add_core_arguments, core_options
from .experiment_arguments import add_experiment_arguments, load_experiment
from .output import add_output_arguments, print_json
from .output_folder import write_outputs


class _Verdict(NamedTuple):
    passed: bool
    summary: str
    json_keys: dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    add_core_arguments(parser)
    add_source_arguments(parser, "simulate")
    parser.add_argument(
        "--bench",
        type=Path,
        metavar="FILE.py",
        help="run your own cocotb tests on the core, in place of the comparison",
    )
    parser.add_argument(
        "--cycles",
        type=int,
        metavar="N",
        help="cover every transition if about N clocks do, else sample N "
        f"(default: {EXHAUSTIVE_CYCLES:,} to cover, {SAMPLE_CYCLES:,} to sample)",
    )
    add_capture_arguments(parser, required=False)
    parser.add_argument("--query", metavar="CONTEXT", help="with --capture (default: every query)")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--waves", action="store_true", help="write DIR/NAME.vcd")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    _check_flags(arguments)
    experiment, options = load_experiment(arguments), core_options(arguments)
    module = options.module_name(experiment)
    core = choose_core(arguments, experiment, options)
    check, waves = _run_bench if arguments.bench else _compare, None
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, f"{module}.vcd") if arguments.waves else None
        try:
            verdict = check(experiment, options, arguments, **_subject(core, draft))
        except CompileError as error:
            raise core.refusal(
                f"it must hold the {core.language.unit} {module} (see --name) with this "
                f"experiment's ports; {error}"
            ) from None
        except StoppedError as error:
            raise core.refusal(error) from None
        if draft and draft.exists():
            (waves,) = write_outputs(arguments, {draft.name: draft.read_bytes()})
    if arguments.json:
        report = {"passed": verdict.passed, **verdict.json_keys, "waves": waves and str(waves)}
        print_json(report | core.json_keys())
    else:
        print(f"{verdict.summary}\nchecked: {core.description}")
        if waves:
            print(f"wrote {waves}")
    return 0 if verdict.passed else 1


def _subject(core: CheckedCore, waves: Path | None) -> dict[str, Any]:
    """The keywords that tell every kind of simulation which text to run."""
    source = None
    if core.source is not None:
        loaded = {name: content.decode(errors="replace") for name, content in core.files.items()}
        source = {str(core.path): core.source, **loaded}
    return {"source": source, "waves": waves, "language": core.language.name}


def _check_flags(arguments: argparse.Namespace) -> None:
    """Refuse a flag that the chosen kind of simulation would ignore."""
    layout_flag = given_layout_flag(arguments)
    if arguments.bench:
        names = ("cycles", "capture", "query")
        given = [f"--{name}" for name in names if getattr(arguments, name) is not None]
        if flag := next(iter(given), layout_flag):
            raise InputError(f"{flag}: a bench of your own chooses its inputs; drop one of them")
    elif arguments.capture:
        if arguments.cycles is not None:
            raise InputError("--cycles: a capture sets the length itself; give one or the other")
    elif layout_flag:
        raise InputError(f"{layout_flag}: it says how to read a capture; give --capture too")
    elif arguments.query is not None:
        raise InputError("--query: without --capture every query is asked; give both, or neither")


def _run_bench(
    experiment: Experiment, options: CoreOptions, arguments: argparse.Namespace, **subject: Any
) -> _Verdict:
    echo = sys.stderr if arguments.json else sys.stdout
    result = simulate_bench(
        experiment, arguments.bench, options, seed=arguments.seed, echo=echo, **subject
    )
    tests = f"{_many(result.tests, 'test')} of {arguments.bench}"
    if result.passed:
        summary = f"passed: {tests}"
    elif result.failures:
        summary = "\n  ".join([f"FAILED: {len(result.failures)} of {tests}", *result.failures])
    else:
        summary = f"FAILED: no test of {arguments.bench} ran; the log above says why"
    return _Verdict(result.passed, summary, {"tests": result.tests, "failures": result.failures})


def _compare(
    experiment: Experiment, options: CoreOptions, arguments: argparse.Namespace, **subject: Any
) -> _Verdict:
    if arguments.capture:
        runs = _read_transcripts(arguments, experiment)
        result = simulate_transcripts(experiment, runs, options, query=arguments.query, **subject)
    else:
        seed, cycles = arguments.seed, arguments.cycles
        result = simulate(experiment, options, seed=seed, cycles=cycles, **subject)
    summary = _summary(options.module_name(experiment), result, arguments)
    return _Verdict(result.passed, summary, asdict(result))


def _read_transcripts(arguments: argparse.Namespace, experiment: Experiment) -> list[bytes]:
    capture = load_runs(arguments, experiment)
    controller = ReferenceController(experiment)
    # This refuses, by its number, a line that does not end where its run does.
    capture.replay(controller, None, np.zeros((len(capture.lines), controller.shape.guesses)))
    rows = zip(capture.observations, capture.lengths.tolist(), strict=True)
    return [row[:length].tobytes() for row, length in rows]


def _summary(module: str, result: Simulation, arguments: argparse.Namespace) -> str:
    if result.mismatch:
        return f"FAILED: {module} differs from the reference\n  {result.mismatch}"
    compared = "ports and registers" if result.registers_compared else "ports"
    counts = f"{_many(result.transitions, 'transition')} and {_many(result.readouts, 'readout')}"
    if result.exhaustive:
        coverage = f"covered all {counts}"
    elif arguments.capture:
        coverage = f"{arguments.capture} covers {counts}"
    else:
        coverage = f"a sample (seed {arguments.seed}) of {counts}; `prove` covers them all"
    return (
        f"passed: {module} equals the reference at its {compared} on {result.cycles:,} clocks "
        f"in {_many(result.runs, 'run')}\n{coverage}"
    )


def _many(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
