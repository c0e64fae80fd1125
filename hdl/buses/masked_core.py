"""A core that reads its observations from a memory of cells and a memory of helper data."""

from collections.abc import Iterable

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform

from ...model.keys.words import ADDRESS_BITS, WORD_BITS
from ..core.component import Core, PlainComponent
from ..core.counters import count_around
from ..core.gates import HIGH, all_of, any_of, wire
from ..core.lane_logic import fields_of
from ..core.marks import Topic, describe
from ..core.ports import Port

_NOTE = (
    "has_word rises with the first read, and cell_place steps through each word. cell_vote holds "
    "the cells from there, XOR their offsets, for one clock, and cell_is_kept says that they are "
    "an observation."
)
_STOP_NOTE = (
    "All lanes take or skip their cells together. bad_skips stops the run at a word whose skips "
    "ask for anything else."
)


class MaskedCore(PlainComponent):
    """`core` behind a multiplexer that takes a cell for each lane at every clock.

    The memories hold the word, so the only secret here is the register after the multiplexer. It
    keeps the multiplexer off the paths that steer the core, and a reset clears it.
    """

    word_read: Signal
    word_address: Signal
    word_valid: Signal
    word_cells: Signal
    word_skips: Signal
    word_offsets: Signal
    busy: Signal
    bad_skips: Signal

    def __init__(self, core: Core, ports: Iterable[Port]) -> None:
        self._core = core
        super().__init__(ports)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        lanes = core.lanes.count
        fields = WORD_BITS // lanes
        has_word, address = Signal(name="has_word"), Signal(ADDRESS_BITS, name="words_read")
        place = Signal(range(fields), name="cell_place")
        is_kept, vote = Signal(name="cell_is_kept"), Signal(lanes, name="cell_vote")
        is_stopped = Signal(name="is_stopped")
        goes_on = ~is_stopped if lanes > 1 else HIGH
        moves = wire(m, "place_moves", all_of(has_word, self.word_valid, core.obs_ready, goes_on))
        _, is_last = count_around(m, place, fields, moves)
        corrected = wire(m, "corrected", self.word_cells ^ self.word_offsets)
        skips = fields_of(self.word_skips, fields)
        first_skips = Cat(field[0] for field in skips)
        if lanes > 1:
            is_uneven = wire(m, "is_uneven", any_of(*(one.any() & ~one.all() for one in skips)))
            m.d.sync += is_stopped.eq(is_stopped | moves & is_uneven)
            # The word past the last may be anything. It shows only at the edge that ends the run.
            m.d.comb += self.bad_skips.eq(is_stopped & core.obs_ready)
            describe(Topic.INTERFACE, is_stopped, self.bad_skips, note=_STOP_NOTE)
        m.d.sync += [
            has_word.eq(1),
            address.eq(Mux(self.word_read, address + 1, address)),
            is_kept.eq(moves & ~_field_at(m, "skips", first_skips, place)),
            vote.eq(_field_at(m, "corrected", corrected, place)),
        ]
        m.d.comb += [
            self.word_read.eq(~has_word | all_of(moves, is_last)),
            self.word_address.eq(address),
            self.busy.eq(core.obs_ready),
            core.obs_valid.eq(all_of(is_kept, core.obs_ready, goes_on)),
            core.obs_data.eq(vote),
        ]
        describe(Topic.INTERFACE, has_word, address, place, is_kept, vote, note=_NOTE)
        describe(Topic.INTERFACE, self.word_read, self.word_address, self.busy)
        self.pass_through(m, core)
        return m


def _field_at(m: Module, name: str, word: Value, place: Signal) -> Value:
    """Each bit of `place`, from the highest, picks one half of what is left."""
    for bit in reversed(place):
        half = len(word) // 2
        word = wire(m, f"{name}_{half}", Mux(bit, word[half:], word[:half]))
    return word
