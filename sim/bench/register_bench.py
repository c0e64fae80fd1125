"""The cocotb bench for APB and AXI4-Lite: cocotbext-axi's masters play the CPU."""

from collections.abc import Coroutine, Iterator, Sequence
from itertools import count
from typing import Any

import cocotb
from cocotbext.axi import ApbBus, ApbMaster, AxiLiteBus, AxiLiteMaster

from ...hdl.buses.registers.register_bus import RegisterBus
from .firmware import Firmware
from .watcher import Watcher

_PAUSE_RATES = (0, 0, 0.3, 0.7)
_RESTART_RATE = 0.03
_MAX_CUT = 120


@cocotb.test()
async def registers_equal_reference(core: Any) -> None:
    """Each run has stray accesses beside it. After some, anything happens, and then a reset."""
    watcher = Watcher(core)
    system, rng = SimulatedSystem(core, watcher), watcher.rng
    firmware = Firmware(system.bus, system.master, rng)
    with watcher.reporting():
        await system.reset()
        for run, observations in enumerate(watcher.job.runs):
            system.pause_at_random()
            watcher.run, system.observations = run, observations
            strays = [firmware.stray(is_harmless=True)] if run % 3 else []
            await system.play([firmware.run(observations, from_cpu=run % 2 > 0), *strays])
            if run % 3 == 0:
                jobs = [firmware.stray(is_harmless=False) for _ in range(3)]
                await system.play(jobs, cut=rng.randrange(_MAX_CUT))
                await system.reset()


class SimulatedSystem:
    """A master on the bus, and a source at the probe ports. The watcher checks each clock.

    The source offers `observations` from each START on, whether or not the core listens.
    """

    def __init__(self, core: Any, watcher: Watcher) -> None:
        assert isinstance(watcher.job.bus, RegisterBus)
        self._core, self._watcher, self.bus = core, watcher, watcher.job.bus
        self._rng, self._stall_rate = watcher.rng, 0.0
        self.observations: Sequence[int] = []
        connect = {"apb": _apb_master, "axil": _axil_master}[self.bus.options.bus]
        self.master, self._channels, self._parts = connect(core, self.bus.prefix)
        for part in self._parts:
            part.assert_reset(True)
        watcher.start_clock()

    def pause_at_random(self) -> None:
        """Each channel gets a rate of its own, so AW and W come in either order."""
        self._stall_rate = self._rng.choice(_PAUSE_RATES)
        for channel in self._channels:
            channel.set_pause_generator(self._pauses(self._rng.choice(_PAUSE_RATES)))

    def _pauses(self, rate: float) -> Iterator[bool]:
        return (self._rng.random() < rate for _ in count())

    async def _clock(self, restart_rate: float = 0) -> None:
        core, rng, turn = self._core, self._rng, len(self._watcher.oracle.taken)
        is_valid = rng.random() >= self._stall_rate
        observation = rng.getrandbits(self.bus.ports["obs_data"].width)
        if is_valid and turn < len(self.observations):
            observation = self.observations[turn]
        core.obs_valid.value, core.obs_data.value = is_valid, observation
        if self.bus.options.restart:
            core.restart.value = rng.random() < restart_rate
        await self._watcher.clock()

    async def reset(self) -> None:
        """One clock of `rst_n`, which the master shares."""
        await self._watcher.after_first_edge()
        for part in self._parts:
            part.assert_reset(True)
        for level in (0, 1):
            self._core.rst_n.value = level
            await self._clock()
        for part in self._parts:
            part.assert_reset(False)

    async def play(self, jobs: Sequence[Coroutine[Any, Any, None]], cut: int | None = None) -> None:
        """The jobs side by side, until the first ends; or for `cut` clocks, with restarts."""
        tasks = [cocotb.start_soon(job) for job in jobs]
        for _ in count() if cut is None else range(cut + 1):
            await self._clock(0 if cut is None else _RESTART_RATE)
            if tasks[0].done():
                break
        for task in tasks:
            task.cancel()


def _apb_master(core: Any, prefix: str) -> tuple[Any, list[Any], list[Any]]:
    """A master, its parts that can pause, and those that must be reset."""
    master = ApbMaster(ApbBus.from_prefix(core, prefix), core.clk)
    return master, [master], [master]


def _axil_master(core: Any, prefix: str) -> tuple[Any, list[Any], list[Any]]:
    master = AxiLiteMaster(AxiLiteBus.from_prefix(core, prefix), core.clk)
    write, read = master.write_if, master.read_if
    channels = [write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel]
    return master, channels, [write, read, *channels]
