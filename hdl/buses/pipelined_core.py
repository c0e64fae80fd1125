"""A core for probes that answer some clocks after they are requested."""

from collections.abc import Iterable

from amaranth import Module, ResetInserter, Signal
from amaranth.build import Platform

from ..core.component import Core, PlainComponent
from ..core.gates import LOW, all_of, invert, kept_wire, wire
from ..core.marks import Topic, describe
from ..core.ports import PROBE_PORTS, Port
from ..options import CoreOptions
from .requests import Requests


class PipelinedCore(PlainComponent):
    """`core` behind a second clock that requests one probe a clock, without waiting for answers.

    `probe_valid` rises one clock after reset ends, and `obs_ready` `probe_latency` clocks after
    that. So answers to an abandoned run, still on their way at a reset, are never taken for this
    one's.
    """

    probe_valid: Signal

    def __init__(self, core: Core, ports: Iterable[Port], options: CoreOptions) -> None:
        self._core, self._latency = core, options.probe_latency
        self._requests = Requests(core, options.optimize)
        super().__init__(ports)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        requests = self._requests
        wraps = ResetInserter(requests.finishing)
        m.submodules.requests = wraps(requests) if core.turnover else requests
        exhausted = LOW if core.turnover else requests.exhausted
        running = Signal(name="running")
        waited = Signal(range(self._latency + 1), name="waited")
        listening = wire(m, "listening", waited == self._latency)
        m.d.sync += [running.eq(1), waited.eq(waited + (running & ~listening))]
        m.d.comb += [
            self.probe_valid.eq(all_of(running, invert(exhausted))),
            requests.advance.eq(self.probe_valid),
            core.obs_valid.eq(kept_wire(m, "answered", self.obs_valid & listening)),
            self.obs_ready.eq(core.obs_ready & listening),
        ]
        note = (
            "running rises one clock after reset, and the requests start. waited then counts the "
            "clocks until the first answer is due, in binary."
        )
        describe(Topic.INTERFACE, running, waited, self.probe_valid, note=note)
        self.pass_through(m, requests)
        self.pass_through(m, core, but=(*PROBE_PORTS, "obs_valid", "obs_ready"))
        return m
