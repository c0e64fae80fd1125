"""The entry point."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..model.errors import TallygateError
from ..model.machine import memory_limit
from .messages import error_message
from .surroundings import (
    Terminated,
    collect_garbage_seldom,
    ending_in_order,
    escape_what_cannot_be_printed,
)
from .verbs import VERBS, not_a_verb, overview


def main(argv: Sequence[str] | None = None) -> int:
    """Run one verb. Status is 0, or 1 if a check failed, or 2 for bad input or a missing tool."""
    escape_what_cannot_be_printed()
    if argv is None:  # The process is ours, and not a calling program's.
        collect_garbage_seldom()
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
    verb, *rest = words or ["--help"]
    if verb in ("-h", "--help", "help"):
        print(overview())
        return 0 if words else 2
    if verb == "--version":
        from importlib.metadata import version  # Late, since it is slow to import.

        print(f"tallygate {version('tallygate')}")
        return 0
    if verb not in VERBS:
        print(f"tallygate: error: {not_a_verb(verb)}", file=sys.stderr)
        return 2
    if verb != "moments":  # No other verb gains from BLAS threads, which are slow to start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports are late, and only the chosen verb has any: start-up is most of a small job's time.
    from .finished import Finished
    from .next_step import print_next_step

    module = import_module(f".{verb}", __package__)
    parser = argparse.ArgumentParser(
        prog=f"tallygate {verb}", description=VERBS[verb], allow_abbrev=False
    )
    module.add_arguments(parser)
    arguments = parser.parse_args(rest)
    sys.set_int_max_str_digits(0)  # Exact counts and risks run to many thousands of digits.
    try:
        status: int = module.run(arguments)
        sys.stdout.flush()
        print_next_step(Finished(words, parser, arguments), status)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TallygateError, OSError) as error:
        print(f"tallygate: error: {error_message(error, arguments)}", file=sys.stderr)
        return 2
    return status
