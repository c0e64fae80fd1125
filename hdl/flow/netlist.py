"""A flat module from Yosys as a machine with one clock. Whatever is not that is refused."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from ...model.errors import InputError
from .memory_cell import MemoryCell, Net
from .simulator import AND, BUFFER, MUX, NAND, NOR, NOT, OR, XNOR, XOR, GateKind

_GATES = {
    "$_BUF_": BUFFER,
    "$_NOT_": NOT,
    "$_AND_": AND,
    "$_NAND_": NAND,
    "$_OR_": OR,
    "$_NOR_": NOR,
    "$_XOR_": XOR,
    "$_XNOR_": XNOR,
    "$_MUX_": MUX,
}
_FLIP_FLOP = re.compile(r"\$_DFF_([PN])(?:([PN])([01]))?_")


class SourceError(InputError):
    """The Verilog is no core that can be proved or refuted. The command adds the file's name."""


class FlipFlop(NamedTuple):
    """`cleared` is the value that an asynchronous reset forces while `reset` equals `active`."""

    source: Net
    output: Net
    reset: Net
    active: bool
    cleared: bool


class MemoryRead(NamedTuple):
    memory: str
    port: int


class Netlist:
    """Only the port `reset` may act without the clock.

    `order` lists each net after those that it depends on, with its driver and that one's inputs.
    A memory's read has an entry of its own, on which the nets of its data depend.
    """

    def __init__(self, module: Any, reset: str = "") -> None:
        self.ports: dict[str, Any] = module["ports"]
        self.wires: dict[str, list[Net]] = {
            name: wire["bits"] for name, wire in module["netnames"].items() if not wire["hide_name"]
        }
        self.flip_flops: list[FlipFlop] = []
        self.memories: dict[str, MemoryCell] = {}
        self._drivers: dict[Net, tuple[GateKind | FlipFlop | MemoryRead | None, list[Net]]] = {}
        for name, cell in module["cells"].items():
            self._add(name, cell)
        graph = {net: inputs for net, (_, inputs) in self._drivers.items()}
        try:
            order = list(TopologicalSorter(graph).static_order())
        except CycleError:
            raise SourceError("the logic has a combinational loop; remove it") from None
        self.order = [(net, *self._drivers[net]) for net in order if net in graph]
        self._check_resets(reset)

    def _add(self, name: str, cell: Any) -> None:
        kind, pins = cell["type"], cell["connections"]
        if gate := _GATES.get(kind):
            self._drivers[pins["Y"][0]] = gate, [pins[pin][0] for pin in gate.pins]
        elif match := _FLIP_FLOP.fullmatch(kind):
            (output,), (reset,) = pins["Q"], pins.get("R", ["0"])
            self._check_clock(self.name_of(output), pins["C"], match[1] == "P")
            flip_flop = FlipFlop(pins["D"][0], output, reset, match[2] != "N", match[3] == "1")
            self.flip_flops.append(flip_flop)
            self._drivers[output] = flip_flop, [reset]
        elif kind == "$mem_v2":
            memory = self.memories[name] = MemoryCell(cell)
            for port in memory.writes:
                self._check_clock(name, [port.clock], port.rising)
            for index, (_, data) in enumerate(memory.reads):
                read = f"{name} {index}"
                self._drivers[read] = MemoryRead(name, index), memory.read_inputs(index)
                self._drivers |= dict.fromkeys(data, (None, [read]))
        elif "LATCH" in kind:
            raise SourceError(
                f"{self.name_of(pins['Q'][0])} is a latch; assign it on every path, or clock it"
            )
        elif not kind.startswith("$"):
            raise SourceError(f"{name} is a black box, {kind}; put that module's logic in the file")
        elif kind not in ("$anyseq", "$scopeinfo"):
            raise SourceError(f"the core needs a {kind} cell; use plain logic and flip-flops")

    def _check_clock(self, register: str, clock: list[Net], rising: bool) -> None:
        if clock != self.wires.get("clk") or not rising:
            raise SourceError(
                f"{register} changes on the {'rising' if rising else 'falling'} edge of "
                f"{self.name_of(clock[0])}; all must change on the rising edge of clk"
            )

    def _check_resets(self, port: str) -> None:
        """Any other asynchronous control could glitch, which a proof by clocks would not see."""
        allowed = {"0", "1", *self.wires.get(port, [])}
        for net, kind, sources in self.order:
            if isinstance(kind, GateKind) and allowed.issuperset(sources):
                allowed.add(net)
        for flip_flop in self.flip_flops:
            if flip_flop.reset not in allowed:
                raise SourceError(
                    f"{self.name_of(flip_flop.output)} is set or cleared asynchronously by "
                    f"{self.name_of(flip_flop.reset)}; only {port} may do that"
                )

    def name_of(self, net: Net) -> str:
        names = (name for name, nets in self.wires.items() if net in nets)
        return min(names, key=lambda name: (name not in self.ports, len(name)), default="a wire")

    def is_driven(self, net: Net) -> bool:
        return net in self._drivers or net in ("0", "1")

    def driven_bits(self, wire: str) -> int:
        return sum(map(self.is_driven, self.wires.get(wire, [])))

    def writable(self) -> dict[str, MemoryCell]:
        return {name: memory for name, memory in self.memories.items() if memory.writes}

    def reached_from(self, port: str) -> set[Net]:
        """The nets and memories to which a path leads from an input, over any number of clocks."""
        users = defaultdict(list)
        edges = [(net, sources) for net, _, sources in self.order]
        edges += [(one.output, [one.source]) for one in self.flip_flops]
        for name, memory in self.memories.items():
            edges += [(name, one.enable + one.address + one.data) for one in memory.writes]
            edges += [(f"{name} {index}", [name]) for index in range(len(memory.reads))]
        for net, sources in edges:
            for source in sources:
                users[source].append(net)
        reached, pending = set(), list(self.wires[port])
        while pending:
            if (net := pending.pop()) not in reached:
                reached.add(net)
                pending += users[net]
        return reached
