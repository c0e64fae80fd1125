"""Observations that software writes, on their way to the core."""

from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value

from ...core.gates import HIGH, all_of, wire
from ...core.marks import Topic, describe
from .decoding import BusWrite
from .layout import WORD_BITS, FieldAccess
from .register_map import RegisterMap

_PLACE_NOTE = (
    "place numbers the observations of a packed word. The bus waits while they are taken, one a "
    "clock, so no register holds them."
)


class WrittenObservation(NamedTuple):
    """`write_ends` is low where the write needs more clocks."""

    is_valid: Value
    data: Value
    write_ends: Value
    is_refused: Value


def written_observation(
    m: Module, registers: RegisterMap, write: BusWrite, is_awaited: Value, clears: Value
) -> WrittenObservation:
    """A write is refused unless it `is_awaited`. An edge that `clears` leaves nothing of it."""
    single, target = registers["obs_data"], write.target
    *early, last = single.words()
    gives = target.at_word(single, last)
    is_whole = Mux(gives, write.covers(last), write.strobes.all())
    is_wanted = wire(m, "is_wanted", is_awaited & is_whole)
    data, ends = write.data[: last.fields[0].width], HIGH
    if early:
        held = Signal(len(early) * WORD_BITS, name="obs_held")
        m.d.sync += held.eq(Mux(clears, 0, write.stored(single, held, is_wanted)))
        describe(Topic.INTERFACE, held, note="obs_held has all but OBS_DATA's last word.")
        data = Cat(held, data)
    if "obs_packed" in registers:
        at_packed = target.at["obs_packed"]
        place = Signal(range(registers.per_word), name="place")
        m.d.sync += place.eq(Mux(write.is_made & at_packed, (place + 1)[: len(place)], 0))
        describe(Topic.INTERFACE, place, note=_PLACE_NOTE)
        # Between packed writes `place` is 0, so this serves OBS_DATA too.
        data = wire(m, "unpacked", write.from_piece(place, registers.stride))[: single.width]
        gives, ends = gives | at_packed, wire(m, "write_ends", ~at_packed | place.all())
    is_refused = target.at_any(registers.having(FieldAccess.OBSERVATION)) & ~is_wanted
    return WrittenObservation(all_of(write.is_made, gives, is_wanted), data, ends, is_refused)
