"""The cocotb bench for AXI4-Stream: cocotbext-axi's source and sinks play the design."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, count, cycle, product
from typing import Any

import cocotb
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from ...hdl.buses.axis_contract import OBSERVATIONS, REQUESTS, RESULTS
from .watcher import Watcher

# A "coy" sink is ready only after it has seen TVALID, which must therefore not wait for TREADY.
_SINK_PATTERNS, _SOURCE_PATTERNS = ("random", "never", "coy"), ("random", "never", "periodic")
_MAX_CUT = 400


@cocotb.test()
async def streams_equal_reference(core: Any) -> None:
    watcher = Watcher(core)
    design, runs = _Design(core, watcher), watcher.job.runs
    first, *others = product(_SINK_PATTERNS, _SOURCE_PATTERNS, _SINK_PATTERNS, (False, True))
    crossings = cycle([first, *watcher.rng.sample(others, len(others))])
    with watcher.reporting():
        for start in range(0, len(runs), 2):
            *patterns, is_eager = next(crossings)
            design.set_pauses(patterns)
            watcher.run = start
            if start % 3 == 0:
                cut = watcher.rng.randrange(min(3 * len(runs[start]) + 8, _MAX_CUT))
                await design.play(runs[start : start + 1], is_eager, cut)
                watcher.run = start
            await design.play(runs[start : start + 2], is_eager, None)


class _Design:
    """What stands around the core. The watcher checks each clock, so this only moves the beats."""

    def __init__(self, core: Any, watcher: Watcher) -> None:
        self._core, self._watcher, self._rng = core, watcher, watcher.rng
        kinds = {REQUESTS: AxiStreamSink, OBSERVATIONS: AxiStreamSource, RESULTS: AxiStreamSink}
        self._ends = {
            name: kind(AxiStreamBus.from_prefix(core, name), core.clk, byte_lanes=1)
            for name, kind in kinds.items()
        }
        self._ports: dict[str, int] = {}
        for end in self._ends.values():
            end.assert_reset(True)
        watcher.start_clock()

    def set_pauses(self, patterns: Sequence[str]) -> None:
        for (name, end), pattern in zip(self._ends.items(), patterns, strict=True):
            end.set_pause_generator(self._pauses(name, pattern))

    def _pauses(self, stream: str, pattern: str) -> Iterator[bool]:
        for clock in count():
            if pattern == "coy":
                is_offered = self._ports.get(f"{stream}_tvalid")
                yield not is_offered or bool(self._ports[f"{stream}_tready"])
            elif pattern == "periodic":
                yield clock % 4 > 1
            else:
                yield pattern == "random" and self._rng.random() < 0.5

    async def _clock(self) -> None:
        if guesses := self._watcher.job.bus.ports.get("random_bits"):
            self._core.random_bits.value = self._rng.getrandbits(guesses.width)
        self._ports = await self._watcher.clock()

    async def _reset(self) -> None:
        """One clock of `rst_n` or of `restart`. The other ends of the streams share it."""
        core, has_restart = self._core, self._watcher.job.bus.options.restart
        by_restart = has_restart and self._watcher.cycles > 0 and self._rng.random() < 0.5
        await self._watcher.after_first_edge()
        for end in self._ends.values():
            end.assert_reset(True)
            end.clear()
        for is_active in (True, False):
            core.rst_n.value = by_restart or not is_active
            if has_restart:
                core.restart.value = by_restart and is_active
            await self._clock()
        for end in self._ends.values():
            end.assert_reset(False)

    async def play(self, runs: Sequence[list[int]], is_eager: bool, cut: int | None) -> None:
        """Reset, and then the runs back to back, or only `cut` clocks of them.

        An eager design offers every observation at once. The other answers each request.
        """
        await self._reset()
        unsent, last_run = deque(chain(*runs)), self._watcher.run + len(runs)
        for _ in range(len(unsent) if is_eager else 0):
            self._answer(unsent.popleft())
        for _ in count() if cut is None else range(cut):
            await self._clock()
            while not self._ends[REQUESTS].empty():
                self._ends[REQUESTS].recv_nowait()
                if unsent:  # Any further request belongs to the run after these.
                    self._answer(unsent.popleft())
            self._watcher.run += self._watcher.oracle.reached_goal
            if self._watcher.run == last_run:
                return

    def _answer(self, observation: int) -> None:
        port = self._watcher.job.bus.ports[f"{OBSERVATIONS}_tdata"]
        bits = port.fields[0].width
        padding = self._rng.getrandbits(port.width - bits)
        self._ends[OBSERVATIONS].send_nowait([padding << bits | observation])
