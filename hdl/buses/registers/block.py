"""The register block: a core behind the registers of its map, for any protocol."""

from typing import TYPE_CHECKING, NamedTuple

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.build import Platform

from ...core.component import Core, PlainComponent
from ...core.gates import HIGH, LOW, all_of, any_of, invert, wire
from ...core.marks import Topic, describe
from .decoding import AddressDecoder, WrittenWord, words_of
from .layout import WORD_BITS, Access, Register
from .register_map import PROBES, QUESTIONS, RESULTS

if TYPE_CHECKING:
    from .register_bus import RegisterBus

_NOTE = (
    "running is high from START until ERASE. restarting resets the core, and leaves the bus and "
    "the settings alone."
)
_PLACE_NOTE = (
    "place numbers the observations of a packed word. The bus waits while they are taken, one a "
    "clock, so no register holds them."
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
        signals, names = self.signals(), bus.transfer
        self._written = WrittenWord(signals[names.write_data], signals[names.strobes])

    def _accesses(self, m: Module, at_control: Value) -> tuple[Value, Value]:
        """Whether a write, and a read, is made now. `at_control` is of the write's address."""
        raise NotImplementedError

    def _answer(self, m: Module, writes: Value, reads: Value, block: BlockOutputs) -> None:
        raise NotImplementedError

    def elaborate(self, platform: Platform | None) -> Module:
        m, core, registers = Module(), self._core, self._map
        signals, names = self.signals(), self._bus.transfer
        self._target = source = AddressDecoder(m, registers, signals[names.write_address], "at")
        if names.read_address != names.write_address:
            source = AddressDecoder(m, registers, signals[names.read_address], "asks")
        writes, reads = self._accesses(m, self._target.at["control"])

        starts = self._is_set(m, writes, "control", "start", "starts", signals.get("restart", LOW))
        clears = self._is_set(m, writes, "control", "erase", "restarting", starts)
        running = Signal(name="running")
        m.d.sync += running.eq(starts | running & ~clears)
        m.submodules.core = ResetInserter(clears)(core)
        m.d.comb += core.restarting.eq(clears)
        describe(Topic.INTERFACE, running, starts, clears, note=_NOTE)

        values, is_past_channels = self._keep_settings(m, writes)
        values["irq_pending"] = self._interrupt(m, writes, clears, values["irq_enable"])
        ends, is_unwanted = self._observe(m, writes, clears, running, values["from_cpu"])
        writable = registers.having(Access.SETTING, Access.EVENT, Access.OBSERVATION)
        fails = any_of(~self._target.at_any(writable), is_past_channels, is_unwanted)
        outputs = BlockOutputs(
            ends,
            wire(m, "write_fails", fails),
            wire(m, "read_data", Mux(reads, self._read(source, values, running), 0)),
            wire(m, "read_fails", ~source.at_any(list(registers))),
            clears,
        )
        describe(Topic.INTERFACE, *outputs)
        self._answer(m, writes, reads, outputs)
        for name in filter(signals.__contains__, (*PROBES, "erased")):
            m.d.comb += signals[name].eq(getattr(core, name))
        return m

    def _is_set(
        self, m: Module, writes: Value, register: str, flag: str, name: str, also: Value = LOW
    ) -> Value:
        """A wire that is high where a 1 is written to a flag, or where `also` is."""
        is_one = self._written.has_one_at(self._map.fields[flag].low)
        return wire(m, name, any_of(all_of(writes, self._target.at[register], is_one), also))

    def _store(self, m: Module, register: Register, held: Value, enable: Value) -> Value:
        """The next value of `held`, which has a register's first words."""
        stored = []
        for old, word in zip(words_of(m, held), register.words(), strict=False):
            is_set = wire(m, f"sets_{word.name}", enable & self._target.at_word(register, word))
            stored.append(self._written.over(old, is_set))
        return Cat(stored)

    def _keep_settings(self, m: Module, writes: Value) -> tuple[dict[str, Value], Value]:
        """The settings by name, and whether the write names a channel that does not exist."""
        fields = (one for one in self._map.fields.values() if one.access is Access.SETTING)
        settings = {field.name: Signal(field.width, name=field.name) for field in fields}
        is_past, channel = LOW, settings.get("result_channel", Cat())
        if self._bus.lanes.words < 1 << len(channel):
            is_large = self._written.over(channel) >= self._bus.lanes.words
            is_past = wire(m, "is_past_channels", self._target.at["result_channel"] & is_large)

        source, low = settings["from_cpu"], self._map.fields["from_cpu"].low
        sets_source = all_of(writes, self._target.at["control"], self._written.strobes[low // 8])
        m.d.sync += source.eq(Mux(sets_source, self._written.data[low], source))
        for name, held in settings.items():
            if name in self._map.registers:
                enable = all_of(writes, invert(is_past)) if held is channel else writes
                m.d.sync += held.eq(self._store(m, self._map[name], held, enable))
            if name in QUESTIONS:
                m.d.comb += getattr(self._core, name).eq(held)
        describe(Topic.INTERFACE, *settings.values())
        return settings, is_past

    def _interrupt(self, m: Module, writes: Value, clears: Value, enable: Value) -> Value:
        done, was_done = self._core.done, Signal(name="was_done")
        pending = Signal(name="irq_pending")
        is_cleared = self._is_set(m, writes, "irq_pending", "irq_pending", "clears_irq")
        m.d.sync += [
            was_done.eq(done & ~clears),
            pending.eq(done & ~was_done | pending & ~is_cleared),
        ]
        m.d.comb += self.irq.eq(pending & enable)
        describe(Topic.INTERFACE, was_done, pending, self.irq)
        return pending

    def _observe(
        self, m: Module, writes: Value, clears: Value, running: Value, from_cpu: Value
    ) -> tuple[Value, Value]:
        """Feeds the core. Returns whether a write ends, and whether it is refused here."""
        core, target, written = self._core, self._target, self._written
        registers, single = self._map.having(Access.OBSERVATION), self._map["obs_data"]
        *early, last = single.words()
        at_last = target.at_word(single, last)
        is_whole = Mux(at_last, written.covers(last), written.strobes.all())
        is_wanted = wire(m, "is_wanted", all_of(running, from_cpu, is_whole))
        gives, value, ends = at_last, written.data[: last.fields[0].width], HIGH
        if early:
            held = Signal(len(early) * WORD_BITS, name="obs_held")
            m.d.sync += held.eq(Mux(clears, 0, self._store(m, single, held, writes & is_wanted)))
            describe(Topic.INTERFACE, held, note="obs_held has all but OBS_DATA's last word.")
            value = Cat(held, value)
        if "obs_packed" in self._map:
            place, at_packed = (
                Signal(range(self._map.per_word), name="place"),
                target.at["obs_packed"],
            )
            m.d.sync += place.eq(Mux(writes & at_packed, (place + 1)[: len(place)], 0))
            describe(Topic.INTERFACE, place, note=_PLACE_NOTE)
            # Between packed writes `place` is 0, so this serves OBS_DATA too.
            value = wire(m, "unpacked", written.from_piece(place, self._map.stride))[: single.width]
            gives, ends = at_last | at_packed, wire(m, "write_ends", ~at_packed | place.all())
        listening = wire(m, "listening", running & ~from_cpu)
        m.d.comb += [
            core.obs_valid.eq(listening & self.obs_valid | all_of(writes, gives, is_wanted)),
            core.obs_data.eq(Mux(from_cpu, value, self.obs_data)),
            self.obs_ready.eq(listening & core.obs_ready),
        ]
        return ends, target.at_any(registers) & ~is_wanted

    def _read(self, source: AddressDecoder, stored: dict[str, Value], running: Value) -> Value:
        """A port of the core reads 0 while it means nothing."""
        core, done = self._core, self._core.done
        is_answered = all_of(done, *core.ports.query_known)
        is_valid = dict.fromkeys(PROBES, core.obs_ready) | dict.fromkeys(RESULTS, done)
        is_valid["response"] = is_answered
        ports = {name: getattr(core.ports, name) for name in (*is_valid, "erased", "done")}
        flags = {"busy": running & ~done, "query_known": is_answered}
        return source.word(stored | ports | flags, is_valid)
