"""What the ports must show on each clock. `sim` runs this on integers, `prove` on a circuit."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Generic, NamedTuple

from ...model.gf2 import bits_for
from ...model.program.ops import Ops, W
from ..core.ports import RESULT_PORTS
from .erased import ErasedPort, ErasedRegisters
from .run import Progress, Run

if TYPE_CHECKING:
    from .bus import Bus


class Expectation(NamedTuple, Generic[W]):
    """While `when` is high, a port must be `value`. `bits` narrows that to some of its bits."""

    port: str
    when: W
    value: W
    bits: range | None = None


class Tick(NamedTuple, Generic[W]):
    """One clock: the state after its edge, and what the outputs must be just before the edge.

    `take` says that `observation` is taken. At `goal` a run has delivered its results, and at
    `starts` a new one begins. `shows_results` is high where results may be seen.
    """

    after: dict[str, W]
    expectations: list[Expectation[W]]
    take: W
    observation: W
    shows_results: W
    goal: W
    starts: W


class Contract(ABC, Generic[W]):
    """Its state is named words, with the bits that `widths` gives. All are 0 at power-up.

    Nothing is promised before the first reset. A reset clears every word that is not `lasting`.
    """

    # Words of the state that our cores hold as they are, under the same names.
    mirrored: tuple[str, ...] = ()
    # Words that hold an observation, or an output that may show one.
    private: tuple[str, ...] = ()
    # Mirrored words that outlast an erasure, and tell no more than that a run has ended.
    timed: tuple[str, ...] = ()
    # The clocks that an induction must span before the ports follow from the invariant.
    depth = 1

    def __init__(self, bus: "Bus", ops: Ops[W], run: Run[W]) -> None:
        self.bus, self.ops, self.run = bus, ops, run
        self.program, self.options = bus.program, bus.options
        self.requests: Progress[W] | None = None
        self.widths = run.widths | {"shown_channel": bits_for(bus.lanes.words)}
        if bus.is_continuous:
            self.widths |= {"done": 1, "has_results": 1, "outcome": run.outcome_bits}
        if self.options.answers_late:
            shape = self.program.shape
            self.widths |= {"done": 1, "late_query": shape.context_bits * shape.has_queries}
        self.lasting = {"owner"}
        self.erased: ErasedPort[W] | ErasedRegisters[W] | None = None
        if "erased" in bus.plain_ports:
            words = bus.lanes.words
            self.erased = (
                ErasedPort(ops, words) if words > 1 else ErasedRegisters(ops, bus.is_continuous)
            )
            self.widths |= self.erased.widths
            self.lasting |= self.erased.lasting
        self._zero, self._one = ops.number(0), ops.number(1)

    def _request_ahead(self) -> None:
        self.requests = self.run.requests()
        self.widths |= self.requests.widths

    def resets(self, inputs: Mapping[str, W]) -> W:
        level = inputs[self.options.reset_port]
        return self.ops.negate(level) if self.options.active_low_reset else level

    def clears(self, inputs: Mapping[str, W]) -> W:
        """Whether the reset or `restart` is active."""
        return self.ops.any(self.resets(inputs), inputs.get("restart", self._zero))

    def before_edge(self, state: dict[str, W], inputs: Mapping[str, W]) -> dict[str, W]:
        """The state once an asynchronous reset has acted."""
        return self._cleared(state, self.resets(inputs)) if self.options.async_reset else state

    def tick(
        self, state: dict[str, W], inputs: Mapping[str, W], outputs: Mapping[str, W]
    ) -> Tick[W]:
        """A bus may look at the `outputs`, to demand that they stay as they are."""
        ops, clears = self.ops, self.clears(inputs)
        state = self.before_edge(state, inputs)
        after, expectations, take, observation, shows, goal, starts = self._tick(
            state, inputs, outputs, ops.negate(clears)
        )
        starts = ops.any(starts, clears)
        if self.erased:
            after |= self.erased.step(state, clears, starts, take)
            expectations.append(Expectation("erased", *self.erased.demand(state, clears)))
        present = [one for one in expectations if one.port in self.bus.ports]
        return Tick(self._cleared(after, clears), present, take, observation, shows, goal, starts)

    @abstractmethod
    def _tick(
        self, state: dict[str, W], inputs: Mapping[str, W], outputs: Mapping[str, W], may_take: W
    ) -> Tick[W]:
        """One clock without a reset. No observation counts as taken unless `may_take`."""

    def _cleared(self, state: dict[str, W], clears: W) -> dict[str, W]:
        select, lasting = self.ops.select, self.lasting
        return {
            name: word if name in lasting else select(clears, 0, word)
            for name, word in state.items()
        }

    def _done(self, state: Mapping[str, W]) -> W:
        is_a_register = self.options.answers_late or self.bus.is_continuous
        return state["done"] if is_a_register else self.run.finished(state)

    def _shows_results(self, state: Mapping[str, W]) -> W:
        return self._done(state)

    def _core_step(
        self, state: Mapping[str, W], take: W, observation: W, query: W, channel: W
    ) -> dict[str, W]:
        """The bare core's words after an edge at which it is asked this query and this channel."""
        after = self.run.step(state, take, observation) | {"shown_channel": channel}
        if self.options.answers_late:
            after |= {"done": self.run.finished(state), "late_query": query}
        return after

    def _turned_over(
        self, state: Mapping[str, W], after: dict[str, W], released: W, may_start: W
    ) -> tuple[dict[str, W], W]:
        """A continuous core's words, given those of `_core_step`; and whether the next run starts.

        It does once this run is over, the results before it are `released`, and the bus
        `may_start`. A register takes the decisions then. A memory takes each word's as they come.
        """
        ops, run = self.ops, self.run
        holds = ops.all(state["done"], ops.negate(released))
        starts = ops.all(run.finished(after), ops.negate(holds), may_start)
        done = ops.any(starts, holds)
        is_stored = starts if self.bus.lanes.words == 1 else self._one
        earlier = [] if self.program.experiment.secret else [state["has_results"]]
        own = {
            "done": done,
            "has_results": ops.any(done, *earlier),
            "outcome": run.outcome(after | {"outcome": state["outcome"]}, is_stored),
        }
        restarted = self._cleared({name: after[name] for name in run.widths}, starts)
        return after | own | restarted, starts

    def _results(self, state: Mapping[str, W], query: W, random_bits: W) -> list[Expectation[W]]:
        """What the bare core shows. A secret's results must be 0 until `done`."""
        ops, done = self.ops, self._shows_results(state)
        found = self.run.results(state, done, state["shown_channel"], query, random_bits)
        shown = ops.all(done, found.followed)
        expectations = [
            Expectation("response", ops.all(shown, found.known), found.response),
            Expectation("diagnosis", shown, found.diagnosis),
            Expectation("unsure", shown, found.unsure),
            Expectation("query_known", done, found.known),
        ]
        if self.program.experiment.secret:
            hidden = ops.negate(done)
            expectations += [Expectation(name, hidden, self._zero) for name in RESULT_PORTS]
        return expectations

    def other_observations(self, inputs: dict[str, W], others: Mapping[str, W]) -> dict[str, W]:
        """For a proof: the inputs, where those that carry an observation come from `others`."""
        return inputs

    def eager(self, state: Mapping[str, W], inputs: dict[str, W]) -> dict[str, W]:
        """For a proof: the inputs, with the commands that lead to the end of a run."""
        return inputs

    def invariant(self, state: Mapping[str, W]) -> list[W]:
        """For a proof: conditions on the contract's own words that hold after every clock."""
        ops = self.ops
        follows = state["has_results"] if self.bus.is_continuous else self.run.finished(state)
        claims = [ops.any(ops.negate(self._done(state)), follows)]
        if self.bus.is_continuous and self.program.experiment.secret:
            claims.append(ops.equal(state["done"], state["has_results"]))
        return claims + (self.erased.invariant(state) if self.erased else [])

    def on_course(self, state: Mapping[str, W]) -> list[W]:
        """For a proof: further conditions that hold as long as the inputs are the `eager` ones."""
        return []

    def progress(self, state: Mapping[str, W], of_run: list[W]) -> list[W]:
        """For a proof: the digits, lowest first, of a number that rises while nobody waits.

        `of_run` are the digits that the requests and the observations raise.
        """
        return [*of_run, self._done(state)]


def counted(ops: Ops[W], count: W, period: int, moves: W) -> tuple[W, W]:
    """A counter's next value, and whether it wraps to 0."""
    wraps = ops.all(moves, ops.equal(count, period - 1))
    return ops.select(wraps, 0, ops.add(count, moves)), wraps
