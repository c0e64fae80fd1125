"""For a cocotb bench that drives a bus itself: its job, and the check of every clock."""

import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, RisingEdge

from ...hdl.buses.bus import Bus
from ...model.progress import progress
from .batches import BATCH_CYCLES, CYCLE_NS
from .comparison import Mismatch
from .exchange import receive_job, send_report, show_life
from .oracle import Oracle

_KNOWN_BITS = str.maketrans("XZU", "000")


class BusJob(NamedTuple):
    """Each run is its words of observations, in the order in which the core takes them."""

    bus: Bus
    runs: list[list[int]]
    seed: int


class BusReport(NamedTuple):
    mismatch: Mismatch | None
    cycles: int
    transitions: int
    readouts: int
    missing_ports: tuple[str, ...] = ()


class _Difference(Exception):
    pass


class Watcher:
    """Compares a core's ports with its bus's contract. `run` is the number of the current run."""

    def __init__(self, core: Any) -> None:
        self.job: BusJob = receive_job()
        self.rng, self.oracle = random.Random(self.job.seed), Oracle(self.job.bus)
        names = [name for name in self.job.bus.checked_ports if name != "clk"]
        if missing := tuple(name for name in names if not hasattr(core, name)):
            send_report(BusReport(None, 0, 0, 0, missing))
        assert not missing, "the core lacks ports"
        self._handles = {name: getattr(core, name) for name in names}
        self._core = core
        self.run = self.cycles = 0
        self._clocks = iter(progress(count(1), "clocks"))

    def start_clock(self) -> None:
        """It starts with the reset active, and without the bus models' log of each transfer."""
        logging.getLogger(f"cocotb.{self._core._name}").setLevel(logging.ERROR)
        self._core.rst_n.value = 0
        Clock(self._core.clk, CYCLE_NS, "ns").start(start_high=False)

    async def after_first_edge(self) -> None:
        """A driver sets its inputs just after a rising edge, so it must wait for the first."""
        if not self.cycles:
            await RisingEdge(self._core.clk)

    async def clock(self) -> dict[str, int]:
        """From just after one rising edge to just after the next. Returns every port before it."""
        await FallingEdge(self._core.clk)
        ports = self._checked_ports()
        await RisingEdge(self._core.clk)
        return ports

    def _checked_ports(self) -> dict[str, int]:
        if not self.cycles % BATCH_CYCLES:
            show_life()
        self.cycles = next(self._clocks)
        digits = {name: str(handle.value) for name, handle in self._handles.items()}
        values = {name: int(bits.translate(_KNOWN_BITS), 2) for name, bits in digits.items()}
        taken = self.oracle.taken
        for port, _, value, bits in self.oracle.clock(values, values):
            found = digits[port]
            low, width = (bits.start, len(bits)) if bits else (0, len(found))
            above = len(found) - low - width
            expected = f"{found[:above]}{value:0{width}b}{found[above + width :]}"
            if found != expected:
                ports = self.job.bus.ports
                inputs = {name: bits for name, bits in digits.items() if ports[name].is_input}
                time, observations = int(get_sim_time("ns")), self.oracle.spell(taken)
                raise _Difference(
                    Mismatch(self.run, time, port, expected, found, inputs, observations)
                )
        return values

    @contextmanager
    def reporting(self) -> Iterator[None]:
        mismatch, covered = None, self.oracle.run
        show_life()
        try:
            yield
        except _Difference as difference:
            (mismatch,) = difference.args
        send_report(
            BusReport(mismatch, self.cycles, len(covered.transitions), len(covered.readouts))
        )
        assert mismatch is None, "the core differs from the reference"
