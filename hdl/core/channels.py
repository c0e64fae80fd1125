"""Many copies of the data register in memory, served in turn by one clock and one datapath."""

from amaranth import Const, Module, Mux, Signal, Value

from ...model.program.reference import ReferenceController
from .clock import Clock
from .component import Core
from .counters import has_reached
from .datapath import Datapath
from .eraser import Eraser, is_resetting
from .gates import HIGH, LOW, all_of, any_of, invert, wire
from .lane_logic import LaneDatapaths
from .marks import Topic, describe
from .ram import Access
from .storage import Storage
from .sweep import Sweep

_STATES_NOTE = (
    "The memory states holds each word's data, which is read ahead for the next observation. The "
    "first sweep does not use what it finds there."
)
_LATEST_NOTE = (
    "latest holds the newest decisions that were written last, since a memory cannot show a word "
    "at the edge that writes it. If there are older ones, the final sweep leaves them where they "
    "are and stores its own above them."
)
_BANKS_NOTE = "A decision that no later block can flip leaves data for a bank of its own."


class Channels:
    """Each observation writes its own word, and reads the next one.

    The first sweep does not use the stale words, so reset need not clear the memory. A result that
    is asked for at the edge that writes it is shown from `latest`. So no read that matters ever
    meets a write to the same word.
    """

    def __init__(
        self,
        m: Module,
        core: Core,
        storage: Storage,
        clock: Clock,
        datapath: Datapath | LaneDatapaths,
    ) -> None:
        self._m, self._core, self._storage = m, core, storage
        self._clock, self._datapath, self._words = clock, datapath, storage.lanes.words
        self._sweep = Sweep(core.program, clock, self._words)
        self._take = wire(m, "take", core.obs_valid & core.obs_ready)
        self._asks_last = wire(
            m, "asks_last_word", has_reached(core.result_channel, self._words - 1)
        )
        self._is_secret = core.program.experiment.secret

    def build(self) -> tuple[Value, Value]:
        """Returns the kept bits of the word asked for one clock ago, and if it is the last word."""
        m, core, storage, sweep = self._m, self._core, self._storage, self._sweep
        starts = self._drive_handshake()
        following = sweep.build(m, core.obs_valid, self._take, starts)
        m.d.comb += core.probe_channel.eq(sweep.channel)
        write, is_observed = self._write_access()
        shows_last = Signal(reset_less=True, name="shows_last_word")
        m.d.sync += shows_last.eq(self._asks_last)
        if not storage.rams:
            return Const(0, 0), shows_last

        updated, written = self._updated(is_observed)
        read = self._read_access(following)
        word = storage.states.build(m, core.signals(), write, storage.stored(written), read)
        self._load(storage.restored(word))

        newest = wire(m, "results", self._live_results(word, updated, shows_last))
        return storage.kept(newest, self._banks(write, written, read)), shows_last

    def _updated(self, is_observed: Value) -> tuple[Value, Value]:
        """The data after an observation, and what is stored for it: 0 wherever the eraser writes.

        The eraser works in the first sweep alone. There most rules make 0 of an observation of 0,
        so they need a gate only for each bit of the observation.
        """
        m, observation = self._m, self._core.obs_data
        controller = ReferenceController(self._core.program)
        stays_zero = not controller.step(controller.initial, 0).data
        if self._is_secret and stays_zero:
            observation = wire(m, "observed", observation & is_observed.replicate(len(observation)))
        updated = wire(m, "updated", self._datapath.update(observation, self._sweep.opens).data)
        written, storage = updated, self._storage
        if storage.latest < storage.live:
            finished = storage.finished(self._datapath.register, updated)
            written = wire(m, "to_store", Mux(self._sweep.is_final, finished, updated))
        if self._is_secret and not stays_zero:
            written = wire(m, "written", written & is_observed.replicate(len(updated)))
        return updated, written

    def _live_results(self, word: Value, updated: Value, shows_last: Value) -> Value:
        """The kept bits that no bank holds, of the word that was asked for."""
        m, core, storage = self._m, self._core, self._storage
        decided = storage.selected(updated, range(storage.latest))
        latest = Signal(len(decided), reset_less=not self._is_secret, name="latest")
        m.d.sync += latest.eq(Mux(self._take, decided, latest))
        describe(Topic.CHANNELS, latest, shows_last, note=_LATEST_NOTE)
        if core.turnover:
            stored, shows_latest = self._outcomes(decided)
            return Mux(shows_latest, latest, stored)
        word = storage.in_order(word)
        newest = Mux(shows_last, latest, storage.selected(word, range(storage.latest)))
        older = storage.selected(word, range(storage.latest, storage.live))
        return storage.kept(wire(m, "newest", newest), [older])

    def _drive_handshake(self) -> Value:
        """Drives `done` and `obs_ready`. Returns whether an edge starts the next run."""
        m, core, ends = self._m, self._core, self._core.obs_valid & self._sweep.is_ending
        if not (turnover := core.turnover):
            run_over = Signal(name="run_over")
            m.d.sync += run_over.eq(run_over | ends)
            m.d.comb += [core.done.eq(run_over), core.obs_ready.eq(~run_over)]
            describe(Topic.CLOCK, run_over)
            return LOW
        turnover.build(m, self._clock, core.done, ends)
        # The final sweep would overwrite results that the bus has not yet released.
        is_blocked = all_of(core.done, self._sweep.is_final) if turnover.can_wait else LOW
        m.d.comb += core.obs_ready.eq(invert(any_of(turnover.waits(self._clock), is_blocked)))
        return turnover.starts

    def _write_access(self) -> tuple[Access, Value]:
        """How `states` is written, and whether that is for an observation or for the eraser."""
        m, core, channel = self._m, self._core, self._sweep.channel
        if not self._is_secret:
            return Access(self._take, channel), HIGH
        eraser, resets = Eraser(self._words), is_resetting(m, core)
        writes = wire(m, "writes", self._take & ~eraser.reset_is_held(resets))
        m.d.comb += core.erased.eq(eraser.build(m, resets, writes, channel))
        enable = wire(m, "write_enable", writes | eraser.erasing)
        address = wire(m, "write_address", Mux(writes, channel, eraser.address))
        return Access(enable, address), writes

    def _read_access(self, following: Value) -> Access:
        m, core, sweep, take = self._m, self._core, self._sweep, self._take
        # While the memory is erased, its read register must follow.
        erases = sweep.is_first if self._is_secret else LOW
        moves = wire(m, "reads_ahead", any_of(take, erases))
        if core.turnover:
            return Access(HIGH, wire(m, "read_address", Mux(moves, following, sweep.channel)))
        asks, enable = sweep.is_ending, any_of(moves, core.done)
        if self._storage.is_outside:
            # The user's memory need not hold its output, so a word is read anew while it waits.
            asks, enable, following = asks & enable, HIGH, Mux(moves, following, sweep.channel)
        if self._storage.latest < self._storage.live:
            # The read register keeps the last word over the edge that writes it.
            enable = any_of(core.done, moves & ~(sweep.is_ending & self._asks_last))
        if self._is_secret and core.program.last_clock == 1:
            # That word may still hold the last run's secret, which must not be read out again.
            asks = asks & (core.done | ~self._asks_last)
        address = wire(m, "read_address", Mux(asks, core.result_channel, following))
        return Access(wire(m, "read_enable", enable), address)

    def _load(self, stored: Value) -> None:
        """Gives the datapath the word that was read. One that needs a reset gets that at first."""
        data = self._datapath.register
        if not data.reset_less:
            is_first = self._sweep.is_first.replicate(len(data))
            stored = stored & ~is_first | is_first & data.init if data.init else stored & ~is_first
        self._m.d.comb += data.eq(stored)
        describe(Topic.CHANNELS, data, note=_STATES_NOTE)

    def _outcomes(self, decided: Value) -> tuple[Value, Value]:
        """The word read from `outcomes`, and whether the same edge wrote it."""
        m, core, sweep = self._m, self._core, self._sweep
        write = Access(wire(m, "decides", all_of(self._take, sweep.is_final)), sweep.channel)
        read = Access(HIGH, core.result_channel)
        shows_latest = Signal(reset_less=True, name="shows_latest")
        m.d.sync += shows_latest.eq(write.enable & (write.address == read.address))
        note = "The final sweep also writes each word's decisions to the memory outcomes."
        describe(Topic.CHANNELS, shows_latest, note=note)
        return self._storage.outcomes.build(m, core.signals(), write, decided, read), shows_latest

    def _banks(self, write: Access, written: Value, read: Access) -> list[Value]:
        """A bank is written in every sweep to the end of its stage, so the last write counts."""
        words, stages = [], range(len(self._core.program.stages))
        for ram, last_stage, places in self._storage.banks:
            is_open = self._clock.flag(f"{ram.name}_is_open", [one <= last_stage for one in stages])
            own = write._replace(enable=all_of(write.enable, is_open))
            words.append(ram.build(self._m, {}, own, self._storage.selected(written, places), read))
        describe(Topic.CHANNELS, *words, note=_BANKS_NOTE)
        return words
