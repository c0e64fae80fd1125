"""Giving each stage its place in the clock and in the data register."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..experiment import Experiment
from ..gf2 import bits_for
from ..program.controller import Probe
from ..program.kept_counts import KeptCounts
from ..program.program import Stage
from ..program.rule import Rule


class Placement(NamedTuple):
    """A stage before it has its place in the clock and in the data register."""

    blocks: Sequence[int]
    rule: Rule
    columns: tuple[int, ...]
    kept_after: int


def lay_out(
    experiment: Experiment, placements: Sequence[Placement], groups: Sequence[Sequence[int]]
) -> tuple[tuple[Stage, ...], int]:
    """The stages, and the bits that the slots take. The blocks of a group pass a state on."""
    widths = {one.blocks[0]: bits_for(one.rule.states) for one in placements}
    for group in groups:  # A group's state stays in one place from block to block.
        widths |= dict.fromkeys(group, max(widths[index] for index in group))
    counted = {one.blocks[0] for one in placements if isinstance(one.rule, KeptCounts)}
    apart = [own for own in groups if own[0] in counted or own[-1] - own[0] >= len(own)]
    slots = _allocate_slots(apart, widths)
    slot_bits = max((offset + widths[index] for index, offset in slots.items()), default=0)
    probes = [Probe(one.context, experiment.port_number(one.port)) for one in experiment.schedule]
    stages, start, kept_before = [], 0, 0
    for blocks, rule, columns, kept_after in placements:
        stages.append(
            Stage(
                blocks,
                tuple(probes[index] for index in blocks),
                start,
                rule,
                columns,
                kept_before,
                kept_after,
                count_offset=slots.get(blocks[0], slot_bits + kept_before),
                count_bits=widths[blocks[0]],
                in_slot=blocks[0] in slots,
            )
        )
        start, kept_before = start + rule.span, kept_after
    return tuple(stages), slot_bits


def _allocate_slots(groups: Sequence[Sequence[int]], widths: Mapping[int, int]) -> dict[int, int]:
    """By block, where a group keeps its state: the lowest bits that are free all its life."""
    offsets: dict[int, int] = {}
    live: list[tuple[int, range]] = []
    for group in groups:
        first, last = group[0], group[-1]
        live = [(end, slot) for end, slot in live if end > first]
        offset = 0
        for taken in sorted((slot for _, slot in live), key=lambda slot: slot.start):
            if taken.start < offset + widths[first]:
                offset = max(offset, taken.stop)
        live.append((last, range(offset, offset + widths[first])))
        offsets |= dict.fromkeys(group, offset)
    return offsets
