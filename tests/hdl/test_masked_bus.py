"""The masked bus under `prove` and `sim`. The example's bench gives it real helper data."""

import pytest
from lint import complaints

from tallygate.hdl import CoreOptions, prove
from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.verilog import verilog
from tallygate.model import TallygateError, paper_experiment
from tallygate.model.keys.rebuilding import rebuilding_experiment
from tallygate.sim import simulate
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
