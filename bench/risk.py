"""Times `risk` against its targets, in CPU seconds, and against Storm's exact mode.

Storm is under the GPL and no dependency. To compare, install stormpy in an environment of its own
and name that interpreter: `python bench/risk.py --storm OTHER/bin/python`.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

from tallygate.cli.output import print_table
from tallygate.model import Experiment, ReferenceController, paper_experiment
from tallygate.model.risks import Bursts, error_budget, risk, simulate
from tallygate.model.risks.block_errors import at_least

EXAMPLES = Path(__file__).parents[1] / "examples"
REPEATS = 51

# The paper's controller under the all-zero mechanism, and the chance that any decision is wrong.
STORM_MODEL = f"""dtmc
formula ones = min(count + 1, {REPEATS // 2 + 1});
module controller
  block : [0..8]; seen : [0..{REPEATS}]; count : [0..{REPEATS}]; kept : [0..255];
  [] block < 8 & seen < {REPEATS} ->
       1/5 : (count' = ones) & (seen' = seen + 1) + 4/5 : (seen' = seen + 1);
  [] block < 8 & seen = {REPEATS} -> (block' = block + 1) & (seen' = 0) & (count' = 0)
       & (kept' = 2 * kept + (count > {REPEATS // 2} ? 1 : 0));
  [] block = 8 -> true;
endmodule
"""
STORM_SCRIPT = """
import sys, time, stormpy
start = time.process_time()
program = stormpy.parse_prism_program(sys.argv[1])
properties = stormpy.parse_properties("P=? [F block = 8 & kept > 0]", program)
model = stormpy.build_model[stormpy.Rational](program, properties)
result = stormpy.model_checking(model, properties[0], only_initial_states=True)
print(time.process_time() - start, result[model.initial_states[0]])
"""


def seconds(job: Callable[[], object]) -> float:
    """The least of three runs, or of one if it is slow. Child processes count."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        at_least.cache_clear()
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def command(*words: str | Path) -> None:
    program = Path(sys.executable).with_name("tallygate")
    subprocess.run([program, "risk", *words], check=True, stdout=subprocess.DEVNULL)


def chained_key(size: int) -> Experiment:
    """Skewed cells with uneven repeats, where each diagnosis is the XOR of two neighbours."""
    cells = [f"cell{index}" for index in range(size)]
    return Experiment(
        name="key",
        unknowns=cells,
        ports=cells,
        system={"0": cells},
        noise={"zero_to_one": "0.08", "one_to_zero": "0.17"},
        schedule=[{"port": cell, "repeats": 21 + at % 13} for at, cell in enumerate(cells)],
        diagnoses=[f"{cells[at]} ^ {cells[at + 1]}" for at in range(size - 1)],
    )


def storm_seconds(python: str, expected: Fraction) -> float:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "controller.pm")
        model.write_text(STORM_MODEL)
        shown = subprocess.check_output([python, "-c", STORM_SCRIPT, model], text=True)
    taken, answer = shown.splitlines()[-1].split()[:2]
    if Fraction(answer) != expected:
        sys.exit("Storm's risk differs from ours")
    return float(taken)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--storm", metavar="PYTHON", help="an interpreter that has stormpy")
    storm = parser.parse_args().storm

    pushed, huge = paper_experiment(REPEATS, REPEATS), paper_experiment(100_001, 100_001)
    puf = Experiment.load(EXAMPLES / "xor_puf.toml")
    small, large = chained_key(128), chained_key(1280)
    jobs: list[tuple[str, Callable[[], object], str]] = [
        ("push, n = r = 51", lambda: risk(pushed, ReferenceController(pushed)), "0.2"),
        ("closed form, n = r = 100,001", lambda: risk(huge), "1"),
        ("the default command", command, "0.3"),
        ("the command, XOR PUF", lambda: command(EXAMPLES / "xor_puf.toml"), "seconds"),
        ("XOR PUF under bursts", lambda: risk(puf, bursts=Bursts("0.01", "0.2")), "seconds"),
        ("push, XOR PUF", lambda: risk(puf, ReferenceController(puf)), "seconds"),
        ("128 unknowns", lambda: risk(small), "seconds"),
        ("1,280 unknowns", lambda: risk(large), "seconds"),
        ("error budget, 128 unknowns", lambda: error_budget(small), "seconds"),
        ("a million simulated runs", lambda: simulate(paper_experiment(), runs=10**6), "-"),
    ]
    rows = [(name, f"{seconds(job):.3f}", target) for name, job, target in jobs]
    if storm:
        mechanism = risk(pushed).mechanism
        assert mechanism
        taken = storm_seconds(storm, mechanism.exact)
        rows.append(("Storm, n = r = 51, one loss and mechanism", f"{taken:.3f}", "-"))
    print_table(rows, ("job", "CPU seconds", "target"))


if __name__ == "__main__":
    main()
