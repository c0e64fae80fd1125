"""What a contract needs of the controllers behind the ports, and the reference's answer to that."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import starmap
from typing import Generic, NamedTuple, Protocol

from ...model.program.controller import State, context_number
from ...model.program.ops import INTEGERS, W
from ...model.program.program import Program
from ...model.program.reference import ReferenceController
from ..core.lanes import Lanes, joined


class Results(NamedTuple, Generic[W]):
    """`known` says that the query can be answered, and `followed` that the run has that word.

    The others have a field for each lane.
    """

    response: W
    diagnosis: W
    unsure: W
    known: W
    followed: W


class Progress(Protocol[W]):
    """A way through the probes of a run. Its state is some named words, all 0 at the start."""

    widths: dict[str, int]

    def finished(self, state: Mapping[str, W]) -> W: ...

    def probe(self, state: Mapping[str, W]) -> dict[str, W]:
        """The next probe, by the names of the plain ports."""

    def step(self, state: Mapping[str, W], take: W, observation: W) -> dict[str, W]:
        """Its words after an edge."""


class Run(Progress[W], Protocol[W]):
    """The controllers of all channels. An observation has a field for each lane.

    A continuous contract adds a word `outcome` of `outcome_bits`. Results are then read from that.
    """

    outcome_bits: int

    def in_final_sweep(self, state: Mapping[str, W]) -> W:
        """In a run of fixed order that is not over: whether this sweep is its last."""

    def outcome(self, state: Mapping[str, W], is_stored: W) -> W:
        """`outcome`, with the decisions of each word that has finished put in, if `is_stored`."""

    def requests(self) -> Progress[W]:
        """A second way through the probes, in words of its own, for requests that run ahead."""

    def results(
        self, state: Mapping[str, W], shown: W, channel: W, query: W, random_bits: W
    ) -> Results[W]:
        """A word's results. They may be anything unless `shown`, which implies `finished`."""


class ReferenceRun:
    """The reference controller as a `Run` on integers. It notes what the clocks have covered.

    Its one word counts the observations. The states after the latest ones lie in a ring, so a step
    leaves the states before it readable. Likewise `outcome` counts the times that a word's final
    states were stored, and the two newest are kept for each word.
    """

    outcome_bits = 62

    def __init__(self, program: Program, lanes: Lanes, word: str = "taken") -> None:
        self._controller, self._word, self._lanes = ReferenceController(program), word, lanes
        self._words, self._shape = lanes.words, program.shape
        self._initial = (self._controller.initial,) * lanes.count
        self._ring: dict[int, tuple[State, ...]] = {}
        self._outcomes: dict[int, list[tuple[int, tuple[State, ...]]]] = {}
        self._stores = 0
        self._contexts = {context_number(one): one for one in program.contexts}
        self._read_out = lru_cache(4096)(self._results_in)
        self._context_number = lru_cache(None)(context_number)
        self.widths = {word: 62}
        self.transitions: set[tuple[State, int]] = set()
        self.readouts: set[tuple[State, int]] = set()

    def requests(self) -> "ReferenceRun":
        return ReferenceRun(self._controller.program, Lanes(self._words), "requested")

    def states_of(self, state: Mapping[str, int], word: int) -> tuple[State, ...]:
        """The state of each lane. A spare one runs like any other."""
        taken = state[self._word]
        latest = taken - 1 - (taken - 1 - word) % self._words
        return self._initial if latest < 0 else self._ring[latest % (self._words + 1)]

    def _in_turn(self, state: Mapping[str, int]) -> tuple[State, ...]:
        return self.states_of(state, state[self._word] % self._words)

    def finished(self, state: Mapping[str, int]) -> int:
        return self._controller.finished(self._in_turn(state)[0])

    def in_final_sweep(self, state: Mapping[str, int]) -> int:
        return self._in_turn(state)[0].clock == self._controller.program.last_clock - 1

    def probe(self, state: Mapping[str, int]) -> dict[str, int]:
        current = self._in_turn(state)[0]
        context, port = (
            ("", 0) if self._controller.finished(current) else self._controller.probe(current)
        )
        return {
            "probe_context": self._context_number(context),
            "probe_port": port,
            "probe_channel": state[self._word] % self._words,
        }

    def step(self, state: Mapping[str, int], take: int, observation: int) -> dict[str, int]:
        taken = state[self._word]
        if take:
            bits, highest = self._shape.observation_bits, self._shape.levels - 1
            steps = [
                (before, min(observation >> lane * bits & (1 << bits) - 1, highest))
                for lane, before in enumerate(self._in_turn(state))
            ]
            self.transitions.update(steps[: len(self._lanes.channels_in(taken % self._words))])
            self._ring[taken % (self._words + 1)] = tuple(starmap(self._controller.step, steps))
        return {self._word: taken + take}

    def outcome(self, state: Mapping[str, int], is_stored: int) -> int:
        word = (state[self._word] - 1) % self._words  # No other can have finished just now.
        states, earlier = self.states_of(state, word), self._outcomes.get(word, [])[:1]
        is_new = not earlier or earlier[0][1] is not states
        if not (is_stored and is_new and self._controller.finished(states[0])):
            return state["outcome"]
        self._stores += 1
        self._outcomes[word] = [(self._stores, states), *earlier]
        return self._stores

    def _final_states(self, state: Mapping[str, int], word: int) -> tuple[State, ...]:
        if "outcome" not in state:
            return self.states_of(state, word)
        return next(states for store, states in self._outcomes[word] if store <= state["outcome"])

    def results(
        self, state: Mapping[str, int], shown: int, channel: int, query: int, random_bits: int
    ) -> Results[int]:
        known = query in self._contexts or not self._contexts
        if not shown or channel >= self._words:
            return Results(0, 0, 0, known, channel < self._words)
        terminals = self._final_states(state, channel)[: len(self._lanes.channels_in(channel))]
        if known:
            self.readouts.update((terminal, query) for terminal in terminals)
        shape = self._shape
        by_lane = []
        for lane, terminal in enumerate(terminals):
            guesses = INTEGERS.bits(random_bits, lane * shape.guesses, shape.guesses)
            by_lane.append(self._read_out(terminal, query, guesses))
        responses, diagnoses, unsure = zip(*by_lane, strict=True)
        fields = joined(responses, shape.ports), joined(diagnoses, shape.diagnoses)
        return Results(*fields, joined(unsure, shape.diagnoses), known, True)

    def _results_in(self, terminal: State, query: int, random_bits: int) -> tuple[int, int, int]:
        readout = self._controller.readout(terminal, self._contexts.get(query), random_bits)
        return (
            _marking(readout.response, 1),
            _marking(readout.diagnosis, 1),
            _marking(readout.diagnosis, None),
        )


def _marking(answers: tuple[int | None, ...], wanted: int | None) -> int:
    return sum(1 << at for at, answer in enumerate(answers) if answer == wanted)
