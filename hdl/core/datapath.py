"""The data register: kept bits in a shift register from the bottom, the count from the top."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value

from ...model.program.kept_counts import KeptCounts
from ...model.program.program import Program, Stage
from ...model.program.rounds import Rounds
from ...model.program.rule import Rule
from ...model.program.rules import CappedCount, CarryCount, GroupTable, Lead, Skip
from .clock import Clock
from .counts_unit import CountsUnit
from .data_layout import DataLayout
from .gates import (
    HIGH,
    LOW,
    all_of,
    any_of,
    choose,
    choose_bits,
    invert,
    many_bits,
    parity,
    wire,
)
from .generic_unit import GenericUnit
from .marks import Topic, describe, field
from .rounds_unit import RoundsUnit
from .rule_units import LeadUnit, SkewedFoldUnit
from .table_unit import TableUnit
from .units import Held, Strobes, Unit
from .vote_unit import VoteUnit, adds_at_opening

# Past this many units, each one's choice gets a wire, or the expression would nest too deeply.
_FEW_UNITS = 8


@dataclass(frozen=True)
class DecodedData:
    valid: Value
    count: Value
    kept: Value
    slots: Value


_TUNED: dict[type[Rule], type[Unit]] = {
    CarryCount: VoteUnit,
    CappedCount: SkewedFoldUnit,
    Lead: LeadUnit,
    GroupTable: TableUnit,
    KeptCounts: CountsUnit,
    Rounds: RoundsUnit,
}


class Update(NamedTuple):
    """The register after an edge, and what the rules tell the clock about this observation."""

    data: Value
    early: Value
    uncounted: Value


def _unit_kind(stage: Stage) -> type[Unit] | Rule | None:
    """The tuned unit for a stage; None if it needs none; or its rule, for a generic unit."""
    if isinstance(stage.rule, Skip):
        return None
    return VoteUnit if adds_at_opening(stage) else _TUNED.get(type(stage.rule), stage.rule)


class Datapath:
    """With `overlap` the register has the reference's width: late kept bits take the place of count
    bits that only early blocks need. Without it each has bits of its own, and less logic."""

    def __init__(self, m: Module, program: Program, clock: Clock, *, overlap: bool) -> None:
        self._m, self._clock, self._stages = m, clock, program.stages
        self._kept_bits = program.kept_bits
        room = program.data_bits - program.slot_bits
        self._units: list[Unit] = []
        by_kind: dict[type[Unit] | Rule | None, list[Stage | None]] = {}
        for place, stage in enumerate(self._stages):
            by_kind.setdefault(_unit_kind(stage), [None] * len(self._stages))[place] = stage
        for kind, own in by_kind.items():
            if kind is VoteUnit:
                shared = room if overlap else None
                self._units.append(VoteUnit(m, clock, own, shared, self._kept_bits))
            elif kind is CountsUnit:
                self._units.append(CountsUnit(m, clock, own, program))
            elif kind is not None:
                self._units.append((GenericUnit if isinstance(kind, Rule) else kind)(m, clock, own))
        count_bits = max((unit.width for unit in self._units), default=0)
        self._room = room if overlap else self._kept_bits + count_bits
        self._clears_count = any(unit.starts_from_zero for unit in self._units)
        needs_reset = self._clears_count or program.slot_bits or program.experiment.secret
        self._slot_bits = program.slot_bits
        width = self._room + self._slot_bits + sum(unit.pipeline_bits for unit in self._units)
        self.register = Signal(width, reset_less=not needs_reset, name="data")
        self._kept = self.register[: self._kept_bits]
        self._held = Held(
            head=self._kept[:1],
            kept=self._kept,
            count=[self.register[self._room - 1 - bit] for bit in range(count_bits)],
            slots=list(self.register[self._room :]),
        )

    def _flag(self, name: str, value: Callable[[Stage], bool | None]) -> Value:
        """A flag of the block. Until the first kept bit, a skipped block may do anything."""
        idle = [isinstance(one.rule, Skip) and not one.kept_after for one in self._stages]
        if self._clears_count or self._held.slots:
            idle = [False] * len(idle)
        values = [
            None if free else value(one) for one, free in zip(self._stages, idle, strict=True)
        ]
        return self._clock.flag(name, values)

    def _is_active(self, unit: Unit) -> Value:
        own = set(map(id, unit.stages))
        return self._flag(f"in_{unit.name}", lambda stage: id(stage) in own)

    def choice(self) -> Value:
        """Which of the current stage's probes to read."""
        chosen = LOW
        for unit in self._units:
            if any(stage and len(stage.probes) > 1 for stage in unit.stages):
                chosen = choose(self._is_active(unit), unit.choice(self._held), chosen)
        return wire(self._m, "choice", chosen)

    def update(self, strobes: Strobes) -> Update:
        m, clock = self._m, self._clock
        count, slots, head = self._held.count, self._held.slots, None
        early = uncounted = LOW
        folds = defaultdict(list)
        for unit in self._units:
            observation = unit.observation(strobes.observation)
            effect = unit.step(self._held, strobes._replace(observation=observation))
            active = self._is_active(unit)
            own = effect.count + self._held.count[len(effect.count) :]
            # Nothing reads the count in a skipped block, so any unit may have it there.
            count = own if count is self._held.count else choose_bits(active, own, count)
            if len(self._units) > _FEW_UNITS:
                count = list(wire(m, "count_so_far", Cat(count)))
                early, uncounted = wire(m, "early_so_far", early), wire(m, "", uncounted)
            for place, bit in effect.fold.items():
                folds[place].append(all_of(active, bit))
            if effect.early is not None and effect.stays is not None:
                early = any_of(early, all_of(active, effect.early))
                uncounted = any_of(uncounted, all_of(active, effect.stays))
            head = head if effect.head is None else effect.head
            if effect.slots:  # Each unit changes the slots only in its own blocks.
                slots = [
                    new if old is held else old if new is held else choose(active, new, old)
                    for held, old, new in zip(self._held.slots, slots, effect.slots, strict=True)
                ]

        early = wire(m, "early", early)
        racing = self._flag("can_end_early", lambda stage: stage.rule.ends_early)
        closing = wire(m, "closing", all_of(strobes.take, choose(racing, early, clock.last)))
        if self._clears_count:
            tabled = self._flag("tabled", lambda stage: isinstance(stage.rule, GroupTable))
            clears = wire(m, "count_clears", all_of(closing, invert(tabled)))
            count = [all_of(bit, invert(clears)) for bit in count]

        adds = self._flag("adds_decision", adds_at_opening)
        kept = many_bits(m, self._shifted(all_of(strobes.opening, adds), closing))
        for place, bits in folds.items():
            kept[place] = parity(kept[place], any_of(*bits))
        if head is not None:
            kept[0] = choose(adds, head, kept[0])

        next_count = wire(m, "next_count", Cat(count))
        bits = kept + [LOW] * (self._room - len(kept))
        for index, bit in enumerate(next_count):
            place = self._room - 1 - index
            bits[place] = choose(self._holds_kept(place, closing), bits[place], bit)
        next_decisions = wire(m, "next_decisions", Cat(bits[: len(kept)]))
        next_slots = wire(m, "next_slots", Cat(slots))
        self._describe(next_count, next_decisions, next_slots, early)
        return Update(Cat(next_decisions, bits[len(kept) :], next_slots), early, uncounted)

    def _describe(self, count: Value, decisions: Value, slots: Value, early: Value) -> None:
        """Tell the printers what these next values are, and how the register is laid out."""
        layout = DataLayout(self._kept_bits, len(count), self._room, len(self.register))
        describe(Topic.COUNT, count, early, note=layout.count_note(self._units))
        describe(Topic.COUNT, slots, note=layout.slots_note())
        if not layout.overlaps:
            describe(Topic.COUNT, field(self._m, "count", Cat(self._held.count)))
        note = layout.decisions_note(self._stages, self._units)
        describe(Topic.DECISIONS, decisions, self.register, note=note)

    def _shifted(self, opening: Value, closing: Value) -> Value:
        def growth(stage: Stage) -> int:
            is_in_place = adds_at_opening(stage) or isinstance(stage.rule, Rounds)
            return 0 if is_in_place else stage.kept_after - stage.kept_before

        shifts = {1: opening}
        for amount in sorted(set(map(growth, self._stages)) - {0}):
            grows = self._clock.flag(
                f"grows_by_{amount}", [growth(one) == amount for one in self._stages]
            )
            shifts[amount] = any_of(shifts.get(amount, LOW), all_of(closing, grows))
        kept = self._kept
        for amount, event in shifts.items():
            if len(kept):
                moved = Cat(Const(0, amount), self._kept[:-amount])
                kept = choose(wire(self._m, f"shifts_by_{amount}", event), moved, kept)
        return wire(self._m, "shifted", kept)

    def _holds_kept(self, place: int, closing: Value) -> Value:
        """Whether a bit that count and kept bits share is a kept bit after this edge."""
        if place >= self._kept_bits:
            return LOW
        always = self._flag(
            f"data{place}_is_kept", lambda one: place < one.kept_before + adds_at_opening(one)
        )
        finally_ = self._flag(f"data{place}_becomes_kept", lambda stage: place < stage.kept_after)
        late = LOW if always is finally_ else all_of(finally_, closing)
        return any_of(always, late, self._clock.done)

    def decode(self) -> DecodedData:
        m, clock, width = self._m, self._clock, self._kept_bits
        valid, count = HIGH, Const(0)
        for unit in self._units:
            active = clock.flag("unit_active", [stage is not None for stage in unit.stages])
            active = wire(m, "decoding", all_of(active, invert(clock.done)))
            decoded = unit.decode(self._held)
            valid = wire(m, "count_valid", choose(active, decoded.valid, valid))
            count = wire(m, "decoded_count", choose(active, decoded.value, count))
        rank = clock.number("rank", [stage.kept_before for stage in self._stages])
        rank = wire(m, "rank_now", choose(clock.done, Const(width), rank))
        adds = clock.flag("adds", list(map(adds_at_opening, self._stages)))
        shifted = all_of(adds, invert(clock.unopened), invert(clock.done))
        # Ones below the rank. Amaranth and Yosys would take quadratic time over a wide shift.
        settled: Value = Const(0, 1)
        for bit in rank:
            lower = Cat(Const(-1, len(settled)), settled)
            settled = wire(m, "settled", Mux(bit, lower, settled))
        kept = Mux(shifted, self._kept[1:], self._kept) & settled[:width]
        slots = self._held.slots[: self._slot_bits]
        for unit in self._units:
            is_valid, slots = unit.decode_slots(self._held, slots)
            valid = all_of(valid, is_valid)
        return DecodedData(valid, count, kept, Cat(slots))
