"""The qubit and the self-test beside the designs of habit, at the same error rates or better."""

import argparse
import os
import re
import subprocess
import sys
from math import comb
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hardware import Source, compare

from tallygate.cli.output import print_table
from tallygate.hdl import CoreOptions, verilog_files
from tallygate.hdl.flow.synthesis import SEEDS
from tallygate.model import Experiment, compile_program, fit, majorities, plan, risk
from tallygate.model.capture import Capture, Samples
from tallygate.model.notation import rate_text
from tallygate.sim import simulate_bench

ROOT = Path(__file__).parents[1]
BASELINE, STARTERS = ROOT / "bench" / "baseline", ROOT / "cli" / "starters"
AIM = 3


class Design(NamedTuple):
    source: Source
    reads: float
    errors: str


def ours(experiment: Experiment, reads: float, errors: str, **options: str) -> Design:
    text = next(iter(verilog_files(experiment, CoreOptions(**options)).values()))
    return Design(Source(text, experiment.name), reads, errors)


def by_habit(top: str, reads: int, needed: int, experiment: Experiment, bus: str) -> Source:
    """The design of habit with this rule, once it has passed its simulation."""
    text = (BASELINE / f"{top}.v").read_text()
    text = re.sub(r"READS = \d+, NEEDED = \d+", f"READS = {reads}, NEEDED = {needed}", text)
    options = CoreOptions(bus=bus, name=top)
    result = simulate_bench(experiment, BASELINE / "habit_bench.py", options, source=text)
    assert result.passed, result.log
    return Source(text, top)


def qubit_cases(folder: Path) -> dict[str, dict[str, Design]]:
    """The page's core, and two smaller ones. The majority chooses among 15 thresholds."""
    device = ROOT / "examples" / "qubit_readout" / "device.py"
    subprocess.run([sys.executable, device, "shots", "1"], cwd=folder, check=True)
    starter = Experiment.load(STARTERS / "qubit.toml")
    shots = Samples.load(folder / "shots.csv", starter.length)
    truth = Capture.load(folder / "shots_truth.txt", 1, rows="runs").observations
    fitted, fine, coarse = (
        fit(shots, starter, truth=truth, levels=levels).experiment for levels in (4, 16, 2)
    )

    def planned(experiment: Experiment):
        goal = {"target": "1%", "loss": "diagnosis", "sequential": True, "max_repeats": 24}
        found = plan(experiment, **goal, time_limit=1000).experiment
        return found, risk(found)

    # A lead is designed for plain flips, and judged under the fitted ones. Only a capped lead has
    # figures under decay, and a cap this long changes none of their digits.
    lead = starter.replace(noise="16%", decay={}, schedule=[{"lead": 3}])
    world = coarse.to_table()
    capped = lead.replace(schedule=[{"lead": 3, "repeats": 99}])
    designs = {
        "qubit, 4 levels": planned(fitted),
        "qubit, tolerance 20%": planned(fitted.replace(tolerance="20%")),
        "qubit, lead 3": (lead, risk(capped, true_noise=world["noise"], true_decay=world["decay"])),
    }
    cases = {}
    for label, (experiment, risks) in designs.items():
        # Where no majority is as good, the best one stands in, which favours the habit.
        rivals = [majorities(one, risks) for one in (fitted, fine)]
        habit = min((one.matching or one.best for one in rivals), key=lambda one: one.reads)
        source = by_habit("majority_axis", habit.reads, habit.needed, experiment, "axis")
        error = rate_text(risks.any_diagnosis.mean, 2)
        cases[label] = {
            "habit": Design(source, habit.reads, rate_text(habit.error, 2)),
            "ours": ours(experiment, float(risks.observations), error, bus="axis"),
        }
    return cases


def shortest_vote(flips, miss: float, false_alarm: float) -> tuple[int, int, float, float]:
    """The fewest reads of one lane, and the count of failures, that keep within both rates."""

    def at_least(needed: int, reads: int, chance: float) -> float:
        counts = range(needed, reads + 1)
        return sum(comb(reads, k) * chance**k * (1 - chance) ** (reads - k) for k in counts)

    spoils, slips = (float(flips.misread(value)) for value in (0, 1))
    for reads in range(1, 100):
        for needed in range(1, reads + 1):
            rates = at_least(reads - needed + 1, reads, slips), at_least(needed, reads, spoils)
            if rates[0] <= miss and rates[1] <= false_alarm:
                return reads, needed, *rates
    raise ValueError("no vote of under 100 reads keeps within the rates")


def self_test_cases(folder: Path) -> dict[str, dict[str, Design]]:
    """Our worst lane, with two retries. In the habit's favour, all that stays unsure counts as a
    false alarm of ours."""
    experiment = Experiment.load(STARTERS / "self-test.toml")
    risks = risk(compile_program(experiment), retries=2)
    miss, false_alarm, unsure = (
        max(one.value for one in own) for own in (risks.miss, risks.false_alarm, risks.unsure)
    )
    alone, lanes = experiment.schedule[-1].noise, len(experiment.unknowns)
    reads, needed, *rates = shortest_vote(alone, miss, false_alarm + unsure / 0.99)

    header = folder / "self_test_regs.h"
    header.write_text(verilog_files(experiment, CoreOptions(bus="apb"))[header.name])
    os.environ["SELF_TEST_HEADER"] = str(header)
    source = by_habit("lanes_apb", reads, needed, experiment, "apb")
    own, habit = (" / ".join(rate_text(x, 2) for x in one) for one in ((miss, false_alarm), rates))
    designs = {"habit": Design(source, lanes * reads, habit)}
    for optimize in ("registers", "speed"):
        options = {"bus": "apb", "optimize": optimize}
        designs[optimize] = ours(experiment, float(risks.observations), own, **options)
    return {"self-test": designs}


def main() -> None:
    jobs = {"qubit": qubit_cases, "self-test": self_test_cases}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", choices=jobs)
    parser.add_argument("--seeds", type=int, default=SEEDS)
    arguments = parser.parse_args()
    cases = {}
    with TemporaryDirectory() as folder:
        for name in [arguments.job] if arguments.job else jobs:
            cases |= jobs[name](Path(folder))
    sources = {
        case: {label: one.source for label, one in own.items()} for case, own in cases.items()
    }
    per_cell, rows = compare(sources, seeds=arguments.seeds), []
    for case, designs in cases.items():
        for label, design in designs.items():
            fewer = designs["habit"].reads / design.reads
            merit = fewer * (per_cell[label].pop(0) if label in per_cell else 1)
            rows.append(
                [case, label, design.errors, f"{design.reads:.2f}", f"{fewer:.2f}", f"{merit:.2f}"]
            )
    print("\nAt one read a clock, as ratios to the design of habit:")
    headers = ["errors", "mean reads", "fewer reads", "decisions a second per cell"]
    print_table(rows, ["job", "design", *headers])
    print(f"The aim is {AIM} times. The self-test's errors are misses / false alarms.")


if __name__ == "__main__":
    main()
