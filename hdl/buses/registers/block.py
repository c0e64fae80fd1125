"""The register block: a core behind the registers of its map, for any protocol."""

from typing import TYPE_CHECKING, NamedTuple

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.build import Platform

from ...core.component import Core, PlainComponent
from ...core.gates import HIGH, LOW, all_of, any_of, invert, wire
from ...core.marks import Topic, describe
from ...core.ports import PROBE_PORTS, QUESTION_PORTS, RESULT_PORTS
from .decoding import AddressDecoder, BusWrite
from .feeding import WrittenObservation, written_observation
from .layout import FieldAccess

if TYPE_CHECKING:
    from .register_bus import RegisterBus

_NOTE = (
    "running is high from START until ERASE. restarting resets the core, and leaves the bus and "
    "the settings alone."
)


class BlockOutputs(NamedTuple):
    """What the block tells a front end, within the clock of the access.

    `write_ends` is low where a write needs more clocks. `read_data` is 0 without a read.
    """

    write_ends: Value
    write_fails: Value
    read_data: Value
    read_fails: Value
    clears_run: Value


class RegisterBlock(PlainComponent):
    """A front end says in which clocks a write or a read is made, and then answers the master.

    The addresses and the data come straight from the bus, which holds them until it is answered.
    """

    irq: Signal

    def __init__(self, core: Core, bus: "RegisterBus") -> None:
        super().__init__(bus.own_ports())
        self._core, self._bus, self._map = core, bus, bus.registers

    def _accesses(self, m: Module, at_control: Value) -> tuple[Value, Value]:
        """Whether a write, and a read, is made now. `at_control` is of the write's address."""
        raise NotImplementedError

    def _answer(self, m: Module, writes: Value, reads: Value, block: BlockOutputs) -> None:
        raise NotImplementedError

    def elaborate(self, platform: Platform | None) -> Module:
        m, core, registers = Module(), self._core, self._map
        signals, names = self.signals(), self._bus.transfer
        target = source = AddressDecoder(m, registers, signals[names.write_address], "at")
        if names.read_address != names.write_address:
            source = AddressDecoder(m, registers, signals[names.read_address], "asks")
        writes, reads = self._accesses(m, target.at["control"])
        write = BusWrite(m, target, writes, signals[names.write_data], signals[names.strobes])

        running, clears = self._start_and_erase(m, write)
        stored, is_past_channels = self._keep_settings(m, write)
        stored["irq_pending"] = self._interrupt(m, write, clears, stored["irq_enable"])
        written = written_observation(m, registers, write, running & stored["from_cpu"], clears)
        self._feed(m, written, running, stored["from_cpu"])
        writable = registers.having(FieldAccess.SETTING, FieldAccess.EVENT, FieldAccess.OBSERVATION)
        fails = any_of(~target.at_any(writable), is_past_channels, written.is_refused)
        outputs = BlockOutputs(
            written.write_ends,
            wire(m, "write_fails", fails),
            wire(m, "read_data", Mux(reads, self._read(source, stored, running), 0)),
            wire(m, "read_fails", ~source.at_any(list(registers))),
            clears,
        )
        describe(Topic.INTERFACE, *outputs)
        self._answer(m, writes, reads, outputs)
        self.pass_through(m, core, but=self._bus.observation)
        return m

    def _writes_one(self, write: BusWrite, register: str, flag: str) -> Value:
        bit = self._map.fields[flag].low
        return write.reaches(register, bit) & write.data[bit]

    def _start_and_erase(self, m: Module, write: BusWrite) -> tuple[Value, Value]:
        """Returns `running`, and whether the core is reset at this edge."""
        restart, running = self.signals().get("restart", LOW), Signal(name="running")
        starts = wire(m, "starts", any_of(self._writes_one(write, "control", "start"), restart))
        clears = wire(m, "restarting", starts | self._writes_one(write, "control", "erase"))
        m.d.sync += running.eq(starts | running & ~clears)
        m.submodules.core = ResetInserter(clears)(self._core)
        m.d.comb += self._core.restarting.eq(clears)
        describe(Topic.INTERFACE, running, starts, clears, note=_NOTE)
        return running, clears

    def _keep_settings(self, m: Module, write: BusWrite) -> tuple[dict[str, Value], Value]:
        """The settings by name, and whether the write names a channel that does not exist."""
        fields = (one for one in self._map.fields.values() if one.access is FieldAccess.SETTING)
        settings = {field.name: Signal(field.width, name=field.name) for field in fields}
        is_past, channel = LOW, settings.get("result_channel", Cat())
        if self._bus.lanes.words < 1 << len(channel):
            is_large = write.over(channel) >= self._bus.lanes.words
            is_past = wire(m, "is_past_channels", write.target.at["result_channel"] & is_large)

        source, bit = settings["from_cpu"], self._map.fields["from_cpu"].low
        m.d.sync += source.eq(Mux(write.reaches("control", bit), write.data[bit], source))
        for name, held in settings.items():
            if name in self._map.registers:
                enable = invert(is_past) if held is channel else HIGH
                m.d.sync += held.eq(write.stored(self._map[name], held, enable))
            if name in QUESTION_PORTS:
                m.d.comb += getattr(self._core.ports, name).eq(held)
        describe(Topic.INTERFACE, *settings.values())
        return settings, is_past

    def _interrupt(self, m: Module, write: BusWrite, clears: Value, enable: Value) -> Value:
        done, was_done = self._core.done, Signal(name="was_done")
        pending = Signal(name="irq_pending")
        is_cleared = wire(m, "clears_irq", self._writes_one(write, "irq_pending", "irq_pending"))
        m.d.sync += [
            was_done.eq(done & ~clears),
            pending.eq(done & ~was_done | pending & ~is_cleared),
        ]
        m.d.comb += self.irq.eq(pending & enable)
        describe(Topic.INTERFACE, was_done, pending, self.irq)
        return pending

    def _feed(
        self, m: Module, written: WrittenObservation, running: Value, from_cpu: Value
    ) -> None:
        core, listening = self._core, wire(m, "listening", running & ~from_cpu)
        m.d.comb += [
            core.obs_valid.eq(listening & self.obs_valid | written.is_valid),
            core.obs_data.eq(Mux(from_cpu, written.data, self.obs_data)),
            self.obs_ready.eq(listening & core.obs_ready),
        ]

    def _read(self, source: AddressDecoder, stored: dict[str, Value], running: Value) -> Value:
        """A port of the core reads 0 while it means nothing."""
        core, done = self._core, self._core.done
        is_answered = all_of(done, *core.ports.query_known)
        is_valid = dict.fromkeys(PROBE_PORTS, core.obs_ready) | dict.fromkeys(RESULT_PORTS, done)
        is_valid["response"] = is_answered
        ports = {name: getattr(core.ports, name) for name in (*is_valid, "erased", "done")}
        flags = {"busy": running & ~done, "query_known": is_answered}
        return source.word(stored | ports | flags, is_valid)
