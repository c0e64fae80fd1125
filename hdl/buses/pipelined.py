"""The plain ports for a system that answers each request some clocks later."""

from collections.abc import Mapping

from ...model.errors import ExperimentError
from ...model.program.ops import Ops, W
from ...model.program.program import Program
from ..core.component import Component, Core
from ..core.ports import Port
from ..options import CoreOptions
from .bus import Bus
from .contract import Contract, Expectation
from .pipelined_core import PipelinedCore
from .plain import PlainBus, PlainContract
from .run import Run

_MEANINGS = {
    "obs_valid": "obs_data answers the oldest request still open",
    "obs_ready": "high from when the first answer is due until the last is taken",
}


class PipelinedBus(PlainBus):
    def __init__(self, program: Program, options: CoreOptions) -> None:
        super().__init__(program, options)
        if program.adapts:
            raise ExperimentError(
                f"`probe_latency`: {program.adapts}, so no probe can be requested ahead; use "
                'blocks of fixed length, or `bus="axis"`, which waits'
            )

    def own_ports(self) -> list[Port]:
        plain, meanings = super().own_ports(), _MEANINGS
        if self.is_continuous:
            meanings = meanings | {"obs_ready": "high from when the first answer is due"}
        return [
            Port("probe_valid", False, 1, "the probe shown is requested at this edge"),
            *(port._replace(meaning=meanings.get(port.name, port.meaning)) for port in plain),
        ]

    def wrap(self, core: Core) -> Component:
        return PipelinedCore(core, self.own_ports(), self.options)

    def contract(self, ops: Ops[W], run: Run[W]) -> Contract[W]:
        return PipelinedContract(self, ops, run)

    @property
    def idle_clocks(self) -> int:
        return 1 + self.options.probe_latency

    def timing(self) -> list[str]:
        latency = self.options.probe_latency
        return [
            "From the second edge after reset, each edge with probe_valid high requests one probe, "
            "without gaps. An observation is taken at each edge where obs_valid and obs_ready are "
            f"high. Answers must come in order, each {latency} or more edges after its request. "
            "obs_ready stays low until the first is due, which discards an abandoned run's answers "
            f"if they took exactly {latency}.",
            *self._result_timing(),
        ]


class PipelinedContract(PlainContract[W]):
    """`running` rises one clock after reset, and `waited` then counts until answers are due."""

    mirrored = ("running", "waited")

    def __init__(self, bus: Bus, ops: Ops[W], run: Run[W]) -> None:
        super().__init__(bus, ops, run)
        self.widths |= {"running": 1, "waited": self.options.probe_latency.bit_length()}
        self._request_ahead()

    def _probing(self, state: Mapping[str, W]) -> tuple[W, dict[str, W], list[Expectation[W]]]:
        ops, requests, running = self.ops, self.requests, state["running"]
        assert requests
        is_due = ops.equal(state["waited"], self.options.probe_latency)
        asking = ops.all(running, ops.negate(requests.finished(state)))
        after = requests.step(state, asking, self._zero)
        if self.bus.is_continuous:
            after = self._cleared(after, requests.finished(after))
        after |= {
            "running": self._one,
            "waited": ops.add(state["waited"], ops.all(running, ops.negate(is_due))),
        }
        expectations = [Expectation("probe_valid", self._one, asking)]
        expectations += [Expectation(name, asking, w) for name, w in requests.probe(state).items()]
        return ops.all(is_due, ops.negate(self.run.finished(state))), after, expectations

    def invariant(self, state: Mapping[str, W]) -> list[W]:
        in_range = self.ops.less(state["waited"], self.options.probe_latency + 1)
        assert self.requests
        never_ends = [self.ops.negate(self.requests.finished(state))] * self.bus.is_continuous
        return [*super().invariant(state), in_range, *never_ends]

    def progress(self, state: Mapping[str, W], of_run: list[W]) -> list[W]:
        return super().progress(state, [*of_run, state["running"], state["waited"]])
