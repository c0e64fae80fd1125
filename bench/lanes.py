"""Observations a second for each cell, with one lane and with many."""

import argparse
from pathlib import Path

from hardware import COLUMNS, Source, figures, generic_gates

from tallygate.cli.output import print_table
from tallygate.hdl import CoreOptions, synthesize
from tallygate.hdl.flow.synthesis import SEEDS, TARGETS
from tallygate.hdl.verilog import verilog
from tallygate.model import Experiment, paper_experiment
from tallygate.model.progress import progress

EXAMPLES = Path(__file__).parents[1] / "examples"
CHANNELS, LANES = 4_096, 32


def core_of(experiment: Experiment, lanes: int, *, memory_ports: bool = False) -> Source:
    options = CoreOptions(lanes=lanes, memory_ports=memory_ports)
    return Source(verilog(experiment.replace(channels=CHANNELS), options), experiment.name)


def on_device(experiments: list[Experiment], target: str, seeds: int) -> None:
    rows = []
    for experiment in progress(experiments, TARGETS[target].device):
        results = {
            lanes: synthesize(*core_of(experiment, lanes), target, seeds=seeds)
            for lanes in (1, LANES)
        }
        for lanes, result in results.items():
            merit = lanes * result.mhz_per_cell
            ratio = merit / results[1].mhz_per_cell
            rows.append([experiment.name, lanes, *figures(result), f"{merit:.2f}", f"{ratio:.1f}"])
    print(f"\n{TARGETS[target].device}, {CHANNELS:,} channels")
    print_table(rows, ["experiment", "lanes", *COLUMNS, "million a second a cell", "ratio"])


def as_gates(experiments: list[Experiment]) -> None:
    """The memory lies behind ports here, since as gates it would be nearly all that is counted."""
    rows = []
    for experiment in experiments:
        one, many = (generic_gates(core_of(experiment, n, memory_ports=True)) for n in (1, LANES))
        rows.append([experiment.name, one, many, f"{LANES * one / many:.1f}"])
    print(f"\nGeneric gates with --memory-ports, {CHANNELS:,} channels")
    print_table(rows, ["experiment", "1 lane", f"{LANES} lanes", "ratio, a clock a gate"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=TARGETS, help="only this one")
    parser.add_argument("--seeds", type=int, default=SEEDS)
    arguments = parser.parse_args()
    experiments = [Experiment.load(EXAMPLES / "sram_puf.toml"), paper_experiment()]
    print(f"Target on iCE40: {LANES} lanes give 5 times the figure of one, and 8 is the aim.")
    for target in [arguments.target] if arguments.target else TARGETS:
        on_device(experiments, target, arguments.seeds)
    as_gates(experiments)


if __name__ == "__main__":
    main()
