"""The entry point. Each verb is a module here with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..model.errors import TallygateError
from ..model.machine import memory_limit
from .messages import error_message
from .surroundings import Terminated, ending_in_order, escape_what_cannot_be_printed

VERBS = {
    "init": "write a commented starter experiment",
    "check": "say whether the schedule determines the targets",
    "verilog": "write a core as Verilog",
    "vhdl": "write a core as VHDL",
    "c": "write the controller as a C header",
    "rom": "write the dense ROM image, or its tables as memory files",
    "run": "replay captured transcripts",
    "fit": "fit the noise to a capture, and write the experiment",
    "sim": "simulate the emitted Verilog or VHDL against the reference",
    "prove": "prove the emitted Verilog or VHDL equal to the reference",
    "testbench": "write a self-checking Verilog test bench that detects stuck-at faults",
    "synth": "synthesize, place and route a core",
    "risk": "give the exact error rates",
    "memory": "give the least numbers of states",
    "plan": "choose the best repeats",
    "witness": "find the cheapest experiment that tells candidates apart",
    "report": "write the datasheet",
    "moments": "estimate the mean activations of a deep ReLU network",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one verb. Status is 0, or 1 if a check failed, or 2 for bad input or a missing tool."""
    escape_what_cannot_be_printed()
    try:
        with ending_in_order():
            return _run(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt as stop:
        print("tallygate: interrupted", file=sys.stderr)
        return stop.status if isinstance(stop, Terminated) else 130
    except (MemoryError, ImportError, RuntimeError, SystemError) as error:
        # Under a limit on memory, loading a library or starting a thread fails in these ways too.
        if not (limit := memory_limit()) and not isinstance(error, MemoryError):
            raise
        mend = f"{limit}; raise that limit" if limit else "try a smaller input"
        print(f"tallygate: error: out of memory; {mend}", file=sys.stderr)
        return 2


def _run(words: list[str]) -> int:
    if words[:1] != ["moments"]:  # No other verb gains from BLAS threads, which are slow to start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parser = argparse.ArgumentParser(
        prog="tallygate",
        description="Generate the smallest controller that decides hidden bits from noisy probes.",
    )
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    for verb, summary in VERBS.items():
        subparser = verbs.add_parser(verb, help=summary, description=summary, allow_abbrev=False)
        # Only the chosen verb is imported: start-up is most of a small job's time.
        if words[:1] == [verb]:
            module = import_module(f".{verb}", __package__)
            module.add_arguments(subparser)
    arguments = parser.parse_args(words)
    sys.set_int_max_str_digits(0)  # Exact counts and risks run to many thousands of digits.
    try:
        status: int = module.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TallygateError, OSError) as error:
        print(f"tallygate: error: {error_message(error, arguments)}", file=sys.stderr)
        return 2
    return status
