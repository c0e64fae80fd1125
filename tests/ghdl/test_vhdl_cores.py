"""Cores as VHDL: analysed, simulated and proved with GHDL."""

import re
import subprocess

import pytest
from experiments import example, named_experiment
from odds import one_bit
from random_cores import random_core

from tallygate.hdl import CoreOptions, prove, vhdl_files
from tallygate.model import paper_experiment
from tallygate.sim import equivalence, simulate
from tallygate.sim.bench import driven, runner

SECRET_CHANNELS = example("xor_chain").replace(channels=5, secret=True)
CORES = {
    "paper": (paper_experiment(), CoreOptions()),
    "rom": (example("xor_chain"), CoreOptions(core="rom", async_reset=True)),
    "tables": (example("hamming"), CoreOptions(optimize="speed", active_low_reset=True)),
    "levels": (example("soft_qubit"), CoreOptions(probe_latency=2)),
    "channels": (SECRET_CHANNELS, CoreOptions(async_reset=True)),
    "stream": (SECRET_CHANNELS, CoreOptions(bus="axis", name="Word")),
    "lanes": (SECRET_CHANNELS.replace(secret=False), CoreOptions(lanes=2, continuous=True)),
    "gapless": (paper_experiment(), CoreOptions(continuous=True)),
    "outside": (SECRET_CHANNELS, CoreOptions(lanes=3, memory_ports=True)),
    "bus outside": (SECRET_CHANNELS, CoreOptions(bus="axis", memory_ports=True)),
    "apb": (SECRET_CHANNELS, CoreOptions(bus="apb")),
    "axil": (paper_experiment(), CoreOptions(bus="axil")),
    "trellis": (example("hamming").replace(loss={"joint": True}), CoreOptions()),
    "capped": (one_bit("1/5", 21, state_bits=2), CoreOptions()),
    "deadline": (paper_experiment(n=24, r=24).replace(deadline=24), CoreOptions()),
    **{f"random {seed}": random_core(seed) for seed in range(4)},
}
EACH_CORE = pytest.mark.parametrize(("experiment", "options"), CORES.values(), ids=CORES)


def ghdl(folder, *words):
    return subprocess.run(["ghdl", *words], cwd=folder, capture_output=True, text=True)


def written(folder, experiment, options):
    name, text = next(iter(vhdl_files(experiment, options).items()))
    (folder / name).write_text(text)
    return name


@EACH_CORE
def test_it_equals_the_reference_in_simulation_without_a_warning(experiment, options, monkeypatch):
    logs = []

    def logged_bench(*arguments, **keys):
        logs.append((result := runner.run_bench(*arguments, **keys)).log)
        return result

    for module in (equivalence, driven):
        monkeypatch.setattr(module, "run_bench", logged_bench)
    assert simulate(experiment, options, language="vhdl", cycles=1500).mismatch is None
    (log,) = logs
    assert "GHDL" in log and "assertion" not in log


@EACH_CORE
def test_it_is_proved_by_induction(experiment, options):
    proof = prove(experiment, options, language="vhdl")
    assert proof.proved and "by induction" in proof.claims[0], proof


@pytest.mark.parametrize("core", ["paper", "rom", "tables"])
def test_the_verilog_that_ghdl_writes_needs_no_mending(core, tmp_path):
    experiment, options = CORES[core]
    name = written(tmp_path, experiment, options)
    verilog = ghdl(tmp_path, "--synth", "--std=93", "--out=verilog", name, "-e").stdout
    assert prove(experiment, options, source=verilog).proved


@pytest.mark.parametrize("standard", ["93", "08"])
def test_several_cores_are_clean_in_one_library(standard, tmp_path):
    """`Count` is also the name of a signal, and the hostile names stand in comments."""
    hostile = named_experiment(["x"]).replace(
        ports=["a\nend; é -- pragma translate_off"], schedule=[{"repeats": 3}]
    )
    cores = [*list(CORES.values())[1:5], (paper_experiment(), CoreOptions(name="Count"))]
    names = [written(tmp_path, *core) for core in [*cores, (hostile, CoreOptions())]]
    result = ghdl(tmp_path, "-a", f"--std={standard}", "-Wunused", "-Whide", *names)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_a_wrong_gate_fails_both_checks():
    (text,) = vhdl_files(paper_experiment()).values()
    wrong, changes = re.subn("  diagnosis <= ([^;]*);", r'  diagnosis <= (\1) or "10";', text)
    assert changes == 1
    assert (
        simulate(paper_experiment(), source=wrong, language="vhdl").mismatch.signal == "diagnosis"
    )
    assert prove(paper_experiment(), source=wrong, language="vhdl").verdict == "refuted"


# GHDL 2.0 writes the wide constant, each `others` and the name Reg wrongly as Verilog.
BY_HAND = """
library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
entity QUBIT is port (
  CLK, RST, obs_valid, obs_data : in std_logic;
  probe_context, obs_ready, done, diagnosis : out std_logic);
end;
architecture by_hand of qubit is
  type tally is (none, one, enough);
  signal ones : tally;
  signal taken : unsigned(2 downto 0);
  signal Reg : std_logic_vector(39 downto 0);
begin
  with taken select reg <= x"8000000000" when "101", x"0000000001" when others;
  done <= reg(39);
  obs_ready <= reg(0);
  probe_context <= '0';
  diagnosis <= '1' when ones = enough else '0';
  process (clk) begin
    if rising_edge(clk) then
      if rst then
        ones <= none; taken <= "000";
      elsif obs_valid and obs_ready then
        taken <= taken + 1;
        case ones is
          when none => if obs_data then ones <= one; end if;
          when others => if obs_data then ones <= enough; end if;
        end case;
      end if;
    end if;
  end process;
end;
"""


def test_a_core_written_by_hand_is_proved_or_refuted():
    qubit = example("qubit")
    assert simulate(qubit, source=BY_HAND, language="vhdl").passed
    assert prove(qubit, source=BY_HAND, language="vhdl").proved
    wrong = BY_HAND.replace("others => if obs_data then", "others => if true then")
    assert prove(qubit, source=wrong, language="vhdl").verdict == "refuted"
