"""CPU time of `memory` against the targets. `--cudd PYTHON` names an interpreter that has `dd`."""

import argparse
import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from plan_experiments import EXAMPLES, checked_pairs, command, each, experiment, timed_row

from tallygate.cli.output import print_table
from tallygate.model import Experiment, ReferenceController, paper_experiment
from tallygate.model.widths import certificate_fault, certify, memory, refined_widths


def widths(of: Experiment) -> object:
    return memory(of).widths


def certified(of: Experiment) -> object:
    return certificate_fault(ReferenceController(of), certify(of))


def cases() -> list[tuple[str, Callable[[], object], float | None]]:
    long_run, puf = paper_experiment(51, 51), Experiment.load(EXAMPLES / "xor_puf.toml")
    jobs: list[tuple[str, Callable[[], object], float | None]] = [
        ("refinement, n = r = 51", lambda: refined_widths(ReferenceController(long_run)), 0.15),
        ("formula, n = r = 51", partial(widths, long_run), None),
        ("formula, n = r = 100,001", partial(widths, paper_experiment(100_001, 100_001)), None),
        ("formula, XOR PUF", partial(widths, puf), 3),
        ("certificate and check, n = r = 51", partial(certified, long_run), None),
        ("whole command, by default", partial(command, "memory"), 0.3),
        ("whole command, XOR PUF", partial(command, "memory", str(EXAMPLES / "xor_puf.toml")), 3),
    ]
    for size in (128, 1280):
        pairs = checked_pairs(size)
        shapes = {
            "51 votes each": experiment(each(size), each(size), ["0.15"], 51),
            "in checked pairs": experiment(pairs, pairs, ["0.15"], 3),
            "all read, then all again": experiment([*each(size)] * 2, each(size), ["0.15"], 3),
        }
        jobs += [
            (f"{size} unknowns, {key}", partial(widths, one), 5) for key, one in shapes.items()
        ]
    return jobs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudd", metavar="PYTHON")
    other = parser.parse_args().cudd
    rows = [timed_row(*case) for case in cases()]
    if other:
        script = Path(__file__).with_name("memory_cudd.py")
        found = json.loads(subprocess.check_output([other, script, "51"]))
        if found["widths"] != widths(paper_experiment(51, 51)):
            raise SystemExit("CUDD gives other widths")
        rows.append(["CUDD, n = r = 51: the diagram", f"{found['built']:.3f}", "", ""])
        rows.append(["CUDD, with its widths", f"{found['counted']:.3f}", "", "the same widths"])
    print_table(rows, ("job", "CPU seconds", "target", ""))


if __name__ == "__main__":
    main()
