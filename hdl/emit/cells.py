"""Yosys's cells as operators on operands of exact widths, and as clocked updates."""

from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

from ..core.marks import CaseTable, WholeTables
from ..flow.memory_cell import parameter_bits
from .conversion import MEMORY_INDEX, Converted, Nets
from .expressions import Operator, WordArray

_REDUCTIONS = {
    "$reduce_and": Operator.ALL,
    "$reduce_or": Operator.ANY,
    "$reduce_bool": Operator.ANY,
    "$reduce_xor": Operator.PARITY,
}
_WORD_OPERATORS = {
    "$not": Operator.NOT,
    "$and": Operator.AND,
    "$or": Operator.OR,
    "$xor": Operator.XOR,
    "$add": Operator.ADD,
    "$sub": Operator.SUBTRACT,
    "$mul": Operator.MULTIPLY,
}
_COMPARISONS = {
    "$eq": Operator.EQUAL,
    "$ne": Operator.UNEQUAL,
    "$lt": Operator.LESS,
    "$le": Operator.AT_MOST,
    "$gt": Operator.GREATER,
    "$ge": Operator.AT_LEAST,
}
_SHIFTS = {"$shl": Operator.SHIFT_UP, "$shr": Operator.SHIFT_DOWN, "$shift": Operator.SHIFT_DOWN}


@dataclass(eq=False, slots=True)
class Cell:
    operator: Operator | CaseTable | WordArray
    operands: list[Nets]
    output: Nets


@dataclass(eq=False)
class Clocked:
    """A `Process` on nets. The target is a register's output, or a memory and an address in it.

    Each branch is a condition and a value. A condition without nets always holds.
    """

    target: Nets
    branches: list[tuple[Nets, Nets]]
    is_asynchronous: bool = False
    memory: WordArray | None = None
    name: str = "held"  # For a register that the design has not named.


class Cells:
    """`drivers` gives the cell that drives a net, and the net's place in that cell's output."""

    def __init__(self, netlist: Converted) -> None:
        self.drivers: dict[int | str, tuple[Cell, int]] = {}
        self.clocked: list[Clocked] = []
        self._tables, self._memories = netlist.tables, netlist.memories
        self._new_nets = count(-1, -1)
        clock = next((label.nets for label in netlist.labels if label.name == "clk"), ())
        for name, cell in netlist.cells.items():
            pins = {pin: tuple(nets) for pin, nets in cell["connections"].items()}
            if any(pins.get(pin) not in (None, (), clock) for pin in ("CLK", "RD_CLK", "WR_CLK")):
                raise NotImplementedError("no printer knows a second clock")
            if cell["type"] == "$mem_v2":
                self._add_memory(name, cell, pins)
            elif cell["type"] in ("$dff", "$adff"):
                self._add_register(cell["parameters"], pins)
            else:
                self._add_logic(cell["type"], cell["parameters"], pins)
        named = {label.nets for label in netlist.labels}
        for register in self.clocked:
            self._find_branches(register, named)

    def _add(self, operator: Operator | CaseTable | WordArray, *operands: Nets, to: Nets) -> Nets:
        cell = Cell(operator, list(operands), to)
        self.drivers |= {net: (cell, place) for place, net in enumerate(to)}
        return to

    def _nets(self, width: int) -> Nets:
        return tuple(islice(self._new_nets, width))

    def _add_logic(self, kind: str, parameters: Any, pins: dict[str, Nets]) -> None:
        output, is_signed = pins["Y"], bool(parameters.get("A_SIGNED"))
        given = [pins[pin] for pin in "AB" if pin in pins]

        def extended(nets: Nets, width: int) -> Nets:
            return (nets + (nets[-1] if is_signed and nets else "0",) * width)[:width]

        if not output:
            return
        if kind == "$mux":
            self._add(Operator.CHOOSE, pins["S"], pins["B"], pins["A"], to=output)
        elif kind == WholeTables.CELL:
            self._add(self._tables[parameters["INDEX"]], *given, to=output)
        elif kind in _REDUCTIONS:
            of_nothing = "1" if kind == "$reduce_and" else "0"
            self._add(_REDUCTIONS[kind], given[0] or (of_nothing,), to=output)
        elif kind in _WORD_OPERATORS:
            operands = (extended(nets, len(output)) for nets in given)
            self._add(_WORD_OPERATORS[kind], *operands, to=output)
        elif kind in _COMPARISONS:
            sides = [extended(nets, max(1, *map(len, given))) for nets in given]
            if is_signed and kind not in ("$eq", "$ne"):
                # Signed numbers with their top bits inverted are in the order of unsigned ones.
                tops = (self._add(Operator.NOT, side[-1:], to=self._nets(1)) for side in sides)
                sides = [side[:-1] + top for side, top in zip(sides, tops, strict=True)]
            self._add(_COMPARISONS[kind], *sides, to=output)
        elif kind in _SHIFTS and (kind == "$shl" or not is_signed):
            output += self._nets(max(0, len(given[0]) - len(output)))
            distance = given[1] or ("0",)
            self._add(_SHIFTS[kind], extended(given[0], len(output)), distance, to=output)
        else:
            raise NotImplementedError(f"no printer knows {'signed ' * is_signed}{kind} cells")

    def _add_register(self, parameters: Any, pins: dict[str, Nets]) -> None:
        if not parameters["CLK_POLARITY"]:
            raise NotImplementedError("no printer knows a falling edge")
        branches: list[tuple[Nets, Nets]] = [((), pins["D"])]
        if "ARST" in pins:
            cleared = parameter_bits(parameters["ARST_VALUE"], len(pins["Q"]))
            branches.insert(0, (pins["ARST"], tuple(cleared)))
        if pins["Q"]:
            self.clocked.append(Clocked(pins["Q"], branches, "ARST" in pins))

    def _add_memory(self, name: str, cell: Any, pins: dict[str, Nets]) -> None:
        parameters = cell["parameters"]
        ports = parameters["RD_PORTS"], parameters["RD_CLK_ENABLE"], parameters["WR_PORTS"] > 1
        if ports != (1, 1, False) or parameters["RD_TRANSPARENCY_MASK"] == 1:
            raise NotImplementedError(f"{name} needs one clocked read, and one write at most")
        memory = replace(self._memories[cell["attributes"][MEMORY_INDEX]], name=name)
        if parameters["WR_PORTS"]:
            write = [(_condition(pins["WR_EN"][:1]), pins["WR_DATA"])]
            self.clocked.append(Clocked(pins["WR_ADDR"], write, memory=memory))
        word = self._add(memory, pins["RD_ADDR"], to=self._nets(memory.width))
        read = [(_condition(pins["RD_EN"]), word)]
        self.clocked.append(Clocked(pins["RD_DATA"], read, name=f"{name}_read"))

    def _find_branches(self, register: Clocked, named: set[Nets]) -> None:
        """Turn the nameless multiplexers in front of a register into resets and an enable."""
        while True:
            condition, value = register.branches[-1]
            cell, _ = self.drivers.get(value[0], (None, 0))
            if not cell or cell.operator is not Operator.CHOOSE or cell.output != value:
                return
            select, high, low = cell.operands
            if condition or value in named or register.memory:
                return
            if {"0", "1"}.issuperset(high):
                register.branches[-1:] = [(select, high), ((), low)]
            elif low == register.target:
                register.branches[-1] = select, high
            else:
                return


def _condition(enable: Nets) -> Nets:
    return () if enable == ("1",) else enable
