"""AXI4-Stream: requests go out, observations come in, and a packet of results follows."""

from ...model.program.ops import Ops, W
from ..core.component import Component, Core
from ..core.ports import PROBE_PORTS, Port, StreamField
from .axis_contract import OBSERVATIONS, REQUESTS, RESULTS, AxisContract
from .axis_core import AxisCore
from .bus import Bus, Handshake
from .contract import Contract
from .run import Run

_RESULT_FIELDS = ("response", "diagnosis", "query", "result_channel", "unsure")


class AxisBus(Bus):
    observation = Handshake(*(f"{OBSERVATIONS}_{end}" for end in ("tdata", "tvalid", "tready")))
    eager_inputs = (f"{REQUESTS}_tready", f"{OBSERVATIONS}_tvalid", f"{RESULTS}_tready")
    result_valid = f"{RESULTS}_tvalid"
    goal = "the last result"
    starts_by_itself = True
    claims = ("keeps the AXI4-Stream handshakes, and loses no result",)
    driver = "axis_bench"

    def own_ports(self) -> list[Port]:
        plain = self.plain_ports

        def stream(prefix: str, beat: str, *names: str) -> list[Port]:
            fields, end = [], 0
            for name in filter(plain.__contains__, names):
                fields.append(StreamField(name, end, plain[name].width))
                end += -(-plain[name].width // 8) * 8
            inward = prefix == OBSERVATIONS
            return [
                Port(f"{prefix}_tdata", inward, max(end, 8), beat, tuple(fields)),
                Port(f"{prefix}_tvalid", inward, 1, "a beat is on offer"),
                Port(f"{prefix}_tready", not inward, 1, "the beat on offer is taken at this edge"),
            ]

        return [
            *stream(REQUESTS, "one request", *PROBE_PORTS),
            *stream(OBSERVATIONS, "one observation", "obs_data"),
            *stream(RESULTS, "one result", *_RESULT_FIELDS),
            Port(f"{RESULTS}_tlast", False, 1, "the run's last result"),
            *(plain[name] for name in ("random_bits", "erased") if name in plain),
        ]

    def wrap(self, core: Core) -> Component:
        return AxisCore(core, self.own_ports(), self.options)

    def contract(self, ops: Ops[W], run: Run[W]) -> Contract[W]:
        return AxisContract(self, ops, run)

    @property
    def idle_clocks(self) -> int:
        return 1

    @property
    def is_continuous(self) -> bool:
        """Without block RAM, overlapping the runs costs only one register, so it is always done."""
        return self.options.continuous or not self.has_block_ram

    def timing(self) -> list[str]:
        program, words = self.program, self.lanes.words
        limit = "next run" if self.is_continuous else "run"
        ahead = (
            f"Requests run ahead of the observations by any number, up to the end of the {limit}."
        )
        if program.adapts:
            ahead = "One request is open at a time, since the next depends on its answer."
        kinds = ["result_channel"] * (words > 1) + ["listed query"] * program.shape.has_queries
        beats = f"a beat for each {' and, within it, each '.join(kinds)}" if kinds else "one beat"
        following = "The next run starts when its last beat is taken."
        if self.is_continuous:
            waits = "before its final sweep" if words > 1 else "after its last observation"
            following = (
                f"The next run goes on meanwhile, with no idle clock. It waits {waits} only if "
                "that packet has not yet left."
            )
        rules = [
            f"The n-th observation answers the n-th request. {ahead}",
            f"Then comes one packet of results: {beats}. {following} Any stream may wait for any "
            "time, and can move one beat a clock.",
            "No beat moves during reset or at the first edge after it. Unnamed bits of TDATA are 0 "
            "going out, and ignored coming in.",
        ]
        if self.options.restart:
            rules.append("restart withdraws any beat on offer.")
        if program.shape.guesses:
            rules.append(
                "random_bits is sampled at the edge before a channel's first result shows."
            )
        return rules
