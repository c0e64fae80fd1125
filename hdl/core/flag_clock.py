"""The clock of a run of blocks: a phase, a row, and a flip-flop for a block's last observation."""

from functools import cached_property
from itertools import pairwise

from amaranth import Cat, Const, Module, Signal, Value

from ...model.program.accumulator import Accumulator
from ...model.program.program import Program
from .clock import Clock, DecodedClock
from .counters import BinaryCounter, incremented
from .gates import HIGH, LOW, all_of, any_of, blend, choose, equals, invert, matches, wire
from .lookup import lookup
from .marks import bit_range
from .rings import cheapest_counter
from .rows import row_codes


class FlagClock(Clock):
    """The phase counts a block's observations but the last, and then raises the flag `last`.

    A shorter block starts later on the same path, so the phase is watched for only one code.
    `done` is one more flip-flop. In blocks of three, the phase and `last` have a code to spare. A
    `narrow` clock uses that for `done`, if it then has only the bits of a plain counter.
    """

    def __init__(self, m: Module, program: Program, *, narrow: bool) -> None:
        super().__init__(m, program, row_codes(program, spare_bits=0 if narrow else 2))
        spans = self._spans = [stage.rule.span for stage in self._stages]
        self._steps = max(spans) - 1
        ends, rules = {max(0, self._steps - 1)}, (stage.rule for stage in self._stages)
        # Bounds that change with time take far less logic by a binary phase than by a ring.
        has_bounds = any(isinstance(rule, Accumulator) and rule.ends_early for rule in rules)
        counter = BinaryCounter(ends) if has_bounds else cheapest_counter(ends, spare_inputs=3)
        self._counter = counter
        self._starts = [counter.code(max(spans) - span) for span in spans]
        self._may_wait = program.shape.length is None

        blocks, row_bits = len(spans), max(self._codes).bit_length()
        self._is_numbered = self._codes == list(range(blocks))
        flags = counter.width + row_bits
        width = flags + bool(self._steps)
        is_least = narrow and width == program.clock_bits and not self._may_wait
        self._has_done_phase = is_least and max(spans) == 3 and self._is_numbered and blocks > 1
        init = self._starts[0] | self._codes[0] << counter.width
        init |= (spans[0] == 1 and self._steps > 0) << flags
        self.register = Signal(width + (not self._has_done_phase), init=init, name="clock")
        self._phase = list(self.register[: counter.width])
        self._row = list(self.register[counter.width : flags])
        self.last = self.register[flags] if self._steps else HIGH
        self.done = self.shown_done = self.register[-1]
        if self._has_done_phase:
            self.done = wire(m, "stopped", all_of(self.last, *self._phase))
            self.shown_done = all_of(self.done, equals(self._row[:1], blocks % 2))

    @cached_property
    def unopened(self) -> Value:
        start = self.by_block("first_phase", self._starts, len(self._phase))
        is_single = self.flag("is_single", [span == 1 for span in self._spans])
        at_start = all_of(matches(self._phase, start), invert(self.last))
        return wire(self._m, "unopened", any_of(is_single, at_start))

    def _following(self, early: Value) -> Value:
        m, counter, ends = self._m, self._counter, self.block_ends(early)
        starts: list[int | None] = [*self._starts[1:], None]
        singles: list[bool | None] = [*(span == 1 for span in self._spans[1:]), None]
        if self._has_done_phase:
            starts[-1], singles[-1] = 1, True
        start = self.by_block("following_phase", starts, counter.width)
        stepped = counter.step(m, "phase_plus_one", self._phase)
        phase = [blend(ends, *bits) for bits in zip(start, stepped, strict=True)]
        fields = [wire(m, "next_phase", Cat(phase)), wire(m, "next_row", self._next_row(ends))]
        if self._steps:
            nearly = wire(m, "before_last", counter.is_at(self._phase, self._steps - 1))
            is_last = any_of(nearly, self.last if self._may_wait else LOW)
            single = self.flag("next_is_single", singles)
            fields.append(wire(m, "next_last", blend(ends, single, is_last)))
        if not self._has_done_phase:
            fields.append(wire(m, "next_done", all_of(ends, self.final_block())))
        return Cat(fields)

    def _next_row(self, ends: Value) -> Value:
        m, row = self._m, self._row
        if self._is_numbered:
            return Cat(incremented(m, "row_plus_one", row, ends))
        following = lookup(m, "following_row", row, dict(pairwise(self._codes)), len(row))
        return Cat(blend(ends, *bits) for bits in zip(following, row, strict=True))

    def _fields(self) -> dict[str, Value]:
        return super()._fields() | ({"last": self.last} if self._steps else {})

    def _encoding(self, unit: str) -> str:
        name, phase_bits, sentences = self.register.name, len(self._phase), []
        flags = phase_bits + len(self._row)
        if self._phase:
            counts, place = self._counter.wording(self._steps), bit_range(name, 0, phase_bits)
            sentences.append(f"The phase, {place}, counts a block's {unit}s but the last {counts}.")
            if len(set(self._spans)) > 1:
                sentences.append("A shorter block starts further along.")
        if self._row:
            meaning = "is the block's number"
            if not self._is_numbered:
                codes = ", ".join(f"{code:0{len(self._row)}b}" for code in self._codes)
                meaning = f"holds bits of the probe, and for the blocks in turn is {codes}"
            sentences.append(f"The row, {bit_range(name, phase_bits, flags)}, {meaning}.")
        if self._steps:
            sentences.append(f"{name}[{flags}] is high when a block's last {unit} is next.")
        over = f"{name}[{len(self.register) - 1}]"
        over += f" and {name}[0] are high" if self._has_done_phase else " is high"
        return " ".join([*sentences, f"Once the run is over, {over}."])

    def at(self, block: int, seen: int) -> Value:
        in_row, left = equals(self._row, self._codes[block]), self._spans[block] - 1 - seen
        if not left:
            return all_of(in_row, self.last)
        in_phase = equals(self._phase, self._counter.code(self._steps - left))
        return all_of(in_row, invert(self.last), in_phase)

    def decode(self) -> DecodedClock:
        m, blocks = self._m, len(self._spans)
        skipped = self.number("skipped", [self._steps + 1 - span for span in self._spans])
        counted = self._counter.position(m, self._phase)
        position = wire(m, "phase_position", choose(self.last, Const(self._steps), counted))
        listed = dict.fromkeys(range(1 << len(self._row)), 0) | dict.fromkeys(self._codes, 1)
        # While a block waits for its end, the phase runs on.
        at_rest = HIGH if self._may_wait else equals(self._phase, self._counter.code(self._steps))
        running = all_of(
            *lookup(m, "is_row", self._row, listed),
            choose(self.last, at_rest, (skipped <= counted) & (counted < self._steps)),
        )
        return DecodedClock(
            choose(self.done, self.shown_done, running),
            choose(self.done, Const(blocks), self.number("row", range(blocks))),
            choose(self.done, Const(0), (position - skipped)[: self._steps.bit_length()]),
        )
