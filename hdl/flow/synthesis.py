"""Area and clock rate by real synthesis, placement and routing. docs/figures.md has the method."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import inf
from pathlib import Path
from statistics import median
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...model import fields
from ...model.errors import LimitError, ToolError
from ...model.progress import progress, waiting
from .timing_shell import timing_shell
from .tools import run_side_by_side, yosys_module

SEEDS, MAX_SEEDS = 5, 1000
# Past this many LUTs and flip-flops, or with much block RAM, trying every flag set takes minutes.
MAX_SWEPT_SIZE, MAX_SWEPT_RAMS = 500, 4
# A placement that ends at all takes a second or two for 500 cells.
_PLACEMENT_SECONDS, _PLACEMENT_SECONDS_A_CELL = 20, 0.05
_SPARE_SEEDS = 15


class Target(NamedTuple):
    """A device. `rated_mhz` is the fastest clock that its global clock network may carry."""

    device: str
    device_flags: tuple[str, ...]
    flag_sets: tuple[str, ...]
    lut: str
    flip_flop: str
    cell: str
    block_ram: str
    flip_flops: int
    ram_bits: int
    rated_mhz: int

    def overfull(self, top: str, needed: int, room: int, resource: str) -> LimitError:
        larger = '`target="ecp5"`, or ' * (self != TARGETS["ecp5"])
        return LimitError(
            f"{top} needs {needed:,} {resource}, and the {self.device} has {room:,}; "
            f"try {larger}a smaller experiment"
        )


TARGETS = {
    "ice40": Target(
        "iCE40 HX8K",
        ("--hx8k", "--package", "ct256"),
        ("", "-nocarry", "-nodffe", "-nocarry -nodffe"),
        "SB_LUT4",
        "SB_DFF",
        "ICESTORM_LC",
        "ICESTORM_RAM",
        flip_flops=7_680,
        ram_bits=32 * 4_096,
        rated_mhz=275,  # fMAX_GBUF in the iCE40 LP/HX data sheet.
    ),
    "ecp5": Target(
        "ECP5 25k",
        ("--25k", "--package", "CABGA381", "--speed", "6"),
        ("", "-noccu2", "-nodffe", "-noccu2 -nodffe"),
        "LUT4",
        "TRELLIS_FF",
        "TRELLIS_COMB",
        "DP16KD",
        flip_flops=24_288,
        ram_bits=56 * 18_432,
        rated_mhz=257,  # fMAX_PRI at speed grade 6, in table 3.22 of the ECP5 data sheet.
    ),
}


@dataclass(frozen=True)
class Synthesis:
    """`cells` are iCE40 logic cells, or ECP5 LUT slots.

    `logic_mhz` is nextpnr's maximum frequency, as the median over seeds.
    """

    target: str
    flags: str
    luts: int
    flip_flops: int
    cells: int
    block_rams: int
    logic_mhz: float

    @property
    def fmax_mhz(self) -> float:
        """The clock rate that both the logic and the device's clock network allow."""
        return min(self.logic_mhz, float(TARGETS[self.target].rated_mhz))

    @property
    def mhz_per_cell(self) -> float:
        return self.fmax_mhz / max(self.cells, 1)


@waiting("synthesizing")
def synthesize(
    source: str,
    top: str,
    target: str = "ice40",
    *,
    files: Mapping[str, str] | None = None,
    flag_sets: Sequence[str] | None = None,
    seeds: int = SEEDS,
) -> Synthesis:
    """Measure Verilog text, clocked by `clk`, under the flag set with the most MHz per cell.

    `files` are those that the text loads.
    """
    chip = TARGETS[fields.member(target, "`target`", TARGETS, "a target")]
    fields.count(seeds, "`seeds`", MAX_SEEDS)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in {**(files or {}), "core.v": source}.items():
            (folder / file).write_text(text, encoding="utf-8")
        areas: list[Synthesis] = []
        for flags in progress(flag_sets or chip.flag_sets, "flag sets"):
            areas.append(_pack(folder, top, target, flags))
            first = areas[0]
            if first.luts + first.flip_flops > MAX_SWEPT_SIZE or first.block_rams > MAX_SWEPT_RAMS:
                break
        results: list[Synthesis] = []
        for area in sorted(areas, key=lambda area: area.cells):
            # Placement takes most of the time, so it is left out where even the rating would lose.
            if all(area.mhz_per_cell > result.mhz_per_cell for result in results):
                rate = _logic_mhz(folder, top, area, seeds)
                results.append(replace(area, logic_mhz=rate))
    return max(results, key=lambda result: result.mhz_per_cell)


