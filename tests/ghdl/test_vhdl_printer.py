"""The VHDL printer alone: random designs, run by Amaranth's simulator and, as text, by GHDL."""

import random
import re
import subprocess

import pytest
from random_designs import amaranth_outputs, as_design, icarus_outputs, random_design

from tallygate.hdl.emit.vhdl_entity import entity_text
from tallygate.hdl.flow.ghdl import synthesized_verilog
from tallygate.model.deadline import Deadline

NOT_FOR_VHDL = ("Sum", "next", "_x_", "unsigned", "choose")
BENCH = """
library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
use work.printed_pkg.all;
entity bench is end;
architecture steps of bench is
  signal clk, rst : std_logic;
  signal given : std_logic_vector(11 downto 0);
  signal shown : std_logic_vector(159 downto 0);
  for core : printed use entity work.printed;
begin
  core : component printed port map (clk, rst, given, shown);
  process
    procedure edge is begin clk <= '0'; wait for 1 ns; clk <= '1'; wait for 1 ns; end;
    procedure step(value : natural; expected : std_logic_vector) is begin
      given <= std_logic_vector(to_unsigned(value, 12)); wait for 1 ns;
      assert shown = expected report "wrong" severity failure;
      edge;
    end;
  begin
    edge; rst <= '1'; edge; rst <= '0';
    STEPS
    report "all are right";
    wait;
  end process;
end;
"""


@pytest.mark.parametrize("seed", range(8))
def test_the_text_does_what_the_design_does_without_a_warning(seed, tmp_path):
    stimuli = random.Random(seed).choices(range(1 << 12), k=60)
    expected = amaranth_outputs(*random_design(seed, NOT_FOR_VHDL), stimuli)
    steps = (f'step({one}, x"{shown:040x}");' for one, shown in zip(stimuli, expected, strict=True))
    (tmp_path / "core.vhd").write_text(
        text := entity_text(as_design(*random_design(seed, NOT_FOR_VHDL)))
    )
    (tmp_path / "bench.vhd").write_text(BENCH.replace("STEPS", "\n".join(steps)))
    for standard in ("93", "08"):
        command = ["ghdl", "-c", f"--std={standard}", "core.vhd", "bench.vhd", "-r", "bench"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert re.fullmatch(".*all are right\n", result.stdout + result.stderr)
    netlist = synthesized_verilog(text, "printed", Deadline(600))
    assert icarus_outputs(netlist, 160, stimuli) == expected
