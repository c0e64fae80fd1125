"""The harness in VHDL, for the same bench and with the same timing as the one in Verilog."""

from collections.abc import Iterator

from .batches import BATCH_CYCLES
from .harness import Harness
from .pins import Word
from .vhdl_memory import closed_entity


def _fields(word: Word, signal: str) -> Iterator[tuple[str, str]]:
    """Each field's name, and its bits of the signal that holds the word."""
    low = word.width
    for name, width in word.widths.items():
        high, low = low - 1, low - width
        yield name, f"{signal}({high} downto {low})" if width > 1 else f"{signal}({low})"


def vhdl_harness(harness: Harness, top: str) -> str:
    """The entity `top`, around the core. Only the core's ports are sampled.

    GHDL holds a signal at the value that cocotb gives it, so the harness shifts a copy of the
    stimuli. It takes a new copy whenever the bench has just written them.
    """
    inputs = dict(_fields(harness.stimulus, "stimulus"))
    del inputs["owner"]
    ports = {"clk": "clk", **inputs, **dict(_fields(harness.sample, "sample"))}
    connections = ", ".join(f"{name} => {bits}" for name, bits in ports.items())
    given, shown = harness.stimulus.width, harness.sample.width
    return f"""{closed_entity(harness.bus)}
library ieee;
use ieee.std_logic_1164.all;
entity {top} is
end entity;
architecture bench of {top} is
  signal clk : std_logic;
  signal variant : std_logic_vector(31 downto 0);
  signal stimuli : std_logic_vector({BATCH_CYCLES * given - 1} downto 0);
  signal samples : std_logic_vector({BATCH_CYCLES * shown - 1} downto 0);
  signal stimulus : std_logic_vector({given - 1} downto 0);
  signal sample : std_logic_vector({shown - 1} downto 0);
begin
  core : entity work.{harness.bus.checked_name} port map ({connections});
  process
    variable pending : std_logic_vector(stimuli'range);
  begin
    wait for 1 ns;
    if stimuli(0)'last_active <= 1 ns then
      pending := stimuli;
    end if;
    {inputs["obs_valid"]} <= not {inputs["obs_valid"]};
    {inputs["obs_data"]} <= not {inputs["obs_data"]};
    wait for 1 ps;
    clk <= '0';
    wait for 1 ps;
    stimulus <= pending(pending'high downto pending'length - {given});
    pending := pending(pending'high - {given} downto 0) & (1 to {given} => '0');
    wait for 3998 ps;
    samples <= samples(samples'high - {shown} downto 0) & to_x01z(sample);
    wait for 1 ns;
    clk <= '1';
    wait for 4 ns;
  end process;
end architecture;
"""
