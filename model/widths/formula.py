"""The least widths of the compiler's own programs, without listing their states."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..program.accumulator import Accumulator
from ..program.kept_counts import with_tables
from ..program.program import Program, Stage
from ..program.rules import CappedCount, CarryCount, GroupTable, Lead, Skip
from ..progress import progress
from .block_classes import lead_classes, vote_turns, vote_width
from .offset_sums import POINT, Classes, Offsets, Resting, count_states
from .table_classes import TableClasses


class _Block(NamedTuple):
    """A stage, its classes by time if it is a table, and the states of a class by its offsets."""

    stage: Stage
    classes: Sequence[Classes]
    states: dict[Offsets, int]

    @property
    def _single_and_double(self) -> tuple[int, int]:
        """The states of a class whose decision is still open, and of one where it is made."""
        return self.states[POINT], self.states[_verdicts(self.stage)]

    def widths(self, times: Iterable[int]) -> list[int]:
        """After each of these numbers of observations."""
        single, double = self._single_and_double
        match rule := self.stage.rule:
            case GroupTable() | Accumulator():
                by_time = (self.classes[seen - 1].items() for seen in times)
                return [sum(self.states[one] * count for one, count in own) for own in by_time]
            case CappedCount() | CarryCount():
                return [vote_width(rule, seen, single, double) for seen in times]
            case Skip() | Lead():  # A lead is asked only for its end.
                return [double for _ in times]
        raise TypeError(f"no formula gives the widths of {rule}")

    def peak(self) -> tuple[int, int]:
        """The largest width, and the observations seen when it first occurs."""
        turns: Sequence[int]
        match rule := self.stage.rule:
            case Lead():
                single, double = self._single_and_double
                mixes = lead_classes(rule.lead, rule.cap, any(self.stage.columns))
                return max(double, *(ones * single + twos * double for ones, twos in mixes)), 0
            case CappedCount() | CarryCount():
                turns = vote_turns(rule)
            case _:
                turns = range(1, len(self.classes) + 1)
        times = [*filter(None, turns)] or [1]
        widths = self.widths(times)
        return max(widths), times[widths.index(max(widths))]


class WidthFormula:
    """A program's least widths, by the formula in docs/memory.md. Each stage must be one block."""

    def __init__(self, program: Program) -> None:
        stages = with_tables(program).stages
        by_block: dict[int, list[Classes]] = {}
        resting, listing = [], TableClasses()
        for blocks in program.groups:
            tables = [stages[index] for index in blocks if _is_listed(stages[index])]
            by_block |= zip(blocks, listing.of(tables) if tables else (), strict=False)
            for index, resumes in zip(blocks, [*blocks[1:], len(stages)], strict=True):
                if index + 1 < resumes:
                    classes = by_block[index][-1] if tables else {_verdicts(stages[index]): 1}
                    resting.append(Resting(range(index + 1, resumes), classes))
        self.is_least = listing.is_least
        asked = [
            list({POINT, _verdicts(stage)}.union(*by_block.get(index, ())))
            for index, stage in enumerate(stages)
        ]
        self._blocks = [
            _Block(stages[at], by_block.get(at, ()), dict(zip(asked[at], sizes, strict=True)))
            for at, sizes in enumerate(count_states(resting, asked))
        ]

    def peak(self) -> tuple[int, int]:
        """The largest width, and the clock when it first occurs."""
        most, time = 1, 0
        for block in self._blocks:
            width, seen = block.peak()
            if width > most:
                most, time = width, block.stage.start + seen
        return most, time

    def terminal(self) -> int:
        last = self._blocks[-1]
        return last.widths([last.stage.rule.span])[0]

    def widths(self) -> list[int]:
        widths = [1]
        for block in progress(self._blocks, "widths"):
            widths += block.widths(range(1, block.stage.rule.span + 1))
        return widths


def _is_listed(stage: Stage) -> bool:
    return isinstance(stage.rule, GroupTable | Accumulator)


def _verdicts(stage: Stage) -> Offsets:
    """What an independent block can leave in the kept bits."""
    return POINT if _is_listed(stage) else frozenset({0, *stage.columns})
