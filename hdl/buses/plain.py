"""The plain ports: a bare core, as it is."""

from collections.abc import Mapping

from ...model.program.ops import Ops, W
from ..core.component import Component, Core
from ..core.ports import QUESTION_PORTS, Port
from .bus import Bus, Handshake
from .contract import Contract, Expectation, Tick
from .run import Run


class PlainBus(Bus):
    observation = Handshake("obs_data", "obs_valid", "obs_ready")
    eager_inputs = ("obs_valid",)
    result_valid = goal = "done"

    def own_ports(self) -> list[Port]:
        return list(self.plain_ports.values())

    def wrap(self, core: Core) -> Component:
        return core

    def contract(self, ops: Ops[W], run: Run[W]) -> Contract[W]:
        return PlainContract(self, ops, run)

    def timing(self) -> list[str]:
        return [
            "An observation is taken at each edge where obs_valid and obs_ready are high. It must "
            "answer the probe shown at that edge; a slow source stalls.",
            *self._result_timing(),
        ]

    def _result_timing(self) -> list[str]:
        is_late = self.options.answers_late
        when = "one clock after" if is_late else "at"
        rules = [
            f"done rises {when} the edge that takes the last observation, and stays until reset."
        ]
        if self.is_continuous:
            rules = self._continuous_timing()
        if self.program.shape.has_queries:
            follows = "follows query after one clock" if is_late else "is combinational in query"
            rules.append(f"While the results are valid, response {follows}.")
        if self.lanes.words > 1:
            rules.append("The results are those of the result_channel given one clock earlier.")
        return rules

    def _continuous_timing(self) -> list[str]:
        lasting = "The results are valid from then on, and change only when done rises again."
        if self.program.experiment.secret:
            lasting = "The results are valid in that clock alone."
        elif self.lanes.words > 1:
            lasting = (
                "The results are valid from then on. Those of each result_channel change at the "
                "edge that takes its last observation of the next run, so there is time to read "
                "them all in order, one a clock."
            )
        return [
            "The edge that takes a run's last observation starts the next run, and done is high "
            f"for the one clock after it. {lasting}"
        ]


class PlainContract(Contract[W]):
    def _tick(
        self, state: dict[str, W], inputs: Mapping[str, W], outputs: Mapping[str, W], may_take: W
    ) -> Tick[W]:
        ready, after, expectations = self._probing(state)
        take, done = self.ops.all(ready, inputs["obs_valid"], may_take), self._done(state)
        query, channel, random_bits = (inputs.get(name, self._zero) for name in QUESTION_PORTS)
        after |= self._core_step(state, take, inputs["obs_data"], query, channel)
        starts = self._zero
        if self.bus.is_continuous:
            after, starts = self._turned_over(state, after, self._one, self._one)
        expectations += [
            Expectation("obs_ready", self._one, ready),
            Expectation("done", self._one, done),
            *self._results(state, state.get("late_query", query), random_bits),
        ]
        shows = self._shows_results(state)
        return Tick(after, expectations, take, inputs["obs_data"], shows, done, starts)

    def _shows_results(self, state: Mapping[str, W]) -> W:
        return state["has_results"] if self.bus.is_continuous else self._done(state)

    def invariant(self, state: Mapping[str, W]) -> list[W]:
        never_waits = [self.ops.negate(self.run.finished(state))] * self.bus.is_continuous
        return super().invariant(state) + never_waits

    def _probing(self, state: Mapping[str, W]) -> tuple[W, dict[str, W], list[Expectation[W]]]:
        """Whether an observation is awaited, the next words of the probes, and their ports."""
        ready = self.ops.negate(self.run.finished(state))
        return ready, {}, [Expectation(name, ready, w) for name, w in self.run.probe(state).items()]
