"""A 128-bit key from an SRAM: our cores beside the designs that one would write by habit.

Each design has the fewest votes that meet the target. It is simulated on a later power-up, for its
key and its clocks, and then synthesized as in hardware.py.
"""

import argparse
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from hardware import COLUMNS, Source, figures

from tallygate.cli.output import print_table
from tallygate.hdl import CoreOptions, synthesize
from tallygate.hdl.flow.synthesis import SEEDS
from tallygate.hdl.verilog import verilog
from tallygate.model import Capture
from tallygate.model.arrays import Integers
from tallygate.model.fitting.votes import majority_errors
from tallygate.model.gf2 import Bits
from tallygate.model.keys import Enrolment, HelperData, enrol, rebuild
from tallygate.model.keys.key_file import key_bits
from tallygate.model.keys.power_ups import CellCounts
from tallygate.model.keys.reliability import key_failure
from tallygate.model.notation import rate_text
from tallygate.model.progress import progress
from tallygate.sim.bench.runner import run_verilog

BITS, TARGET, ENROLLED = 128, 1e-6, 15
KEY = Random(0).getrandbits(BITS)
HABITS = (Path(__file__).parent / "baseline" / "keys.v").read_text()


class Design(NamedTuple):
    """`lanes` bits of the key show at a time. It gave `wrong` keys in the later power-ups."""

    source: Source
    lanes: int
    helper: HelperData
    failure: float
    wrong: int


def made_up_cells() -> Bits:
    rng = np.random.default_rng(0)
    return (rng.normal(rng.normal(size=4096), 0.1, (66, 4096)) > 0).astype(np.uint8)


def ours(result: Enrolment, later: Bits) -> Design:
    helper = result.helper
    text = verilog(result.rebuilding, CoreOptions(bus="masked", lanes=helper.lanes))
    wrong = sum(key != KEY for key in rebuild(result.rebuilding, helper, later))
    return Design(Source(text, "sram_key"), helper.lanes, helper, result.failure, wrong)


def habits(result: Enrolment, first: Bits, later: Bits) -> dict[str, Design]:
    """They take each cell's majority in the same power-ups, and do not debias."""
    shares, flips = zip(*result.masking.schedule[0].noise.mixture, strict=True)
    rates = np.array([float(one.zero_to_one) for one in flips])
    misjudged = majority_errors(rates, ENROLLED)
    rate = float(np.array(shares, float) @ (rates + misjudged - 2 * rates * misjudged))
    votes = next(one for one in range(3, 32, 2) if key_failure(rate, one, BITS) <= TARGET)
    values, key = CellCounts.of(first).values, key_bits(KEY, BITS)

    def design(top: str, stride: int, lanes: int) -> Design:
        cells: Integers = stride * np.arange(BITS)[:, None] + np.arange(votes)
        text = HABITS.replace("VOTES = 15", f"VOTES = {votes}")
        text = text.replace("IN_RAM = 0", f"IN_RAM = {int(lanes == 1)}")
        offsets = values[cells] ^ key[:, None]
        helper = HelperData.binding(0, BITS, 1, cells.ravel(), offsets.ravel())
        wrong = (later[:, cells] != values[cells]).sum(axis=2).max(axis=1) > votes // 2
        return Design(Source(text, top), lanes, helper, key_failure(rate, votes, BITS), wrong.sum())

    return {
        "habit, a cell a clock": design("serial_key", votes, BITS),
        "the same, key in RAM": design("serial_key", votes, 1),
        "habit, a word a clock": design("parallel_key", 16 if votes < 16 else 32, BITS),
    }


def clocks_for_a_key(design: Design, power_up: Bits) -> int:
    """From reset to `done`, behind synchronous memories. It raises if the key is wrong."""
    (text, top), lanes, words = design.source, design.lanes, len(design.helper.skips)
    sram = np.packbits(power_up, bitorder="little").view("<u4")[:words]
    files = {
        "sram.mem": "".join(map("{:08x}\n".format, sram)),
        "helper.mem": design.helper.to_text(),
    }
    skips = ".word_skips(helper_word[63:32])," * (top == "sram_key")
    bench = f"""
module bench;
  reg clk = 0, rst_n = 0;
  reg [31:0] sram [0:{words - 1}], cells;
  reg [63:0] helper [0:{words - 1}], helper_word;
  reg [{BITS - 1}:0] key;
  wire [{lanes - 1}:0] shown;
  wire [14:0] address;
  wire read, done;
  integer clocks = 0, word;
  {top} core (.clk(clk), .rst_n(rst_n), .word_read(read), .word_address(address), {skips}
    .word_valid(1'b1), .word_cells(cells), .word_offsets(helper_word[31:0]), .done(done),
    .result_channel(word), .diagnosis(shown));
  always #5 clk = !clk;
  always @(posedge clk) if (read) {{cells, helper_word}} <= {{sram[address], helper[address]}};
  initial begin
    $readmemh("sram.mem", sram);
    $readmemh("helper.mem", helper);
    @(negedge clk) @(negedge clk) rst_n = 1;
    while (done !== 1 && clocks < 100000) @(negedge clk) clocks = clocks + 1;
    for (word = 0; word < {BITS // lanes}; word = word + 1)
      @(negedge clk) key[word * {lanes} +: {lanes}] = shown;
    $display("result %0d %h", clocks, key);
    $finish;
  end
endmodule
"""
    clocks, key = run_verilog(text + bench, "bench", files=files).partition("result")[2].split()[:2]
    if key != f"{KEY:032x}":
        raise AssertionError(f"{top} gives the key {key}")
    return int(clocks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", nargs="?", help="a row for each power-up (default: made up)")
    parser.add_argument("--lanes", type=int, nargs="+", default=[1, 4, 16])
    parser.add_argument("--seeds", type=int, default=SEEDS)
    arguments = parser.parse_args()
    power_ups = made_up_cells()
    if arguments.capture:
        power_ups = Capture.load_cells(arguments.capture, rows="sweeps").observations.T
    first, later = power_ups[:ENROLLED], power_ups[ENROLLED:]
    results = [
        enrol(first, target=TARGET, key=KEY, lanes=lanes, generator=Random(0))
        for lanes in arguments.lanes
    ]
    designs = habits(results[0], first, later)
    designs |= {f"ours, --lanes {one.helper.lanes}": ours(one, later) for one in results}
    clocks = {label: clocks_for_a_key(design, later[0]) for label, design in designs.items()}
    rows, merits = [], []
    for label, (source, _, helper, failure, wrong) in progress(list(designs.items()), "designs"):
        chip = synthesize(*source, seeds=arguments.seeds)
        merits.append(1e6 * chip.mhz_per_cell / clocks[label])
        job = [helper.votes, helper.cells_read, rate_text(failure, 2), wrong, clocks[label]]
        merit = [f"{merits[-1]:,.0f}", f"{merits[-1] / merits[0]:.2f}"]
        rows.append([label, *job, *figures(chip), *merit])
    job_columns = ["votes", "reads", "failure", f"wrong in {len(later)}", "clocks"]
    print_table(rows, ["design", *job_columns, *COLUMNS, "keys a second a cell", "ratio"])
    print("Aim: 3 times the first design.")


if __name__ == "__main__":
    main()
