"""Where a core with several words of channels is in its run."""

from amaranth import Module, Mux, Signal, Value

from ...model.program.program import Program
from .clock import Clock
from .counters import has_reached
from .gates import LOW, all_of, invert, wire
from .marks import Topic, describe

_NOTE = (
    "Each observation belongs to word channel, which counts in binary; one round is a sweep. "
    "is_last_word is high at its last value, opens in a block's first sweep, first_sweep in the "
    "run's first, and run_ending from when the run's last observation is next."
)


class Sweep:
    """The word whose turn it is, and flip-flops for whatever steers the memory.

    Decoding those from the clock and the word's number would set the core's clock rate.
    """

    def __init__(self, program: Program, clock: Clock, words: int) -> None:
        self._clock, self._words = clock, words
        self.channel = Signal(range(words), name="channel")
        self.is_last = Signal(name="is_last_word")
        self.is_first = Signal(init=1, name="first_sweep")
        self.opens = Signal(init=1, name="opens") if len(program.stages) > 1 else self.is_first
        self.is_ending = Signal(name="run_ending")
        self.is_final = all_of(clock.last, clock.final_block())

    def build(self, m: Module, valid: Value, take: Value, starts: Value) -> Value:
        """`starts` begins the next run, or is LOW. Returns the word after the current one.

        A core refuses observations only at a sweep's first word, so `valid` will do at its last.
        """
        clock, channel, is_last = self._clock, self.channel, self.is_last
        following = (channel + 1)[: len(channel)]
        if self._words != 1 << len(channel):
            following &= ~is_last.replicate(len(channel))
        following = wire(m, "next_channel", following)
        nears_end = all_of(has_reached(channel, self._words - 2), ~is_last)
        nears_end = wire(m, "is_last_word_but_one", nears_end)
        sweep_ends = wire(m, "sweep_ends", valid & is_last)
        m.d.sync += channel.eq(Mux(take, following, channel))
        m.d.sync += is_last.eq(Mux(take, nears_end, is_last))
        updates = [
            (clock.register, clock.next(sweep_ends, LOW)),
            (self.is_first, self.is_first & ~sweep_ends),
            (self.is_ending, self.is_ending | all_of(take, nears_end, self.is_final)),
        ]
        if self.opens is not self.is_first:
            goes_on = all_of(clock.last, invert(clock.final_block()))
            updates.append((self.opens, Mux(sweep_ends, goes_on, self.opens)))
        for register, value in updates:
            m.d.sync += register.eq(value if starts is LOW else Mux(starts, register.init, value))
        describe(Topic.CHANNELS, channel, is_last, self.is_first, self.opens, note=_NOTE)
        describe(Topic.CHANNELS, self.is_ending)
        return following
