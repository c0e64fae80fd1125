"""Exhaustive search for inputs that expose one faulty chip, beside a sound one."""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bench.pins import Inputs, Pins
from .sites import Fault, FaultSites

MAX_FLIP_FLOPS = 31
MAX_INPUT_VALUES = 1 << 12
# In gates evaluated on one pair of states: about a second.
_WORK = 100_000_000
_LEAST_STATES = 1_000  # What a step costs however few states it has.
_CHUNK = 1 << 21


class SearchOutcome(NamedTuple):
    """`inputs` expose the fault. If there are none, `settled` says whether none exist."""

    inputs: list[Inputs] | None
    settled: bool


class FaultSearch:
    """Breadth first over pairs of states, with every value of every input on every clock.

    Each input port has an array axis of its own, and the states have the last. So logic that
    does not read the query is not evaluated for each query.
    """

    def __init__(self, sites: FaultSites, pins: Pins) -> None:
        self._sites, self._pins = sites, pins
        self._sound = sites.machine.stepper()
        self._work = _WORK
        self._sizes = [
            pins.words if name == "result_channel" else 1 << width
            for name, width in pins.inputs.items()
        ]
        if sites.machine.flip_flops > MAX_FLIP_FLOPS or prod(self._sizes) > MAX_INPUT_VALUES:
            self._work = 0

    def _input_bits(self, in_reset: bool) -> list[NDArray[np.bool_]]:
        *axes, _ = np.ix_(*(np.arange(size) for size in (*self._sizes, 1)))
        if in_reset:
            axes[0] = np.full_like(axes[0], self._pins.reset_level)
        widths = self._pins.inputs.values()
        return [
            values >> bit & 1 == 1
            for values, width in zip(axes, widths, strict=True)
            for bit in reversed(range(width))
        ]

    def _clears(self, inputs: list[NDArray[np.bool_]]) -> NDArray[np.bool_]:
        """The reset is the first input, and any `restart` the second."""
        resets: NDArray[np.bool_] = inputs[0] == self._pins.reset_level
        return resets | inputs[1] if "restart" in self._pins.inputs else resets

    def expose(self, fault: Fault, state: int) -> SearchOutcome:
        """The shortest sequence that begins with a reset. Giving up shortens later searches."""
        if not self._work:
            return SearchOutcome(None, settled=False)
        faulty = self._sites.machine.stepper({fault.line: (False, bool(fault.value))})
        bits, work = self._sites.machine.flip_flops, 0
        frontier = seen = np.array([state << bits | state])
        # For each layer and each of its pairs: the input values and the pair that led to it.
        origins: list[NDArray[np.int64]] = []
        while len(frontier):
            work += (len(frontier) + _LEAST_STATES) * self._sites.gates
            if work > self._work:
                self._work //= 2
                return SearchOutcome(None, settled=False)
            inputs = self._input_bits(in_reset=not origins)
            reached, sources = [], []
            size = _CHUNK // prod(self._sizes)
            for start in range(0, len(frontier), size):
                pairs = frontier[start : start + size].reshape([1] * len(self._sizes) + [-1])
                *held, was_awake = [pairs >> bit & 1 == 1 for bit in range(2 * bits + 1)]
                right, sound_next = self._sound(inputs, held[:bits], np.True_)
                shown, faulty_next = faulty(inputs, held[bits:], np.True_)
                awake = []
                if "erased" in self._pins.outputs:
                    awake = [was_awake | ~self._clears(inputs)]
                    # That port means nothing until the first reset has ended.
                    at = self._pins.by_name(range(len(shown)))["erased"]
                    shown[at] = np.where(awake[0], shown[at], right[at])
                differs = self._pins.differs(right, shown, np.True_) | np.zeros(pairs.shape, bool)
                if origins and differs.any():
                    place = np.argwhere(differs)[0]
                    place[-1] += start
                    return SearchOutcome(self._trace(place, origins), settled=True)
                following = np.zeros(pairs.shape, np.int64)
                for bit, plane in enumerate(sound_next + faulty_next + awake):
                    following = following | plane * np.int64(1 << bit)
                found, first = np.unique(following, return_index=True)
                places = np.stack(np.unravel_index(first, following.shape), 1)
                places[:, -1] += start
                reached.append(found)
                sources.append(places)
            found, first = np.unique(np.concatenate(reached), return_index=True)
            # Nothing was compared in the first clock, so its pair does not count as seen.
            seen = seen if origins else seen[:0]
            is_new = ~np.isin(found, seen, assume_unique=True)
            frontier = found[is_new]
            seen = np.concatenate([seen, frontier])
            origins.append(np.concatenate(sources)[first[is_new]])
        return SearchOutcome(None, settled=True)

    def _trace(self, place: NDArray[np.int64], origins: list[NDArray[np.int64]]) -> list[Inputs]:
        places = [place]
        for layer in reversed(origins):
            places.append(layer[places[-1][-1]])
        cycles: list[Inputs] = []
        for one in reversed(places):
            values = dict(zip(self._pins.inputs, one[:-1].tolist(), strict=True))
            in_reset = values.pop(self._pins.reset) == self._pins.reset_level
            cycles.append(Inputs(reset=int(in_reset or not cycles), **values))
        return cycles
