"""The controller as tables in block RAM."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib.memory import Memory

from ...model.compile.compiler import as_program
from ...model.experiment import Experiment
from ...model.gf2 import Bits, bits_for, from_matrix
from ...model.program.program import Program
from ...rom import RomImage
from .component import Core
from .counters import has_reached
from .gates import HIGH, all_of, choose_bits, constant_bits, wire
from .marks import Topic, describe, field
from .outputs import is_answered
from .rom_tables import check_one_channel, core_tables, stored

_BLOCK_RAM = {"rom_style": "block"}
_CLOCK_NOTE = "clock is the number of observations taken, in binary. fresh is high until the first."
_TABLE_NOTES = {
    "schedule": (
        Topic.CLOCK,
        "schedule_table has, for the next time, {base, probe_context, probe_port}; the base is "
        "where that time's row of update_table starts.",
    ),
    "update": (
        Topic.STATE,
        "data numbers the state among those of its time. update_table[base | data] has both "
        "successors, {after a 1, after a 0}, and the last observation picks one.",
    ),
    "readout": (
        Topic.READOUT,
        "readout_table has {diagnosis, response} for each query, if any, and final state.",
    ),
}


class RomCore(Core):
    """An experiment's dense image, run from memories with synchronous reads in the `sync` domain.

    It takes one observation at each edge where `obs_valid` and `obs_ready` are high, without
    gaps. `done` rises one clock after the edge that takes the last one. The results, with
    `query_known`, follow `query` by one clock. One clock of reset starts a new run from any
    register contents, and discards an observation offered with it.

    `clock` is the time and `data` the image's number of the state. A memory's read register holds
    both successors of the state before, and `data` is the one that the last observation picks.
    Those registers have no reset, so `fresh` hides them until the first observation. For a secret,
    the clock after reset overwrites them.
    """

    answers_late = True

    def __init__(self, experiment: Experiment | Program) -> None:
        super().__init__(as_program(experiment))
        check_one_channel(self.program.channels)
        self.image = RomImage.compile(self.program)
        self.tables = core_tables(self.image, self.program.experiment.name)
        self.clock = Signal(range(self.image.layout.length + 1), name="clock")
        self.data = Signal(self.image.layout.state_bits, name="data")

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        layout, clock, data = self.image.layout, self.clock, self.data
        secret = self.program.experiment.secret
        fresh = Signal(init=1)
        finished = wire(m, "all_taken", has_reached(clock, layout.length))
        take = wire(m, "take", self.obs_valid & ~finished)
        m.d.comb += self.obs_ready.eq(~finished)
        m.d.sync += [clock.eq(_plus(clock, take)), fresh.eq(fresh & ~take), self.done.eq(finished)]

        describe(Topic.CLOCK, clock, fresh, self.done, self.obs_ready, note=_CLOCK_NOTE)
        base = self._follow_schedule(m, fresh, take)
        if len(data):
            observed = Signal(reset_less=not secret)
            m.d.sync += observed.eq(Mux(take, self.obs_data, observed))
            enable = take | fresh if secret else take
            pair = _read(m, "update", self.tables.update, base | data, enable, _BLOCK_RAM)
            describe(Topic.STATE, data, observed)
            picked = Mux(observed, pair[len(data) :], pair[: len(data)])
            m.d.comb += data.eq(picked & ~fresh.replicate(len(data)))

        query = self.ports.query
        terminal_bits = bits_for(len(self.tables.readout)) - len(query)
        address = Cat(data[:terminal_bits], query)
        results = _read(m, "readout", self.tables.readout, address, HIGH, _BLOCK_RAM)
        if secret:
            results &= self.done.replicate(len(results))
        m.d.comb += Cat(self.ports.response, self.ports.diagnosis).eq(results)
        if len(self.ports.query_known):
            m.d.sync += self.query_known.eq(is_answered(m, query, self.program))
        describe(Topic.READOUT, self.ports.response, self.ports.diagnosis, self.ports.query_known)
        return m

    def _follow_schedule(self, m: Module, fresh: Value, take: Value) -> Value:
        """Drives the probe, and returns where this time's row of the update table starts."""
        schedule = self.tables.schedule
        if not schedule.shape[1]:
            return Const(0, 1)
        # No style is forced: synthesis turns a short schedule into logic.
        word = _read(m, "schedule", schedule, self.clock, take, {})
        first = constant_bits(from_matrix(schedule[-1:])[0], len(word))
        now = wire(m, "now", Cat(choose_bits(fresh, first, list(word))))
        probe = Cat(self.ports.probe_port, self.ports.probe_context)
        m.d.comb += probe.eq(now[: len(probe)])
        describe(Topic.CLOCK, now, self.ports.probe_port, self.ports.probe_context)
        return now[len(probe) :]


def _plus(count: Value, bit: Value) -> Value:
    """`count + bit` without a carry chain, which is slower for so few bits."""
    return count ^ Cat(all_of(bit, *count[:place]) for place in range(len(count)))


def _read(
    m: Module, table: str, words: Bits, address: Value, enable: Value, attrs: dict[str, str]
) -> Value:
    """The read register of a new memory that holds the words."""
    contents = stored(words)
    depth, width = contents.shape
    memory = Memory(shape=width, depth=depth, init=[], attrs=attrs)
    # These words fit by construction, and Amaranth's check of each would take most of the time.
    memory.init._raw[:] = from_matrix(contents)
    m.submodules[f"{table}_table"] = memory
    port = memory.read_port()
    port.data.name = f"{table}_padded"
    word = field(m, f"{table}_word", port.data[: words.shape[1]])
    m.d.comb += [port.addr.eq(address), port.en.eq(enable)]
    topic, note = _TABLE_NOTES[table]
    describe(topic, word, port.data, note=note)
    return word
