"""The model of a memory outside the core, as hdl/buses/memory_model.py has it, in VHDL."""

from ...hdl.buses.bus import Bus
from ...hdl.buses.memory_model import INSTANCE
from ...hdl.core.ram import Ram
from ...hdl.emit.vhdl_declarations import vhdl_type


def closed_entity(bus: Bus) -> str:
    """VHDL for the entity `bus.checked_name`. It is empty if that is the core itself."""
    if not bus.outside_rams:
        return ""
    declared = "; ".join(
        f"{port.name} : {'in' if port.is_input else 'out'} {vhdl_type(port.width)}"
        for port in bus.checked_ports.values()
    )
    inner = (port for ram in bus.outside_rams for port in ram.ports())
    signals = "".join(f"  signal {port.name} : {vhdl_type(port.width)};\n" for port in inner)
    connections = ", ".join(f"{name} => {name}" for name in bus.ports)
    return f"""
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
entity {bus.checked_name} is port ({declared});
end entity;
architecture model of {bus.checked_name} is
{signals}begin
  {INSTANCE} : entity work.{bus.module_name} port map ({connections});
{"".join(map(_model, bus.outside_rams))}end architecture;
"""


def _model(ram: Ram) -> str:
    """An address that is unknown or past the end writes nothing, and reads X."""
    write, write_address, data, read, read_address, word = (port.name for port in ram.ports())
    kind, unknown = vhdl_type(ram.width), "(others => 'X')" if ram.width > 1 else "'X'"
    return f"""  process (clk)
    type words is array (0 to {ram.depth - 1}) of {kind};
    variable stored : words;
    variable written, asked : natural;
    impure function place(enable : std_logic; address : std_logic_vector) return natural is
    begin
      if enable /= '1' or is_x(address) then
        return stored'length;
      end if;
      return to_integer(unsigned(address));
    end function;
  begin
    if rising_edge(clk) then
      written := place({write}, "" & {write_address});
      asked := place({read}, "" & {read_address});
      {word} <= {unknown};
      if asked < stored'length and asked /= written then
        {word} <= stored(asked);
      end if;
      if written < stored'length then
        stored(written) := {unknown} when asked = written else {data};
      end if;
    end if;
  end process;
"""
