"""A netlist's nets during one clock, as functions of its state and inputs."""

from collections.abc import Callable, Mapping

from .circuit import FALSE, TRUE, Bit, Circuit, Word
from .memories import Net
from .netlist import CoreState, FlipFlop, Netlist


class Values(dict[Net, Bit]):
    """By net, just before an edge. X, Z, a net without a driver and the clock itself, read as data,
    are new variables. Instances that share one list `undefined` resolve them in the same way."""

    def __init__(
        self,
        netlist: Netlist,
        circuit: Circuit,
        state: CoreState,
        inputs: Mapping[str, Word],
        undefined: Word | None = None,
    ) -> None:
        super().__init__({"0": FALSE, "1": TRUE})
        self.netlist, self._circuit, self.state = netlist, circuit, state
        self._undefined, self._used = [] if undefined is None else undefined, 0
        for name, word in inputs.items():
            self.update(zip(netlist.ports[name]["bits"], word, strict=True))
        self._settle()

    def _settle(self) -> None:
        circuit, netlist = self._circuit, self.netlist
        held = zip(netlist.flip_flops, self.state.flip_flops, strict=True)
        outputs = {flip_flop.output: (flip_flop, bit) for flip_flop, bit in held}
        gates: dict[str, Callable[..., Bit]] = {
            "$_BUF_": lambda bit: bit,
            "$_NOT_": lambda bit: -bit,
            "$_AND_": circuit.both,
            "$_OR_": circuit.either,
            "$_XOR_": circuit.differ,
            "$_XNOR_": lambda *bits: -circuit.differ(*bits),
            "$_MUX_": circuit.choose,
        }
        for net, kind, sources in netlist.order:
            if kind in gates:
                self[net] = gates[kind](*self.word(sources))
            elif kind == "held":
                self[net] = self._unless_cleared(*outputs[net])
            elif kind != "read":
                name, port = kind
                memory = netlist.memories[name]
                word = memory.read(circuit, port, self.state.memories.get(name), self.word)
                self.update(zip(memory.reads[port].data, word, strict=True))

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

    def _unless_cleared(self, flip_flop: FlipFlop, bit: Bit) -> Bit:
        return self._circuit.choose(
            self[flip_flop.reset] * flip_flop.active, flip_flop.cleared, bit
        )

    def after_edge(self) -> CoreState:
        return CoreState(
            [self._unless_cleared(one, self[one.source]) for one in self.netlist.flip_flops],
            {
                name: self.netlist.memories[name].written(self._circuit, contents, self.word)
                for name, contents in self.state.memories.items()
            },
        )
