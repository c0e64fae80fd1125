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


class _FlipFlop(NamedTuple):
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
        self.flip_flops: list[_FlipFlop] = []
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
        self._order = [(net, *self._drivers[net]) for net in order if net in graph]
        self._check_resets(reset)

    def _add(self, name: str, cell: Any) -> None:
        kind, pins = cell["type"], cell["connections"]
        if kind in _GATES:
            self._drivers[pins["Y"][0]] = kind, [pins[pin][0] for pin in _GATES[kind]]
        elif match := _FLIP_FLOP.fullmatch(kind):
            (output,), (reset,) = pins["Q"], pins.get("R", ["0"])
            self._check_clock(self.name_of(output), pins["C"], match[1] == "P")
            active, cleared = FALSE if match[2] == "N" else TRUE, TRUE if match[3] == "1" else FALSE
            self.flip_flops.append(_FlipFlop(pins["D"][0], output, reset, active, cleared))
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
        for net, kind, sources in self._order:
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
        edges = [(net, sources) for net, _, sources in self._order]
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

    def settle(
        self,
        circuit: Circuit,
        state: CoreState,
        inputs: Mapping[str, Word],
        undefined: Word | None = None,
    ) -> "Values":
        """Every net just before an edge. The clock itself, read as data, may be anything.

        Calls that share one list `undefined` resolve each X in the same way.
        """
        values = Values(self, circuit, state, [] if undefined is None else undefined)
        for name, word in inputs.items():
            values.update(zip(self.ports[name]["bits"], word, strict=True))
        held = zip(self.flip_flops, state.flip_flops, strict=True)
        outputs = {flip_flop.output: (flip_flop, bit) for flip_flop, bit in held}
        gates: dict[str, Any] = {
            "$_BUF_": lambda bit: bit,
            "$_NOT_": lambda bit: -bit,
            "$_AND_": circuit.both,
            "$_OR_": circuit.either,
            "$_XOR_": circuit.differ,
            "$_XNOR_": lambda *bits: -circuit.differ(*bits),
            "$_MUX_": circuit.choose,
        }
        for net, kind, sources in self._order:
            if kind in gates:
                values[net] = gates[kind](*[values[source] for source in sources])
            elif kind == "held":
                values[net] = values.unless_cleared(*outputs[net])
            elif kind != "read":
                name, index = kind
                memory = self.memories[name]
                word = memory.read(circuit, index, state.memories.get(name), values.word)
                values.update(zip(memory.reads[index].data, word, strict=True))
        return values


class Values(dict[Net, Bit]):
    """By net. X, Z and a net without a driver are new variables on every clock."""

    def __init__(
        self, netlist: Netlist, circuit: Circuit, state: CoreState, undefined: Word
    ) -> None:
        super().__init__({"0": FALSE, "1": TRUE})
        self.netlist, self._circuit, self.state = netlist, circuit, state
        self._undefined, self._used = undefined, 0

    def __missing__(self, net: Net) -> Bit:
        if self._used == len(self._undefined):
            self._undefined += self._circuit.variables(1)
        bit = self._undefined[self._used]
        self._used += 1
        if net not in ("x", "z"):
            self[net] = bit
        return bit

    def word(self, nets: list[Net]) -> Word:
        return [self[net] for net in nets]

    def wire(self, name: str) -> Word:
        return self.word(self.netlist.wires.get(name, []))

    def register(self, name: str) -> Word:
        """A wire with 0 in the bits that were dropped because nothing reads them."""
        nets = self.netlist.wires.get(name, [])
        return self.word([net if self.netlist.is_driven(net) else "0" for net in nets])

    def unless_cleared(self, flip_flop: _FlipFlop, bit: Bit) -> Bit:
        return self._circuit.choose(
            self[flip_flop.reset] * flip_flop.active, flip_flop.cleared, bit
        )

    def after_edge(self) -> CoreState:
        return CoreState(
            [self.unless_cleared(one, self[one.source]) for one in self.netlist.flip_flops],
            {
                name: self.netlist.memories[name].written(self._circuit, contents, self.word)
                for name, contents in self.state.memories.items()
            },
        )
