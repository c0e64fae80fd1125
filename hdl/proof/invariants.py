"""How our own cores' registers relate to the contract's state. Nothing here is trusted: a wrong
claim only makes the induction fail."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from amaranth import Module
from amaranth.back import rtlil
from amaranth.build import Platform
from amaranth.lib import wiring

from ...model.deadline import Deadline
from ...model.gf2 import bits_for
from ...model.program.program import Program
from ...rom import RomImage
from ..core.decoder import Decoder
from ..core.encoding import check_buildable, encode
from ..core.rom_tables import core_tables
from ..flow.netlist import Netlist
from .arrays import Numbers, bit_columns, table
from .circuit import FALSE, Word, constant, resized
from .circuit_ops import is_high
from .monitor import Monitor
from .product import Pair, Product
from .reading import read_rtlil
from .solver import Solver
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
        self.wires += monitor.contract.mirrored

    @cached_property
    def _clock_decoder(self) -> Netlist:
        decoder = _ClockDecoder(self._monitor.program, self._monitor.options.optimize)
        return Netlist(read_rtlil(rtlil.convert(decoder, emit_src=False), self._deadline))

    def _decodes_to(self, decoder: Netlist, inputs: Words, fields: Words) -> Word:
        widths = {name: len(decoder.ports[name]["bits"]) for name in inputs}
        inputs = {name: resized(word, widths[name]) for name, word in inputs.items()}
        decoded = Values(decoder, self._circuit, CoreState([], {}), inputs)
        return decoded.wire("valid") + [
            claim
            for name, word in fields.items()
            for claim in self._circuit.agreements(decoded.wire(name), word)
        ]

    def _holds(self, values: Values, name: str, word: Word) -> Word:
        """That each bit that is left of a register has this value."""
        pairs = zip(values.netlist.wires.get(name, []), word, strict=False)
        return [
            -self._circuit.differ(values[net], bit)
            for net, bit in pairs
            if values.netlist.is_driven(net)
        ]

    def claims(self, product: Product, state: Pair) -> Word:
        monitor, values = self._monitor, product.at_rest(state.core)
        claims = monitor.invariant(state.monitor)
        for name in monitor.contract.mirrored:
            claims += self._holds(values, name, state.monitor[name])
        if requests := monitor.run.ahead:
            clock, time = values.register("request_clock"), requests.time(state.monitor)
            claims += self._decodes_to(self._clock_decoder, {"clock": clock}, time)
            claims += self._holds(values, "request_channel", state.monitor[requests.channel])
        claims += self._holds(values, "reset_pending", values.wire("reset_seen"))
        return claims + self._core_claims(product, values, state.monitor)

    @abstractmethod
    def _core_claims(self, product: Product, values: Values, state: Words) -> Word: ...


class LogicInvariant(Invariant):
    """The `Decoder` finds the registers valid, and reads the reference's fields from them."""

    def __init__(self, monitor: Monitor, deadline: Deadline) -> None:
        super().__init__(monitor, deadline)
        check_buildable(monitor.program, monitor.options.optimize)
        decoder = Decoder(monitor.program, monitor.options.optimize)
        self._rtlil = rtlil.convert(decoder, emit_src=False)
        members = decoder.signature.members.items()
        self._inputs = [name for name, member in members if member.flow == wiring.In]
        self.wires += [name for name in self._inputs if name not in ("owner", "stored")]
        self.wires += ["is_clean", "was_reset"] if monitor.contract.erased else []

    @cached_property
    def _decoder(self) -> Netlist:
        return Netlist(read_rtlil(self._rtlil, self._deadline))

    def _core_claims(self, product: Product, values: Values, state: Words) -> Word:
        run, claims = self._monitor.run, []
        inputs = {name: values.register(name) for name in self._inputs}
        if run.sweep:
            inputs["owner"] = run.owner(state)
            if "stored" in inputs:
                inputs["stored"] = self._stored(product, values.state, inputs["owner"])
            clock = {"clock": inputs["clock"]}
            claims = self._decodes_to(self._clock_decoder, clock, run.sweep.time(state))
            claims += self._circuit.agreements(inputs["channel"], state[run.sweep.channel])
        if self._monitor.contract.erased:
            claims += self._eraser_claims(values, state)
        fields = {name: state[name] for name in run.reference.widths}
        return claims + self._decodes_to(self._decoder, inputs, fields)

    def _eraser_claims(self, values: Values, state: Words) -> Word:
        """While the contract counts `quiet` clocks, the eraser is that many words from the top."""
        circuit, channels, sweep = (
            self._circuit,
            self._monitor.program.channels,
            self._monitor.run.sweep,
        )
        assert sweep
        quiet, erasing = state["quiet"], circuit.any(*values.register("erasing"))
        is_quiet, is_full = circuit.any(*quiet), circuit.equal(quiet, channels + 1)
        keeps_pace = circuit.equal(circuit.plus(values.register("eraser"), quiet), channels)
        is_at_start = -circuit.any(*(bit for word in sweep.progress(state) for bit in word))
        once_powered = [
            circuit.equal(values.register("is_clean"), [is_full]),
            circuit.implies(is_full, -erasing),
            circuit.implies(circuit.both(is_quiet, -is_full), circuit.both(erasing, keeps_pace)),
            circuit.implies(circuit.both(-is_quiet, erasing), circuit.any(*state[sweep.channel])),
        ]
        return [
            *self._holds(values, "run_starts", state["run_starts"]),
            *self._holds(values, "was_reset", state["was_reset"]),
            circuit.implies(is_quiet, is_at_start),
            *(circuit.implies(state["powered"][0], claim) for claim in once_powered),
        ]

    def _stored(self, product: Product, state: CoreState, owner: Word) -> Word:
        if "states" in state.memories:
            return state.memories["states"].read(self._circuit, owner)
        # Synthesis has spread the words over blocks or flip-flops. Wherever the owner's went,
        # it is what a finished core would read if asked for that channel.
        forced = {"clock": self._finished_clock, "erasing": [FALSE], "beat_channel": owner}
        forced |= {"result_channel": owner} if self._monitor.bus.takes_commands else {}
        inputs = self._monitor.idle_inputs()
        inputs |= {"result_channel": owner} if "result_channel" in inputs else {}
        netlist = product.netlist
        asked = Values(netlist, self._circuit, state.forced(netlist, forced), inputs)
        return product.at_rest(asked.after_edge()).wire("word")

    @cached_property
    def _finished_clock(self) -> Word:
        clock = self._circuit.variables(len(self._clock_decoder.ports["clock"]["bits"]))
        end = constant(len(self._monitor.program.stages))
        solver = Solver(self._circuit, self._deadline)
        solver.allows(*self._decodes_to(self._clock_decoder, {"clock": clock}, {"block": end}))
        return solver.example(clock)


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
        claims += self._holds(values, "done", state["done"])
        fresh = -circuit.any(*clock)
        claims += self._holds(values, "fresh", [fresh])

        times = np.roll(np.arange(len(self._schedule)), -1)
        expected = table(circuit, clock, times, self._schedule)
        for claim in self._holds(values, "schedule_word", expected):
            claims.append(circuit.any(fresh, finished, claim))

        keys, numbers = self._numbering
        width = self._image.layout.state_bits
        address = run.reference.data(state) + clock
        *number, reached = table(
            circuit, address, keys, bit_columns(numbers | 1 << width, width + 1)
        )
        return [*claims, reached, *self._holds(values, "data", number)]
