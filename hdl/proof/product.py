"""A core and its contract side by side, on the same inputs."""

from typing import NamedTuple

from .circuit import Bit, Word
from .contract import Contract, Step
from .netlist import CoreState, Netlist
from .reading import SourceError
from .specification import Words
from .values import Values


class Pair(NamedTuple):
    core: CoreState
    contract: Words


class Cycle(NamedTuple):
    """`checks` has a port's name and a claim for each bit that the contract expects."""

    after: Pair
    checks: list[tuple[str, Bit]]
    step: Step
    values: Values


class Product:
    def __init__(self, netlist: Netlist, contract: Contract) -> None:
        self.netlist, self.contract, self.circuit = netlist, contract, contract.circuit
        _check_ports(netlist, contract)

    def any_state(self) -> Pair:
        return Pair(self.netlist.any_state(self.circuit), self.contract.any_state())

    def cycle(self, state: Pair, inputs: Words, undefined: Word | None = None) -> Cycle:
        circuit = self.circuit
        values = Values(self.netlist, circuit, state.core, inputs, undefined)
        ports = self.contract.ports.values()
        outputs = {port.name: values.wire(port.name) for port in ports if not port.is_input}
        step = self.contract.step(state.contract, inputs, outputs)
        checks = [
            (port, circuit.implies(when, agrees))
            for port, when, value, offset in step.expectations
            for agrees in circuit.agreements(outputs[port][offset : offset + len(value)], value)
        ]
        return Cycle(Pair(values.after_edge(), step.after), checks, step, values)

    def at_rest(self, state: CoreState) -> Values:
        """The wires as functions of the state alone."""
        return Values(self.netlist, self.circuit, state, self.contract.idle_inputs())


def _check_ports(netlist: Netlist, contract: Contract) -> None:
    def describe(direction: str, width: int) -> str:
        return f"an {direction} of {width} bit{'s' * (width != 1)}"

    found = {
        name: describe(port["direction"], len(port["bits"])) for name, port in netlist.ports.items()
    }
    wanted = {
        name: describe("input" if port.is_input else "output", port.width)
        for name, port in contract.ports.items()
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
