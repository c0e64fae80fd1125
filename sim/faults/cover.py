"""Choosing a few tests that detect the stuck-at faults, by the witness engine's cheapest cover."""

import random
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...hdl.buses.bus import Bus
from ...model.errors import LimitError
from ...model.progress import waiting
from ...model.witness.cover import cheapest_cover
from ..bench.coverage import MAX_LINGER
from ..bench.oracle import Oracle
from ..bench.pins import Inputs, Pins, Word
from ..bench.stimulus import Stimulus
from ..bench.walks import Walk, random_transcript, run_length
from .proof import FaultProof
from .search import FaultSearch
from .simulation import CheckedCycle, Chip, detections, survivors
from .sites import Fault, FaultSites

# Work is faults times lines times clocks.
MAX_WORK = 100_000_000_000
_ROUND_WORK = 10_000_000_000
_ROUND_CYCLES = 40_000
_MAX_CANDIDATES = 256
_MAX_ROUNDS = 24
_PATIENCE = 3


class ChosenTests(NamedTuple):
    """Tests to apply in order, each beginning with a reset, and the faults that they miss."""

    tests: list[list[CheckedCycle]]
    undetectable: list[Fault]
    undetected: list[Fault]


class FaultCover:
    """A fault is detected when the tests expose it from each of three power-up states: zeros, ones
    and random bits. It is undetectable when, from one of those, no inputs whatever expose it.

    What a test detects can depend on what the one before it left in the registers. So the chosen
    tests are run in order, and another round of choosing starts from where they ended.
    """

    def __init__(self, bus: Bus, sites: FaultSites, seed: int) -> None:
        self._program, self._sites, self._optimize = bus.program, sites, bus.options.optimize
        self._pins, self._oracle = Pins(bus), Oracle(bus)
        self._inputs, self._outputs = Word(self._pins.inputs), Word(self._pins.outputs)
        self._stimulus = Stimulus(bus, seed, with_x=False)
        self._search = FaultSearch(sites, self._pins)
        self._length = run_length(bus.program) + len(self._stimulus.queries)
        lines = sites.machine.lines
        if 2 * lines**2 * self._length > MAX_WORK:
            raise LimitError(
                f"{2 * lines:,} faults, {lines:,} lines and {self._length:,} "
                f"clocks a run are too many: their product's limit is {MAX_WORK:,}; use `sim`"
            )
        # The faults that a search has dealt with: true if it showed them undetectable.
        self._searched: dict[Fault, bool] = {}

    @cached_property
    def _proof(self) -> FaultProof:
        return FaultProof(self._program, self._optimize, self._sites, self._pins)

    @waiting("choosing tests")
    def select(self) -> ChosenTests:
        bits = self._sites.machine.flip_flops
        power_ups = dict.fromkeys([0, (1 << bits) - 1, self._stimulus.rng.getrandbits(bits)])
        chips = [Chip(fault, state, state) for fault in self._sites.faults() for state in power_ups]
        tests: list[list[CheckedCycle]] = []
        idle_rounds = 0
        for _ in range(_MAX_ROUNDS):
            chosen = self._choose(list({chip.fault: chip for chip in chips}.values()), idle_rounds)
            chips = [chip for chip in chips if not self._searched.get(chip.fault)]
            idle_rounds = 0 if chosen else idle_rounds + 1
            for test in chosen:
                if chips:
                    tests.append(test)
                    chips = survivors(self._sites, chips, test)
            if not chips or idle_rounds == _PATIENCE:
                break
        undetectable = sorted(fault for fault, shown in self._searched.items() if shown)
        return ChosenTests(tests, undetectable, sorted({chip.fault for chip in chips}))

    def _choose(self, chips: list[Chip], idle_rounds: int) -> list[list[CheckedCycle]]:
        affordable = _ROUND_WORK // (len(chips) * self._sites.machine.lines * self._length)
        number = max(1, min(affordable, _ROUND_CYCLES // self._length, _MAX_CANDIDATES))
        candidates = [self._checked(self._random_test(self._stimulus.rng)) for _ in range(number)]
        covers = detections(self._sites, chips, candidates)
        if number >= _MAX_CANDIDATES // 4 or idle_rounds:
            missed = [chips[place] for place in np.flatnonzero(~covers.any(axis=0))]
            found = [self._checked(inputs) for inputs in map(self._expose, missed) if inputs]
            if found:
                candidates += found
                covers = np.vstack([covers, detections(self._sites, chips, found)])
        cover = cheapest_cover(covers, list(map(len, candidates)), time_limit=0)
        return [candidates[place] for place in cover.queries]

    def _expose(self, chip: Chip) -> list[Inputs] | None:
        if chip.fault in self._searched:
            return None
        verdict = self._search.expose(chip.fault, chip.state)
        if verdict.inputs:
            return verdict.inputs
        if verdict.settled and chip.state != chip.power_up:
            verdict = self._search.expose(chip.fault, chip.power_up)
        is_hidden = verdict.settled and not verdict.inputs
        # The decoder of a core with channels sees one channel at a time.
        if not verdict.settled and self._program.channels == 1:
            is_hidden = self._proof.hides(chip.fault, chip.power_up)
        self._searched[chip.fault] = is_hidden
        return None

    def _random_test(self, rng: random.Random) -> list[Inputs]:
        channels = self._program.channels
        # Most rare conditions hold where one block ends and the next begins.
        edges = {stage.end - back for stage in self._program.stages for back in (0, 1)}
        stalls = rng.choice((set(), edges))
        walks = [
            Walk(random_transcript(self._program, rng), stalls, ends_first=not channel)
            for channel in range(channels)
        ]
        cycles = []
        if rng.random() < 0.3:
            cycles = self._stimulus.cut_short(walks, rng.randrange(self._length)).cycles
        linger = rng.choice((0, 4, min(self._length, MAX_LINGER)))
        return cycles + self._stimulus.whole(walks, linger=linger).cycles

    def _checked(self, inputs: list[Inputs]) -> list[CheckedCycle]:
        """The cycles, with the outputs that the reference demands."""
        self._oracle.forget()
        cycles = []
        for levels in map(self._pins.known_levels, inputs):
            given, expected = self._inputs.pack(levels)[0], self._oracle.clock(levels)
            cycles.append(CheckedCycle(given, *self._outputs.pack_expected(expected)))
        return cycles
