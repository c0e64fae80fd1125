"""Gates with registers among them, for a result that is needed long after its first inputs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from amaranth import Const, Value

from ...model.program.ops import Lookup, Ops
from .hardware_ops import HardwareOps


class Timed(NamedTuple):
    """A word that is `levels` look-up tables from a register, and is final `slack` clocks early."""

    value: Value
    levels: float
    slack: float


class PipelinedOps(Ops[Timed]):
    """Puts a register before any operation that would end more than `most_levels` from the last.

    The inputs hold still once they are final, so the registers need no enable and the paths need
    no balancing: each register uses up one clock of its word's slack. A word without slack cannot
    wait. `register` takes a word and the slack that is left, and gives that word a clock later.
    """

    def __init__(
        self, gates: HardwareOps, most_levels: float, register: Callable[[Value, int], Value]
    ) -> None:
        self._gates, self._most_levels, self._register = gates, most_levels, register
        self._delayed: dict[int, tuple[Timed, Timed]] = {}

    def number(self, value: int) -> Timed:
        return Timed(self._gates.number(value), 0, float("inf"))

    def named(self, name: str, word: Timed) -> Timed:
        self._gates.named(name, word.value)
        return word  # The very same, so that it gets only one register.

    def _operands(self, levels: float, operands: tuple[Timed | int, ...]) -> Iterator[Timed]:
        for word in operands:
            if isinstance(word, int):
                yield self.number(word)
            elif levels and word.levels and word.slack and word.levels + levels > self._most_levels:
                if id(word) not in self._delayed:
                    later = self._register(word.value, int(word.slack) - 1)
                    self._delayed[id(word)] = word, Timed(later, 0, word.slack - 1)
                yield self._delayed[id(word)][1]
            else:
                yield word

    def _result(self, gate: Callable[..., Value], levels: float, *operands: Timed | int) -> Timed:
        words = list(self._operands(levels, operands))
        pairs = zip(operands, words, strict=True)
        value = gate(*(given if isinstance(given, int) else word.value for given, word in pairs))
        if isinstance(value, Const):
            return Timed(value, 0, float("inf"))
        if same := [word for word in words if word.value is value]:
            return same[0]
        slack = min(word.slack for word in words)
        return Timed(value, levels + max(word.levels for word in words), slack)

    def _arithmetic(self, gate: Callable[..., Value], *operands: Timed | int) -> Timed:
        width = max(len(word.value) if isinstance(word, Timed) else 0 for word in operands)
        return self._result(gate, 1 + width / 4, *operands)

    def add(self, first: Timed | int, second: Timed | int) -> Timed:
        return self._arithmetic(self._gates.add, first, second)

    def subtract(self, first: Timed | int, second: Timed | int) -> Timed:
        return self._arithmetic(self._gates.subtract, first, second)

    def less(self, first: Timed | int, second: Timed | int) -> Timed:
        if isinstance(second, int):  # It mostly reads one bit, and merges into what follows.
            return self._result(self._gates.less, 0, first, second)
        return self._arithmetic(self._gates.less, first, second)

    def equal(self, first: Timed | int, second: Timed | int) -> Timed:
        return self._arithmetic(self._gates.equal, first, second)

    def select(self, condition: Timed, if_one: Timed | int, if_zero: Timed | int) -> Timed:
        words = sum(isinstance(word, Timed) for word in (if_one, if_zero))
        return self._result(self._gates.select, words / 2, condition, if_one, if_zero)

    def xor(self, first: Timed | int, second: Timed | int) -> Timed:
        is_gate = isinstance(first, Timed) and isinstance(second, Timed)
        return self._result(self._gates.xor, is_gate / 3, first, second)

    def bits(self, word: Timed, offset: int, width: int) -> Timed:
        return self._result(lambda value: self._gates.bits(value, offset, width), 0, word)

    def shifted(self, word: Timed, places: int) -> Timed:
        return self._result(lambda value: self._gates.shifted(value, places), 0, word)

    def lookup(self, table: Lookup, *indices: Timed) -> Timed:
        levels = max(2, sum(len(index.value) for index in indices) - 2) / 2
        return self._result(lambda *values: self._gates.lookup(table, *values), levels, *indices)
