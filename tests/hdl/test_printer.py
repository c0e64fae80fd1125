"""The printer on its own: random designs, run by Amaranth's simulator and, as text, by Icarus."""

import random
import re

import lint
import pytest
from amaranth import Module, Signal
from random_designs import amaranth_outputs, as_design, icarus_outputs, random_design
from sweeps import seeds

from tallygate.hdl.core.gates import wire
from tallygate.hdl.emit.verilog_module import module_text


def printed(design, given, shown):
    return module_text(as_design(design, given, shown), {})


@pytest.mark.parametrize("seed", seeds(4, 8))
def test_the_text_does_what_the_design_does(seed, tmp_path):
    stimuli = random.Random(seed).choices(range(1 << 12), k=60)
    text = printed(*random_design(seed))
    assert icarus_outputs(text, 160, stimuli) == amaranth_outputs(*random_design(seed), stimuli)
    (path := tmp_path / "printed.v").write_text(text)
    # Random logic compares with constants that decide the comparison.
    found = set(re.findall(r"%\w+-(\w+)", lint.verilator(path)))
    assert found <= {"CMPCONST", "UNSIGNED"} and lint.slang(path) == ""


def test_a_long_chain_of_nameless_logic_is_cut_into_wires():
    m, given, shown = Module(), Signal(12), Signal(12)
    m.d.sync += shown.eq(given)
    value = shown
    for _ in range(1200):
        value = wire(m, "", (value + given)[:12])
    result = Signal(12)
    m.d.comb += result.eq(value)
    assert icarus_outputs(printed(m, given, result), 12, [1, 2]) == [1200, 2401]


def test_an_unknown_cell_is_refused():
    m, given, shown = Module(), Signal(12), Signal(12)
    m.d.sync += shown.eq(given // shown)
    with pytest.raises(NotImplementedError, match="divfloor"):
        printed(m, given, shown)
