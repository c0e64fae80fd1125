# amaranth: UnusedElaboratable=no
# The trial builds only count registers, and their modules are never elaborated.
"""A group's verdict as gates, with a pipeline where it follows a trellis."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count as numbers
from math import inf

import numpy as np
from amaranth import Cat, Module, Signal, Value

from ...model.program.kept_counts import CountedGroup
from ...model.program.likeliest_word import LikeliestWord
from ...model.program.ops import Lookup
from .counters import incremented
from .gates import LOW, choose_bits, invert, wire
from .hardware_ops import HardwareOps
from .marks import Topic, describe
from .networks import table_entry
from .pipelined_ops import PipelinedOps, Timed

_LEVELS_TRIED = (16, 12, 9, 7, 5, 4)


class _NetworkOps(HardwareOps):
    """Builds each table as a network of multiplexers. All its names start with the group's."""

    def __init__(self, m: Module, group: str) -> None:
        super().__init__(m)
        self._group, self._tables = group, numbers()

    def named(self, name: str, word: Value) -> Value:
        return super().named(f"{self._group}_{name}", word)

    def lookup(self, table: Lookup, *indices: Value) -> Value:
        assert isinstance(table, np.ndarray)
        return table_entry(self._m, f"{self._group}_table{next(self._tables)}", table, *indices)


class VerdictLogic:
    def __init__(self, group: CountedGroup, *, may_pipeline: bool) -> None:
        self._group, self._most_levels, self.register_bits = group, inf, 0
        if may_pipeline and isinstance(group.verdict, LikeliestWord):
            _, self.register_bits, self._most_levels = _best_pipeline(group)

    def build(
        self, m: Module, name: str, state: Sequence[Value], hit: Value, registers: Sequence[Value]
    ) -> tuple[list[Value], list[tuple[Value, int]]]:
        """The decisions, if `hit` is the group's last observation. Also each register's next bit,
        and how many observations before that one it is final."""
        following: list[tuple[Value, int]] = []

        def register(word: Value, slack: int) -> Value:
            held = Cat(registers[len(following) :][: len(word)])
            following.extend((bit, slack) for bit in word)
            return wire(m, f"{name}_held{len(following) - len(word)}", held)

        word = _word(m, self._group, state, hit, self._most_levels, register, name).value
        word = wire(m, f"{name}_decisions", word[:])
        note = f"With its last observation, {name} decides by {self._group.verdict.wording()}."
        describe(Topic.DECISIONS, word, note=note)
        return list(word), following


def _word(
    m: Module,
    group: CountedGroup,
    state: Sequence[Value],
    hit: Value,
    most_levels: float,
    register: Callable[[Value, int], Value],
    name: str,
) -> Timed:
    values = []
    for index, (count, offset) in enumerate(zip(group.verdict.counts, group.offsets, strict=False)):
        stored = state[offset : offset + count.stored_bits] or [LOW]
        bits = [invert(bit) if count.start >> at & 1 else bit for at, bit in enumerate(stored)]
        if not count.slack:
            bits = choose_bits(hit, incremented(m, "", bits), bits)
        value = wire(m, f"{name}_value{index}", Cat(bits))
        values.append(Timed(value, 0, count.slack - 1) if count.slack else Timed(value, 1, 0))
    return group.verdict.word(PipelinedOps(_NetworkOps(m, name), most_levels, register), values)


@lru_cache(maxsize=64)
def _best_pipeline(group: CountedGroup) -> tuple[float, int, float]:
    """The least depth, the fewest registers that give it, and the limit on levels for those."""

    def trial(most_levels: float) -> tuple[float, int, float]:
        widths = []

        def register(word: Value, slack: int) -> Value:
            widths.append(len(word))
            return Signal(len(word))

        state = list(Signal(group.offsets[-1]))
        word = _word(Module(), group, state, Signal(), most_levels, register, "")
        return max(word.levels, most_levels), sum(widths), most_levels

    return min(map(trial, _LEVELS_TRIED))
