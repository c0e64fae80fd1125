"""Transcripts to simulate: a set that takes every transition, or a sample near the thresholds."""

import random
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ...hdl.buses.bus import Bus
from ...hdl.core.lanes import Lanes
from ...model.experiment.noise import Noise
from ...model.program.chart import RuleMachine
from ...model.program.controller import Controller, State
from ...model.program.explorer import explore_controllers
from ...model.program.ops import INTEGERS
from ...model.program.program import Program
from ...model.program.reference import ReferenceController
from ...model.program.rule import Rule
from ...model.program.rules import Vote

# Blocks with `lead` wander to five times their shortest. Past this length they wander ever less.
_MAX_WANDERING_RUN = 20_000
# A walk that has taken this many times the shortest is led to its end.
_PATIENCE = 20

Edge = tuple[int, int]  # A state's number and an observation.


class Walk(NamedTuple):
    """A transcript. No earlier walk took the transitions at the places `firsts`, nor ended in the
    same state if `ends_first`."""

    bits: list[int]
    firsts: Collection[int] = ()
    ends_first: bool = False


class StateGraph:
    """The reachable states, numbered breadth first. A terminal state has no successors."""

    def __init__(self, successors: list[tuple[int, ...]]) -> None:
        self._successors = successors
        self.terminals = successors.count(())
        self.transitions = sum(map(len, successors))

    @classmethod
    def explore(cls, controller: Controller, max_cycles: int) -> "StateGraph | None":
        """None as soon as it is plain that walks over every transition would take too long."""
        successors: list[tuple[int, ...]] = []
        for layer in explore_controllers(controller):
            walk_cycles = len(layer.numbers) * (controller.shape.length or 1)
            if max(walk_cycles, 2 * controller.shape.levels * layer.numbers.stop) > max_cycles:
                return None
            successors += [() if row[0] < 0 else tuple(row) for row in layer.successors.tolist()]
        return cls(successors)

    def walks(self, rng: random.Random) -> Iterator[Walk]:
        """Grow each from an untaken transition, both ways, through other untaken ones."""
        edges = [
            (state, bit) for state, row in enumerate(self._successors) for bit in range(len(row))
        ]
        incoming: list[list[Edge]] = [[] for _ in self._successors]
        for state, bit in edges:
            incoming[self._successors[state][bit]].append((state, bit))
        untaken, ends = set(edges), set()

        def take(options: list[Edge], otherwise: Edge) -> tuple[Edge, bool]:
            new = [edge for edge in options if edge in untaken]
            edge = rng.choice(new) if new else otherwise
            untaken.discard(edge)
            return edge, bool(new)

        for seed in reversed(edges):
            if seed not in untaken:
                continue
            steps = [take([seed], seed)]
            while state := steps[-1][0][0]:
                # The first incoming edge is the one that found the state, so it leads home.
                steps.append(take(incoming[state], incoming[state][0]))
            steps.reverse()
            state, constant = self._successors[seed[0]][seed[1]], rng.getrandbits(1)
            visited = set()
            while self._successors[state]:
                # One value over and over may go round in a circle.
                constant = rng.getrandbits(1) if state in visited else constant
                visited.add(state)
                options = [(state, level) for level in range(len(self._successors[state]))]
                steps.append(take(options, (state, constant)))
                state = self._successors[state][steps[-1][0][1]]
            firsts = {place for place, (_, is_new) in enumerate(steps) if is_new}
            yield Walk([bit for (_, bit), _ in steps], firsts, state not in ends)
            ends.add(state)


def run_length(program: Program, lanes: int = 1) -> int:
    """The clocks that the observations of the shortest run take, over all channels."""
    words = Lanes(program.channels, lanes).words
    return sum(stage.rule.shortest for stage in program.stages) * words


def in_words(bus: Bus, transcripts: Sequence[Sequence[int]], rng: random.Random) -> list[int]:
    """A transcript for each channel as the values of `obs_data`. Spare fields are random."""
    lanes, bits = bus.lanes, bus.program.shape.observation_bits
    spare = range(lanes.count - lanes.in_last_word)
    return [
        word
        for sweep in zip(*transcripts, strict=True)
        for word in lanes.as_words([*sweep, *(rng.getrandbits(bits) for _ in spare)], bits)
    ]


def random_transcript(program: Program, rng: random.Random) -> list[int]:
    """Most blocks end next to their threshold, where a count that is off by one shows."""
    if program.experiment.has_own_odds or program.experiment.deadline:
        return _weighed_transcript(program, rng)
    slack = min(1, _MAX_WANDERING_RUN / run_length(program))
    bits = []
    for stage in program.stages:
        rule = stage.rule
        bits += _wander(rule, slack, rng) if rule.ends_early else _random_block(rule, rng)
    return bits


def _weighed_transcript(program: Program, rng: random.Random) -> list[int]:
    """Each block draws from its law for a 0, for a 1, or from a blend that is hard to call."""
    controller, levels = ReferenceController(program), []
    state, laws = controller.initial, {}
    while not controller.finished(state):
        if (block := controller.block(state)) not in laws:
            laws[block] = _blended(program.experiment.schedule[block].noise, rng)
        levels += rng.choices(range(len(laws[block])), laws[block])
        state = controller.step(state, levels[-1])
    return levels


def _blended(noise: Noise, rng: random.Random) -> list[float]:
    (zero, one), blend = rng.choice(noise.likelihoods)[1], rng.choice((0, 1, 0.5, rng.random()))
    return [
        (1 - blend) * a / noise.scale + blend * b / noise.scale + 0.02 / len(zero)
        for a, b in zip(zero, one, strict=True)
    ]


def _wander(rule: Rule, slack: float, rng: random.Random) -> list[int]:
    """A walk that drifts to one side, since a fair one would take the square of a lead."""
    chance_of_one = 0.5 + rng.choice((-1, 1)) * (0.5 - slack * rng.choice((0.4, 0.3, 0)))
    machine, state, bits = RuleMachine(rule), State(0, 0), list[int]()
    while not machine.finished(state):
        if len(bits) < _PATIENCE * rule.shortest:
            bits.append(int(rng.random() < chance_of_one))
        else:
            bits.append(rule.way_out(INTEGERS, state.data, state.clock).observation)
        state = machine.step(state, bits[-1])
    return bits


def _random_block(rule: Rule, rng: random.Random) -> list[int]:
    votes = rule.votes if isinstance(rule, Vote) else rule.span
    ones = rng.choice((0, votes, rng.randint(0, votes), rng.randint(0, votes)))
    if isinstance(rule, Vote) and rng.random() < 0.7:
        ones = rule.threshold - rng.getrandbits(1)
    bits = [1] * ones + [0] * (votes - ones)
    if rng.random() < 0.8:
        rng.shuffle(bits)
    elif rng.getrandbits(1):
        bits.reverse()
    return bits + [rng.getrandbits(1) for _ in range(rule.span - votes)]
