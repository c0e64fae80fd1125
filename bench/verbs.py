"""Every verb as a command and as its Python function, on a usual and a tenfold input.

docs/figures.md has the method.
"""

import argparse
import os
import shutil
from fnmatch import filter as matching
from tempfile import TemporaryDirectory

from stopwatch import against, time_call, time_command
from verb_cases import CASES, Case

from tallygate.cli.output import print_table
from tallygate.hdl import verilog_files
from tallygate.model import paper_experiment
from tallygate.model.progress import progress


def row(name: str, case: Case, runs: int) -> list[object]:
    shutil.rmtree("build", ignore_errors=True)  # Else `prove` would check an earlier case's core.
    whole = time_command(case.words, runs=1 if name == "init" else runs)  # It never overwrites.
    cells: list[object] = [name, case.size, f"{whole.seconds:.2f}", whole.mib]
    call = case.call and time_call(case.call, runs)
    cells += [f"{call.seconds:.3f}", call.mib] if call else ["", ""]
    return [*cells, against(whole.seconds, case.target)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"jobs: {', '.join(CASES)}")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="or a pattern, such as 'risk*'")
    parser.add_argument("--once", action="store_true", help="repeat no run, however short")
    arguments = parser.parse_args()
    names = []
    for pattern in arguments.jobs or ["*"]:
        names += matching(CASES, pattern) or parser.error(f"no such job: {pattern}")
    runs = 1 if arguments.once else 3
    verilog_files(paper_experiment())  # Yosys is compiled at its first use.
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = [row(name, case, runs) for name in progress(names, "jobs") for case in CASES[name]]
    print_table(rows, ("job", "input", "command, s", "MiB", "function, s", "MiB added", "target"))


if __name__ == "__main__":
    main()
