"""A netlist as one flat Verilog-2001 module that passes lint as it is.

Yosys, which Amaranth would use, leaves dead wires and operands of unequal widths. Here there are
only wires and clocked blocks: no `always @*`, which can stay X until an input changes, and no
initial value on anything writable, which would hide a missing reset.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from amaranth.hdl import _nir

from .expressions import Expressions, literal
from .netlist import REGISTERS, Cell, Netlist

_LONG_LINE = re.compile(r"(.{88}[^,]*,) ")
_SAME_NAME_WAIVER = """\
  // The module was given the name of this signal, which has to keep it.
  /* verilator lint_off VARHIDDEN */
\\g<0>  /* verilator lint_on VARHIDDEN */
"""


def module_text(netlist: Netlist, name: str, memory_files: Mapping[str, str]) -> str:
    """`memory_files` names the $readmemh file of each memory that is not to be written out."""
    logic, cells, names = Expressions(netlist), netlist.cells, netlist.names
    written = {cell.memory for cell in cells if isinstance(cell, _nir.SyncWritePort)}
    declarations, updates, contents = [], [], []
    for index in netlist.stateful:
        cell, own = cells[index], names[index]
        if isinstance(cell, _nir.Memory):
            marks = "".join(f"(* {key} = {value} *) " for key, value in _attributes(cell))
            declarations.append(f"{marks}reg {_range(cell.width)}{own} [0:{cell.depth - 1}];")
            if own in memory_files:
                contents.append(f'initial $readmemh("{memory_files[own]}", {own});')
            elif index not in written:
                contents += _contents(cell, own)
        else:
            if isinstance(cell, REGISTERS):
                declarations.append(f"reg {_range(netlist.width(index))}{own};")
            updates += _clocked_block(logic, cell, own, names)
    outputs = [f"assign {port} = {logic.value(nets)};" for port, nets in netlist.outputs.items()]
    wires = [f"wire {_range(width)}{wire} = {text};" for wire, width, text in logic.wires]
    if unread := logic.unread():
        outputs += [
            "// Nothing depends on these bits. Lint knows from the wire's name that this is meant.",
            f"wire {netlist.new_name('unused')} = &{logic.value((*unread, 0))};",
        ]

    ports = [
        f"  input  wire {_range(len(netlist.inputs[port]))}{port}"
        if port in netlist.inputs
        else f"  output wire {_range(len(netlist.outputs[port]))}{port}"
        for port in netlist.ports
    ]
    sections = (
        "".join(f"  {_wrapped(line)}\n" for line in section)
        for section in (declarations, wires, updates, outputs, contents)
        if section
    )
    text = f"module {name} (\n" + ",\n".join(ports) + "\n);\n" + "\n".join(sections) + "endmodule\n"
    if name in netlist.ports or name in names.values():
        declaration = rf"^  .*\b(?:wire|reg) (?:\[\d+:0\] )?{name}\b.*\n"
        return re.sub(declaration, _SAME_NAME_WAIVER, text, count=1, flags=re.MULTILINE)
    return text


def _range(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def _wrapped(line: str) -> str:
    return _LONG_LINE.sub("\\1\n      ", line) if len(line) > 100 else line


def _attributes(memory: Cell) -> list[tuple[str, str]]:
    return [
        (key, f'"{value}"' if isinstance(value, str) else str(int(value)))
        for key, value in memory.attributes.items()
    ]


def _contents(memory: Cell, name: str) -> list[str]:
    """A statement a word: Yosys takes quadratic time over one long `initial` block."""
    return [
        f"initial {name}[{address}] = {literal(word, memory.width)};"
        for address, word in enumerate(memory.init)
    ]


def _clocked_block(
    logic: Expressions, cell: Cell, name: str, names: Mapping[int, str]
) -> Iterator[str]:
    edge = f"{cell.clk_edge}edge {logic.value((cell.clk,))}"
    if isinstance(cell, _nir.FlipFlop) and cell.arst:
        low = logic.inverse(cell.arst)
        reset = logic.value((low or cell.arst,))
        start = logic.value(tuple(cell.init >> bit & 1 for bit in range(len(cell.data))))
        yield f"always @({edge} or {'negedge' if low else 'posedge'} {reset})"
        yield f"  if ({'!' if low else ''}{reset}) {name} <= {start};"
        yield f"  else {name} <= {logic.value(cell.data)};"
    elif isinstance(cell, _nir.FlipFlop):
        yield f"always @({edge})"
        yield f"  {name} <= {logic.value(cell.data)};"
    elif isinstance(cell, _nir.SyncReadPort):
        if cell.transparent_for:
            raise NotImplementedError("transparent read ports break some vendors' tools")
        word = f"{names[cell.memory]}[{logic.value(cell.addr)}]"
        yield f"always @({edge})"
        yield f"  {_enable(logic, cell.en)}{name} <= {word};"
    else:
        word, low = f"{names[cell.memory]}[{logic.value(cell.addr)}]", 0
        for enable, lane in groupby(cell.en):
            high = low + len(list(lane))
            target = word if high - low == len(cell.en) else f"{word}[{high - 1}:{low}]"
            yield f"always @({edge})"
            yield f"  {_enable(logic, enable)}{target} <= {logic.value(cell.data[low:high])};"
            low = high


def _enable(logic: Expressions, net: int) -> str:
    return "" if net == 1 else f"if ({logic.value((net,))}) "
