"""The schedule's probes on their own, so that they can run ahead of the observations."""

from amaranth import Module, Signal
from amaranth.build import Platform

from ..core.component import Core, PlainComponent
from ..core.counters import count_around
from ..core.encoding import encode
from ..core.gates import LOW, all_of, wire
from ..core.marks import Topic, describe
from ..core.outputs import drive_probe
from ..core.ports import PROBE_PORTS, Port, core_ports
from ..core.turnover import finishes


class Requests(PlainComponent):
    """Shows each probe of a run of fixed order, moving on at each edge where `advance` is high.

    `finishing` is high at the edge that moves on from the last one. `exhausted` is high after it,
    and `advance` must then stay low.
    """

    advance: Signal
    finishing: Signal
    exhausted: Signal

    def __init__(self, core: Core, optimize: str) -> None:
        self._program, self._words, self._optimize = core.program, core.lanes.words, optimize
        own = [
            Port(name, name == "advance", 1, "") for name in ("advance", "finishing", "exhausted")
        ]
        probes = [one for one in core_ports(core.program, core.lanes) if one.name in PROBE_PORTS]
        super().__init__([*own, *probes])

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        clock, _ = encode(m, self._program, self._optimize)
        clock.register.name = "request_clock"
        channel = Signal(range(self._words), name="request_channel")
        _, sweep_ends = count_around(m, channel, self._words, self.advance)
        ticks = wire(m, "request_ticks", all_of(self.advance, sweep_ends))
        m.d.sync += clock.register.eq(clock.next(ticks, LOW))
        m.d.comb += [
            self.ports.probe_channel.eq(channel),
            self.finishing.eq(finishes(clock, ticks)),
            self.exhausted.eq(clock.done),
        ]
        clock.describe(Topic.REQUESTS, "sweep" if len(channel) else "request")
        describe(Topic.REQUESTS, channel, self.exhausted)
        drive_probe(m, self.ports, self._program, clock)
        return m
