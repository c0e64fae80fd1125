"""A bus's contract on the prover's circuit: a machine that watches a core's ports."""

from collections.abc import Mapping

from ..buses.bus import Bus
from ..buses.contract import Tick
from .circuit import FALSE, TRUE, Bit, Circuit, Word, resized
from .circuit_ops import CircuitOps, is_high
from .run import SpecifiedRun
from .specification import Words


class Monitor:
    def __init__(self, bus: Bus) -> None:
        self.bus, self.program, self.options = bus, bus.program, bus.options
        self.circuit = Circuit()
        self.run = SpecifiedRun(self.circuit, bus.program, bus.lanes)
        self.contract = bus.contract(CircuitOps(self.circuit), self.run)
        self.ports, self.widths = bus.checked_ports, self.contract.widths

    def any_state(self) -> Words:
        return {name: self.circuit.variables(width) for name, width in self.widths.items()}

    def power_up(self) -> Words:
        """All zeros, but for the channel that it follows."""
        zeros = {name: [FALSE] * width for name, width in self.widths.items()}
        return zeros | {name: word for name, word in self.any_state().items() if name == "owner"}

    def any_inputs(self) -> Words:
        inputs = (port for port in self.ports.values() if port.is_input and port.name != "clk")
        return {port.name: self.circuit.variables(port.width) for port in inputs}

    def reset_input(self, active: Bit) -> Words:
        return {self.options.reset_port: [-active if self.options.active_low_reset else active]}

    def idle_inputs(self) -> Words:
        lows = {name: [FALSE] * len(word) for name, word in self.any_inputs().items()}
        return lows | self.reset_input(FALSE)

    def eager_inputs(self) -> Words:
        """Any observations and queries, with no reset and no waiting."""
        restart = {"restart": [FALSE]} if self.options.restart else {}
        highs = {name: [TRUE] for name in self.bus.eager_inputs}
        return self.any_inputs() | highs | restart | self.reset_input(FALSE)

    def commanded(self, state: Words, inputs: Words) -> Words:
        """The same, with the commands that a run needs in this state."""
        eager = self.contract.eager(state, inputs)
        return {name: resized(eager[name], len(word)) for name, word in inputs.items()}

    def resets(self, inputs: Mapping[str, Word]) -> Bit:
        return is_high(self.contract.resets(inputs))

    def clears(self, inputs: Mapping[str, Word]) -> Bit:
        return is_high(self.contract.clears(inputs))

    def tick(self, state: Words, inputs: Words, outputs: Words) -> Tick[Word]:
        """The contract's, with every word at its full width and every expectation's bits named."""
        tick = self.contract.tick(state, inputs, outputs)
        expectations = []
        for one in tick.expectations:
            bits = one.bits or range(self.ports[one.port].width)
            value, when = resized(one.value, len(bits)), resized(one.when, 1)
            expectations.append(one._replace(when=when, value=value, bits=bits))
        after = {name: resized(tick.after[name], width) for name, width in self.widths.items()}
        return tick._replace(after=after, expectations=expectations)

    def invariant(self, state: Words) -> Word:
        """Claims about the monitor alone that hold after every clock."""
        return self.run.invariant(state) + list(map(is_high, self.contract.invariant(state)))
