"""The cocotb bench for the masked bus: a memory that is sometimes slow, and random helper data."""

from collections.abc import Iterator
from itertools import chain, count, islice, product
from typing import Any

import cocotb

from ...model.keys.words import WORD_BITS
from ...model.program.controller import context_number
from .watcher import Watcher

_SKIP_RATES, _STALL_RATES = (0, 0.15, 0.5), (0, 0, 0.3)
_WORDS = ("word_cells", "word_skips", "word_offsets")
_MAX_CUT = 400


@cocotb.test()
async def words_equal_reference(core: Any) -> None:
    watcher = Watcher(core)
    design = _Design(core, watcher)
    watcher.start_clock()
    with watcher.reporting():
        for number, run in enumerate(watcher.job.runs):
            watcher.run = number
            if number % 3 == 0:
                await design.play(run, watcher.rng.randrange(min(len(run) + 2, _MAX_CUT)))
            await design.play(run, None)
            await design.read_results()


class _Design:
    """What stands around the core. The watcher checks each clock, so this only moves the words."""

    def __init__(self, core: Any, watcher: Watcher) -> None:
        self._core, self._watcher, self._rng = core, watcher, watcher.rng
        self._bus = watcher.job.bus

    async def _clock(self, **levels: int) -> dict[str, int]:
        """One clock with these inputs. The others are random."""
        levels = {
            "rst_n": 1,
            "restart": 0,
            "result_channel": self._rng.randrange(self._bus.lanes.words),
        } | levels
        for name, is_input, width, *_ in self._bus.checked_ports.values():
            if is_input and name != "clk":
                getattr(self._core, name).value = levels.get(name, self._rng.getrandbits(width))
        return await self._watcher.clock()

    async def play(self, run: list[int], cut: int | None) -> None:
        """Reset, and then a run, or only `cut` clocks of it. A secret sometimes gets time to go."""
        rng, watcher = self._rng, self._watcher
        await watcher.after_first_edge()
        by_restart = self._bus.options.restart and watcher.cycles and rng.random() < 0.5
        await self._clock(**{"restart": 1} if by_restart else {"rst_n": 0})
        words, stall_rate = self._words(run), rng.choice(_STALL_RATES)
        wait = rng.choice((0, self._bus.erasure_clocks + 2))
        shown: dict[str, int] = {}
        for clock in count() if cut is None else range(cut):
            is_stalled = 0 < clock < wait or rng.random() < stall_rate
            ports = await self._clock(**{"word_valid": 0} if is_stalled else shown)
            if ports["word_read"]:
                shown = next(words)
                if cut is not None and rng.getrandbits(1):  # With lanes, this stops the run.
                    shown["word_skips"] ^= 1 << rng.randrange(WORD_BITS)
            if watcher.oracle.reached_goal:
                return

    def _words(self, run: list[int]) -> Iterator[dict[str, int]]:
        """The run's observations among skipped cells, under random offsets, and then any words."""
        rng, lanes = self._rng, self._bus.lanes.count
        fields = self._fields(run, rng.choice(_SKIP_RATES))
        while True:
            votes = skips = 0
            for place, (vote, is_skipped) in enumerate(islice(fields, WORD_BITS // lanes)):
                votes |= vote << place * lanes
                skips |= is_skipped * ((1 << lanes) - 1) << place * lanes
            offsets = rng.getrandbits(WORD_BITS)
            yield dict(zip(_WORDS, (votes ^ offsets, skips, offsets), strict=True), word_valid=1)

    def _fields(self, run: list[int], skip_rate: float) -> Iterator[tuple[int, bool]]:
        others = (self._rng.getrandbits(self._bus.lanes.count) for _ in count())
        for vote in chain(run, others):
            while self._rng.random() < skip_rate:
                yield self._rng.getrandbits(self._bus.lanes.count), True
            yield vote, False

    async def read_results(self) -> None:
        """Each is asked for twice, since it may show a clock late."""
        queries = list(map(context_number, self._bus.program.experiment.queries)) or [0]
        for word, query, _ in product(range(self._bus.lanes.words), queries, range(2)):
            await self._clock(result_channel=word, query=query)
