"""The search for one machine: good starts, then seeded kicks, within a fixed amount of work.

Work is counted, not timed, so that the result does not depend on the computer.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import fsum

import numpy as np

from ..arrays import Floats
from .beliefs import FullMemory
from .exhaustive import TIE, Exhausted, exhaust
from .passes import CappedProblem, ClockedMachine, Passes
from .readout import Words
from .sharing import with_shared_tables

# A pass that gains less than this share ends a descent.
_PROGRESS = 1e-4
_QUICK_PASSES, _MOST_PASSES = 2, 30
_FRUITLESS_KICKS = 60
_KICKED_STEPS = (3, 6, 12, 24)
_EXTRA_STATES = (0, 1, 1, 2)
_MOST_EXHAUSTED_STATES = 16
_SHORT_EFFORT, _PROVING_EFFORT = 0.05, 0.25
_WIDE_START, _WIDEST_START = 16, 64

# A machine as the next state for each time, and then each state and level.
Moves = tuple[tuple[int, ...], ...]
Starts = tuple[Moves, ...]


def pass_work(widths: Sequence[int], levels: int, hidden: int) -> float:
    """About the seconds that two passes take, over a machine with so many states by time."""
    per_product = 6e-9 * (min(hidden, 8) + hidden / 16)
    return fsum(
        1.2e-4 + before * levels * (after * per_product + hidden * 8e-8)
        for before, after in pairwise(widths)
    )


class _Search:
    def __init__(self, problem: CappedProblem, effort: float) -> None:
        self.passes, self._states, self.effort_left = Passes(problem), problem.states, effort
        self._levels = max(len(step.likelihoods) for step in self.passes.chain.steps)
        self._bits = np.random.PCG64(0)  # NumPy keeps the raw stream of a generator fixed.

    def _draw(self, bound: int) -> int:
        return int(self._bits.random_raw()) % bound

    def charge(self, layers: Sequence[Floats], passes: int = 1) -> None:
        work = pass_work(list(map(len, layers)), self._levels, self.passes.chain.width)
        self.effort_left -= passes * work

    def descend(self, masses: Sequence[Floats], words: Words, wide: int = 0) -> ClockedMachine:
        """Passes until they gain nothing. The first may choose among `wide` states."""
        passes, best = self.passes, None
        for count in range(_MOST_PASSES):
            vectors = passes.backward(masses, words, max(self._states, 0 if best else wide))
            found = passes.forward(vectors, words, self._states)
            self.charge(vectors)
            if best and found.loss >= best.loss * (1 - _PROGRESS):
                return min(best, found, key=lambda one: one.loss)
            best, masses, words = found, found.masses, found.words
            if count + 1 >= _QUICK_PASSES and self.effort_left <= 0:
                break
        assert best
        return best

    def from_likeness(self, wide: int) -> ClockedMachine:
        """Starts from a wider machine that merges the masses which are most alike."""
        start = self.passes.forward(None, (), wide)
        return self.descend(start.masses, start.words)

    def from_masses(self, masses: Sequence[Floats]) -> ClockedMachine:
        by_case = self.passes.chain.by_case(masses[-1])
        words = self.passes.readout.chosen(by_case, self.passes.problem.rank)
        return self.descend(masses, words)

    def kicked(self, machine: ClockedMachine) -> ClockedMachine:
        """Scrambles the masses over a stretch of time, and descends from there."""
        masses, length = list(machine.masses), _KICKED_STEPS[self._draw(len(_KICKED_STEPS))]
        first = self._draw(len(masses) + length // 2) - length // 2
        for time in range(max(first, 1), min(first + length, len(masses) - 1)):
            factors = (self._bits.random_raw(masses[time].shape) % 1024 + 64) / 1024
            masses[time] = masses[time] * factors * factors
        extra = _EXTRA_STATES[self._draw(len(_EXTRA_STATES))] * (1 + self._states // 16)
        return self.descend(masses, machine.words, self._states + extra)


def _start_widths(states: int) -> list[int]:
    wide = min(max(2 * states, _WIDE_START), max(states, _WIDEST_START))
    return list(dict.fromkeys((wide, states, max(states, _WIDEST_START))))


@lru_cache(maxsize=1024)
def quick_machine(problem: CappedProblem) -> ClockedMachine:
    return _Search(problem, 0).from_likeness(_start_widths(problem.states)[0])


@lru_cache(maxsize=256)
def exhausted(problem: CappedProblem) -> Exhausted:
    """What trying all machines shows. It shows nothing where a block may end early."""
    ends_early = any(read.price is not None for read in problem.part.reads)
    if problem.toggles or ends_early or problem.states > _MOST_EXHAUSTED_STATES:
        return Exhausted(0.0)
    if 0 not in (beliefs := FullMemory(Passes(problem))).futures:
        return Exhausted(0.0)
    return exhaust(beliefs, problem.states, _local_best(problem, _SHORT_EFFORT).loss)


def _local_best(
    problem: CappedProblem, effort: float, starts: Sequence[Sequence[Floats]] = ()
) -> ClockedMachine:
    search = _Search(problem, effort)
    found = list(map(search.from_masses, starts))
    if search.effort_left > 0 or not found:
        found.append(quick_machine(problem))
        search.charge(found[-1].masses, _QUICK_PASSES + 1)
    for wide in _start_widths(problem.states)[1:]:
        if search.effort_left > 0:
            found.append(search.from_likeness(wide))
    best, fruitless = min(found, key=lambda one: one.loss), 0
    while search.effort_left > 0 and fruitless < _FRUITLESS_KICKS:
        rival = search.kicked(best)
        fruitless += 1
        if rival.loss < best.loss * (1 - TIE):
            best, fruitless = rival, 0
    return best


@lru_cache(maxsize=256)
def best_machine(
    problem: CappedProblem, effort: float, slack: float, starts: Starts = ()
) -> ClockedMachine:
    """The best machine found in about `effort` seconds. `starts` are machines to improve on.

    Unless the result is proved to be the best, it gives up the share `slack` of its loss if that
    lets more steps share a table.
    """
    passes = Passes(problem)
    proof = exhausted(problem) if effort >= _PROVING_EFFORT else Exhausted(0.0)
    masses = [*filter(None, [proof.masses]), *map(passes.masses_of, starts)]
    if proof.least:  # A short search shows whether the bound can be reached.
        best = _local_best(problem, _SHORT_EFFORT, masses)
        if best.loss <= proof.least * (1 + TIE):
            return with_shared_tables(passes, best, 0)
    best = _local_best(problem, effort, masses)
    return with_shared_tables(passes, best, slack if best.loss > proof.least * (1 + TIE) else 0)
