"""What the hardware of every block rule has in common."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from amaranth import Cat, Module, Value

from ...model.gf2 import mirrored, set_bits
from ...model.program.program import Stage
from .clock import Clock
from .gates import HIGH, LOW, all_of, parity, wire
from .hardware_ops import HardwareOps


@dataclass(frozen=True)
class Held:
    """The parts of the data register that units read."""

    kept: Value
    count: list[Value]
    slots: list[Value]
    own: list[Value]


@dataclass(frozen=True)
class Effect:
    """What a unit does with an observation. It counts only in the unit's own blocks.

    `fold` is XORed into the kept bits, by place, after any shift. A unit whose blocks can end at
    any time gives `early`, and only that ends them.
    """

    count: list[Value]
    fold: dict[int, Value]
    early: Value | None = None
    slots: list[Value] | None = None
    own: list[Value] | None = None


class DecodedCount(NamedTuple):
    valid: Value
    value: Value


def places(column: int, rank: int) -> list[int]:
    """Where a column's bits lie in the shift register, which holds the newest kept bit lowest."""
    return [rank - 1 - bit for bit in set_bits(column)]


def summed(folds: Iterable[dict[int, Value]]) -> dict[int, Value]:
    """The folds of several decisions as one. Two flips of the same kept bit cancel."""
    flips = defaultdict(list)
    for fold in folds:
        for place, bit in fold.items():
            flips[place].append(bit)
    return {place: parity(*bits) for place, bits in flips.items()}


class Unit(ABC):
    """The logic of one kind of rule, shared by all its blocks: `stages` has None for the others.

    The count is 0 when a block starts.
    """

    name: ClassVar[str]  # It starts the names of wires that several kinds of unit have.
    # Whether each of its stages makes one decision: the value that its block reads.
    decides_its_block = True
    # The bits that it has to itself, above the slots, and what a reset loads into them.
    own_bits = own_start = 0

    def __init__(self, m: Module, clock: Clock, stages: Sequence[Stage | None]) -> None:
        self._m = m
        self._clock = clock
        self.stages = stages

    @abstractmethod
    def step(self, held: Held, observation: Value) -> Effect: ...

    @abstractmethod
    def decode(self, held: Held) -> DecodedCount:
        """The reference's count, in one of this unit's blocks."""

    @abstractmethod
    def wording(self, count_bits: int) -> str:
        """What the count is in this unit's blocks, for the comment in a printed core."""

    def decode_slots(self, held: Held, slots: list[Value]) -> tuple[Value, list[Value]]:
        """In any block: whether its own registers are consistent, and the reference's slots."""
        return HIGH, slots

    def observation(self, code: Value) -> Value:
        """The port's code as its rules read it. They all have the same levels."""
        return self._level(next(filter(None, self.stages)), code)

    def _level(self, stage: Stage, code: Value) -> Value:
        return stage.rule.level(HardwareOps(self._m), code, len(code))

    def choice(self, held: Held) -> Value:
        """Which of its stage's probes to read. The tuned rules have just one."""
        return LOW

    @property
    def width(self) -> int:
        return max(stage.count_bits for stage in self.stages if stage)

    def _values(self, value: Callable[[Stage], int | None]) -> list[int | None]:
        return [value(stage) if stage else None for stage in self.stages]

    def _flag(self, name: str, value: Callable[[Stage], int | None]) -> Value:
        return self._clock.by_block(name, self._values(value), 1)[0]

    def _number(self, name: str, value: Callable[[Stage], int | None]) -> Value:
        return self._clock.number(name, self._values(value))

    def _own_bits(self, count: list[Value], width: Callable[[Stage], int]) -> list[Value]:
        """The count without those high bits that, in this block, hold something else."""
        masks = self._values(lambda stage: (1 << width(stage)) - 1)
        mask = self._clock.by_block(f"{self.name}_mask", masks, self.width)
        return [all_of(bit, on) for bit, on in zip(count[: self.width], mask, strict=True)]

    def _own_count(self, count: list[Value]) -> Value:
        own = self._own_bits(count, lambda stage: stage.count_bits)
        return wire(self._m, f"{self.name}_count", Cat(own))

    def _fold(self, event: Value, column: Callable[[Stage], int | None]) -> dict[int, Value]:
        """By place, the kept bits that flip at `event`: those in the current block's `column`."""

        def mask(stage: Stage) -> int | None:
            own = column(stage)
            return None if own is None else mirrored(own, stage.kept_after)

        masks = self._values(mask)
        width = max(one or 0 for one in masks).bit_length()
        bits = self._clock.by_block(f"{self.name}_flips", masks, width)
        return {at: all_of(event, bit) for at, bit in enumerate(bits) if bit is not LOW}
