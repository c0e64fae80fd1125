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
_FLAG_LUTS = 2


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


def _adds_one_bit(stage: Stage) -> bool:
    return stage.columns == (1 << stage.kept_before,)


def _only_shifts(program: Program) -> bool:
    return all(map(_adds_one_bit, program.stages))


def _candidates(program: Program) -> Iterator[Keeping]:
    yield Keeping(program)
    yield _in_place(program, late=0)
    if _adds_one_bit(program.stages[-1]) and len(program.stages) > 1:
        yield _in_place(program, late=1)
    if _only_shifts(program):
        for tap in range(1, program.kept_bits):
            yield _tapped(program, tap)


def _tapped(program: Program, tap: int) -> Keeping:
    return Keeping(_with_outputs(program, lambda mask: mask ^ mask >> tap), tap)


def _in_place(program: Program, late: int) -> Keeping:
    """The kept bits are results themselves, as many as are independent.

    If `late` is 1, the top one is the last block's decision, so the count can have it until then.
    """
    width = program.kept_bits
    responses = (output for outputs in program.responses.values() for output in outputs)
    masks = [output.kept for output in (*program.diagnoses, *responses)]
    # The register holds the last kept bit lowest, so this puts diagnosis 0 in its bit 0.
    found = Span([*[1 << width - 1] * late, *masks, *(1 << bit for bit in range(width))]).basis
    basis = Span(found[:late] + found[late:][::-1])

    def moved(stage: Stage) -> Stage:
        rule = stage.rule
        if (
            isinstance(rule, CappedCount)
            and _adds_one_bit(stage)
            and not (late and stage is program.stages[-1])
        ):
            rule = rule.without_a_kept_bit()
        columns = tuple(
            sum(dot(mask, column) << bit for bit, mask in enumerate(basis.basis))
            for column in stage.columns
        )
        return replace(
            stage,
            rule=rule,
            columns=columns,
            kept_before=width - late,
            kept_after=width,
            count_offset=width - late,
            count_bits=bits_for(rule.states),
        )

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
    if _only_shifts(program) and not keeping.sums:
        return luts + bool(keeping.tap) / 2
    flips = [mirrored(sum(stage.columns), stage.kept_after) for stage in program.stages]
    for place in set_bits(reduce(or_, flips)):
        inputs = clock.flag_inputs([mask >> place & 1 for mask in flips])
        # The bit's own LUT also reads the bit and the decision, and two more inputs if it shifts.
        luts += table_luts(inputs) * (inputs > (LUT_INPUTS - 2 if keeping.sums else 0))
    # It takes flags to say which blocks shift, and which decide at their end or on the way.
    is_mixed = len({type(stage.rule) for stage in program.stages} - {Skip}) > 1
    return luts + _FLAG_LUTS * (is_mixed + (not keeping.sums))
