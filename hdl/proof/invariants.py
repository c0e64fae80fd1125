"""How our own cores' registers relate to the contract's state. Nothing here is trusted: a wrong
claim only makes the induction fail."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property

import numpy as np
from amaranth import Module
from amaranth.back import rtlil
from amaranth.build import Platform
from amaranth.lib import wiring

from ...model.deadline import Deadline
from ...model.errors import ToolError
from ...model.gf2 import bits_for
from ...model.program.program import Program
from ...rom import RomImage
from ..core.decoder import Decoder
from ..core.encoding import check_buildable, encode
from ..core.rom_tables import core_tables
from ..flow.netlist import Netlist
from .arrays import Numbers, bit_columns, table
from .channel_claims import ChannelClaims, channel_wires
from .circuit import Word, resized
from .circuit_ops import is_high
from .monitor import Monitor
from .product import Pair, Product
from .reading import read_rtlil
from .specification import Words
from .values import CoreState, Values


class _ClockDecoder(wiring.Component):
    """For a clock with no data beside it: that of the requests, or the one that channels share."""

    def __init__(self, program: Program, optimize: str) -> None:
        self._module = m = Module()
        clock, _ = encode(m, program, optimize)
        fields = clock.decode()._asdict()
        super().__init__(
            {"clock": wiring.In(len(clock.register))}
            | {name: wiring.Out(max(len(value), 1)) for name, value in fields.items()}
        )
        m.d.comb += clock.register.eq(self.clock)
        m.d.comb += [getattr(self, name).eq(value) for name, value in fields.items()]

    def elaborate(self, platform: Platform | None) -> Module:
        return self._module


class Invariant(ABC):
    """`wires` names all that it reads of a core."""

    def __init__(self, monitor: Monitor, deadline: Deadline) -> None:
        self._monitor, self._circuit, self._deadline = monitor, monitor.circuit, deadline
        self.wires = ["clock", "request_clock", "request_channel", "reset_pending", "reset_seen"]
        erased = monitor.contract.erased
        self._mirrored = [*monitor.contract.mirrored, *(erased.mirrored if erased else ())]
        self.wires += self._mirrored

    def check_names(self, registers: Collection[str]) -> None:
        """Refuse one of our own cores if it lacks a register that the contract mirrors."""
        widths = self._monitor.widths
        if lost := [name for name in self._mirrored if widths[name] and name not in registers]:
            raise ToolError(
                f"the emitted core has no register {', '.join(lost)}, which its proof reads; this "
                "is a fault in tallygate, so please report it"
            )

    @cached_property
    def _clock_decoder(self) -> Netlist:
        decoder = _ClockDecoder(self._monitor.program, self._monitor.options.optimize)
        return Netlist(read_rtlil(rtlil.convert(decoder, emit_src=False), self._deadline))

    def _decodes_to(self, decoder: Netlist, inputs: Words, fields: Words) -> Word:
        widths = {name: len(decoder.ports[name]["bits"]) for name in inputs}
        inputs = {name: resized(word, widths[name]) for name, word in inputs.items()}
        decoded = Values(decoder, self._circuit, CoreState([], {}), inputs)
        agreements = [
            claim
            for name, word in fields.items()
            for claim in self._circuit.agreements(decoded.wire(name), word)
        ]
        # This order lets the solver show `valid` from the fields, which is far easier.
        return agreements + decoded.wire("valid")

    def claims(self, product: Product, state: Pair) -> Word:
        monitor, values = self._monitor, product.at_rest(state.core)
        claims = monitor.invariant(state.monitor)
        for name in self._mirrored:
            claims += product.holds(values, name, state.monitor[name])
        if requests := monitor.run.ahead:
            clock, time = values.register("request_clock"), requests.time(state.monitor)
            claims += self._decodes_to(self._clock_decoder, {"clock": clock}, time)
            claims += product.holds(values, "request_channel", state.monitor[requests.channel])
        claims += product.holds(values, "reset_pending", values.wire("reset_seen"))
        return claims + self._core_claims(product, values, state.monitor)

    @abstractmethod
    def _core_claims(self, product: Product, values: Values, state: Words) -> Word: ...


class LogicInvariant(Invariant):
    """The `Decoder` finds the registers valid, and reads the reference's fields from them."""

    def __init__(self, monitor: Monitor, deadline: Deadline) -> None:
        super().__init__(monitor, deadline)
        check_buildable(monitor.program, monitor.options.optimize)
        bus = monitor.bus
        decoder = Decoder(monitor.program, monitor.options.optimize, bus.storage)
        self._rtlil, self._keeping = rtlil.convert(decoder, emit_src=False), decoder.keeping
        members = decoder.signature.members.items()
        self._inputs = [name for name, member in members if member.flow == wiring.In]
        self.wires += channel_wires(monitor) if monitor.run.sweep else self._inputs
        self.wires += ["done", "outcome"] if bus.is_continuous else []

    @cached_property
    def _decoder(self) -> Netlist:
        return Netlist(read_rtlil(self._rtlil, self._deadline))

    def _core_claims(self, product: Product, values: Values, state: Words) -> Word:
        run, bus, claims = self._monitor.run, self._monitor.bus, []
        inputs = {name: values.register(name) for name in self._inputs}
        if run.sweep:
            channels = ChannelClaims(product, values, state)
            inputs["owner"] = run.owner(state)
            inputs |= {
                one.name: channels.stored(one) for one in bus.storage.rams if one.name in inputs
            }
            clock = {"clock": inputs["clock"]}
            claims = self._decodes_to(self._clock_decoder, clock, run.sweep.time(state))
            claims += channels.claims()
        if bus.is_continuous:
            claims += product.holds(values, "done", state["done"])
            outcome = self._keeping.from_reference(state["outcome"], self._circuit.differ)
            for claim in product.holds(values, "outcome", outcome):
                claims.append(self._circuit.implies(is_high(state["has_results"]), claim))
        fields = {name: state[name] for name in run.reference.widths}
        return claims + self._decodes_to(self._decoder, inputs, fields)


