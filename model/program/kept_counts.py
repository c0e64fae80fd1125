"""The rule for a dependent group that keeps its counts, and decides once from all of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from math import prod
from typing import NamedTuple, final

import numpy as np

from ..arrays import Integers, number_rows
from ..errors import LimitError, refusals_about
from ..gf2 import bits_for
from .ops import ARRAYS, Ops, W
from .program import Program
from .rule import Rule, Step
from .rules import GroupTable

MAX_COUNT_BITS = 62
MAX_LISTED_COUNTS = 1 << 24


class Count(NamedTuple):
    """A counter of the observations, out of `length`, which say that one row is 1.

    It *votes* for 1 once it has counted `threshold`. The register holds its *value*, which is the
    count plus `start`. That offset makes the top bit the vote, wherever this needs no further bit.
    The group takes `slack` more observations after this counter's last.
    """

    length: int
    threshold: int
    slack: int

    @property
    def bits(self) -> int:
        return self.length.bit_length()

    @property
    def start(self) -> int:
        centred = (1 << self.bits - 1) - self.threshold
        return centred if 0 <= centred < (1 << self.bits) - self.length else 0

    @property
    def stored_bits(self) -> int:
        """A count of just the group's last observation is never stored."""
        return self.bits if self.length > 1 or self.slack else 0

    def vote(self, ops: Ops[W], value: W) -> W:
        return ops.negate(ops.less(value, self.start + self.threshold))


class CountedBlock(NamedTuple):
    """Which of the group's counts a block adds to.

    Its last observation goes to the count `last`, and the others to `first`. None stands for a
    count that no decision needs. If the block `is_inverted`, its zeros are counted.
    """

    span: int
    is_inverted: bool
    first: int | None
    last: int | None

    def count_at(self, seen: int) -> int | None:
        return self.last if seen == self.span - 1 else self.first


class Verdict(ABC):
    """A group's decisions from its `counts`, which stand in the order in which they finish."""

    counts: tuple[Count, ...]

    @abstractmethod
    def word(self, ops: Ops[W], values: Sequence[W]) -> W:
        """Bit i is decision i. It takes any values that the counts' bits can hold."""

    @abstractmethod
    def wording(self) -> str:
        """How it decides, for the comment in a printed core."""

    def listed(self) -> Integers:
        """The word for every outcome, with an axis for each count."""
        shape = [count.length + 1 for count in self.counts]
        if (size := prod(shape)) > MAX_LISTED_COUNTS:
            raise LimitError(
                f"has a group whose counts can end in {size:,} ways, and the limit for following "
                f"them is {MAX_LISTED_COUNTS:,}; use fewer repeats"
            )
        first, *others = (count.start + np.arange(count.length + 1) for count in self.counts)
        # One slice at a time keeps the intermediate arrays small.
        slices = (self.word(ARRAYS, [np.asarray(one), *np.ix_(*others)]) for one in first)
        return np.stack([np.broadcast_to(words, shape[1:]) for words in slices], dtype=np.int64)


@dataclass(frozen=True, eq=False)
class CountedGroup:
    """The blocks of a group that keeps its counts, and the way in which it decides from them.

    Its state holds the counts' values side by side, each XORed with its start so that it begins as
    0.
    """

    blocks: tuple[CountedBlock, ...]
    verdict: Verdict

    @cached_property
    def offsets(self) -> list[int]:
        """Where each count lies in the state, and then the state's width."""
        return list(accumulate((count.stored_bits for count in self.verdict.counts), initial=0))

    @cached_property
    def rules(self) -> tuple["KeptCounts", ...]:
        return tuple(KeptCounts(self, place) for place in range(len(self.blocks)))

    def values(self, ops: Ops[W], state: W) -> list[W]:
        return [
            ops.xor(ops.bits(state, offset, count.stored_bits), count.start)
            for count, offset in zip(self.verdict.counts, self.offsets, strict=False)
        ]

    @cached_property
    def tables(self) -> tuple[GroupTable, ...]:
        """The same decisions from the fewest states, which the calculators follow far sooner.

        It works backwards. Counts so far are in one class if they lead to the same classes.
        """
        classes, tables = self.verdict.listed(), list[GroupTable]()
        words = np.arange(1 << bits_for(int(classes.max()) + 1)).astype(object)
        for block in reversed(self.blocks):
            successors = []
            for seen in reversed(range(block.span)):
                on_miss = on_hit = classes
                if (axis := block.count_at(seen)) is not None:
                    before = (slice(None),) * axis
                    on_miss, on_hit = classes[*before, :-1], classes[*before, 1:]
                numbers, firsts = number_rows(on_miss.ravel(), on_hit.ravel())
                following = np.stack([on_miss.flat[firsts], on_hit.flat[firsts]], axis=1)
                successors.append(following[:, ::-1] if block.is_inverted else following)
                classes = numbers.reshape(on_miss.shape)
            codes = [np.broadcast_to(0, one.shape) for one in successors]
            if not tables:  # The group's last step gives a word in place of a state.
                codes[0], successors[0] = successors[0], codes[0]
            folds = words[:1] if tables else words
            tables.append(GroupTable(tuple(successors[::-1]), tuple(codes[::-1]), folds))
        return tuple(tables[::-1])


@final
@dataclass(frozen=True)
class KeptCounts(Rule):
    """Block number `place` of its group. It passes the counts on, and the last block decides."""

    group: CountedGroup
    place: int
    ends_early = False

    @property
    def block(self) -> CountedBlock:
        return self.group.blocks[self.place]

    @property
    def decides(self) -> bool:
        return self.place == len(self.group.blocks) - 1

    @property
    def span(self) -> int:  # type: ignore[override]
        return self.block.span

    @property
    def states(self) -> int:
        return 1 << self.group.offsets[-1]

    @property
    def exits(self) -> int:
        """The number of states that it can pass on."""
        return 1 if self.decides else self.states

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        group, block, ends = self.group, self.block, self.is_last(ops, seen)
        values, hit = group.values(ops, state), ops.xor(observation, int(block.is_inverted))
        for index, is_its_turn in ((block.first, ops.negate(ends)), (block.last, ends)):
            if index is not None:
                count = group.verdict.counts[index]
                value = ops.bits(ops.add(values[index], ops.all(hit, is_its_turn)), 0, count.bits)
                change = ops.bits(ops.xor(value, values[index]), 0, count.stored_bits)
                state = ops.xor(state, ops.shifted(change, group.offsets[index]))
                values[index] = value
        if not self.decides:
            return Step(state, ops.number(0), ends)
        word = group.verdict.word(ops, values)
        return Step(ops.select(ends, 0, state), ops.select(ends, word, 0), ends)

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        return ops.less(state, self.states)


def as_table(rule: Rule) -> Rule:
    """For kept counts, the block's rule in the group's least machine. Any other rule as it is."""
    return rule.group.tables[rule.place] if isinstance(rule, KeptCounts) else rule


def with_tables(program: Program) -> Program:
    """The same decisions and layout, with least machines in place of kept counts."""
    with refusals_about("schedule: it"):
        stages = [replace(stage, rule=as_table(stage.rule)) for stage in program.stages]
    return replace(program, stages=tuple(stages))
