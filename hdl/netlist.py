"""A design as Amaranth's flat netlist, cut down to the cells that matter and given legal names.

Amaranth keeps its netlist private. Only this file, expressions.py and module_text.py know it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from graphlib import TopologicalSorter
from typing import Any

from amaranth import Elaboratable, Fragment, Signal
from amaranth.hdl import _ir, _nir

from ..model.errors import InputError
from ..model.names import module_name

Cell = Any
Nets = tuple[int, ...]  # Lowest bit first. A net is 0, 1, or a cell's number above a bit's.
CELL_SHIFT = 16
REGISTERS = (_nir.FlipFlop, _nir.SyncReadPort)
_STATEFUL = (*REGISTERS, _nir.Memory, _nir.SyncWritePort)


class Netlist:
    """`ports` maps a name to its signal and whether it is an input; a domain that the design does
    not define adds its own. Every register is kept, but only the logic that something reads."""

    def __init__(
        self, design: Elaboratable, name: str, ports: Mapping[str, tuple[Signal, bool]]
    ) -> None:
        directions = {True: _ir.PortDirection.Input, False: _ir.PortDirection.Output}
        listed = {port: (signal, directions[flag]) for port, (signal, flag) in ports.items()}
        netlist = _ir.build_netlist(Fragment.get(design, None), listed, name=name)
        self.cells: list[Cell] = netlist.cells
        self.inputs: dict[str, Nets] = {
            port: tuple(range(start, start + width))
            for port, (start, width) in netlist.top.ports_i.items()
        }
        self.outputs: dict[str, Nets] = netlist.top.ports_o
        self.ports = [port for port in self.inputs if port not in ports] + list(ports)
        self.stateful = [at for at, cell in enumerate(self.cells) if isinstance(cell, _STATEFUL)]
        self.logic = self._live_logic()

        self._taken, self._uses = set(self.ports), Counter[str]()
        self._aliases: dict[int, list[Signal]] = defaultdict(list)
        for signal, nets in netlist.signals.items():
            index = nets[0] >> CELL_SHIFT if nets else 0
            if index and len(nets) == self.width(index) and nets == self.nets(index):
                self._aliases[index].append(signal)
        self.names = {index: self._state_name(index) for index in self.stateful}
        self._taken.add(name)
        for index in self.logic:
            own = [one.name for one in self._aliases[index] if one.name not in self.ports]
            if own:
                self.names[index] = self.new_name(min(own, key=_is_derived))

    def _live_logic(self) -> list[int]:
        """The combinational cells, each after those that it reads."""
        reads: dict[int, list[int]] = {}
        roots = {0, *self.stateful}
        pending = sorted(roots)
        while pending:
            index = pending.pop()
            if index not in reads:
                sources = {net >> CELL_SHIFT for net in self.cells[index].input_nets()}
                reads[index] = sorted(sources - roots)
                pending += reads[index]
        order = TopologicalSorter(dict(sorted(reads.items()))).static_order()
        return [index for index in order if index not in roots]

    def _state_name(self, index: int) -> str:
        cell, aliases = self.cells[index], self._aliases[index]
        if isinstance(cell, _nir.SyncWritePort):
            return ""
        if isinstance(cell, _nir.Memory):
            return self.new_name(cell.name)
        if isinstance(cell, _nir.FlipFlop):  # It shares its attributes with the signal it holds.
            aliases = [one for one in aliases if one.attrs is cell.attributes]
        names = [one.name for one in aliases]
        names.sort(key=lambda name: _is_derived(name) or name in self._taken)
        return self.new_name(names[0] if names else "register")

    def new_name(self, wish: str) -> str:
        stem = "net"
        with suppress(InputError):
            stem = module_name(wish)
        name = stem
        while name in self._taken:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self._taken.add(name)
        return name

    def width(self, index: int) -> int:
        match cell := self.cells[index]:
            case _nir.FlipFlop():
                return len(cell.data)
            case _nir.AssignmentList():
                return len(cell.default)
            case _nir.PriorityMatch():
                return len(cell.inputs)
            case _nir.Matches():
                return 1
        return int(cell.width)

    def nets(self, index: int) -> Nets:
        return tuple(range(index << CELL_SHIFT, (index << CELL_SHIFT) + self.width(index)))


def _is_derived(name: str) -> bool:
    """Amaranth names a memory port's signals itself, as `read__data`."""
    return "__" in name