class RomInvariant(Invariant):
    """`clock` is the time, `schedule_word` the word for it, and `data` the image's number for
    the reference's state. The numbers come from running the image beside the reference."""

    def __init__(self, monitor: Monitor, deadline: Deadline) -> None:
        super().__init__(monitor, deadline)
        self._image = RomImage.compile(monitor.program)
        self._schedule = core_tables(self._image, monitor.bus.module_name).schedule
        self.wires += ["done", "fresh", "data", "schedule_word"]

    @cached_property
    def _numbering(self) -> tuple[Numbers, Numbers]:
        """Each reachable state as its time above its data, and the image's number for it."""
        data, numbers = zip(*self._image.numbering(self._monitor.program), strict=True)
        keys = [layer | time << self._monitor.program.data_bits for time, layer in enumerate(data)]
        return np.concatenate(keys), np.concatenate(numbers)

    def _core_claims(self, product: Product, values: Values, state: Words) -> Word:
        circuit, program, run = self._circuit, self._monitor.program, self._monitor.run
        clock = resized(values.register("clock"), bits_for(program.last_clock + 1))
        starts = run.reference.by_block(state, [one.start for one in program.stages], len(clock))
        time = circuit.plus(starts, state["seen"])
        finished = is_high(run.finished(state))
        claims = circuit.agreements(clock, circuit.pick(finished, program.last_clock, time))
        claims += product.holds(values, "done", state["done"])
        fresh = -circuit.any(*clock)
        claims += product.holds(values, "fresh", [fresh])

        times = np.roll(np.arange(len(self._schedule)), -1)
        expected = table(circuit, clock, times, self._schedule)
        for claim in product.holds(values, "schedule_word", expected):
            claims.append(circuit.any(fresh, finished, claim))

        keys, numbers = self._numbering
        width = self._image.layout.state_bits
        address = run.reference.data(state) + clock
        *number, reached = table(
            circuit, address, keys, bit_columns(numbers | 1 << width, width + 1)
        )
        return [*claims, reached, *product.holds(values, "data", number)]
