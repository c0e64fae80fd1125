"""Which runs a simulation makes: enough to cover everything, or a seeded sample."""

from collections.abc import Iterator
from itertools import cycle, islice

from ...hdl.buses.bus import Bus
from ...model.errors import LimitError
from ...model.program.reference import ReferenceController
from ...model.progress import waiting
from .batches import Garbage
from .stimulus import RunInputs, Stimulus
from .walks import StateGraph, Walk, random_transcript, run_length

EXHAUSTIVE_CYCLES = 300_000
SAMPLE_CYCLES = 30_000
MAX_CYCLES = 5_000_000
MAX_LINGER = 2_048
_LEAST_CYCLES = 1_500
_MAX_CUTS = 64


class Coverage:
    """`graph` is None where covering everything would take more than `cycles`.

    `with_x` allows X in registers and ignored inputs.
    """

    @waiting("planning runs")
    def __init__(self, bus: Bus, *, seed: int, cycles: int | None, with_x: bool) -> None:
        self._length = run_length(bus.program, bus.lanes.count) + bus.idle_clocks
        if 2 * self._length > MAX_CYCLES:
            raise LimitError(
                f"a run takes {self._length:,} clocks, and the limit for simulation is "
                f"{MAX_CYCLES // 2:,}; use `prove`, or simulate a shorter run"
            )
        self._bus, self._with_x = bus, with_x
        self._stimulus = Stimulus(bus, seed, with_x)
        budget = cycles or EXHAUSTIVE_CYCLES
        self.graph = StateGraph.explore(ReferenceController(bus.program), budget)
        self._walks = self._covering_walks(budget)
        self._least_cycles = _LEAST_CYCLES
        if not self._walks:
            self.graph, self._least_cycles = None, cycles or SAMPLE_CYCLES

    def _covering_walks(self, budget: int) -> list[Walk]:
        walks = []
        for walk in self.graph.walks(self._stimulus.rng) if self.graph else ():
            walks.append(walk)
            budget -= 1 + self._bus.idle_clocks + len(walk.bits) + len(walk.firsts)
            budget -= self._stimulus.reading_cycles(walk)
            if budget < 0:
                return []
        return walks

    def _fill_channels(self, group: list[Walk], whole_runs: int) -> None:
        """Adds random walks. A sample asks every query in the runs 0, 1, 2, 4, 8 and so on."""
        asks_all = self.graph is None and whole_runs.bit_count() <= 1
        while len(group) < self._bus.program.channels:
            bits = random_transcript(self._bus.program, self._stimulus.rng)
            group.append(Walk(bits, ends_first=asks_all and not group))

    def _abandoned_runs(
        self, cuts: list[int], garbage: list[Garbage | None]
    ) -> Iterator[RunInputs]:
        """Runs that a reset cuts short. Each is followed by one near the thresholds, where a count
        that survived the reset shows; most walks over the transitions start far from them."""
        stimulus, rng = self._stimulus, self._stimulus.rng
        for cut in islice(cycle(cuts), _MAX_CUTS):
            first, second = ([Walk(random_transcript(self._bus.program, rng))] for _ in range(2))
            yield stimulus.cut_short(first, cut, rng.choice(garbage))
            yield stimulus.whole(second)

    def runs(self) -> Iterator[RunInputs]:
        """At least two whole runs, so that one meets what the other has left behind."""
        stimulus, rng, length = self._stimulus, self._stimulus.rng, self._length
        worst: Garbage = "x" if self._with_x else "random"
        mostly_clean: list[Garbage | None] = [*[None] * 5, "random", "random", worst]
        garbage: Garbage | None = worst
        # Walks come by depth. Shuffled, they make a wrong core fail sooner.
        walks = iter(rng.sample(self._walks, len(self._walks)))
        cuts = rng.sample(range(length + 1), min(length + 1, _MAX_CUTS))
        covers_one_channel = bool(self._walks) and self._bus.program.channels == 1
        cycles = whole_runs = 0
        while (group := list(islice(walks, self._bus.program.channels))) or (
            whole_runs < 2 or cycles < self._least_cycles
        ):
            self._fill_channels(group, whole_runs)
            # A counter that runs on after `done` may take a run's length to show it.
            linger = min(2 * length, MAX_LINGER) if whole_runs == 1 else 0
            run = stimulus.whole(group, garbage, linger)
            yield run
            cycles, whole_runs = cycles + len(run.cycles), whole_runs + 1
            garbage = None if whole_runs == 1 else rng.choice(mostly_clean)
            if whole_runs == 2 and "erased" in self._bus.ports:
                yield stimulus.held_reset()
            if cuts and whole_runs > 1 and not covers_one_channel:
                cut = min(cuts.pop(), self._least_cycles)
                yield stimulus.cut_short(group, cut, rng.choice(mostly_clean))
                cycles, garbage = cycles + cut, None
            last = group
        if covers_one_channel:
            yield from self._abandoned_runs(cuts, mostly_clean)
        # However few the runs were: reset in mid-run, and from garbage.
        for garbage in (None, *mostly_clean[-4:] * 4):
            yield stimulus.cut_short(last, rng.randint(1, min(length, _MAX_CUTS)), garbage)
        if self._with_x and self._bus.program.experiment.secret:
            yield from (stimulus.erasure(last, busy) for busy in (False, True))
