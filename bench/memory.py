"""CPU time of `memory` against the targets. `--cudd PYTHON` names an interpreter that has `dd`."""

import argparse
import json
import subprocess
from functools import partial
from pathlib import Path

from large_experiments import checked_pairs, each, example, parity_experiment
from stopwatch import Job, print_timings

from tallygate.model import Experiment, ReferenceController, paper_experiment
from tallygate.model.widths import certificate_fault, certify, memory, refined_widths

REPEATS = 51


def widths(of: Experiment) -> object:
    return memory(of).widths


def certified(of: Experiment) -> object:
    return certificate_fault(ReferenceController(of), certify(of))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudd", metavar="PYTHON")
    cudd = parser.parse_args().cudd

    long_run = paper_experiment(REPEATS, REPEATS)
    jobs: list[tuple[str, Job, float | None]] = [
        ("refinement, n = r = 51", lambda: refined_widths(ReferenceController(long_run)), 0.15),
        ("certificate and check, n = r = 51", partial(certified, long_run), None),
        ("formula, n = r = 100,001", partial(widths, paper_experiment(100_001, 100_001)), None),
        ("formula, XOR PUF", partial(widths, example("xor_puf")), None),
    ]
    for size in (128, 1280):
        shapes = {"in checked pairs": checked_pairs(size), "all read twice": [*each(size)] * 2}
        for shape, reads in shapes.items():
            experiment = parity_experiment(reads, each(size), {"repeats": 3})
            jobs.append((f"{size:,} unknowns, {shape}", partial(widths, experiment), None))
    others = []
    if cudd:
        script = Path(__file__).with_name("memory_cudd.py")
        found = json.loads(subprocess.check_output([cudd, script, str(REPEATS)]))
        if found["widths"] != widths(long_run):
            raise SystemExit("CUDD gives other widths")
        others = [("CUDD: the diagram", found["built"]), ("CUDD: and its widths", found["counted"])]
    print_timings(jobs, others)


if __name__ == "__main__":
    main()
