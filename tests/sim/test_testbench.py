"""The stuck-at bench. Icarus checks the coverage that our own fault simulator claims."""

import random
import re
from functools import cache

import pytest
from experiments import example
from sweeps import seeds
from wrong_cores import baseline

from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.options import CoreOptions
from tallygate.hdl.verilog import verilog
from tallygate.model import paper_experiment
from tallygate.model.errors import InputError, LimitError
from tallygate.sim import fault_bench, simulate
from tallygate.sim.bench.pins import Pins
from tallygate.sim.bench.runner import run_verilog
from tallygate.sim.faults.cover import FaultCover
from tallygate.sim.faults.proof import FaultProof
from tallygate.sim.faults.search import FaultSearch
from tallygate.sim.faults.sites import Fault, FaultSites

PAPER = paper_experiment()


@cache
def paper_bench():
    return fault_bench(PAPER)


def powered_up(gates, value):
    return re.sub(r"reg (q\d+);", rf"reg \1 = {value};", gates)


def verdict(bench, core, module="audit", standard="2001"):
    return run_verilog(bench + core, f"{module}_tb", standard=standard).splitlines()[-1]


def test_the_papers_bench_is_small_and_leaves_no_fault_open():
    result = paper_bench()
    assert not result.undetected
    assert result.detected > 0.95 * result.faults > 200
    assert result.tests <= 10


@pytest.mark.parametrize("standard", ["2001", "2012"])
def test_right_cores_pass(standard):
    result = paper_bench()
    for core in (result.core, result.gates, baseline()):
        assert verdict(result.bench, core, standard=standard) == f"PASS: {result.cycles} cycles"


def test_a_wrong_core_fails():
    assert verdict(paper_bench().bench, baseline(("total >", "total >="))).startswith("FAIL")


@pytest.mark.parametrize("power_up", [0, 1])
def test_icarus_sees_every_fault_that_is_called_detected(power_up):
    """One copy of the bench and the netlist for each fault, side by side in one run."""
    result = paper_bench()
    faults = [Fault(line, value) for line in range(result.faults // 2) for value in (0, 1)]
    random.Random(power_up).shuffle(faults)
    faults = [faults[at] for at in seeds(60, len(faults))]
    bench = re.sub(r"\$(display|finish)\(.*\);", ";", result.bench)
    copies = "".join(
        f"audit_tb copy{place}(); initial begin force copy{place}.core.n{line} = {value};"
        f'#{10 * result.cycles + 5} $display("{place} %0d", copy{place}.errors); end\n'
        for place, (line, value) in enumerate(faults)
    )
    design = f"{bench}{powered_up(result.gates, power_up)}module all;\n{copies}endmodule\n"
    errors = dict(map(int, line.split()) for line in run_verilog(design, "all").splitlines())
    missed = {fault for place, fault in enumerate(faults) if not errors[place]}
    assert missed <= set(result.undetectable)


def test_the_search_finds_a_deep_fault_and_clears_a_redundant_one():
    """A majority of 25, with logic for a count that is rare and for one that never occurs."""
    experiment = example("qubit").replace(noise="1/5", schedule=[{"repeats": 25}])
    source = """
    module qubit(input clk, rst, obs_valid, obs_data, output obs_ready, done, diagnosis,
                 output probe_context);
      assign probe_context = 0;
      reg [4:0] seen, ones;
      assign done = seen == 25, obs_ready = !done;
      assign diagnosis = ones > 12 && ones != 23 && ones != 29 || seen[0] && ones == 23;
      always @(posedge clk)
        if (rst) {seen, ones} <= 0;
        else if (obs_valid && !done) {seen, ones} <= {seen + 5'd1, ones + obs_data};
    endmodule"""
    pins = Pins(bus := choose_bus(experiment))
    sites = FaultSites(source, "qubit", pins.inputs, pins.outputs)
    selection = FaultCover(bus, sites, 0).select()
    assert selection.undetectable and not selection.undetected

    # The full bench of `simulate` agrees with the search, on a fault of each kind.
    search = FaultSearch(sites, pins)
    deep = next(one for one in sites.faults() if len(search.expose(one, 0).inputs or ()) > 25)
    for (line, value), passes in ((deep, False), (selection.undetectable[-1], True)):
        stuck = re.sub(rf"(wire n{line} =).*", rf"\1 {value};", sites.verilog())
        assert simulate(experiment, source=powered_up(stuck, 0)).passed == passes


def test_induction_clears_only_faults_that_the_exhaustive_search_clears():
    """A secret core resets a count that the next observation would overwrite anyway."""
    experiment = example("qubit").replace(noise="1/5", schedule=[{"repeats": 9}], secret=True)
    pins = Pins(bus := choose_bus(experiment))
    sites = FaultSites(verilog(experiment), "qubit", pins.inputs, pins.outputs)
    proof = FaultProof(bus.program, "registers", sites, pins)
    search = FaultSearch(sites, pins)
    hidden = [fault for fault in sites.faults() if proof.hides(fault, 0)]
    assert hidden and all(search.expose(fault, 0) == (None, True) for fault in hidden)


def test_a_secret_core_with_channels_and_another_reset():
    options = CoreOptions(active_low_reset=True, async_reset=True)
    result = fault_bench(example("qubit").replace(channels=2, secret=True), options)
    assert not result.undetected
    assert verdict(result.bench, result.core, "qubit").startswith("PASS")


def test_what_it_cannot_test_is_refused():
    with pytest.raises(InputError, match="`bus`"):
        fault_bench(PAPER, CoreOptions(bus="axis"))
    with pytest.raises(InputError, match="a ROM core is mostly memory"):
        fault_bench(PAPER, CoreOptions(core="rom"))
    with pytest.raises(LimitError, match="9,216 data bits"):
        fault_bench(PAPER.replace(channels=1024))
