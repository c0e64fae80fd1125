"""Showing a fault undetectable by induction, where a search would meet too many states."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from amaranth.lib import wiring

from ..hdl.decoder import Decoder
from ..hdl.proof.circuit import FALSE, TRUE, Bit, Circuit, constant
from ..hdl.proof.solver import Deadline, Solver, Undecided
from ..hdl.verilog import convert
from ..model.reference import ReferenceController
from .netlist import Fault, Netlist
from .pins import Pins

_SECONDS = 60  # For all faults together.


@dataclass(frozen=True)
class _Wire:
    """A bit of a circuit, with the operators that a netlist's step uses."""

    circuit: Circuit
    bit: Bit

    def __and__(self, other: "_Wire") -> "_Wire":
        return _Wire(self.circuit, self.circuit.both(self.bit, other.bit))

    def __or__(self, other: "_Wire") -> "_Wire":
        return _Wire(self.circuit, self.circuit.either(self.bit, other.bit))

    def __xor__(self, other: "_Wire") -> "_Wire":
        return _Wire(self.circuit, self.circuit.differ(self.bit, other.bit))


class FaultProof:
    """A faulty chip and a sound one are *in step* while they have the same clock register, and
    decode to the same valid state. If reset puts them in step, and every clock keeps them so and
    their outputs equal, no test tells them apart. That argument does not trust the decoder.

    One solver serves all the faults, since most of what it learns is about the sound chip.
    """

    def __init__(
        self, controller: ReferenceController, optimize: str, netlist: Netlist, pins: Pins
    ) -> None:
        self._netlist, self._pins, self._sound = netlist, pins, netlist.stepper({})
        decoder = Decoder(controller, optimize)
        members = decoder.signature.members.items()
        registers, fields = (
            {name: len(getattr(decoder, name)) for name, one in members if one.flow == flow}
            for flow in (wiring.In, wiring.Out)
        )
        self._decoder = Netlist(convert(decoder, "decoder"), "decoder", registers, fields).stepper(
            {}
        )
        places = {name: netlist.register(name, width) for name, width in registers.items()}
        self._places, self._clock = list(chain(*places.values())), places["clock"]

        self._circuit = circuit = Circuit()
        self._solver = Solver(circuit, Deadline(_SECONDS))
        self._low, self._high = self._wires([FALSE, TRUE])
        self._inputs, self._own, other = (
            self._wires(circuit.variables(width))
            for width in (netlist.input_bits, netlist.flip_flops, netlist.flip_flops)
        )
        self._other = self._with_clock(other, self._own)
        self._premise = self._in_step(self._own, self._other)

    def hides(self, fault: Fault, power_up: int) -> bool:
        """True only if no inputs expose the fault."""
        low, high, inputs = self._low, self._high, self._inputs
        faulty = self._netlist.stepper({fault.line: (low, high if fault.value else low)})
        in_reset = [high if self._pins.reset_level else low, *inputs[1:]]
        first = self._wires(constant(power_up, self._netlist.flip_flops))
        starts = self._in_step(*(step(in_reset, first, high)[1] for step in (self._sound, faulty)))

        right, own = self._sound(inputs, self._own, high)
        shown, other = faulty(inputs, self._other, high)
        differs = self._pins.differs(right, shown, high).bit
        strays = self._circuit.either(differs, -self._in_step(own, other))
        try:
            return not (self._solver.allows(-starts) or self._solver.allows(self._premise, strays))
        except Undecided:
            return False

    def _wires(self, bits: Sequence[Bit]) -> list[_Wire]:
        return [_Wire(self._circuit, bit) for bit in bits]

    def _with_clock(self, state: Sequence[_Wire], source: Sequence[_Wire]) -> list[_Wire]:
        """Sharing the clock's bits lets the two chips share half of the decoder."""
        return [source[place] if place in self._clock else bit for place, bit in enumerate(state)]

    def _decoded(self, state: Sequence[_Wire]) -> list[Bit]:
        registers = [self._low if place is None else state[place] for place in self._places]
        return [wire.bit for wire in self._decoder(registers, [], self._high)[0]]

    def _in_step(self, own: Sequence[_Wire], other: Sequence[_Wire]) -> Bit:
        circuit, aligned = self._circuit, self._with_clock(other, own)
        same_clock = circuit.equal(*([wire.bit for wire in one] for one in (other, aligned)))
        is_valid, *_ = fields = self._decoded(own)
        return circuit.all(same_clock, is_valid, circuit.equal(fields, self._decoded(aligned)))
