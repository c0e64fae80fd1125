"""A flat module from Yosys as a machine with one clock. Whatever is not that is refused."""

import re
from collections import defaultdict
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from .arrays import AnyContents, Contents
from .circuit import FALSE, TRUE, Bit, Circuit, Word
from .memories import Memory, Net
from .reading import SourceError

_GATES = {"$_NOT_": "A", "$_AND_": "AB", "$_OR_": "AB", "$_XOR_": "AB", "$_XNOR_": "AB"}
_GATES |= {"$_MUX_": "SBA", "$_BUF_": "A"}
_FLIP_FLOP = re.compile(r"\$_DFF_([PN])(?:([PN])([01]))?_")


class CoreState(NamedTuple):
    flip_flops: Word
    memories: dict[str, Contents]


class FlipFlop(NamedTuple):
    """`cleared` is the value that an asynchronous reset forces while `reset` equals `active`."""

    source: Net
    output: Net
    reset: Net
    active: Bit
    cleared: Bit


class Netlist:
    """Only the port `reset` may act without the clock."""

    def __init__(self, module: Any, reset: str = "", clock: str = "clk") -> None:
        self.ports: dict[str, Any] = module["ports"]
        self.wires: dict[str, list[Net]] = {
            name: wire["bits"] for name, wire in module["netnames"].items() if not wire["hide_name"]
        }
        self._clock = clock
        self.flip_flops: list[FlipFlop] = []
        self.memories: dict[str, Memory] = {}
        # By output: the kind of gate, or a memory and its read port; then the inputs.
        self._drivers: dict[Net, tuple[Any, list[Net]]] = {}
        for name, cell in module["cells"].items():
            self._add(name, cell)
        graph = {net: inputs for net, (_, inputs) in self._drivers.items()}
        try:
            order = list(TopologicalSorter(graph).static_order())
        except CycleError:
            raise SourceError("the logic has a combinational loop; remove it") from None
        # Each net after those that it depends on: itself, its driver and that one's inputs.
        self.order = [(net, *self._drivers[net]) for net in order if net in graph]
        self._check_resets(reset)

    def _add(self, name: str, cell: Any) -> None:
        kind, pins = cell["type"], cell["connections"]
        if kind in _GATES:
            self._drivers[pins["Y"][0]] = kind, [pins[pin][0] for pin in _GATES[kind]]
        elif match := _FLIP_FLOP.fullmatch(kind):
            (output,), (reset,) = pins["Q"], pins.get("R", ["0"])
            self._check_clock(self.name_of(output), pins["C"], match[1] == "P")
            active, cleared = FALSE if match[2] == "N" else TRUE, TRUE if match[3] == "1" else FALSE
            self.flip_flops.append(FlipFlop(pins["D"][0], output, reset, active, cleared))
            self._drivers[output] = "held", [reset]
        elif kind == "$mem_v2":
            memory = self.memories[name] = Memory(cell)
            for port in memory.writes:
                self._check_clock(name, [port.clock], port.rising)
            for index, (_, data) in enumerate(memory.reads):
                self._drivers[f"{name} {index}"] = (name, index), memory.read_inputs(index)
                self._drivers |= dict.fromkeys(data, ("read", [f"{name} {index}"]))
        elif "LATCH" in kind:
            raise SourceError(
                f"{self.name_of(pins['Q'][0])} is a latch; assign it on every path, or clock it"
            )
        elif not kind.startswith("$"):
            raise SourceError(f"{name} is a black box, {kind}; put that module's logic in the file")
        elif kind not in ("$anyseq", "$scopeinfo"):
            raise SourceError(f"the core needs a {kind} cell; use plain logic and flip-flops")

    def _check_clock(self, register: str, clock: list[Net], rising: bool) -> None:
        if clock != self.wires.get(self._clock) or not rising:
            raise SourceError(
                f"{register} changes on the {'rising' if rising else 'falling'} edge of "
                f"{self.name_of(clock[0])}; all must change on the rising edge of {self._clock}"
            )

    def _check_resets(self, port: str) -> None:
        """Any other asynchronous control could glitch, which a proof by clocks would not see."""
        allowed = {"0", "1", *self.wires.get(port, [])}
        for net, kind, sources in self.order:
            if kind in _GATES and allowed.issuperset(sources):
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

    def writable(self) -> dict[str, Memory]:
        return {name: memory for name, memory in self.memories.items() if memory.writes}

    def any_state(self, circuit: Circuit) -> CoreState:
        return CoreState(
            circuit.variables(len(self.flip_flops)),
            {name: AnyContents(memory.width, []) for name, memory in self.writable().items()},
        )

    def forced(self, state: CoreState, registers: Mapping[str, Word]) -> CoreState:
        """The state with other values in these registers."""
        bits: dict[Net, Bit] = {}
        for name, word in registers.items():
            bits.update(zip(self.wires.get(name, []), word, strict=False))
        held = zip(self.flip_flops, state.flip_flops, strict=True)
        return state._replace(flip_flops=[bits.get(one.output, bit) for one, bit in held])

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
