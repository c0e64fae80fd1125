"""From an Amaranth design to text.

`conversion` gets a netlist from Yosys, and `cells` reads it. `naming` decides which wires deserve
a name, `inlining` turns all else into expressions, and `sections` puts them in order. The result is
a `Design`, which knows no language. `verilog_module` and `vhdl_entity` print one.
"""
