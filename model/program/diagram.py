"""A rule that chooses its probes by walking down a decision diagram."""

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from ..arrays import Integers
from .ops import Ops, W
from .rule import Rule, Step, WayOut


@final
@dataclass(frozen=True, eq=False)
class Diagram(Rule):
    """The state is a node, and `choices[node]` is the block that it reads.

    `successors[node, observation]` is a later node, or 0 where the stage ends with the decisions
    `folds[node, observation]`. No path is longer than `longest`, so the rule needs no clock.
    """

    choices: Integers
    successors: Integers
    folds: Integers
    longest: int
    span = 1
    ends_early = True

    @property
    def levels(self) -> int:  # type: ignore[override]
        return int(self.successors.shape[1])

    @property
    def states(self) -> int:
        return len(self.choices)

    @property
    def shortest(self) -> int:
        length, nodes = 1, {0}
        while 0 not in (nodes := set(self.successors[list(nodes)].ravel().tolist())):
            length += 1
        return length

    @cached_property
    def _ends(self) -> Integers:
        return np.where(self.successors == 0, 1, 0)

    def length_in_words(self) -> str:
        return f"at most {self.longest}"

    def probe(self, ops: Ops[W], state: W, seen: W) -> W:
        return ops.lookup(self.choices, state)

    def step(self, ops: Ops[W], state: W, seen: W, observation: W) -> Step[W]:
        following = ops.lookup(self.successors, state, observation)
        # A table of its own makes a smaller and faster core than a comparison of `following`.
        ends = ops.lookup(self._ends, state, observation)
        return Step(following, ops.lookup(self.folds, state, observation), ends)

    def invariant(self, ops: Ops[W], state: W, seen: W) -> W:
        return ops.less(state, self.states)

    def way_out(self, ops: Ops[W], state: W, seen: W) -> WayOut[W]:
        """Every observation leads to a later node."""
        return WayOut(ops.number(1), state)
