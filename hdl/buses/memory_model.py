"""A core with memory ports, closed by a model of the least that a user's memory must do.

The model starts with any contents. Its output is X except in the clock after a read, and a word
that one edge both reads and writes becomes X. `sim` and `prove` check the closed module.
"""

from typing import TYPE_CHECKING

from ..core.ram import Ram

if TYPE_CHECKING:
    from .bus import Bus

INSTANCE = "core"


def read_flag(ram: Ram) -> str:
    """The model's register that is high in the clock after a read."""
    return f"{ram.name}_was_read"


def closed_module(bus: "Bus") -> str:
    """Verilog for the module `bus.checked_name`. It is empty if that is the core itself."""
    if not bus.outside_rams:
        return ""
    declared = ", ".join(
        f"{'input' if port.is_input else 'output'} wire [{port.width - 1}:0] {port.name}"
        for port in bus.checked_ports.values()
    )
    connections = ", ".join(f".{name}({name})" for name in bus.ports)
    return f"""
module {bus.checked_name} ({declared});
{"".join(map(_model, bus.outside_rams))}
  {bus.module_name} {INSTANCE} ({connections});
endmodule
"""


def _model(ram: Ram) -> str:
    write, write_address, data, read, read_address, word = (port.name for port in ram.ports())
    wires = "".join(f"  wire [{port.width - 1}:0] {port.name};\n" for port in ram.ports())
    unknown, clash = f"{ram.width}'bx", f"{write} && {read} && {write_address} == {read_address}"
    return f"""{wires}
  reg [{ram.width - 1}:0] {ram.name} [0:{ram.depth - 1}];
  reg [{ram.width - 1}:0] {ram.register};
  reg {read_flag(ram)};
  always @(posedge clk) begin
    if ({write}) {ram.name}[{write_address}] <= {clash} ? {unknown} : {data};
    if ({read}) {ram.register} <= {clash} ? {unknown} : {ram.name}[{read_address}];
    {read_flag(ram)} <= {read};
  end
  assign {word} = {read_flag(ram)} ? {ram.register} : {unknown};
"""
