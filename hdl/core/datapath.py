"""The data register: kept bits in a shift register from the bottom, the count from the top."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from amaranth import Cat, Const, Module, Signal, Value

from ...model.program.kept_counts import KeptCounts
from ...model.program.program import Program, Stage
from ...model.program.rounds import Rounds
from ...model.program.rule import Rule
from ...model.program.rules import CappedCount, CarryCount, GroupTable, Lead, Skip
from .clock import Clock
from .counts_unit import CountsUnit
from .data_layout import DataLayout
from .gates import HIGH, LOW, all_of, any_of, choose, choose_bits, invert, wire
from .generic_unit import GenericUnit
from .keeping import Keeping
from .kept_bits import KeptBits
from .lead_unit import LeadUnit
from .marks import Topic, describe, field
from .rounds_unit import RoundsUnit
from .sum_unit import SumUnit, suits_a_sum_unit
from .table_unit import TableUnit
from .units import Effect, Held, Unit
from .vote_unit import VoteUnit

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
    CappedCount: VoteUnit,
    Lead: LeadUnit,
    GroupTable: TableUnit,
    KeptCounts: CountsUnit,
    Rounds: RoundsUnit,
}


class Update(NamedTuple):
    """The register after an observation, and whether a rule ends its block early with that."""

    data: Value
    early: Value


def _units(m: Module, program: Program, clock: Clock, room: int | None) -> list[Unit]:
    """A tuned unit for each kind of rule that has one, and a generic unit for each other rule."""
    by_kind: dict[type[Unit] | Rule, list[Stage | None]] = {}
    for place, stage in enumerate(program.stages):
        if not isinstance(stage.rule, Skip):
            kind = _TUNED.get(type(stage.rule), stage.rule)
            kind = SumUnit if suits_a_sum_unit(stage.rule, program) else kind
            by_kind.setdefault(kind, [None] * len(program.stages))[place] = stage
    units: list[Unit] = []
    for kind, own in by_kind.items():
        if kind is VoteUnit:
            units.append(VoteUnit(m, clock, own, room))
        elif kind is LeadUnit:
            units.append(LeadUnit(m, clock, own, room))
        elif kind is CountsUnit:
            units.append(CountsUnit(m, clock, own, program))
        else:
            units.append((GenericUnit if isinstance(kind, Rule) else kind)(m, clock, own))
    return units


class Datapath:
    """Joins the units that a program uses. A block's end clears the count and shifts the kept bits.

    With `overlap` the register has the reference's width: late kept bits take the place of count
    bits that only early blocks need. Without it each has bits of its own, and less logic. Given a
    `keeping`, a vote's head still shares the oldest kept bit, since that takes no logic.

    A word from a memory has no reset. So the votes of channels ignore the count that they find
    when their block opens, and their register may start with anything.
    """

    def __init__(
        self,
        m: Module,
        program: Program,
        clock: Clock,
        *,
        overlap: bool,
        keeping: Keeping | None = None,
    ) -> None:
        self._m, self._clock, self._reference = m, clock, program
        self.keeping = keeping or Keeping(program)
        self._stages, kept_bits = self.keeping.program.stages, program.kept_bits
        room = program.data_bits - program.slot_bits
        self._units = units = _units(m, self.keeping.program, clock, room if overlap else None)
        count_bits = max((unit.width for unit in units), default=0)
        if not overlap:
            room = kept_bits + count_bits - (keeping is not None and self._lends_head())
        if any(isinstance(unit, SumUnit) for unit in units):  # Its sums are in its own register.
            room = min(room, kept_bits + count_bits)
        only_votes = all(isinstance(unit, VoteUnit) for unit in units)
        starts_clear = program.channels == 1 or program.experiment.secret or not only_votes
        width, start, self._own = room + program.slot_bits, 0, dict[Unit, slice]()
        self._layout = DataLayout(kept_bits, count_bits, room, width)
        for unit in units:
            self._own[unit] = slice(width, width + unit.own_bits)
            width, start = width + unit.own_bits, start | unit.own_start << width
        self.register = Signal(width, init=start, reset_less=not starts_clear, name="data")
        self._kept = KeptBits(
            m,
            clock,
            self.keeping,
            self.register[:kept_bits],
            first_shared=min(kept_bits, room - count_bits),
            starts_clear=starts_clear,
        )
        self._count = [self.register[room - 1 - bit] for bit in range(count_bits)]

    def _lends_head(self) -> bool:
        """Whether a vote's head is free for the oldest kept bit when that arrives."""
        has_head = [isinstance(unit, VoteUnit) and unit.has_head for unit in self._units] == [True]
        return has_head and self._stages[-1].kept_before < self._stages[-1].kept_after

    def _held(self, opening: Value = LOW) -> Held:
        count, layout = self._count, self._layout
        if self.register.reset_less:
            found = Cat(all_of(bit, invert(opening)) for bit in count)
            count = list(wire(self._m, "count_so_far", found))
        slots = list(self.register[layout.room : layout.width])
        return Held(self.register[: layout.kept_bits], count, slots, own=[])

    def _with_own(self, held: Held, unit: Unit) -> Held:
        return replace(held, own=list(self.register[self._own[unit]]))

    def _is_active(self, unit: Unit) -> Value:
        return self._clock.flag(f"in_{unit.name}", [stage is not None for stage in unit.stages])

    def choice(self) -> Value:
        """Which of the current stage's probes to read."""
        chosen = LOW
        for unit in self._units:
            if any(stage and len(stage.probes) > 1 for stage in unit.stages):
                chosen = choose(self._is_active(unit), unit.choice(self._held()), chosen)
        return wire(self._m, "choice", chosen)

    def decisions(self, data: Value) -> Value:
        """The kept bits of a finished run's data, as the outputs of `keeping` read them."""
        return data[: self._layout.kept_bits]

    def update(self, observation: Value, opening: Value) -> Update:
        """`opening` is high for a block's first observation."""
        m, layout = self._m, self._layout
        effect = self._effect(self._held(opening), observation)
        early = wire(m, "early", effect.early)
        closing = self._clock.block_ends(early)
        next_count = wire(m, "next_count", Cat(self._cleared(effect.count, closing)))
        bits = self._kept.following(closing, effect.fold) + [LOW] * (layout.room - layout.kept_bits)
        for index, bit in enumerate(next_count):
            place = layout.room - 1 - index
            is_kept = self._kept.is_filled(place) if place < layout.kept_bits else LOW
            bits[place] = any_of(bits[place], all_of(bit, invert(is_kept)))
        next_decisions = wire(m, "next_decisions", Cat(bits[: layout.kept_bits]))
        next_slots = wire(m, "next_slots", Cat(effect.slots or []))
        self._describe(next_count, next_decisions, next_slots, early)
        following = Cat(next_decisions, bits[layout.kept_bits :], next_slots, effect.own or [])
        return Update(following, early)

    def _effect(self, held: Held, code: Value) -> Effect:
        """What the unit of the current block does with an observation."""
        m, count, slots = self._m, held.count, held.slots
        early = LOW
        folds, private = defaultdict(list), list[Value]()
        for unit in self._units:
            effect = unit.step(self._with_own(held, unit), unit.observation(code))
            active = self._is_active(unit)
            own = effect.count + held.count[len(effect.count) :]
            # Nothing reads the count in a skipped block, so any unit may have it there.
            count = own if count is held.count else choose_bits(active, own, count)
            if len(self._units) > _FEW_UNITS:
                count = list(wire(m, "count_so_far", Cat(count)))
                early = wire(m, "early_so_far", early)
            for place, bit in effect.fold.items():
                folds[place].append(all_of(active, bit))
            if effect.early is not None:
                early = any_of(early, all_of(active, effect.early))
            private += effect.own or []
            if effect.slots:  # Each unit changes the slots only in its own blocks.
                slots = [
                    new if old is before else old if new is before else choose(active, new, old)
                    for before, old, new in zip(held.slots, slots, effect.slots, strict=True)
                ]
        fold = {at: any_of(*bits) for at, bits in folds.items()}
        return Effect(count, fold, early, slots=slots, own=private)

    def _cleared(self, count: list[Value], closing: Value) -> list[Value]:
        """The count, or 0 at the end of a block that does not pass it on to the next."""
        ends: list[bool | None] = [not isinstance(one.rule, GroupTable) for one in self._stages]
        shared = all_of(closing, self._clock.flag("count_ends", ends))
        # After the run, only the bits that have become kept bits matter.
        own = all_of(closing, self._clock.flag("count_ends", [*ends[:-1], None]))
        own = LOW if self.register.reset_less else own
        unshared = self._layout.room - self._layout.kept_bits
        return [
            all_of(bit, invert(own if at < unshared else shared)) for at, bit in enumerate(count)
        ]

    def _describe(self, count: Value, decisions: Value, slots: Value, early: Value) -> None:
        """Tell the printers what these next values are, and how the register is laid out."""
        layout = self._layout
        describe(Topic.COUNT, count, early, note=layout.count_note(self._units))
        describe(Topic.COUNT, slots, note=layout.slots_note())
        if not layout.overlaps:
            describe(Topic.COUNT, field(self._m, "count", Cat(self._count)))
        note = layout.decisions_note(self.keeping, self._units)
        describe(Topic.DECISIONS, decisions, self.register, note=note)

    def decode(self) -> DecodedData:
        m, clock = self._m, self._clock
        held = self._held(clock.unopened if self.register.reset_less else LOW)
        valid, count = HIGH, Const(0)
        for unit in self._units:
            active = wire(m, "decoding", all_of(self._is_active(unit), invert(clock.done)))
            decoded = unit.decode(self._with_own(held, unit))
            valid = wire(m, "count_valid", choose(active, decoded.valid, valid))
            count = wire(m, "decoded_count", choose(active, decoded.value, count))
        decoded, kept = self._kept.decode(self._reference, count)
        slots = held.slots
        for unit in self._units:
            is_valid, slots = unit.decode_slots(self._with_own(held, unit), slots)
            valid = all_of(valid, is_valid)
        return DecodedData(all_of(valid, decoded.valid), decoded.value, kept, Cat(slots))
