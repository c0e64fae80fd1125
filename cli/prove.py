"""`tallygate prove`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from ..hdl.flow.netlist import SourceError
from ..hdl.proof import Proof, prove
from ..hdl.proof.prover import TIMEOUT_SECONDS
from ..model.errors import InputError
from .checked_core import add_source_arguments, choose_core
from .core_arguments import add_core_arguments, core_options
from .experiment_arguments import add_experiment_arguments, load_experiment
from .messages import with_flags
from .output import add_output_arguments, print_json
from .output_folder import write_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    add_core_arguments(parser)
    add_source_arguments(parser, "prove")
    parser.add_argument(
        "--netlist", action="store_true", help="also prove the iCE40 netlist after synthesis"
    )
    parser.add_argument(
        "--synthesis-flags",
        default="",
        metavar="FLAGS",
        help="as `synth` named them, say --synthesis-flags=-nodffe; implies --netlist",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=TIMEOUT_SECONDS,
        metavar="SECONDS",
        help=f"then the answer is unknown (default: {TIMEOUT_SECONDS})",
    )
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    experiment, options = load_experiment(arguments), core_options(arguments)
    module = options.module_name(experiment)
    core = choose_core(arguments, experiment, options)
    try:
        proof = prove(
            experiment,
            options,
            source=core.source,
            files=core.files,
            netlist=arguments.netlist or bool(arguments.synthesis_flags),
            synthesis_flags=arguments.synthesis_flags,
            timeout=arguments.timeout,
            language=core.language.name,
        )
    except SourceError as error:
        raise core.refusal(error) from None
    if proof.reason:
        proof = replace(proof, reason=with_flags(proof.reason, arguments))
    written = _write_counterexample(arguments, module, proof)
    if arguments.json:
        keys = ("proved", "verdict", "claims", "reason", "counterexample")
        waves = str(written[1]) if written else None
        print_json({key: getattr(proof, key) for key in keys} | {"waves": waves} | core.json_keys())
    else:
        print(f"{_summary(module, proof)}\nchecked: {core.description}")
        if written:
            print(f"wrote {written[0]} and {written[1]}")
    return 0 if proof.proved else 1


def _write_counterexample(arguments: argparse.Namespace, module: str, proof: Proof) -> list[Path]:
    """Write the capture and the waveform. If they cannot be written, the verdict still stands."""
    if not proof.waveform:
        return []
    stem = f"{module}_counterexample"
    files = {f"{stem}.txt": f"{proof.counterexample}\n", f"{stem}.vcd": proof.waveform}
    try:
        return write_outputs(arguments, files)
    except InputError as error:
        print(f"tallygate: no counterexample is saved: {error}", file=sys.stderr)
        return []


def _summary(module: str, proof: Proof) -> str:
    if proof.proved:
        return "\n  ".join([f"proved: {module}", *proof.claims])
    lines = [f"{proof.verdict.upper()}: {module}", str(proof.reason)]
    if transcript := proof.counterexample:
        lines.append(f"transcript: {transcript[:200]}{'...' * (len(transcript) > 200)}")
    return "\n  ".join(lines + [f"proved so far: {claim}" for claim in proof.claims])
