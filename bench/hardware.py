"""Area and clock rate of the cores beside the direct design. docs/figures.md has the method."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from baseline.direct import direct
from shapes import named_shapes, random_shape

from tallygate.cli.output import print_table
from tallygate.hdl.flow.gate_level import FLIP_FLOP, gate_module
from tallygate.hdl.flow.synthesis import SEEDS, TARGETS, Synthesis, synthesize
from tallygate.hdl.options import OPTIMIZE, CoreOptions
from tallygate.hdl.verilog import verilog
from tallygate.model import Experiment, paper_experiment
from tallygate.model.progress import progress

FAMILY = [(3, 3), (5, 9), (7, 7), (15, 15), (3, 51), (101, 25), (255, 255), (1001, 3), (401, 1001)]
HELD_OUT_SEEDS = range(1200, 1212)  # No encoding was tuned on these.
COLUMNS = ["LUTs", "flip-flops", "cells", "RAMs", "MHz", "logic MHz"]
ICE40_TARGETS = {
    "paper": "registers at most 30 cells at 275 MHz for 3,3; speed 2 in the mean",
    "shapes": "registers 1.2 in the mean, and 0.95 at least; speed 1.45, and 1.05 at least",
    "held-out": "as for the shapes",
}


class Source(NamedTuple):
    verilog: str
    top: str


def figures(result: Synthesis) -> list[object]:
    """The cells of `COLUMNS`. MHz is at most the device's rating, and logic MHz is nextpnr's."""
    area = [result.luts, result.flip_flops, result.cells, result.block_rams]
    return [*area, f"{result.fmax_mhz:.0f}", f"{result.logic_mhz:.0f}"]


def generic_gates(source: Source) -> int:
    """The number of two-input gates, inverters and multiplexers, for no particular device."""
    return sum(cell["type"] != FLIP_FLOP for cell in gate_module(*source)["cells"].values())


def designs(experiment: Experiment, baseline: Source | None = None) -> dict[str, Source]:
    """The direct design, which is direct.py's unless given, and a core for each setting."""
    sources = {"direct": baseline or Source(direct(experiment.to_table()), experiment.name)}
    for optimize in OPTIMIZE:
        text = verilog(experiment, CoreOptions(optimize=optimize))
        sources[optimize] = Source(text, experiment.name)
    return sources


def compare(
    cases: Mapping[str, Mapping[str, Source]], target: str = "ice40", seeds: int = SEEDS
) -> dict[str, list[float]]:
    """Print a table of each case's designs. Returns, by design, its MHz per cell in each case as a
    ratio to that of the case's first design."""
    rows, ratios = [], dict[str, list[float]]()
    for case, sources in progress(list(cases.items()), TARGETS[target].device):
        results = {label: synthesize(*one, target, seeds=seeds) for label, one in sources.items()}
        baseline = next(iter(results.values()))
        for label, result in results.items():
            ratio = result.mhz_per_cell / baseline.mhz_per_cell
            if result is not baseline:
                ratios.setdefault(label, []).append(ratio)
            merit = [f"{result.mhz_per_cell:.2f}", f"{ratio:.2f}"]
            rows.append([case, label, *figures(result), *merit, generic_gates(sources[label])])
    print(f"\n{TARGETS[target].device}, rated for {TARGETS[target].rated_mhz} MHz")
    print_table(rows, ["experiment", "design", *COLUMNS, "MHz/cell", "ratio", "generic gates"])
    for label, own in ratios.items():
        print(f"{label}: geometric mean {geometric_mean(own):.2f}, least {min(own):.2f}")
    return ratios


def suite(name: str) -> dict[str, dict[str, Source]]:
    if name == "paper":
        plain = (Path(__file__).parent / "baseline" / "plain.v").read_text()
        return {
            f"{n},{r}": designs(
                paper_experiment(n, r),
                Source(plain.replace("N = 3, R = 3", f"N = {n}, R = {r}"), "plain"),
            )
            for n, r in FAMILY
        }
    shapes = named_shapes() if name == "shapes" else dict(map(random_shape, HELD_OUT_SEEDS))
    return {label: designs(experiment) for label, experiment in shapes.items()}


def variants(seeds: int) -> None:
    paper, rows = paper_experiment(), []
    rom = verilog(paper, CoreOptions(core="rom"))
    channels = verilog(paper.replace(channels=1024))
    for label, source, top, target in [
        ("ROM core", rom, "audit_rom", "ecp5"),
        ("ROM core", rom, "audit_rom", "ice40"),
        ("1,024 channels", channels, "audit", "ice40"),
        ("1,024 channels", channels, "audit", "ecp5"),
        ("--probe-latency 3", verilog(paper, CoreOptions(probe_latency=3)), "audit", "ice40"),
        *(
            (f"--bus {bus}", verilog(paper, CoreOptions(bus=bus)), "audit", "ice40")
            for bus in ("axis", "apb", "axil")
        ),
    ]:
        rows.append([label, target, *figures(synthesize(source, top, target, seeds=seeds))])
    print()
    print_table(rows, ["design", "target", *COLUMNS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", choices=ICE40_TARGETS, help="only this one, on one target")
    parser.add_argument("--target", choices=TARGETS, default="ice40")
    parser.add_argument("--seeds", type=int, default=SEEDS)
    arguments = parser.parse_args()
    for name in [arguments.suite] if arguments.suite else ICE40_TARGETS:
        compare(suite(name), arguments.target, arguments.seeds)
        print(f"Targets on iCE40: {ICE40_TARGETS[name]}.")
    if not arguments.suite:
        family = suite("paper")
        some = {size: family[size] for size in ("3,3", "15,15", "255,255")}
        compare(some | suite("shapes"), "ecp5", arguments.seeds)
        variants(arguments.seeds)


if __name__ == "__main__":
    main()
