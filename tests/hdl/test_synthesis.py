import json
import subprocess

import pytest
from sweeps import further

from tallygate.cli.main import main
from tallygate.hdl.flow import synthesis, tools
from tallygate.hdl.flow.synthesis import Synthesis, synthesize
from tallygate.hdl.options import CoreOptions
from tallygate.hdl.proof import prove
from tallygate.hdl.verilog import verilog
from tallygate.model import paper_experiment
from tallygate.model.errors import ToolError

# 70 inputs and outputs, so that some go beyond the shell's pins.
WIDE_AND = """
module wide(input clk, input [69:0] a, output reg [69:0] y);
  always @(posedge clk) y <= a & {a[0], a[69:1]};
endmodule
"""


def test_synth_reports_the_default_core(tmp_path, capsys):
    assert main(["synth", "--seeds", "1", "--json", "-o", str(tmp_path / "with space")]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["flip_flops"], report["block_rams"]) == (14, 0)
    assert 14 <= report["luts"] <= report["cells"] <= 34
    assert 100 < report["fmax_mhz"] == min(report["logic_mhz"], 275)


@pytest.mark.parametrize(("target", "blocks"), [("ice40", 3), *further(("ecp5", 1))])
def test_1024_channels_sit_in_block_ram(target, blocks):
    source = verilog(paper_experiment().replace(channels=1024), CoreOptions())
    result = synthesize(source, "audit", target, flag_sets=[""], seeds=1)
    assert result.block_rams == blocks
    assert result.cells <= 120


def test_counts_on_a_design_whose_size_is_known():
    result = synthesize(WIDE_AND, "wide", flag_sets=[""], seeds=1)
    assert (result.luts, result.flip_flops) == (70, 70)
    assert result.logic_mhz > result.fmax_mhz == 275
    assert result.mhz_per_cell == 275 / result.cells


def test_a_failing_tool_is_an_error_with_its_message():
    with pytest.raises(ToolError, match="syntax error"):
        synthesize("module broken(; endmodule", "broken")


@pytest.mark.parametrize(
    ("flags", "needs"),
    [
        (["--channels", "1048576"], "9,437,184 bits of block RAM, and the iCE40 HX8K has 131,072"),
        (["--core", "rom", "-n", "31", "-r", "31"], "the ECP5 25k has 1,032,192; try a smaller"),
    ],
)
def test_a_core_whose_state_overfills_the_device_is_refused_at_once(flags, needs, capsys):
    assert main(["synth", *flags]) == 2
    assert needs in capsys.readouterr().err


def test_flags_are_chosen_by_the_rated_clock(monkeypatch):
    measured = {"": (20, 390.0), "-nocarry": (18, 280.0), "-nodffe": (17, 250.0)}
    placed = []

    def pack(folder, top, target, flags):
        return Synthesis(target, flags, 0, 0, measured[flags][0], 0, float("inf"))

    def logic_mhz(folder, top, area, seeds):
        placed.append(area.flags)
        return measured[area.flags][1]

    monkeypatch.setattr("tallygate.hdl.flow.synthesis._pack", pack)
    monkeypatch.setattr("tallygate.hdl.flow.synthesis._logic_mhz", logic_mhz)
    best = synthesize("", "core", flag_sets=list(measured))
    assert (best.flags, best.logic_mhz) == ("-nocarry", 280)
    assert placed == ["-nodffe", "-nocarry"]


def stuck_under(seeds, monkeypatch):
    """Stands in for placement, which reports its seed as the clock rate unless it never ends."""
    real = synthesis.run_side_by_side

    def placing(tool, commands, folder, timeout):
        if "--pack-only" in commands[0]:
            return real(tool, commands, folder, timeout)
        by_seed = {int(one[-1]): one[one.index("--report") + 1] for one in commands}
        for seed in by_seed.keys() - seeds:
            (folder / by_seed[seed]).write_text(json.dumps({"fmax": {"clk": {"achieved": seed}}}))
        if by_seed.keys() & seeds:
            raise subprocess.TimeoutExpired(tool, timeout)
        return None

    monkeypatch.setattr(synthesis, "run_side_by_side", placing)


def test_a_seed_under_which_routing_never_ends_gives_way_to_the_next(monkeypatch):
    stuck_under({1, 3, 4}, monkeypatch)
    assert synthesize(WIDE_AND, "wide", flag_sets=[""], seeds=3).logic_mhz == 5


def test_a_design_that_never_routes_is_an_error(monkeypatch):
    stuck_under(set(range(100)), monkeypatch)
    with pytest.raises(ToolError, match="did not finish routing wide"):
        synthesize(WIDE_AND, "wide", flag_sets=[""], seeds=3)


def test_the_proof_of_a_netlist_survives_a_crash_of_abc(monkeypatch):
    real, crashes = tools.run_tool, []

    def crashing(tool, arguments, folder, timeout):
        script = (folder / "script.ys").read_text()
        if "synth_ice40" in script and "abc9.nomfs" not in script:
            crashes.append(script)
            raise ToolError("yosys failed: wasm trap: wasm `unreachable` instruction executed")
        real(tool, arguments, folder, timeout)

    monkeypatch.setattr(tools, "run_tool", crashing)
    assert prove(paper_experiment(1, 1), netlist=True).proved
    assert crashes
