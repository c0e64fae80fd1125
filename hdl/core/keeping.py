"""Which sums of the decisions a core keeps. A result that is kept as it is needs no logic."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import TypeVar

from ...model.gf2 import Span, bits_for, dot, mirrored, set_bits
from ...model.program.program import Output, Program, Stage
from ...model.program.rules import CappedCount, Lead, Skip, Vote
from .clock import Clock
from .estimate import LUT_INPUTS, gate_luts, table_luts

Bit = TypeVar("Bit")

_MAX_SEARCHED_BITS = 32
# The flags that say whether a block shifts, and whether it decides at its end or on the way.
_MIXED_BLOCKS_LUTS = 2


@dataclass(frozen=True)
class Keeping:
    """`program` is the reference's, with its columns and outputs in terms of the core's kept bits.

    By default those are the reference's, in a shift register. With a `tap`, each decision enters it
    XORed with the bit that entered that many blocks before. With `sums` nothing shifts: each block
    flips bits in place, and the reference's kept bit i is the XOR of those in `sums[i]`.
    """

    program: Program
    tap: int = 0
    sums: tuple[int, ...] = ()

    def from_reference(self, kept: list[Bit], xor: Callable[[Bit, Bit], Bit]) -> list[Bit]:
        """The core's kept bits at the end, from the reference's. Both have the newest lowest."""
        if not (self.tap or self.sums):
            return kept
        bits = range(len(kept))
        sums = Span(self.sums or [1 << bit ^ 1 << bit >> self.tap for bit in bits])
        terms = (set_bits(sums.reduce(1 << bit)[1]) for bit in reversed(bits))
        return [reduce(xor, (kept[-1 - term] for term in own)) for own in terms]


def cheapest_keeping(program: Program, clock: Clock, *, narrow: bool) -> Keeping:
    """A `narrow` one needs no wider a data register than the reference has."""
    is_plain = all(isinstance(stage.rule, Vote | Lead | Skip) for stage in program.stages)
    if not is_plain or program.channels > 1 or not 0 < program.kept_bits <= _MAX_SEARCHED_BITS:
        return Keeping(program)
    fitting = [
        keeping
        for keeping in _candidates(program)
        if not narrow or keeping.program.data_bits <= program.data_bits
    ]
    return min(fitting, key=lambda keeping: _luts(keeping, clock))


def _only_shifts(program: Program) -> bool:
    return all(stage.columns == (1 << stage.kept_before,) for stage in program.stages)


def _candidates(program: Program) -> Iterator[Keeping]:
    yield Keeping(program)
    yield _in_place(program)
    if _only_shifts(program):
        for tap in range(1, program.kept_bits):
            yield _tapped(program, tap)


def _tapped(program: Program, tap: int) -> Keeping:
    return Keeping(_with_outputs(program, lambda mask: mask ^ mask >> tap), tap)


def _in_place(program: Program) -> Keeping:
    """The kept bits are results themselves, as many as are independent."""
    width = program.kept_bits
    responses = (output for outputs in program.responses.values() for output in outputs)
    masks = [output.kept for output in (*program.diagnoses, *responses)]
    # The register holds the last kept bit lowest, so this puts diagnosis 0 in its bit 0.
    basis = Span(Span([*masks, *(1 << bit for bit in range(width))]).basis[::-1])

    def moved(stage: Stage) -> Stage:
        rule = stage.rule
        if isinstance(rule, CappedCount) and stage.columns == (1 << stage.kept_before,):
            rule = rule.without_a_kept_bit()
        columns = tuple(
            sum(dot(mask, column) << bit for bit, mask in enumerate(basis.basis))
            for column in stage.columns
        )
        sizes = {"kept_before": width, "kept_after": width, "count_offset": width}
        return replace(stage, rule=rule, columns=columns, count_bits=bits_for(rule.states), **sizes)

    rebased = _with_outputs(program, lambda mask: basis.reduce(mask)[1])
    sums = tuple(basis.reduce(1 << bit)[1] for bit in range(width))
    return Keeping(replace(rebased, stages=tuple(map(moved, program.stages))), sums=sums)


def _with_outputs(program: Program, new_mask: Callable[[int], int]) -> Program:
    def changed(outputs: tuple[Output, ...]) -> tuple[Output, ...]:
        return tuple(output._replace(kept=new_mask(output.kept)) for output in outputs)

    return replace(
        program,
        diagnoses=changed(program.diagnoses),
        responses={context: changed(outputs) for context, outputs in program.responses.items()},
        unsure=changed(program.unsure),
    )


def _luts(keeping: Keeping, clock: Clock) -> float:
    """An estimate of the logic that differs between the ways of keeping."""
    program = keeping.program
    luts = sum(gate_luts(mask.bit_count()) for mask in {one.kept for one in program.diagnoses})
    for outputs in zip(*program.responses.values(), strict=True):
        masks = {output.kept for output in outputs}
        luts += gate_luts(reduce(or_, masks).bit_count() + bits_for(len(masks)))
    if _only_shifts(program):
        return luts + bool(keeping.tap) / 2
    flips = [mirrored(sum(stage.columns), stage.kept_after) for stage in program.stages]
    for place in set_bits(reduce(or_, flips)):
        inputs = clock.flag_inputs([mask >> place & 1 for mask in flips])
        # The bit's own LUT also reads the bit and the decision, and two more inputs if it shifts.
        luts += table_luts(inputs) * (inputs > (LUT_INPUTS - 2 if keeping.sums else 0))
    return luts + (not keeping.sums) * _MIXED_BLOCKS_LUTS
