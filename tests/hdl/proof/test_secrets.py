"""A secret core shows nothing early and keeps nothing after reset; and the proof sees it if not."""

import pytest
from deadlines import bits
from experiments import VOTE
from shells import shell
from sweeps import further

from tallygate.hdl import CoreOptions, prove
from tallygate.hdl.verilog import verilog
from tallygate.sim import simulate
from tallygate.sim.bench.runner import run_verilog

SECRET = VOTE.replace(secret=True)
LEAD = SECRET.replace(schedule=[{"lead": 2}])
AXIS = CoreOptions(bus="axis")


def while_not(valid, port, value):
    return {port: f"inner_{valid} ? inner_{port} : {value}"}


@pytest.mark.parametrize(
    ("experiment", "options", "changes"),
    [
        (SECRET, AXIS, while_not("m_axis_probe_tvalid", "m_axis_probe_tdata", "s_axis_obs_tdata")),
        (
            SECRET,
            AXIS,
            while_not("m_axis_result_tvalid", "m_axis_result_tlast", "s_axis_obs_tdata"),
        ),
        (
            SECRET,
            CoreOptions(probe_latency=1),
            while_not("probe_valid", "probe_context", "obs_data"),
        ),
        (LEAD, AXIS, while_not("m_axis_probe_tvalid", "m_axis_probe_tdata", "s_axis_obs_tdata")),
    ],
    ids=["request", "tlast", "pipelined", "lead"],
)
def test_a_leak_where_the_contract_leaves_a_port_free_is_refuted(experiment, options, changes):
    proof = prove(experiment, options, source=shell(experiment, options, changes))
    assert proof.verdict == "refuted"
    assert f"{next(iter(changes))} depends on the observations" in proof.reason


def test_a_free_port_that_only_seems_to_see_the_observations_is_proved():
    logic = "reg a, b; always @(posedge clk) if (!rst_n) {a, b} <= 0; else {a, b} <= {2{s_axis_obs_tdata[0]}};"  # noqa: E501
    changes = while_not("m_axis_probe_tvalid", "m_axis_probe_tdata", "a ^ b")
    assert prove(SECRET, AXIS, source=shell(SECRET, AXIS, changes, logic)).proved


def test_overlapping_runs_that_choose_their_probes_need_no_search(capsys):
    assert prove(bits(5, 40, secret=True), AXIS, timeout=20).proved
    assert "searching" not in capsys.readouterr().err


def test_the_claim_says_where_timing_gives_the_observations_away():
    def claim(experiment):
        return next(one for one in prove(experiment, AXIS).claims if "no output" in one)

    assert "except" not in claim(SECRET)
    assert "except through the timing" in claim(LEAD)


@pytest.mark.parametrize(
    ("flags", "held"),
    [({}, "rst"), ({"restart": True}, "restart"), ({"async_reset": True}, "rst")],
)
def test_a_reset_that_is_held_erases_the_memory_while_observations_are_offered(flags, held):
    """Icarus alone: a key of ones, then N + 1 clocks of reset."""
    source = verilog(SECRET.replace(channels=5), CoreOptions(**flags))
    restart = ".restart(restart), " if flags else ""
    source += f"""
    module bench;
      reg clk = 0, rst = 1, restart = 0;
      wire erased, done;
      vote core (.clk(clk), .rst(rst), {restart}.obs_valid(1'b1), .obs_data(1'b1),
                 .result_channel(3'd2), .done(done), .erased(erased));
      wire left = |{{core.states[0], core.states[1], core.states[2], core.states[3], core.states[4]}};
      always #5 clk = ~clk;
      initial begin
        @(negedge clk) rst = 0;
        wait (done) @(negedge clk) $display("%b%b", left, erased);
        {held} = 1;
        repeat (7) @(negedge clk) $display("%b%b", left, erased);
        $finish(0);
      end
    endmodule
    """  # noqa: E501
    assert run_verilog(source, "bench").split() == ["10"] * 6 + ["01"] * 2


@pytest.mark.parametrize(
    ("channels", "repeats", "options"),
    [
        (2, 1, CoreOptions(restart=True)),
        (3, 4, CoreOptions(async_reset=True, probe_latency=2)),
        (4, 3, CoreOptions(async_reset=True, bus="axis")),
        (100, 3, CoreOptions(async_reset=True)),
        *further((5, 1, AXIS)),
    ],
)
def test_both_erasures_are_proved_and_simulated(channels, repeats, options):
    experiment = SECRET.replace(channels=channels, schedule=[{"repeats": repeats}])
    proof = prove(experiment, options)
    assert proof.proved and "by induction" in proof.claims[0], proof
    assert f"a reset that is held erases the secret within {channels + 1} clocks" in str(proof)
    if channels <= 4:
        simulation = simulate(experiment, options, cycles=300)
        assert simulation.passed, simulation.mismatch


def test_an_erasure_that_waits_for_the_end_of_reset_is_refuted():
    """This copy of a result is cleared only by the first clock of a run."""
    many = SECRET.replace(channels=2)
    logic = """(* keep *) reg copy; reg starts;
    always @(posedge clk) begin starts <= rst; copy <= starts && !rst ? 0 : copy | diagnosis; end"""
    proof = prove(many, source=shell(many, CoreOptions(), {}, logic))
    assert "a reset that is held must erase" in proof.reason and "copy" in proof.reason


def test_erased_may_not_rise_early():
    many = SECRET.replace(channels=2)
    proof = prove(many, source=shell(many, CoreOptions(), {"erased": "inner_erased | rst"}))
    assert proof.reason.startswith("in the Verilog, erased is 1 and must be 0")
