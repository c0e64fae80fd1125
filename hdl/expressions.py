"""A netlist's combinational cells as Verilog expressions.

Every operand has exactly the width that its operator needs, so Verilog's rules for extending
widths never apply. That makes it safe to nest expressions, and leaves lint nothing to say.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from amaranth.hdl import _nir

from .netlist import CELL_SHIFT, Cell, Netlist, Nets

_MAX_NESTED_LENGTH = 72
_MAX_LITERAL_BITS = 1024  # Lexers limit the length of a token.

# `<=` is left to mean a register's update alone.
_OPERATORS = {
    **{sign: f"{{0}} {sign} {{1}}" for sign in ("+", "-", "*", "&", "|", "^", "==", "!=", "<<")},
    **{f"u{sign}": f"{{0}} {sign} {{1}}" for sign in ("<", ">", ">=", ">>")},
    **{f"s{sign}": f"$signed({{0}}) {sign} $signed({{1}})" for sign in ("<", ">", ">=")},
    "u<=": "{1} >= {0}",
    "s<=": "$signed({1}) >= $signed({0})",
    "s>>": "$unsigned($signed({0}) >>> {1})",
    "m": "{0} ? {1} : {2}",
}
_PREFIXES = {"~": "~", "-": "-", "b": "|", "r|": "|", "r&": "&", "r^": "^"}


class Expressions:
    """`wires` has the name, width and value of each cell that is not nested in its only reader."""

    def __init__(self, netlist: Netlist) -> None:
        self._netlist = netlist
        self._vectors: list[tuple[str, Nets]] = []
        self._places: dict[int, tuple[str, int, int]] = {}
        self._nested: dict[int, str] = {}
        self._read: set[int] = set()
        self.wires: list[tuple[str, int, str]] = []
        for name, nets in netlist.inputs.items():
            self._declare(name, nets)
        for index in netlist.stateful:
            if not isinstance(netlist.cells[index], _nir.Memory | _nir.SyncWritePort):
                self._declare(netlist.names[index], netlist.nets(index))

        readers = Counter(
            net
            for index in (0, *netlist.stateful, *netlist.logic)
            for net in netlist.cells[index].input_nets()
        )
        for index in netlist.logic:
            nets, name = netlist.nets(index), netlist.names.get(index)
            text = self._expression(netlist.cells[index])
            is_short = len(nets) == 1 and len(text) <= _MAX_NESTED_LENGTH and not name
            if is_short and (readers[nets[0]] == 1 or text.lstrip("~").isidentifier()):
                self._nested[nets[0]] = text
            else:
                self.wires.append((name or netlist.new_name("net"), len(nets), text))
                self._declare(self.wires[-1][0], nets)

    def _declare(self, name: str, nets: Nets) -> None:
        self._vectors.append((name, nets))
        self._places |= {net: (name, bit, len(nets)) for bit, net in enumerate(nets)}

    def value(self, nets: Nets) -> str:
        """For a place that needs no parentheses."""
        self._read.update(nets)
        parts = [
            (text, len(list(copies))) for text, copies in groupby(self._parts(tuple(nets) or (0,)))
        ]
        texts = [text if copies == 1 else f"{{{copies}{{{text}}}}}" for text, copies in parts]
        return texts[0] if len(texts) == 1 else "{" + ", ".join(reversed(texts)) + "}"

    def operand(self, nets: Nets) -> str:
        text = self.value(nets)
        is_compound = len(nets) == 1 and nets[0] in self._nested
        return f"({text})" if is_compound and (" " in text or text[0] in "-&|^") else text

    def _parts(self, nets: Nets) -> Iterator[str]:
        start = 0
        while start < len(nets):
            first, end = nets[start], start + 1
            if first < 2:
                while end < min(len(nets), start + _MAX_LITERAL_BITS) and nets[end] < 2:
                    end += 1
                yield literal(sum(net << at for at, net in enumerate(nets[start:end])), end - start)
            elif first in self._nested:
                yield self._nested[first]
            else:
                name, low, width = self._places[first]
                limit = min(len(nets), start + width - low)
                while end < limit and nets[end] == first + end - start:
                    end += 1
                high = low + end - start - 1
                select = f"[{high}:{low}]" if high > low else f"[{low}]"
                yield name if end - start == width else name + select
            start = end

    def unread(self) -> Nets:
        """The declared bits that no expression so far has used."""
        return tuple(net for _, nets in self._vectors for net in nets if net not in self._read)

    def inverse(self, net: int) -> int | None:
        """The net of which this one is the inverse, if it is made so."""
        cell = self._netlist.cells[net >> CELL_SHIFT]
        inverts = isinstance(cell, _nir.Operator) and cell.operator == "~" and cell.width == 1
        return cell.inputs[0][0] if inverts else None

    def _expression(self, cell: Cell) -> str:
        match cell:
            case _nir.Operator(operator=sign, inputs=[nets]):
                text = self.operand(nets)
                return _PREFIXES[sign] + (f"({text})" if text[0] == "~" else text)
            case _nir.Operator(operator=sign) if sign in _OPERATORS:
                return _OPERATORS[sign].format(*map(self.operand, cell.inputs))
            case _nir.Matches():
                tests = [self._matches(cell.value, pattern) for pattern in cell.patterns]
                return " || ".join(tests) or literal(0, 1)
            case _nir.PriorityMatch():
                return self._first_match(cell)
            case _nir.AssignmentList():
                return self._last_assignment(cell)
            case _nir.AsyncReadPort():
                return f"{self._netlist.names[cell.memory]}[{self.value(cell.addr)}]"
            case _nir.Part(value_signed=False):
                return self._part(cell)
        raise NotImplementedError(f"no Verilog is written for {cell!r}")

    def _matches(self, nets: Nets, pattern: str) -> str:
        tested = [(net, bit) for net, bit in zip(nets, pattern[::-1], strict=True) if bit != "-"]
        subject, wanted = tuple(net for net, _ in tested), tuple(int(bit) for _, bit in tested)
        if wanted == (1,):
            return self.operand(subject)
        return f"{self.operand(subject)} == {self.value(wanted)}"

    def _first_match(self, cell: Cell) -> str:
        bits, earlier = [], [] if cell.en == 1 else [self.operand((cell.en,))]
        for net in cell.inputs:
            bits.append(" & ".join([*earlier, self.operand((net,))]))
            earlier.append(f"~({self.value((net,))})")
        return bits[0] if len(bits) == 1 else "{" + ", ".join(reversed(bits)) + "}"

    def _last_assignment(self, cell: Cell) -> str:
        spans = [range(one.start, one.start + len(one.value)) for one in cell.assignments]
        cuts = {0, len(cell.default)}.union(*((span.start, span.stop) for span in spans))
        pieces = []
        for low, high in pairwise(sorted(cut for cut in cuts if cut <= len(cell.default))):
            text = self.operand(cell.default[low:high])
            for one, span in zip(cell.assignments, spans, strict=True):
                if low in span:
                    chosen = self.operand(one.value[low - one.start : high - one.start])
                    text = f"{self.operand((one.cond,))} ? {chosen} : {text}"
            pieces.append(text)
        return pieces[0] if len(pieces) == 1 else "{" + ", ".join(reversed(pieces)) + "}"

    def _part(self, cell: Cell) -> str:
        padded = (*cell.value, *[0] * (cell.width - len(cell.value)))
        name = self._netlist.new_name("moved")
        offset = self.operand(cell.offset) + (f" * {cell.stride}" if cell.stride > 1 else "")
        self.wires.append((name, len(padded), f"{self.operand(padded)} >> {offset}"))
        return name if len(padded) == cell.width else f"{name}[{cell.width - 1}:0]"


def literal(number: int, width: int) -> str:
    return f"1'b{number}" if width == 1 else f"{width}'h{number:x}"
