"""A program on many runs at once, a stage at a time. The observations come from any source."""

from typing import Protocol

import numpy as np

from ..arrays import Integers
from ..gf2 import Bits, set_bits
from .ops import ARRAYS
from .program import Program, Stage
from .rounds import Rounds
from .rule import Rule
from .rules import CappedCount, CarryCount, GroupTable, Skip


class Observations(Protocol):
    """The observations of `runs` runs. `taken` counts those that each run has had so far."""

    runs: int
    taken: Integers

    def whole_block(self, block: int, length: int) -> Bits:
        """The next observations of a block, with a row for each run."""

    def next_each(self, rows: Integers, blocks: Integers) -> Bits:
        """One observation for each of these runs, from the block that it chose."""

    def have_more(self, rows: Integers, stage: Stage, seen: int) -> bool | Integers:
        """True if all these runs can go on in the stage; else the places of those that can."""


def run_stages(program: Program, source: Observations) -> tuple[Bits, Integers]:
    """A row for each kept bit at the end; and by run, the observations up to each stage's end."""
    kept = np.zeros((program.kept_bits, source.runs), np.uint8)
    ends, at_zero = [], np.zeros(source.runs, np.int64)
    passed_on: dict[tuple[int, int], Integers] = {}
    decisions: Bits | Integers
    for stage in program.stages:
        rule, place = stage.rule, (stage.count_offset, stage.count_bits)
        if isinstance(rule, Rounds):
            kept[:], decisions = _in_rounds(stage, rule, source), at_zero
        elif isinstance(rule, CappedCount | CarryCount | Skip) and len(stage.probes) == 1:
            decisions = _by_counting(rule, source.whole_block(stage.blocks[0], rule.span))
        elif rule.ends_early or len(stage.probes) > 1:
            passed_on[place], decisions = _step_by_step(
                stage, passed_on.get(place, at_zero), source
            )
        else:
            block = source.whole_block(stage.blocks[0], rule.span)
            passed_on[place], decisions = _column_by_column(
                rule, passed_on.get(place, at_zero), block
            )
        for decision, column in enumerate(stage.columns):
            kept[list(set_bits(column))] ^= (decisions >> decision & 1).astype(np.uint8)
        ends.append(source.taken.copy())
    by_stage = np.stack(np.broadcast_arrays(*ends), 1)
    return kept, np.broadcast_to(by_stage, (source.runs, len(ends)))


def _by_counting(rule: CappedCount | CarryCount | Skip, block: Bits) -> Bits:
    """The tuned route: a vote's decision needs only its number of ones."""
    if isinstance(rule, Skip):
        return np.zeros(len(block), np.uint8)
    ones = np.einsum("ij->i", block[:, : rule.votes], dtype=np.int32)
    if isinstance(rule, CarryCount):
        return np.asarray(ones // rule.threshold, np.uint8)
    return np.asarray(ones >= rule.threshold).view(np.uint8)


def _column_by_column(rule: Rule, states: Integers, block: Bits) -> tuple[Integers, Integers]:
    decisions = np.zeros(len(block), np.int64)
    for seen, observations in enumerate(block.T):
        states, fold, _ = rule.step_many(states, seen, observations.astype(np.int64))
        decisions ^= fold
    return states, decisions


def _in_rounds(stage: Stage, rule: Rounds, source: Observations) -> Bits:
    """A row for each held decision, of which there may be more than fit in a word."""
    held, blocks = np.zeros((rule.blocks, source.runs), np.uint8), np.array(stage.blocks)
    rows, places = np.arange(source.runs), np.zeros(source.runs, np.int64)
    for seen in range(rule.span):
        if (able := source.have_more(rows, stage, seen)) is not True:
            rows, places = rows[able], places[able]
        if not len(rows):
            break
        pointers, is_last = rule.pointer(ARRAYS, places), ARRAYS.number(seen == rule.span - 1)
        levels = np.minimum(source.next_each(rows, blocks[pointers]), rule.levels - 1)
        upcoming = held[rule.upcoming(ARRAYS, places), rows]
        places, flips, ends = rule.advance(ARRAYS, places, is_last, upcoming, levels)
        held[pointers, rows] ^= flips
        if ends.ndim:
            rows, places = rows[~ends], places[~ends]
    return held


def _step_by_step(
    stage: Stage, states: Integers, source: Observations
) -> tuple[Integers, Integers]:
    """Each run chooses its own probes, and drops out when its stage ends.

    Returns the states that the runs pass on, and their decisions.
    """
    rule, rows = stage.rule, np.arange(source.runs)
    passed_on, decisions = np.zeros((2, source.runs), np.int64)
    taken = 0
    while len(rows):
        seen = min(taken, rule.span - 1)
        if (able := source.have_more(rows, stage, taken)) is not True:
            rows, states = rows[able], states[able]
        chosen = rule.probe(ARRAYS, states, ARRAYS.number(seen))
        observations = source.next_each(rows, np.array(stage.blocks)[chosen.astype(np.int64)])
        levels = np.minimum(observations, rule.levels - 1).astype(np.int64)
        step = rule.step_many(states, seen, levels)
        flipping, going = np.flatnonzero(step.fold), np.flatnonzero(step.ends == 0)
        decisions[rows[flipping]] ^= step.fold[flipping]
        if isinstance(rule, GroupTable):
            passed_on[rows] = step.state
        rows, states, taken = rows[going], step.state[going], taken + 1
    return passed_on, decisions
