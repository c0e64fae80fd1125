"""A core and its contract side by side, on the same inputs."""

from functools import cached_property
from typing import NamedTuple

from ..buses.contract import Tick
from ..flow.memory_cell import Net
from ..flow.netlist import Netlist, SourceError
from .circuit import Bit, Word
from .monitor import Monitor
from .specification import Words
from .values import CoreState, Values


class Pair(NamedTuple):
    core: CoreState
    monitor: Words


class Cycle(NamedTuple):
    """`checks` has a port's name and a claim for each bit that the contract expects."""

    after: Pair
    checks: list[tuple[str, Bit]]
    tick: Tick[Word]
    values: Values


class Product:
    def __init__(self, netlist: Netlist, monitor: Monitor) -> None:
        self.netlist, self.monitor, self.circuit = netlist, monitor, monitor.circuit
        _check_ports(netlist, monitor)

    @cached_property
    def exposed(self) -> set[Net]:
        """The nets and memories to which an observation can get."""
        return self.netlist.reached_from(self.monitor.bus.observation.data)

    def any_state(self) -> Pair:
        return Pair(CoreState.arbitrary(self.netlist, self.circuit), self.monitor.any_state())

    def twins(self) -> list[Pair]:
        """Two states that differ wherever an observation can get, and nowhere else in the core."""
        exposed, first, second = self.exposed, self.any_state(), self.any_state()
        for index, flip_flop in enumerate(self.netlist.flip_flops):
            if flip_flop.output not in exposed:
                second.core.flip_flops[index] = first.core.flip_flops[index]
        for name in first.core.memories.keys() - exposed:
            second.core.memories[name] = first.core.memories[name]
        return [first, second]

    def cycle(self, state: Pair, inputs: Words, undefined: Word | None = None) -> Cycle:
        circuit = self.circuit
        values = Values(self.netlist, circuit, state.core, inputs, undefined)
        ports = self.monitor.ports.values()
        outputs = {port.name: values.wire(port.name) for port in ports if not port.is_input}
        tick = self.monitor.tick(state.monitor, inputs, outputs)
        checks = [
            (port, circuit.implies(when, -circuit.differ(outputs[port][place], bit)))
            for port, (when,), value, bits in tick.expectations
            for place, bit in zip(bits or (), value, strict=True)
        ]
        return Cycle(Pair(values.after_edge(), tick.after), checks, tick, values)

    def at_rest(self, state: CoreState) -> Values:
        """The wires as functions of the state alone."""
        return Values(self.netlist, self.circuit, state, self.monitor.idle_inputs())

    def holds(self, values: Values, name: str, word: Word) -> Word:
        """Claims that each bit that is left of a register has this value."""
        pairs = zip(self.netlist.wires.get(name, []), word, strict=False)
        driven = [(net, bit) for net, bit in pairs if self.netlist.is_driven(net)]
        return [-self.circuit.differ(values[net], bit) for net, bit in driven]


def _check_ports(netlist: Netlist, monitor: Monitor) -> None:
    def describe(direction: str, width: int) -> str:
        return f"an {direction} of {width} bit{'s' * (width != 1)}"

    found = {
        name: describe(port["direction"], len(port["bits"])) for name, port in netlist.ports.items()
    }
    wanted = {
        name: describe("input" if port.is_input else "output", port.width)
        for name, port in monitor.ports.items()
    }
    faults = [f"{name} is not one of them" for name in found if name not in wanted]
    for name, kind in wanted.items():
        if found.get(name) != kind:
            faults.append(f"{name} must be {kind}, and is {found.get(name, 'missing')}")
    if faults:
        raise SourceError(
            f"the ports are not those of this core: {'; '.join(faults)}. Mend them, or give the "
            "experiment and the flags that the core was made with"
        )
