"""Transcripts as clock cycles, with stalls, resets, garbage and queries around them."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ...hdl.buses.bus import Bus
from ...model.program.controller import context_number
from .batches import Garbage
from .pins import Inputs
from .walks import Walk, in_words, random_transcript

_MAX_UNANSWERED_QUERIES = 16
_STALL_RATES = (0, 0, 0.05, 0.3)
_SHARE_THAT_GOES_ON, _FURTHER_RUNS = 0.1, 2


class RunInputs(NamedTuple):
    """Cycles that begin with a reset or restart. `garbage` is put in every register before them.
    If `erases`, no register may hold any of that garbage after them."""

    cycles: list[Inputs]
    garbage: Garbage | None = None
    erases: bool = False


class Stimulus:
    """Inputs that the core must ignore are random; `with_x`, some runs set them to X."""

    def __init__(self, bus: Bus, seed: int, with_x: bool) -> None:
        program = bus.program
        self.rng = rng = random.Random(seed)
        self._bus, self._with_x = bus, with_x
        self._has_restart = bus.options.restart
        self._words = bus.lanes.words
        self._guesses = bus.lanes.count * program.shape.guesses
        self._observation_bits = bus.plain_ports["obs_data"].width
        # A continuous core shows a secret for one clock, so each question takes a run of its own.
        self._shows_once = bus.is_continuous and program.experiment.secret
        self._lag = int(bus.options.answers_late)
        self._query_bits = program.shape.context_bits * program.shape.has_queries
        answered = list(map(context_number, program.contexts)) or [0]
        values, most = 1 << self._query_bits, len(answered) + _MAX_UNANSWERED_QUERIES
        # A decoder that ignores a bit of the query takes a neighbour for an answered one.
        neighbours = (
            rng.choice(answered) ^ 1 << bit % self._query_bits
            for bit in range(max(self._query_bits, _MAX_UNANSWERED_QUERIES))
        )
        self.queries = list(
            dict.fromkeys([*answered, *(neighbours if values > most else range(values))])
        )

    def reading_cycles(self, walk: Walk) -> int:
        """The number of cycles that reading a walk's results takes."""
        questions = len(self.queries) * (1 + bool(self._guesses)) if walk.ends_first else 1
        return questions * (1 + len(walk.bits) * self._shows_once)

    def whole(
        self, walks: Sequence[Walk], garbage: Garbage | None = None, linger: int = 0
    ) -> RunInputs:
        """One walk for each channel, and their results, which must hold `linger` clocks more.

        A continuous core then often takes further runs, with no reset and no idle clock.
        """
        rng = self.rng
        use_x = self._with_x and rng.random() < 0.25
        cycles = [self._start(use_x), *self._waiting(), *self._observe(walks, use_x)]
        readings = [
            (word, query, guess)
            for word in range(self._words)
            for query, guess in self._questions([walks[at] for at in self._channels_in(word)])
        ]
        rng.shuffle(readings)
        readings += rng.choices(readings, k=linger * (not self._shows_once))
        cycles = self._read(cycles, readings, walks)
        if self._bus.is_continuous and (linger or rng.random() < _SHARE_THAT_GOES_ON):
            for _ in range(_FURTHER_RUNS):
                others = [Walk(random_transcript(self._bus.program, rng)) for _ in walks]
                cycles += self._observe(others, False)
            cycles.append(self._idle(0, 0))
        return RunInputs(cycles, garbage)

    def cut_short(
        self, walks: Sequence[Walk], cycles: int, garbage: Garbage | None = None
    ) -> RunInputs:
        """The next run's reset comes after at most so many cycles."""
        observed = self._observe([Walk(walk.bits) for walk in walks], False)
        run = islice(chain(self._waiting(), observed), cycles)
        return RunInputs([self._start(False), *run], garbage)

    def erasure(self, walks: Sequence[Walk], busy: bool) -> RunInputs:
        """From all X: a reset, and then the clocks that a secret core may take to erase."""
        clocks = self._bus.erasure_clocks
        cycles = self.cut_short(walks, clocks * busy, "x").cycles
        cycles += [self._idle(0, self.rng.getrandbits(1)) for _ in range(clocks + 1 - len(cycles))]
        return RunInputs(cycles, "x", erases=True)

    def held_reset(self) -> RunInputs:
        """A reset that outlasts an erasure while observations are offered; then a quiet time."""
        clocks = range(self._bus.erasure_clocks + 2)
        held = [self._start(False) for _ in clocks]
        return RunInputs(held + [self._idle(0, self.rng.getrandbits(1)) for _ in clocks])

    def replay(self, transcripts: Sequence[Sequence[int]], queries: Sequence[int]) -> RunInputs:
        """One transcript for each channel, without stalls, and then each query."""
        cycles = [Inputs(reset=1), *[Inputs()] * self._bus.idle_clocks]
        for turn, bit in enumerate(in_words(self._bus, transcripts, self.rng)):
            cycles.append(Inputs(obs_valid=1, obs_data=bit, owner=self._behind(turn)))
        readings = [
            (channel, query, guess)
            for channel in range(self._words)
            for query in queries
            for guess in self._opposite_guesses()
        ]
        return RunInputs(self._read(cycles, readings, [Walk(list(one)) for one in transcripts]))

    def _channels_in(self, word: int) -> range:
        return self._bus.lanes.channels_in(word)

    def _behind(self, turn: int) -> int:
        """The word that took the last observation: looking at it checks every transition."""
        return (turn - 1) % self._words

    def _start(self, use_x: bool) -> Inputs:
        bit = self.rng.getrandbits
        inputs = self._idle(None, None) if use_x else self._idle(bit(1), bit(1))
        if self._has_restart and bit(1):
            return inputs._replace(restart=1)
        return inputs._replace(reset=1, restart=bit(1) * self._has_restart)

    def _idle(self, valid: int | None, data: int | None) -> Inputs:
        bits, channel = self.rng.getrandbits, self._any_channel
        query, guess = bits(self._query_bits), bits(self._guesses)
        return Inputs(0, 0, valid, data, query, channel(), guess, channel())

    def _any_channel(self) -> int:
        return int(self.rng.random() * self._words)

    def _waiting(self) -> Iterator[Inputs]:
        """The clocks after a reset in which whatever is offered must be discarded."""
        for _ in range(self._bus.idle_clocks):
            yield self._idle(self.rng.getrandbits(1), self.rng.getrandbits(self._observation_bits))

    def _observe(self, walks: Sequence[Walk], use_x: bool) -> Iterator[Inputs]:
        rng, rate = self.rng, self.rng.choice(_STALL_RATES)
        query, guess = None, None
        firsts = [
            {place for at in self._channels_in(word) for place in walks[at].firsts}
            for word in range(self._words)
        ]
        for turn, value in enumerate(in_words(self._bus, [walk.bits for walk in walks], rng)):
            place, word = divmod(turn, self._words)
            # A wide readout is slow to simulate, so these change now and then.
            if not (use_x or word or place % 8):
                query, guess = rng.getrandbits(self._query_bits), rng.getrandbits(self._guesses)
            stalls: list[int | None] = [value] if place in firsts[word] else []
            while rng.random() < rate:
                stalls.append(None if use_x else rng.getrandbits(self._observation_bits))
            shown, owner = self._any_channel(), self._behind(turn)
            for data in stalls:
                yield Inputs(0, 0, 0, data, query, shown, guess, owner)
                owner = self._any_channel()
            yield Inputs(0, 0, 1, value, query, shown, guess, owner)

    def _opposite_guesses(self) -> set[int]:
        guess = self.rng.getrandbits(self._guesses)
        return {guess, guess ^ (1 << self._guesses) - 1}

    def _questions(self, walks: list[Walk]) -> list[tuple[int, int]]:
        if any(walk.ends_first for walk in walks):
            return [(query, guess) for query in self.queries for guess in self._opposite_guesses()]
        return [(self.rng.choice(self.queries), self.rng.getrandbits(self._guesses))]

    def _read(
        self, cycles: list[Inputs], readings: list[tuple[int, int, int]], walks: Sequence[Walk]
    ) -> list[Inputs]:
        """Add cycles that show each (word, query, random bits), while observations are offered.

        A word is asked for one clock ahead, and so is a ROM core's query. A continuous core would
        take those observations, so it is offered none.
        """
        channels, queries, guesses = zip(*readings, strict=True)
        lag, bit = self._lag, self.rng.getrandbits
        cycles[-1] = cycles[-1]._replace(result_channel=channels[0])
        for step in range(len(readings) + lag):
            query, guess = queries[step % len(readings)], guesses[step - lag]
            channel = channels[(step + 1 - lag) % len(readings)]
            owner = self._any_channel() if step else self._behind(0)
            if step and self._shows_once:
                cycles += self._observe([Walk(walk.bits) for walk in walks], False)
            valid, data = bit(1) * (not self._bus.is_continuous), bit(self._observation_bits)
            cycles.append(Inputs(0, 0, valid, data, query, channel, guess, owner))
        return cycles
