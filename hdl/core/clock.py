"""What every encoding of the clock offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from amaranth import Cat, Module, Mux, Signal, Value

from ...model.arrays import Integers
from ...model.program.program import Program
from .estimate import table_inputs
from .gates import LOW, all_of, any_of, invert, wire
from .lookup import lookup
from .marks import Topic, describe, field
from .networks import table_entry

# Yosys takes a longer `case` for a ROM, and gives it a second register beside the row.
MAX_CASE_ROWS = 8


class DecodedClock(NamedTuple):
    """`block` is the number of blocks once the run is over. `valid` is an inductive invariant."""

    valid: Value
    block: Value
    seen: Value


class Clock(ABC):
    """Where a run is: a *row*, which tells the block, and a *phase* within the block.

    The whole register has one enable, which is high where it counts an observation.
    """

    register: Signal
    done: Value
    # The same for the ports. Where `done` takes a gate, this one reads a further bit. Synthesis
    # would otherwise put the ports' LUT in front of the enable's, which is too slow.
    shown_done: Value
    last: Value  # The next observation is the last that its block may take.
    topic = Topic.CLOCK
    _phase: list[Value]
    _row: list[Value]

    def __init__(self, m: Module, program: Program, codes: list[int]) -> None:
        """`codes` has the row of each block."""
        self._m, self._stages, self._codes = m, program.stages, codes
        self.blocks = len(program.stages)
        self._tables: dict[tuple[tuple[int | None, ...], int], list[Value]] = {}
        self._ends: tuple[Value, Value] | None = None

    @property
    @abstractmethod
    def unopened(self) -> Value:
        """High until the block has taken an observation."""

    def next(self, valid: Value, early: Value) -> Value:
        """The register after an edge. `early` ends a block whose rule can end at any time."""
        tick = wire(self._m, "tick", all_of(valid, invert(self.done)))
        return Mux(tick, self._following(early), self.register)

    @abstractmethod
    def _following(self, early: Value) -> Value:
        """The register after an observation."""

    def block_ends(self, early: Value) -> Value:
        """Whether this observation is its block's last."""
        if self._ends is None or self._ends[0] is not early:
            racing = self.flag("can_end_early", [stage.rule.ends_early for stage in self._stages])
            ends = any_of(early, all_of(self.last, invert(racing)))
            self._ends = early, wire(self._m, "block_ends", ends) if early is not LOW else ends
        return self._ends[1]

    @abstractmethod
    def at(self, block: int, seen: int) -> Value:
        """High when that block has taken `seen` observations; anything once done."""

    @abstractmethod
    def decode(self) -> DecodedClock: ...

    @abstractmethod
    def _encoding(self, unit: str) -> str:
        """How the register counts these units, for the comment in a printed core."""

    def _fields(self) -> dict[str, Value]:
        return {"phase": Cat(self._phase), "row": Cat(self._row)}

    def describe(self, topic: Topic, unit: str) -> None:
        """Print the register and its fields in this section. It moves on once for each `unit`."""
        self.topic, note = topic, self._encoding(unit)
        if self._phase and any(stage.rule.ends_early for stage in self._stages):
            note += " A block that can end early does so from any phase, or waits at its last."
        fields = [field(self._m, name, bits) for name, bits in self._fields().items()]
        describe(topic, self.register, *fields, note=note)

    def by_block(
        self, name: str, values: Sequence[int | None], width: int, *, as_case: bool = False
    ) -> list[Value]:
        """The bits of the current block's value; anything where that is None, or once done."""
        key = (tuple(values), width)
        if key not in self._tables:
            table = self._by_row(values)
            as_case &= len(table) <= MAX_CASE_ROWS
            self._tables[key] = lookup(self._m, name, self._row, table, width, as_case=as_case)
        return self._tables[key]

    def _by_row(self, values: Sequence[int | None]) -> dict[int, int]:
        pairs = zip(self._codes, values, strict=True)
        return {code: value for code, value in pairs if value is not None}

    def flag_inputs(self, values: Sequence[int | None]) -> int:
        """How many bits of the row a flag with these values would read."""
        return table_inputs(self._by_row(values), len(self._row)).bit_count()

    def flag(self, name: str, values: Sequence[bool | None]) -> Value:
        return self.by_block(name, values, 1)[0]

    def number(self, name: str, values: Sequence[int | None]) -> Value:
        width = max(value or 1 for value in values).bit_length()
        return wire(self._m, name, Cat(self.by_block(name, values, width)))

    def by_seen(self, name: str, values: Integers) -> Value:
        """The entry for the observations so far, in a block of an accumulator that can end early.

        There is one for each but the block's last. The phase is then binary, and ends alike in all.
        """
        skipped = max(stage.rule.span for stage in self._stages) - 1 - len(values)
        return table_entry(self._m, name, np.pad(values, (skipped, 0), "edge"), Cat(self._phase))

    def final_block(self) -> Value:
        return self.flag("final_block", [stage is self._stages[-1] for stage in self._stages])
