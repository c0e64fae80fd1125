"""The `Controller` protocol, and the functions that work on any controller.

The reference controller and the ROM interpreter both follow it.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..errors import InputError
from ..gf2 import Bits

# Data register values: int64, or Python integers where the register is too wide for that.
DataArray = NDArray[Any]
# In an array of diagnoses, one that is left unanswered.
UNSURE = 2


class State(NamedTuple):
    """The clock and the data register. In a run of fixed length the clock is the time."""

    clock: int
    data: int


class Probe(NamedTuple):
    context: str
    port: int


def context_number(context: str) -> int:
    return int("0" + context, 2)  # A context may have no bits.


class Readout(NamedTuple):
    """One bit a port and one a diagnosis. Without a query there is no response.

    A diagnosis that is left unanswered is None.
    """

    response: tuple[int, ...]
    diagnosis: tuple[int | None, ...]


class Shape(NamedTuple):
    """The sizes of a controller's inputs and outputs. `length` is None if runs may end early."""

    length: int | None
    context_bits: int
    ports: int
    diagnoses: int
    has_queries: bool
    guesses: int = 0
    levels: int = 2
    may_be_unsure: bool = False

    @property
    def observation_bits(self) -> int:
        return (self.levels - 1).bit_length()

    def spell(self, observations: Iterable[int]) -> str:
        """A transcript as text: digits side by side or, past two levels, numbers between spaces."""
        return ("" if self.levels == 2 else " ").join(map(str, observations))


class Controller(Protocol):
    """A machine for one channel that takes one observation a step, then answers from its data."""

    shape: Shape
    initial: State

    @property
    def contexts(self) -> list[str]:
        """The queries that it answers."""

    def probe(self, state: State) -> Probe:
        """What to measure next."""

    def step(self, state: State, observation: int) -> State: ...

    def finished(self, state: State) -> bool: ...

    def readout(self, state: State, query: str | None = None, random_bits: int = 0) -> Readout: ...

    def step_many(self, clock: int, data: DataArray, observation: int) -> DataArray:
        """`step` on many data values at once, in a run of fixed length."""

    def readout_many(
        self, data: DataArray, query: str | None = None, random_bits: int = 0
    ) -> tuple[Bits, Bits]:
        """`readout` of many terminal data values: responses and diagnoses, a row for each.

        A diagnosis that is left unanswered is `UNSURE`.
        """


class _UnknownData:
    """Stands in for the data register. Arithmetic, comparisons and look-ups with it all fail."""

    def __eq__(self, other: object) -> bool:
        raise TypeError

    def __bool__(self) -> bool:
        raise TypeError


def clock_probe(controller: Controller, clock: int) -> Probe | None:
    """The probe at a clock value, if the controller names it without a look at its data."""
    try:
        return controller.probe(State(clock, cast(int, _UnknownData())))
    except (TypeError, AttributeError, IndexError):
        return None


def probe_numbers(
    controllers: Sequence[Controller], clock: int, data: Sequence[DataArray]
) -> list[Integers]:
    """For each controller and each of its data values, a number that stands for the probe."""
    numbers: dict[Probe, int] = {}
    found = []
    for controller, values in zip(controllers, data, strict=True):
        if probe := clock_probe(controller, clock):
            found.append(np.full(len(values), numbers.setdefault(probe, len(numbers))))
        else:
            probes = (controller.probe(State(clock, value)) for value in values.tolist())
            found.append(np.array([numbers.setdefault(one, len(numbers)) for one in probes]))
    return found


def completion(controller: Controller, state: State, observation: int) -> list[int]:
    """Observations that take a state to the end of its run, with a preference for this value."""
    if controller.shape.length is not None:
        return [observation] * (controller.shape.length - state.clock)
    origins: dict[State, tuple[State, int] | None] = {state: None}
    pending = [state]
    while not controller.finished(state := pending.pop()):
        for bit in (1 - observation, observation):
            following = controller.step(state, bit)
            if following not in origins or controller.finished(following):
                origins[following] = state, bit
                pending.append(following)
    bits = []
    while origin := origins[state]:
        state, bit = origin
        bits.append(bit)
    return bits[::-1]


def terminal_data(controller: Controller, transcripts: Bits) -> DataArray:
    """The data after each row of a matrix of observations, for a controller of fixed length."""
    data = np.full(len(transcripts), controller.initial.data)
    for clock, observations in enumerate(transcripts.T):
        following = [
            controller.step_many(clock, data, one) for one in range(controller.shape.levels)
        ]
        data = np.stack(following)[observations, np.arange(len(data))]
    return data


def observations_in(transcript: Iterable[int] | str, levels: int) -> list[int]:
    """From numbers, or a string of digits.

    With more than two levels, a string may also have numbers between spaces. Past ten it must.
    """
    is_spaced = isinstance(transcript, str) and (levels > 10 or (levels > 2 and " " in transcript))
    written = str(transcript).split() if is_spaced else list(transcript)
    known: dict[object, int] = {
        key: level for level in range(levels) for key in (level, str(level))
    }
    for place, observation in enumerate(written, 1):
        if observation not in known:
            allowed = "0 or 1" if levels == 2 else f"a level from 0 to {levels - 1}"
            raise InputError(f"observation {place} is {observation!r}; write {allowed}")
    return [known[observation] for observation in written]


def run(controller: Controller, transcript: Iterable[int] | str) -> State:
    """The terminal state after one whole transcript."""
    state, taken = controller.initial, 0
    for observation in observations_in(transcript, controller.shape.levels):
        if controller.finished(state):
            raise InputError(f"the transcript is too long: the run ends after {taken} observations")
        state = controller.step(state, observation)
        taken += 1
    if not controller.finished(state):
        raise InputError(f"the transcript is too short: the run needs more than {taken}")
    return state
