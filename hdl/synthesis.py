"""Area and clock rate by real synthesis, placement and routing. docs/figures.md has the method."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ..model import fields
from ..model.errors import LimitError, ToolError
from ..model.progress import progress
from .tools import run_tool

SEEDS = 5
# Past this many LUTs and flip-flops, or with much block RAM, trying every flag set takes minutes.
MAX_SWEPT_SIZE, MAX_SWEPT_RAMS = 500, 4
_MAX_PINS = 64


class Target(NamedTuple):
    device: str
    device_flags: tuple[str, ...]
    flag_sets: tuple[str, ...]
    lut: str
    flip_flop: str
    cell: str
    block_ram: str


TARGETS = {
    "ice40": Target(
        "iCE40 HX8K",
        ("--hx8k", "--package", "ct256"),
        ("", "-nocarry", "-nodffe", "-nocarry -nodffe"),
        "SB_LUT4",
        "SB_DFF",
        "ICESTORM_LC",
        "ICESTORM_RAM",
    ),
    "ecp5": Target(
        "ECP5 25k",
        ("--25k", "--package", "CABGA381"),
        ("", "-noccu2", "-nodffe", "-noccu2 -nodffe"),
        "LUT4",
        "TRELLIS_FF",
        "TRELLIS_COMB",
        "DP16KD",
    ),
}


@dataclass(frozen=True)
class Synthesis:
    """`cells` are iCE40 logic cells, or ECP5 LUT slots. `fmax_mhz` is the median over seeds."""

    target: str
    flags: str
    luts: int
    flip_flops: int
    cells: int
    block_rams: int
    fmax_mhz: float

    @property
    def mhz_per_cell(self) -> float:
        return self.fmax_mhz / max(self.cells, 1)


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
    chip = TARGETS[fields.member(target, "--target", TARGETS, "a target")]
    fields.count(seeds, "--seeds", 1000)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in {**(files or {}), "core.v": source}.items():
            (folder / file).write_text(text, encoding="utf-8")
        results: list[Synthesis] = []
        for flags in progress(flag_sets or chip.flag_sets, "flag sets"):
            results.append(_measure(folder, top, target, flags, seeds))
            first = results[0]
            if first.luts + first.flip_flops > MAX_SWEPT_SIZE or first.block_rams > MAX_SWEPT_RAMS:
                break
    return max(results, key=lambda result: result.mhz_per_cell)


def generic_gates(source: str, top: str) -> tuple[int, int]:
    """Two-input gates, inverters and multiplexers, and flip-flops, for no particular device."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "core.v").write_text(source, encoding="utf-8")
        plain = "dfflegalize -cell $_DFF_P_ x; abc -g AND,NAND,OR,NOR,XOR,XNOR,MUX; opt_clean"
        module = _yosys(folder, f"read_verilog core.v; synth -flatten -top {top}; {plain}", top)
    kinds = [cell["type"] for cell in module["cells"].values() if cell["type"] != "$scopeinfo"]
    flip_flops = kinds.count("$_DFF_P_")
    return len(kinds) - flip_flops, flip_flops


def _yosys(folder: Path, script: str, top: str) -> Any:
    script += "; write_json netlist.json"
    try:
        run_tool("yosys", ["-q", "-p", script], folder)
    except ToolError as error:
        if "wasm trap" not in str(error):
            raise
        # ABC's last polish fails an assertion on a few designs, and takes YoWASP down with it.
        run_tool("yosys", ["-q", "-p", f"scratchpad -set abc9.nomfs 1; {script}"], folder)
    return json.loads((folder / "netlist.json").read_bytes())["modules"][top]


def _nextpnr(folder: Path, target: str, report: str, *arguments: str) -> Any:
    common = [*TARGETS[target].device_flags, "--json", "netlist.json", "--report", report]
    run_tool(f"nextpnr-{target}", [*common, "--quiet", *arguments], folder)
    return json.loads((folder / report).read_bytes())


def _measure(folder: Path, top: str, target: str, flags: str, seeds: int) -> Synthesis:
    chip = TARGETS[target]
    core = _yosys(folder, f"read_verilog core.v; synth_{target} -top {top} {flags}", top)
    kinds = Counter(cell["type"] for cell in core["cells"].values())
    use = _nextpnr(folder, target, "packed.json", "--pack-only")["utilization"]
    for resource in (chip.cell, chip.block_ram):
        if use[resource]["used"] > use[resource]["available"]:
            raise LimitError(
                f"{top} needs {use[resource]['used']:,} {resource}, and the {chip.device} has "
                f"{use[resource]['available']:,}; try --target ecp5, or a smaller experiment"
            )

    shell = "timing_shell" if top != "timing_shell" else "outer_shell"
    (folder / "shell.v").write_text(_timing_shell(shell, top, core["ports"]), encoding="utf-8")
    _yosys(folder, f"read_verilog core.v shell.v; synth_{target} -top {shell} {flags}", shell)

    def clock_rate(seed: int) -> float:
        goal = ["--freq", "400", "--timing-allow-fail", "--seed", str(seed)]
        (clock,) = _nextpnr(folder, target, f"seed{seed}.json", *goal)["fmax"].values()
        return float(clock["achieved"])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rates = list(pool.map(clock_rate, range(1, seeds + 1)))
    return Synthesis(
        target,
        flags,
        kinds[chip.lut],
        sum(number for kind, number in kinds.items() if kind.startswith(chip.flip_flop)),
        use[chip.cell]["used"],
        use[chip.block_ram]["used"],
        round(median(rates), 2),
    )


def _timing_shell(name: str, top: str, ports: dict[str, Any]) -> str:
    """Registers every port, so that the clock rate covers the paths from inputs and to outputs."""
    widths = {"input": 0, "output": 0}
    connections = [".clk(clk)"]
    for port, details in ports.items():
        if port != "clk":
            side, low = details["direction"], widths[details["direction"]]
            widths[side] += len(details["bits"])
            connections.append(f".{port}({side[0]}[{widths[side] - 1}:{low}])")
    inputs, outputs = widths["input"], widths["output"]
    # Ports beyond the package's pins are shifted in, or end in flip-flops that are kept.
    pins_in, pins_out = min(inputs, _MAX_PINS), min(outputs, _MAX_PINS)
    return f"""
module {name} (input wire clk, input wire [{pins_in - 1}:0] pins_in, output wire [{pins_out - 1}:0] pins_out);
  reg  [{inputs - 1}:0] i;
  wire [{outputs - 1}:0] o;
  (* keep *) reg [{outputs - 1}:0] held;
  always @(posedge clk) begin i <= {{i, pins_in}}; held <= o; end
  assign pins_out = held[{pins_out - 1}:0];
  {top} core ({", ".join(connections)});
endmodule
"""  # noqa: E501
