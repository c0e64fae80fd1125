"""Erasing a secret from the channels' memory, and saying when it is gone."""

from amaranth import Module, Mux, ResetSignal, Signal, Value

from .component import Core
from .gates import all_of, wire
from .marks import Topic, describe

_NOTE = (
    "From a reset on, eraser counts down from the top word, and a zero is written there in each "
    "clock that writes no observation. It stops where it meets the first sweep."
)


def is_resetting(m: Module, core: Core) -> Value:
    return wire(m, "resets", ResetSignal(allow_reset_less=True) | core.restarting)


def report_erasure(m: Module, core: Core, take: Value) -> None:
    """Drives `erased` where all channels lie in registers, which a new run clears at once."""
    observed = Signal(name="has_observed")
    starts = core.turnover.starts if core.turnover else None
    m.d.sync += observed.eq(observed | take if starts is None else (observed | take) & ~starts)
    m.d.comb += core.erased.eq(~observed & ~core.done)
    note = "has_observed is high from a run's first observation on."
    describe(Topic.ERASURE, observed, core.erased, note=note)


class Eraser:
    """Writes zeros from the top word down, in the clocks that take no observation.

    The first sweep of the next run overwrites the words from the bottom up. So between them the
    two pass one word a clock, and the erasure ends where they meet.

    It must work while reset is held, so its registers have no reset. It starts over at the first
    clock of a reset instead, and again at the first clock of a run, which mends whatever they held
    at power-up.
    """

    def __init__(self, words: int) -> None:
        self._top = words - 1
        self.address = Signal(range(words), reset_less=True, name="eraser")
        self.erasing = Signal(reset_less=True, name="erasing")
        self.is_clean = Signal(reset_less=True, name="is_clean")
        self.was_reset = Signal(reset_less=True, name="was_reset")
        self.run_starts = Signal(init=1, name="run_starts")

    def reset_is_held(self, resets: Value) -> Value:
        """High from a reset's second clock on. An observation offered then must not be written."""
        return resets & self.was_reset

    def build(self, m: Module, resets: Value, writes: Value, channel: Value) -> Value:
        """`writes` is high where an observation has the memory's port. Returns `erased`."""
        reset_ended = wire(m, "reset_ended", self.run_starts & ~resets)
        starts = wire(m, "erasure_starts", resets & ~self.was_reset | reset_ended)
        steps = wire(m, "eraser_steps", self.erasing & ~writes)
        meets = wire(m, "eraser_meets_sweep", self.address == channel)
        ends_clean = all_of(steps, meets, ~channel.any())
        m.d.sync += [
            self.was_reset.eq(resets),
            self.run_starts.eq(0),
            self.address.eq(Mux(starts, self._top, Mux(steps, self.address - 1, self.address))),
            self.erasing.eq(starts | self.erasing & ~meets),
            self.is_clean.eq(~starts & ~writes & (self.is_clean | ends_clean)),
        ]
        flags = self.erasing, self.is_clean, self.was_reset, self.run_starts
        describe(Topic.ERASURE, self.address, *flags, note=_NOTE)
        return self.is_clean & ~reset_ended
