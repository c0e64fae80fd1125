"""A bus's contract on integers: what a core's outputs must be, clock after clock."""

from collections.abc import Mapping

from ...hdl.buses.bus import Bus
from ...hdl.buses.contract import Expectation
from ...hdl.buses.run import ReferenceRun
from ...model.program.controller import State
from ...model.program.ops import INTEGERS


class Oracle:
    """`run` notes what the clocks have covered. `taken` are the words of observations since the
    run began or, in a continuous core, since its reset."""

    def __init__(self, bus: Bus) -> None:
        self._bus, self.run = bus, ReferenceRun(bus.program, bus.lanes)
        self.shape = bus.program.shape
        self._contract = bus.contract(INTEGERS, self.run)
        self._was_reset = self.reached_goal = False
        self.taken: list[int] = []
        self.forget()

    def forget(self) -> None:
        """The registers hold garbage, so nothing is promised until a reset."""
        self._state = dict.fromkeys(self._contract.widths, 0)
        self._shown: dict[str, int] | None = None
        self._is_known = False

    def clock(
        self, inputs: Mapping[str, int], outputs: Mapping[str, int] | None = None
    ) -> list[Expectation[int]]:
        """What must hold just before this edge. Only some buses need to see the `outputs`."""
        contract, resets = self._contract, bool(self._contract.resets(inputs))
        acts_at_once = resets and self._bus.options.async_reset
        is_known = self._is_known or (acts_at_once and not self._was_reset)
        # Beside block RAM, an asynchronous reset reaches the registers only at the edge.
        is_settled = is_known and not (acts_at_once and self._bus.has_block_ram)
        self._shown = contract.before_edge(self._state, inputs) if is_settled else None

        tick = contract.tick(self._state, inputs, outputs or {})
        self._state, self._was_reset, self.reached_goal = tick.after, resets, bool(tick.goal)
        if contract.clears(inputs) if self._bus.is_continuous else tick.starts:
            self._is_known, self.taken = True, []
        elif tick.take:
            self.taken.append(tick.observation)
        return [one for one in tick.expectations if one.when] if is_known else []

    def states(self, word: int) -> tuple[State, ...] | None:
        """What each lane of a word held before the last edge, if that is known."""
        return None if self._shown is None else self.run.states_of(self._shown, word)

    def spell(self, taken: list[int]) -> str:
        """Words of observations as a transcript."""
        return self.shape.spell(self._bus.lanes.by_channel(taken, self.shape.observation_bits))
