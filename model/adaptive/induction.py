"""The best way to read a part within a deadline, by backward induction on whole numbers."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

import numpy as np

from ..errors import LimitError
from ..gf2 import Span
from ..program.diagram import Diagram
from ..progress import progress
from .beliefs import Beliefs

MAX_DIAGRAM_ENTRIES = 1 << 16
_STOP = -1


class ReadingRule(NamedTuple):
    """A diagram over these blocks of a part.

    The part's word starts as `constant`, and the diagram's decision i flips `words[i]` in it.
    """

    blocks: tuple[int, ...]
    rule: Diagram
    words: tuple[int, ...]
    constant: int


class Strategy:
    """The best block to read at each belief, for each number of observations that are left.

    `prices` has the price of one observation in each block. `losses[t]` is the least expected loss
    if the part is read at least once and at most t times, and `losses[0]` is the loss of not
    reading it.
    """

    def __init__(self, beliefs: Beliefs, prices: Sequence[Fraction]) -> None:
        self._beliefs = beliefs
        unit = lcm(beliefs.price_scale, *(price.denominator for price in prices))
        paid = np.array([int(price * unit) for price in prices], object)
        values = stopping = beliefs.losses * (unit // beliefs.price_scale)
        self.losses = [Fraction(values[0], unit * beliefs.totals[0])]
        # By the observations that are left: the block to read at each belief, and at the first.
        self._choices, self._firsts = [np.full(len(values), _STOP, np.int16)], [_STOP]
        for left in progress(range(1, beliefs.depth + 1), "observations"):
            size, growth = beliefs.within[beliefs.depth - left], beliefs.scale**left
            later = values[beliefs.successors[:size]] * beliefs.factors[:size]
            going = np.add.reduceat(later, beliefs.starts, axis=1)
            if paid.any():
                going += beliefs.totals[:size, None] * (paid * growth)
            self._firsts.append(int(going[0].argmin()))
            self.losses.append(Fraction(going[0].min(), unit * beliefs.totals[0] * growth))
            stopping = stopping[:size] * beliefs.scale
            # Stopping comes first, so that it wins a tie.
            options = np.c_[stopping, np.where(beliefs.is_open[:size], going, stopping[:, None])]
            best = options.argmin(axis=1)
            values = options[np.arange(size), best]
            self._choices.append((best - 1).astype(np.int16))

    def _children(self, belief: int, block: int) -> list[int]:
        start = self._beliefs.starts[block]
        levels = self._beliefs.part.reads[block].noise.levels
        return self._beliefs.successors[belief, start : start + levels].tolist()  # type: ignore[no-any-return]

    def _nodes(self, deadline: int) -> list[tuple[int, tuple[int, ...]]]:
        """The distinct nodes, as `reading_rule` takes them."""
        layers = [{0: self._firsts[deadline]}]
        for left in reversed(range(deadline)):
            reading = (one for one in layers[-1].items() if one[1] != _STOP)
            reached = {child for one in reading for child in self._children(*one)}
            layers.append({one: int(self._choices[left][one]) for one in sorted(reached)})
        nodes: dict[tuple[int, tuple[int, ...]], int] = {}
        edges: dict[int, int] = {}
        for layer in reversed(layers):
            later, edges = edges, {}
            for belief, block in layer.items():
                if block == _STOP:
                    edges[belief] = ~self._beliefs.words[belief]
                else:
                    node = block, tuple(later[child] for child in self._children(belief, block))
                    edges[belief] = nodes.setdefault(node, len(nodes))
        return list(nodes)

    def reading(self, deadline: int) -> ReadingRule:
        """The rule that has `losses[deadline]`."""
        return reading_rule(self._nodes(deadline), deadline)


def reading_rule(listed: Sequence[tuple[int, tuple[int, ...]]], deadline: int) -> ReadingRule:
    """From nodes that each stand after all that they lead to, as a block and an edge by level.

    An edge is a node's place in the list, or the complement of a word where the run ends.
    """
    nodes = listed[::-1]
    levels = max(len(edges) for _, edges in nodes)
    if len(nodes) * levels > MAX_DIAGRAM_ENTRIES:
        raise LimitError(f"its diagram has over {MAX_DIAGRAM_ENTRIES:,} entries")
    blocks = sorted({block for block, _ in nodes})
    constant, words = ~min(edge for _, edges in nodes for edge in edges), Span()
    successors, folds = np.zeros((2, len(nodes), levels), np.int64)
    for node, (_, edges) in enumerate(nodes):
        for level, edge in enumerate(edges + edges[-1:] * (levels - len(edges))):
            if edge < 0:
                folds[node, level] = words.add(~edge ^ constant)
            else:
                successors[node, level] = len(nodes) - 1 - edge
    choices = np.searchsorted(blocks, [block for block, _ in nodes])
    rule = Diagram(choices, successors, folds, deadline)
    return ReadingRule(tuple(blocks), rule, tuple(words.basis), constant)
