"""The adder and the comparisons that like accumulators share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from amaranth import Cat, Module, Mux, Value

from ...model.arrays import Integers
from ...model.program.accumulator import Accumulator
from .clock import Clock
from .gates import HIGH, LOW, all_of, any_of, invert, wire
from .hardware_ops import HardwareOps, padded
from .networks import table_entry
from .sum_plan import sum_plan
from .units import DecodedCount


class SumStep(NamedTuple):
    """The next bits of the sum and of the bounds, the cuts that are passed, and an early end."""

    value: list[Value]
    bounds: list[Value]
    passed: list[Value]
    stops: Value


class SumAdder:
    """`rules` are by block. Only plain sums may differ, in their lengths and their cuts.

    Each distinct bit that varies in the tables by `seen` has a flip-flop, which is loaded one
    observation ahead. A bound is held as what a total needs to overflow there, since a carry chain
    compares that without inverters.
    """

    def __init__(self, m: Module, clock: Clock, rules: dict[int, Accumulator]) -> None:
        self._m, self._clock, self._ops = m, clock, HardwareOps(m)
        self.rules, self.rule = rules, next(iter(rules.values()))
        for may_align in (True, False):
            plans = {rule: sum_plan(rule, may_align=may_align) for rule in set(rules.values())}
            if len({plan.start for plan in plans.values()}) == 1:
                break
        self._plans, self.plan = plans, plans[self.rule]
        self.width = max(plan.width for plan in plans.values())
        bounds = [*self.plan.cuts, *(bound for zone in self.plan.zones for bound in zone)]
        largest = (1 << self.width) - 1 if self.rule.carry is None else self.rule.carry.max()
        largest += self.plan.weights.max() + self.plan.drift.max()
        self._total_bits = int(max(largest, *map(np.max, bounds))).bit_length()
        tables = (self.plan.drift, *((1 << self._total_bits) - bound for bound in bounds))
        columns = (column for table in tables for column in _bit_columns(table))
        self._columns = {column.tobytes(): column for column in columns if np.ptp(column)}
        self.bound_bits = len(self._columns)
        self.first_bounds = sum(int(one[0]) << at for at, one in enumerate(self._columns.values()))

    def step(self, value: list[Value], bounds: list[Value], code: Value) -> SumStep:
        m, plan, carry = self._m, self.plan, self.rule.carry
        held: Value = Cat(value[: self.width])
        held = held if carry is None else table_entry(m, "decayed", carry, held)
        weights = np.pad(plan.weights, (0, (1 << len(code)) - len(plan.weights)), "edge")
        weight = table_entry(m, "weight", weights, code)
        if plan.drift.any():
            weight = self._ops.add(weight, self._entry(plan.drift, bounds))
        total_bits = self.width if self.rule.is_plain_sum else self._total_bits
        total = wire(m, "total", padded(held + weight, total_bits)[:total_bits])

        # A cut is mostly a zone's upper bound, and then shares that comparison.
        reached = {
            bound.tobytes(): self._reaches(f"{side}{at}", total, bound, bounds)
            for at, zone in enumerate(plan.zones)
            for side, bound in zip(("low", "high"), zone, strict=True)
        }
        passed = [
            reached[cut.tobytes()] if cut.tobytes() in reached else self.passes(total, at, bounds)
            for at, cut in enumerate(plan.cuts)
        ]
        goes_on = (
            all_of(reached[low.tobytes()], invert(reached[high.tobytes()]))
            for low, high in plan.zones
        )
        ahead = [
            self._clock.by_seen(f"next_bound{at}", column[1:])
            for at, column in enumerate(self._columns.values())
        ]
        stops = wire(m, "stops", invert(any_of(*goes_on)))
        return SumStep(list(total)[: self.width], ahead, passed, stops)

    def passes(self, total: Value, cut: int, bounds: Sequence[Value]) -> Value:
        cuts = {rule: int(plan.cuts[cut][0]) for rule, plan in self._plans.items()}
        if len(set(cuts.values())) == 1:
            return self._reaches(f"cut{cut}", total, self.plan.cuts[cut], bounds)
        return invert(self._ops.less(total, self._by_block(f"cut{cut}", cuts)))

    def _reaches(self, name: str, total: Value, bound: Integers, bounds: Sequence[Value]) -> Value:
        if not np.ptp(bound):
            return wire(self._m, f"reaches_{name}", invert(self._ops.less(total, int(bound[0]))))
        raised = total + self._entry((1 << self._total_bits) - bound, bounds)
        overflow = wire(self._m, f"past_{name}", raised)[self._total_bits :]
        return wire(self._m, f"reaches_{name}", any_of(*overflow))

    def _entry(self, table: Integers, bounds: Sequence[Value]) -> Value:
        """A table by `seen` at the present time."""
        held = dict(zip(self._columns, bounds, strict=False))
        return Cat(held.get(one.tobytes(), HIGH if one[0] else LOW) for one in _bit_columns(table))

    def _by_block(self, name: str, values: dict[Accumulator, int]) -> Value:
        by_block = {block: values[rule] for block, rule in self.rules.items()}
        return self._clock.number(name, list(map(by_block.get, range(self._clock.blocks))))

    def decode(self, value: list[Value], bounds: list[Value], seen: Value) -> DecodedCount:
        m, rule, lowest = self._m, self.rule, int(self.plan.bases.min())
        base = table_entry(m, "base", self.plan.bases - lowest, seen)
        signed = wire(m, "signed_sum", Cat(value[: self.width]) + base + lowest)
        held = wire(m, "held_sum", signed.as_unsigned())
        pairs = zip(bounds, self._columns.values(), strict=False)
        are_current = [bit == table_entry(m, "bound", column, seen) for bit, column in pairs]
        most: Value | int = rule.top
        state = held[: rule.lane_bits] ^ rule.starts[0]
        if rule.is_plain_sum:
            top = self._by_block("top", {one: one.top for one in self._plans})
            most, state = seen * int(rule.weights.max()), Mux(held > top, top, held)
        return DecodedCount(all_of(signed >= 0, held <= most, *are_current), state)


def _bit_columns(table: Integers) -> list[Integers]:
    return [table >> place & 1 for place in range(int(table.max()).bit_length())]
