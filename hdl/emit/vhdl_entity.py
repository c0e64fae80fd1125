"""A `Design` as one VHDL-93 file: a package with its component, the entity and its architecture."""

from .design import Design
from .expressions import Role, Vector
from .vhdl_declarations import VhdlDeclarations, vhdl_type
from .vhdl_expressions import VhdlExpressions
from .vhdl_names import ARCHITECTURE, VhdlScope, with_vhdl_names
from .vhdl_statements import VhdlStatements

_FILE = """\
library ieee;
use ieee.std_logic_1164.all;

-- The component also fits the Verilog module that has the same flags.
package {name}_pkg is
  component {name} is
{component_ports}
  end component;
end package;

library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity {name} is
{entity_ports}
end entity;

architecture {architecture} of {name} is
{declarations}
begin
{statements}
end architecture;
"""


def entity_text(design: Design) -> str:
    """The design's signals are renamed in place, where VHDL needs that."""
    scope = VhdlScope(design)
    design = with_vhdl_names(design, scope)
    expressions = VhdlExpressions(design.tables)
    # The statements come first, since they settle which functions must be declared.
    passages = ["\n".join(VhdlStatements(expressions).passage(one)) for one in design.passages]
    return _FILE.format(
        name=design.name,
        architecture=ARCHITECTURE,
        component_ports=_port_clause(design.ports, "    "),
        entity_ports=_port_clause(design.ports, "  "),
        declarations="\n".join(VhdlDeclarations(design, scope).lines(expressions.functions)),
        statements="\n\n".join(passages),
    )


def _port_clause(ports: list[Vector], indent: str) -> str:
    room = max(len(port.name) for port in ports)
    lines = (
        f"{indent}  {port.name:{room}} : {'in ' if port.role is Role.INPUT else 'out'} "
        + vhdl_type(port.width)
        for port in ports
    )
    return f"{indent}port (\n" + ";\n".join(lines) + f"\n{indent});"