def _nextpnr(
    folder: Path, target: str, runs: Sequence[Sequence[str]], timeout: float | None = None
) -> list[Any]:
    """Run nextpnr on netlist.json once for each list of arguments, all at the same time.

    Returns the reports of the runs that end within `timeout` seconds.
    """
    common = [*TARGETS[target].device_flags, "--json", "netlist.json", "--quiet"]
    reports = {folder / f"report{index}.json": arguments for index, arguments in enumerate(runs)}
    for report in reports:
        report.unlink(missing_ok=True)
    commands = [[*common, "--report", path.name, *own] for path, own in reports.items()]
    with suppress(TimeoutExpired):
        run_side_by_side(f"nextpnr-{target}", commands, folder, timeout)
    return [json.loads(report.read_bytes()) for report in reports if report.exists()]


def _pack(folder: Path, top: str, target: str, flags: str) -> Synthesis:
    """The core's area, with no limit yet on its `logic_mhz`. It also writes the timing shell."""
    chip = TARGETS[target]
    core = yosys_module(f"read_verilog core.v; synth_{target} -top {top} {flags}", top, folder)
    kinds = Counter(cell["type"] for cell in core["cells"].values())
    use = _nextpnr(folder, target, [["--pack-only"]])[0]["utilization"]
    for resource in (chip.cell, chip.block_ram):
        if (used := use[resource]["used"]) > use[resource]["available"]:
            raise chip.overfull(top, used, use[resource]["available"], resource)
    shell = timing_shell(_shell_name(top), top, core["ports"])
    (folder / "shell.v").write_text(shell, encoding="utf-8")
    return Synthesis(
        target,
        flags,
        kinds[chip.lut],
        sum(number for kind, number in kinds.items() if kind.startswith(chip.flip_flop)),
        use[chip.cell]["used"],
        use[chip.block_ram]["used"],
        logic_mhz=inf,
    )


def _shell_name(top: str) -> str:
    return "timing_shell" if top != "timing_shell" else "outer_shell"


def _logic_mhz(folder: Path, top: str, area: Synthesis, seeds: int) -> float:
    """nextpnr's maximum frequency for the core in its shell, as the median over the seeds.

    Its router never ends under some seeds (nextpnr's issue 179). Those give way to later ones.
    """
    shell, target = _shell_name(top), area.target
    script = f"read_verilog core.v shell.v; synth_{target} -top {shell} {area.flags}"
    yosys_module(script, shell, folder)
    goal = ["--freq", "400", "--timing-allow-fail"]
    runs = ([*goal, "--seed", str(1 + seed)] for seed in range(seeds + _SPARE_SEEDS))
    patience = _PLACEMENT_SECONDS + area.cells * _PLACEMENT_SECONDS_A_CELL
    reports: list[Any] = []
    while len(reports) < seeds:
        batch = list(islice(runs, min(os.cpu_count() or 1, seeds - len(reports))))
        if not batch:
            raise ToolError(
                f"nextpnr did not finish routing {top} within {patience:.0f} s under "
                f"{seeds + _SPARE_SEEDS - len(reports)} seeds"
            )
        with waiting(f"placement {len(reports) + 1} of {seeds}"):
            reports += _nextpnr(folder, target, batch, patience)
    rates: list[float] = [
        clock["achieved"] for report in reports for clock in report["fmax"].values()
    ]
    return round(median(rates), 2)
