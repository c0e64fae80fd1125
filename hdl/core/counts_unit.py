"""The hardware of the dependent groups that keep their counts."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import islice

from amaranth import Const, Module, Mux, Value

from ...model.program.kept_counts import CountedGroup, KeptCounts
from ...model.program.program import Program, Stage
from .clock import Clock
from .counters import incremented
from .gates import HIGH, LOW, all_of, any_of, choose, invert, parity, wire
from .units import DecodedCount, Effect, Held, Unit, summed
from .verdict_logic import VerdictLogic


def _rule(stage: Stage) -> KeptCounts:
    assert isinstance(stage.rule, KeptCounts)
    return stage.rule


def _flipped(bits: Sequence[Value], mask: int) -> list[Value]:
    return [invert(bit) if mask >> place & 1 else bit for place, bit in enumerate(bits)]


class CountsUnit(Unit):
    """A counter for each count, in the slots, and the logic of each group's verdict.

    Equal groups that take turns in one slot share all of that. A slot is cleared only for a later
    group. A trellis has registers of its own, so that each add, compare and select is done while
    later blocks are read.
    """

    name = "counts"
    decides_its_block = False

    def __init__(
        self, m: Module, clock: Clock, stages: Sequence[Stage | None], program: Program
    ) -> None:
        super().__init__(m, clock, stages)
        # By group and slot: the first and the last stage of each turn.
        self._turns: dict[tuple[CountedGroup, int], list[range]] = defaultdict(list)
        for blocks in program.groups:
            if stage := stages[blocks[0]]:
                self._turns[_rule(stage).group, stage.count_offset].append(
                    range(blocks[0], blocks[-1] + 1)
                )
        # Channels take turns at every clock, so nothing holds still for a pipeline.
        may_pipeline = program.channels == 1 and not program.experiment.state_bits
        self._logic = {
            group: VerdictLogic(group, may_pipeline=may_pipeline) for group, _ in self._turns
        }
        self.own_bits = sum(self._logic[group].register_bits for group, _ in self._turns)
        self._last_users = {
            bit: index for index, stage in enumerate(program.stages) for bit in _slot(stage)
        }

    @property
    def width(self) -> int:
        return 0

    def wording(self, count_bits: int) -> str:
        return "The dependent groups that keep their counts do not use it."

    def step(self, held: Held, observation: Value) -> Effect:
        m, clock, slots = self._m, self._clock, self._counted(held.slots, observation)
        folds = []
        own: list[Value] = []
        for number, (group, offset, registers) in enumerate(self._groups(held)):
            turns, name = self._turns[group, offset], f"group{number}"
            hit = parity(observation[0], Const(group.blocks[-1].is_inverted, 1))
            word, following = self._logic[group].build(m, name, held.slots[offset:], hit, registers)
            own += [bit for bit, _ in following]
            deciding = {turn[-1] for turn in turns}
            in_last_block = self._in_blocks(f"{name}_last_block", deciding)
            ends = wire(m, f"{name}_ends", all_of(clock.last, in_last_block))
            for decision, bit in enumerate(word):
                column = partial(_column, deciding, decision)
                folds.append(self._fold(all_of(ends, bit), column))
            for at in range(offset, offset + group.offsets[-1]):
                if self._last_users[at] > turns[0][-1]:
                    slots[at] = Mux(ends, LOW, slots[at])
        return Effect([], summed(folds), slots=slots, own=own)

    def _in_blocks(self, name: str, blocks: Container[int]) -> Value:
        return self._clock.flag(name, [index in blocks for index in range(len(self.stages))])

    def _groups(self, held: Held) -> Iterator[tuple[CountedGroup, int, list[Value]]]:
        """Each group with its slot, and its pipeline's registers."""
        own = iter(held.own)
        for group, offset in self._turns:
            yield group, offset, list(islice(own, self._logic[group].register_bits))

    def _counted(self, slots: list[Value], observation: Value) -> list[Value]:
        """The slots after this observation is counted."""
        m, clock = self._m, self._clock
        # By counter, and then for a block's other observations and its last: the blocks it serves.
        served: dict[tuple[int, int, int], tuple[set[int], set[int]]] = {}
        for index, stage in enumerate(self.stages):
            if stage:
                group, block = _rule(stage).group, _rule(stage).block
                for is_last, which in enumerate((block.count_at(0), block.last)):
                    if which is not None and (count := group.verdict.counts[which]).stored_bits:
                        key = stage.count_offset + group.offsets[which], count.bits, count.start
                        served.setdefault(key, (set(), set()))[is_last].add(index)
        inverted = self._flag("counts_zeros", lambda stage: _rule(stage).block.is_inverted)
        hit = wire(m, "counts_hit", parity(observation[0], inverted))
        following = list(slots)
        for number, ((offset, bits, start), blocks) in enumerate(served.items()):
            name, place = f"count{number}", slice(offset, offset + bits)
            early, last = (self._in_blocks(f"{name}_blocks", own) for own in blocks)
            rises = wire(m, f"{name}_rises", all_of(hit, choose(clock.last, last, early)))
            higher = incremented(m, f"{name}_plus_one", _flipped(slots[place], start), rises)
            # Groups that take turns in a slot may divide it differently. Only one of them counts.
            following[place] = [
                new if old is held else parity(old, new, held)
                for held, old, new in zip(
                    slots[place], following[place], _flipped(higher, start), strict=True
                )
            ]
        return following

    def decode(self, held: Held) -> DecodedCount:
        return DecodedCount(HIGH, Const(0))

    def decode_slots(self, held: Held, slots: list[Value]) -> tuple[Value, list[Value]]:
        """A slot reads 0 after its last use. A pipeline's register holds still once it is due."""
        m, clock, claims = self._m, self._clock, []
        time = clock.decode()
        block, seen = wire(m, "block_now", time.block), wire(m, "seen_now", time.seen)
        for group, offset, own in self._groups(held):
            if not own:
                continue
            _, following = self._logic[group].build(m, "settled", held.slots[offset:], LOW, own)
            left: list[int | None] = [None] * len(self.stages)
            is_own = [False] * len(self.stages)
            for turn in self._turns[group, offset]:
                later = 0
                for index in reversed(turn):
                    stage = self.stages[index]
                    is_own[index] = stage is not None and stage.count_offset == offset
                    later += stage.rule.span if stage and is_own[index] else 0
                    left[index] = later
            is_live = clock.flag("is_live", [one is not None for one in left])
            taken = wire(m, "taken", choose(clock.flag("is_own", is_own), seen, Const(0)))
            to_take = clock.number("left", left)
            for bit, (later_bit, slack) in zip(own, following, strict=True):
                is_due = all_of(is_live, invert(clock.done), to_take <= taken + slack + 1)
                claims.append(any_of(invert(is_due), bit == later_bit))
        in_use = [all_of(bit, block <= self._last_users[at]) for at, bit in enumerate(slots)]
        return all_of(*claims), in_use


def _slot(stage: Stage) -> range:
    return range(stage.count_offset, stage.count_offset + stage.count_bits * stage.in_slot)


def _column(deciding: Container[int], decision: int, stage: Stage) -> int | None:
    return stage.columns[decision] if stage.blocks[0] in deciding else None
