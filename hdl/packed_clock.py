"""The clock in as few bits as a counter of observations would take."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from amaranth import Cat, Const, Module, Signal, Value

from ..model.gf2 import bits_for
from ..model.reference import ReferenceController
from .clock import Clock, DecodedClock
from .counters import BinaryCounter
from .gates import (
    HIGH,
    all_of,
    any_of,
    choose,
    choose_bits,
    constant_bits,
    equals,
    invert,
    wire,
)
from .lookup import lookup

# Decoding more rows than this costs far more logic than one more flip-flop does.
MAX_EXTRA_ROWS = 24


class _Row(NamedTuple):
    block: int
    start: int
    length: int


class PackedClock(Clock):
    """A binary phase and a binary row number, with `done` in a code that they leave spare.

    Where a row for each block would need another bit, long blocks take several shorter rows.
    """

    def __init__(self, m: Module, controller: ReferenceController) -> None:
        super().__init__(m, controller)
        spans = [stage.rule.span for stage in self._stages]
        phase_bits, row_bits = _split(spans, may_divide=controller.shape.length is not None)
        period = 1 << phase_bits
        self._rows = [
            _Row(block, start, min(period, span - start))
            for block, span in enumerate(spans)
            for start in range(0, span, period)
        ]
        firsts = accumulate((-(-span // period) for span in spans), initial=0)
        self._row_codes = [list(range(first, end)) for first, end in pairwise(firsts)]
        self.register = Signal(phase_bits + row_bits, name="clock")
        self._phase, self._row = list(self.register[:phase_bits]), list(self.register[phase_bits:])
        self._counter = BinaryCounter([period - 1])

        lengths = [row.length for row in self._rows]
        self._spare_row = len(lengths) < 1 << row_bits
        if self._spare_row:
            self._done_row = len(lengths)
            done = all_of(*(bit for at, bit in enumerate(self._row) if self._done_row >> at & 1))
        else:
            self._done_row = next(row for row, length in enumerate(lengths) if length < period)
            is_done_row = {row: 0 for row, length in enumerate(lengths) if length == period}
            is_done_row[self._done_row] = 1
            done = all_of(*self._phase, *lookup(m, "done_row", self._row, is_done_row))
        self.done = wire(m, "is_done", done)

        ends = [length - 1 for length in lengths]
        self._row_ends = wire(
            m, "row_ends", self._counter.at_end("end", self._phase, ends, self._by_row)
        )
        last_rows = [row.start + row.length == spans[row.block] for row in self._rows]
        self.last = wire(m, "last", all_of(self._row_ends, *self._by_row("last_row", last_rows)))
        (first_row,) = self._by_row("first_row", [row.start == 0 for row in self._rows])
        running = invert(self.done) if self._spare_row else HIGH
        self.unopened = wire(m, "first", all_of(equals(self._phase, 0), first_row, running))

    def _by_row(self, name: str, values: Sequence[int | None], width: int = 1) -> list[Value]:
        table = {row: value for row, value in enumerate(values) if value is not None}
        return lookup(self._m, name, self._row, table, width)

    def opening(self, valid: Value) -> Value:
        return wire(self._m, "opening", all_of(valid, self.unopened))

    def next(self, valid: Value, early: Value) -> Value:
        m, rows = self._m, len(self._rows)
        take = wire(m, "tick", all_of(valid, invert(self.done)))
        ends = wire(m, "leaves_row", any_of(self._row_ends, early))
        final = wire(m, "final_row", equals(self._row, rows - 1))
        next_row = BinaryCounter([]).step(m, "next_row", self._row)
        restart = constant_bits(0, len(self._phase))
        if not self._spare_row:
            restart = [final] * len(self._phase)
            if self._done_row:
                next_row = choose_bits(
                    final, constant_bits(self._done_row, len(next_row)), next_row
                )
        phase = choose_bits(ends, restart, self._counter.step(m, "next_phase", self._phase))
        advance = wire(m, "advance", all_of(take, ends))
        return Cat(choose_bits(take, phase, self._phase), choose_bits(advance, next_row, self._row))

    def at(self, block: int, seen: int) -> Value:
        row, phase = divmod(seen, 1 << len(self._phase))
        return all_of(self._in_row(self._row_codes[block][row]), equals(self._phase, phase))

    def decode(self) -> DecodedClock:
        blocks, starts, lengths = (
            Cat(self._by_row(name, values, max(values).bit_length()))
            for name, values in zip(_Row._fields, zip(*self._rows, strict=True), strict=True)
        )
        phase, row = Cat(self._phase), Cat(self._row)
        done_phase = 0 if self._spare_row else (1 << len(self._phase)) - 1
        return DecodedClock(
            choose(
                self.done,
                (row == self._done_row) & (phase == done_phase),
                (row < len(self._rows)) & (phase < lengths),
            ),
            choose(self.done, Const(len(self._stages)), blocks),
            choose(self.done, Const(0), starts + phase),
        )


def _split(spans: list[int], may_divide: bool) -> tuple[int, int]:
    """The bits of phase and of row: the fewest in all, then the fewest rows."""
    options = []
    for phase_bits in range(bits_for(max(spans)), -1, -1):
        period = 1 << phase_bits
        rows = sum(-(-span // period) for span in spans)
        if rows > len(spans) + MAX_EXTRA_ROWS * may_divide:
            break
        spare_phase = any(span % period for span in spans)
        row_bits = bits_for(rows if spare_phase else rows + 1)
        options.append((phase_bits + row_bits, rows, phase_bits, row_bits))
    return min(options)[2:]
