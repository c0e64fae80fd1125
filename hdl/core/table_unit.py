"""The hardware of a rule that is given as tables."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import reduce
from operator import or_

from amaranth import Cat, Const, Value

from ...model.gf2 import bits_for, combine, set_bits
from ...model.program.program import Stage
from ...model.program.rules import GroupTable
from .gates import (
    HIGH,
    all_of,
    any_of,
    choose,
    invert,
    wire,
)
from .lookup import lookup
from .units import DecodedCount, Effect, Held, Unit, places


class TableUnit(Unit):
    """A table of the group's state and the observation, for each observation of a dependent group.

    The state is the count or, for a group that other blocks interrupt, part of the slots.
    """

    name = "group"
    decides_its_block = False

    def wording(self, count_bits: int) -> str:
        return (
            "In a dependent group it numbers the group's state. The table blockB_stepS serves "
            "observation S of block B, and any later one that is alike. From {state, observation} "
            "it gives {decisions to flip, next state}, under a bit for the end if that varies."
        )

    def observation(self, code: Value) -> Value:
        """Its blocks may differ in their levels, so each table reads the code for itself."""
        return code

    def _count_bits(self, stage: Stage) -> int:
        return 0 if stage.in_slot else stage.count_bits

    @property
    def width(self) -> int:
        return max(self._count_bits(stage) for stage in self.stages if stage)

    def step(self, held: Held, observation: Value) -> Effect:
        m = self._m
        terms: dict[tuple[str, int], list[Value]] = defaultdict(list)
        for times in self._times_by_table():
            block, seen = times[0]
            stage = self.stages[block]
            assert stage is not None
            field, offset = ("slots", stage.count_offset) if stage.in_slot else ("count", 0)
            state = (held.slots if stage.in_slot else held.count)[offset:]
            name = f"block{stage.blocks[0]}_step{seen}"
            now = wire(m, f"takes_{name}", self._at_any(name, times))
            level = self._level(stage, observation)
            successor, fold, ends = self._entry(name, stage, seen, state, level)
            terms["ends", 0] += [all_of(now, bit) for bit in ends]
            for place, bit in enumerate(successor, offset):
                terms[field, place].append(all_of(now, bit))
                terms[f"{field} written", place].append(now)
            for place, bit in fold.items():
                terms["fold", place].append(all_of(now, bit))

        next_slots = [
            choose(any_of(*terms["slots written", at]), any_of(*terms["slots", at]), bit)
            for at, bit in enumerate(held.slots)
        ]
        count = [any_of(*terms["count", at]) for at in range(len(held.count))]
        folds = {at: any_of(*bits) for (field, at), bits in terms.items() if field == "fold"}
        if terms["ends", 0]:
            return Effect(count, folds, any_of(*terms["ends", 0]), slots=next_slots)
        return Effect(count, folds, slots=next_slots)

    def _times_by_table(self) -> Iterable[list[tuple[int, int]]]:
        """The times, as block and place in it, that share logic: one table with the same folds."""
        times: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
        for block, stage in enumerate(self.stages):
            if stage and isinstance(rule := stage.rule, GroupTable):
                for seen, table in enumerate(rule.successors):
                    key: Hashable = id(table), stage.in_slot, stage.count_offset
                    if rule.ends_early:
                        key = block, seen
                    elif rule.codes[seen].any():
                        folds = tuple(combine(stage.columns, one) for one in rule.decisions)
                        key = key, rule.codes[seen].tobytes(), folds, _rank(stage, seen)
                    times[key].append((block, seen))
        return times.values()

    def _at_any(self, name: str, times: list[tuple[int, int]]) -> Value:
        """High at these times. Where they nearly fill their blocks, it leaves out the others."""
        clock, blocks = self._clock, {block for block, _ in times}
        spans = self._values(lambda stage: stage.rule.span)
        others = {(at, seen) for at in blocks for seen in range(spans[at] or 0)} - set(times)
        if len(others) + 1 >= len(times):
            return any_of(*(clock.at(*time) for time in times))
        within = clock.flag(f"{name}_blocks", [at in blocks for at in range(len(self.stages))])
        return all_of(within, invert(any_of(*(clock.at(*time) for time in sorted(others)))))

    def _entry(
        self, name: str, stage: Stage, seen: int, state: list[Value], observation: Value
    ) -> tuple[list[Value], dict[int, Value], list[Value]]:
        """The next state, the kept bits to flip by place, and any bit that ends the block."""
        rule = stage.rule
        assert isinstance(rule, GroupTable)
        successors, codes = rule.successors[seen], rule.codes[seen].ravel().tolist()
        folds = {code: combine(stage.columns, rule.decisions[code]) for code in set(codes)}
        touched = reduce(or_, folds.values())
        packed = {
            code: sum((fold >> bit & 1) << at for at, bit in enumerate(set_bits(touched)))
            for code, fold in folds.items()
        }
        width = stage.count_bits + touched.bit_count()
        ends = (rule.ends_at(seen) & rule.ends_early).ravel().tolist()
        words = {}
        for entry, successor in enumerate(successors.ravel().tolist()):
            row, level = divmod(entry, rule.levels)
            word = successor | packed[codes[entry]] << stage.count_bits | ends[entry] << width
            words[row << len(observation) | level] = word
        address = [*observation, *state[: bits_for(len(successors))]]
        bits = lookup(self._m, name, address, words, width + rule.ends_early, as_case=True)
        flipped = places(touched, _rank(stage, seen))
        fold = dict(zip(flipped, bits[stage.count_bits : width], strict=True))
        return bits[: stage.count_bits], fold, bits[width:]

    def decode(self, held: Held) -> DecodedCount:
        def resumes(stage: Stage) -> bool:
            assert isinstance(stage.rule, GroupTable)
            return len(stage.rule.successors[0]) > 1

        started = any_of(self._flag("resumes", resumes), self._clock.decode().seen != 0)
        own = Cat(self._own_bits(held.count, self._count_bits))
        return DecodedCount(HIGH, choose(started, own, Const(0)))


def _rank(stage: Stage, seen: int) -> int:
    """How many kept bits a fold meets. A block that may end early folds only as it ends."""
    is_end = stage.rule.ends_early or seen == stage.rule.span - 1
    return stage.kept_after if is_end else stage.kept_before
