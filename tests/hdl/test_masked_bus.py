"""The masked bus under `prove` and `sim`. The example's bench gives it real helper data."""

import pytest
from lint import complaints

from tallygate.cli.main import main
from tallygate.hdl import CoreOptions, prove
from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.verilog import RESERVED, verilog
from tallygate.model import TallygateError, paper_experiment
from tallygate.model.keys import HelperData
from tallygate.model.keys.rebuilding import rebuilding_experiment
from tallygate.sim import simulate
from tallygate.sim.bench.runner import run_verilog
from tallygate.sim.trace import trace

KEY = rebuilding_experiment(6, 3, (0.01, 0.02), 100, 10)
MASKED = CoreOptions(bus="masked")
CASES = {
    "lanes": (KEY, {"lanes": 4, "async_reset": True, "memory_ports": True}),
    "queries": (paper_experiment(1, 1), {"core": "rom"}),
}


@pytest.mark.parametrize("case", CASES)
def test_it_keeps_its_contract(case):
    experiment, flags = CASES[case]
    options = CoreOptions(bus="masked", **flags)
    assert prove(experiment, options, timeout=60).proved
    assert simulate(experiment, options, cycles=100).passed


@pytest.mark.parametrize(
    ("old", "new"), [("word_cells ^ word_offsets", "word_cells"), ("& ~skips_1;", ";")]
)
def test_the_simulation_finds_a_wrong_core(old, new):
    source = verilog(KEY, MASKED)
    assert source.count(old) == 1
    assert not simulate(KEY, MASKED, source=source.replace(old, new), cycles=300).passed


@pytest.mark.parametrize(
    ("skips", "shown"), [("32'h0c300003", "1 0"), ("32'h0c300001", "0 1"), ("32'h80000000", "0 1")]
)
def test_lanes_stop_at_helper_data_for_fewer_lanes(skips, shown):
    """The 18 votes lie in word 0. The last mask is uneven only in a field that would not vote."""
    bench = f"""
    module bench;
      reg clk = 0, rst_n = 0;
      always #1 clk = ~clk;
      sram_key core (.clk(clk), .rst_n(rst_n), .word_valid(1'b1), .word_cells(32'd0),
        .word_offsets(32'd0), .word_skips({skips}), .result_channel(2'd0));
      initial begin #4 rst_n = 1; #200 $display("%b %b", core.done, core.bad_skips); $finish(0); end
    endmodule"""
    source = verilog(KEY, CoreOptions(bus="masked", lanes=2))
    assert run_verilog(source + bench, "bench").strip() == shown


def test_more_lanes_than_the_helper_data_beside_the_experiment_are_refused(tmp_path, capsys):
    KEY.save(tmp_path / "key.toml")
    (tmp_path / "helper.mem").write_text(HelperData(6, 3, 2, (0xFFFC0000,), (0,)).to_text())
    words = ["verilog", str(tmp_path / "key.toml"), "--bus", "masked", "-o", str(tmp_path)]
    assert main([*words, "--lanes", "4"]) == 2
    assert "was enrolled with --lanes 2" in capsys.readouterr().err
    assert main([*words, "--lanes", "2"]) == 0


def test_a_renamed_register_stops_the_proof_at_once(monkeypatch):
    monkeypatch.setattr("tallygate.hdl.verilog.RESERVED", RESERVED | {"words_read"})
    with pytest.raises(TallygateError, match="no register words_read"):
        prove(KEY, MASKED, timeout=5)


def test_a_failed_induction_on_a_fresh_core_is_announced(monkeypatch, capsys):
    monkeypatch.setattr("tallygate.hdl.proof.prover.is_inductive", lambda *_: False)
    assert "by PDR" in prove(KEY.replace(channels=1, secret=False)).claims[0]
    assert "induction failed on the ports" in capsys.readouterr().err


def test_the_proof_finds_a_leak_of_any_cell():
    """The contract leaves the address open between reads."""
    old = "word_address = words_read;"
    source = verilog(KEY, MASKED)
    leaky = source.replace(old, "word_address = word_read ? words_read : word_cells[31];")
    assert "depends on the observations" in prove(KEY, MASKED, source=leaky, timeout=60).reason


def test_its_text_is_clean_and_its_diagram_reaches_the_results(tmp_path):
    run = trace(choose_bus(KEY, MASKED))
    done = [port.name for port in run.ports].index("done")
    assert run.clocks[max(run.clocks)][done] == "1"
    (path := tmp_path / "sram_key.v").write_text(verilog(KEY, CoreOptions(bus="masked", lanes=2)))
    assert complaints(path) == ""


@pytest.mark.parametrize(
    ("changes", "flags", "cause"),
    [
        ({}, {"lanes": 3}, "divides 32"),
        ({}, {"continuous": True}, "one power-up"),
        ({}, {"probe_latency": 1}, "word_valid"),
        ({"schedule": [{"lead": 2}], "channels": 1}, {}, "fixed order"),
        (
            {"schedule": [{"repeats": 3, "noise": {"given_0": [3, 2, 1], "given_1": [1, 2, 3]}}]},
            {},
            "3 levels",
        ),
    ],
)
def test_what_it_cannot_serve_is_refused(changes, flags, cause):
    with pytest.raises(TallygateError, match=cause):
        verilog(KEY.replace(**changes), CoreOptions(bus="masked", **flags))
