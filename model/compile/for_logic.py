"""The program that a logic core is built from: the same decisions in the least logic.

A group's least machine has the fewest states, which suits a ROM. As gates it needs a table for
every observation, and keeping the counts for one table at the end is mostly far smaller.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import islice
from operator import or_

import numpy as np

from ..gf2 import Span, combine, set_bits, transpose
from ..program.kept_counts import CountedGroup, KeptCounts
from ..program.program import Output, Program, Stage
from ..program.rule import Rule
from ..program.rules import CappedCount, GroupTable, Vote
from ..program.verdicts import output_basis
from .cheapest_verdict import (
    MAX_ADDRESS_BITS,
    group_cells,
    logic_cells,
    table_verdicts,
    trellis_or_table,
)
from .layout import Placement, lay_out
from .table_counts import counted_decisions

MAX_GROUP_CELLS = 1 << 14
_MEMORY_BITS_A_CELL = 16  # An iCE40 has about so many bits of block RAM for each logic cell.

# A stage's new rule, and the outputs that each of its decisions flips.
_Change = tuple[Rule, tuple[int, ...]]


@lru_cache(maxsize=8)
def for_logic(program: Program) -> Program:
    """Rules of your own stay as they are, and so does a program that would outgrow its cap."""
    experiment = program.experiment
    has_groups = any(isinstance(stage.rule, GroupTable | KeptCounts) for stage in program.stages)
    if not has_groups or program.has_own_rules or program.is_capped or experiment.deadline:
        return program
    rebuilder = _Rebuilder(program)
    changes = {
        index: change
        for blocks in program.groups
        for index, change in zip(blocks, rebuilder.cheaper(blocks), strict=False)
    }
    rebuilt = rebuilder.laid_out(changes) if changes else program
    return rebuilt if rebuilt.fits_cap else program


class _Rebuilder:
    """A mask of outputs has a bit for each distinct XOR of kept bits that the program shows."""

    def __init__(self, program: Program) -> None:
        self._program = program
        responses = (one for outputs in program.responses.values() for one in outputs)
        outputs = (*program.diagnoses, *program.unsure, *responses)
        self._sums = list(dict.fromkeys(output.kept for output in outputs))
        self._flipped_by = transpose(self._sums, program.kept_bits)
        self._groups: dict[Hashable, CountedGroup | None] = {}  # Equal groups share their logic.

    def _outputs(self, stage: Stage) -> tuple[int, ...]:
        return tuple(combine(self._flipped_by, column) for column in stage.columns)

    def cheaper(self, blocks: Sequence[int]) -> list[_Change]:
        """A change for each block of a group, or none."""
        stages = [self._program.stages[index] for index in blocks]
        rules = [stage.rule for stage in stages]
        tables = [one for one in rules if isinstance(one, GroupTable) and one.levels == 2]
        if isinstance(rules[0], KeptCounts):
            group, decisions = self._tabulated(rules[0].group), self._outputs(stages[-1])
        elif len(tables) == len(rules) and not any(table.ends_early for table in tables):
            words, decisions = output_basis([one for at in stages for one in self._outputs(at)])
            remaining = iter(words)
            columns = [list(islice(remaining, len(stage.columns))) for stage in stages]
            group = self._counted(stages, tables, columns) if decisions else None
        else:
            return []
        return [(one, decisions if one.decides else ()) for one in group.rules] if group else []

    def _tabulated(self, group: CountedGroup) -> CountedGroup | None:
        if group not in self._groups:
            verdict = trellis_or_table(group.verdict)
            is_same = verdict is group.verdict
            self._groups[group] = None if is_same else replace(group, verdict=verdict)
        return self._groups[group]

    def _counted(
        self, stages: list[Stage], tables: list[GroupTable], columns: list[list[int]]
    ) -> CountedGroup | None:
        blocks = [stage.blocks[0] for stage in stages]
        found = counted_decisions(self._program.experiment, blocks, tables, columns)
        if found is None or not found.counts:
            return None
        key = found.blocks, found.counts, found.words.tobytes()
        if key not in self._groups:
            verdicts = table_verdicts(found.counts, found.rows, found.words, MAX_ADDRESS_BITS)
            verdict = min(verdicts, key=logic_cells, default=None)
            self._groups[key] = CountedGroup(found.blocks, verdict) if verdict else None
        if (group := self._groups[key]) is None:
            return None
        more_memory = (group.offsets[-1] - stages[0].count_bits) * (self._program.channels - 1)
        cells = logic_cells(group.verdict) + more_memory / _MEMORY_BITS_A_CELL
        return group if cells < min(group_cells(stages), MAX_GROUP_CELLS) else None

    def laid_out(self, changes: Mapping[int, _Change]) -> Program:
        """A changed group adds its kept bits at its end, so a vote in between may now add one."""
        program, kept, placements = self._program, Span(), []
        for index, stage in enumerate(program.stages):
            rank = kept.rank
            rule, outputs = changes.get(index, (stage.rule, self._outputs(stage)))
            if index not in changes:
                for added in self._flipped_by[stage.kept_before : stage.kept_after]:
                    kept.add(added)
            columns = tuple(map(kept.add, outputs))
            if isinstance(rule, Vote):
                vote = CappedCount(rule.span, rule.votes, rule.threshold)
                rule = vote if kept.rank > rank else vote.without_a_kept_bit()
            if any(columns[decision] >> rank for decision in set_bits(_early_folds(rule))):
                return program  # A table that stays needs a kept bit of a group that would change.
            placements.append(Placement(stage.blocks, rule, columns, kept.rank))
        passing = [
            blocks
            for blocks in program.groups
            if isinstance(program.stages[blocks[0]].rule, GroupTable | KeptCounts)
        ]
        stages, slot_bits = lay_out(program.experiment, placements, passing)
        masks = dict(zip(self._sums, transpose(kept.basis, len(self._sums)), strict=True))

        def moved(outputs: Sequence[Output]) -> tuple[Output, ...]:
            return tuple(output._replace(kept=masks[output.kept]) for output in outputs)

        return replace(
            program,
            stages=stages,
            slot_bits=slot_bits,
            diagnoses=moved(program.diagnoses),
            responses={key: moved(outputs) for key, outputs in program.responses.items()},
            unsure=moved(program.unsure),
        )


def _early_folds(rule: Rule) -> int:
    """The decisions that a table can flip before its block's last observation."""
    if not isinstance(rule, GroupTable) or rule.ends_early:
        return 0
    codes = {code for step in rule.codes[:-1] for code in np.unique(step).tolist()}
    return reduce(or_, (rule.decisions[code] for code in codes), 0)
