"""What some rules decide about a part, and how often: probability pushed through their steps."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpfr, mpq, mpz
from numpy.typing import NDArray

from ..arrays import Integers, number_rows
from ..errors import LimitError
from ..gf2 import combine
from ..program.accumulator import Accumulator
from ..program.kept_counts import as_table
from ..program.rule import Rule
from ..program.rules import GroupTable, Lead
from ..progress import progress
from .part import Part
from .world import Mass, World

MAX_EXACT_WORK, MAX_WORK = 1 << 24, 1 << 31
_MAX_KEPT_DRAWS = 1 << 10
_MAX_ENTRIES = 1 << 24


class Outcomes(NamedTuple):
    """How often a part's rules end with each word.

    A *draw* is one choice of a rate for each probe under a spread, and `shares[draw]` is its
    chance. `chances[case, draw, i]` is the chance of `words[i]`, given the case and the draw.
    Unless `has_draws`, the draws were too many and are averaged into one. `observations` has each
    block's expected length. The numbers are `mpq` if they are exact, and otherwise `mpfr`.
    """

    words: list[int]
    chances: NDArray[Any]
    shares: NDArray[Any]
    observations: list[Any]
    lengths: list[Any]
    has_draws: bool = True

    def by_case(self) -> NDArray[Any]:
        averaged: NDArray[Any] = (self.chances * self.shares[:, None]).sum(axis=1)
        return averaged


def outcomes(
    part: Part,
    rules: Sequence[Rule],
    columns: Sequence[Sequence[int]],
    registers: Sequence[int],
    *,
    is_exact: bool | None = None,
) -> Outcomes:
    """Runs a rule for each of the part's blocks, in every case at once.

    Decision i of rule b flips `columns[b][i]` in the word. Rules that have the same entry in
    `registers` pass their state on to each other. By default the result is exact, unless that would
    take long.
    """
    if any(isinstance(rule, Lead) and not rule.cap for rule in rules):
        raise LimitError("has a lead without a cap; give that block repeats")
    rules, draws = list(map(as_table, rules)), World(part).draws
    has_draws = len(draws) < 2 or prod(draws) * len(part.prior) <= _MAX_KEPT_DRAWS
    world = World(part, keeps_draws=has_draws)
    work = [_steps(rule) * world.width(block) for block, rule in enumerate(rules)]
    bits = sum(
        rule.span * (world.likelihoods(at)[1] * world.decay(at)[1]).bit_length()
        for at, rule in enumerate(rules)
    )
    if sum(work) > MAX_WORK:
        raise LimitError(
            f"takes about {sum(work):,} steps to follow, and the limit is {MAX_WORK:,}; "
            "use fewer repeats"
        )
    if is_exact is None:
        is_exact = sum(work) * (1 + bits // 4096) <= MAX_EXACT_WORK
    run = _Run(
        part, World(part, is_exact=is_exact, keeps_draws=has_draws), max(registers, default=0)
    )
    lengths = [
        run.cross(at, *own) for at, own in enumerate(zip(rules, columns, registers, strict=True))
    ]
    by_word = run.mass.sum(axis=2).reshape(len(run.mass), len(part.prior), -1)
    return Outcomes(
        run.data[:, 0].tolist(),
        run.chances(by_word.transpose(1, 2, 0)),
        run.shares,
        [mean_length(part, own, run.shares) for own in lengths],
        lengths,
        has_draws,
    )


def mean_length(part: Part, lengths: Any, shares: NDArray[Any]) -> Any:
    """Of one block. `lengths` is by case and draw, or one number for all."""
    if not isinstance(lengths, np.ndarray):
        return lengths
    return np.array(list(map(mpq, part.prior))) @ lengths @ shares


def _steps(rule: Rule) -> int:
    """About how many transitions a run can take."""
    if isinstance(rule, GroupTable):
        return sum(table.size for table in rule.successors)
    if isinstance(rule, Accumulator):
        # Lanes move together, so few of their combinations occur.
        states = (rule.top + 1) * (1 + (len(rule.starts) - 1) * (rule.top + 1) // 8)
        return rule.span * states * len(set(rule.weights.tolist()))
    return rule.span * rule.states * rule.levels


class _Run:
    """`mass` has a row for each row of `data`: the word so far, and the state in each register."""

    def __init__(self, part: Part, world: World, last_register: int) -> None:
        self._part, self._world = part, world
        self.mass, self._scale = world.start([mpq(1)] * len(part.prior))
        self.data = np.zeros((1, last_register + 2), np.int64)
        self.shares = np.array(list(map(mpq, world.shares())), object)

    def chances(self, mass: Mass) -> NDArray[Any]:
        scale = mpz(self._scale)
        number = (lambda one: mpq(one, scale)) if mass.dtype == object else mpfr
        converted: NDArray[Any] = np.frompyfunc(number, 1, 1)(mass)
        return converted

    def cross(self, block: int, rule: Rule, columns: Sequence[int], register: int) -> Any:
        """Runs a block, and returns its expected length, by case and draw if it varies."""
        world = self._world
        (likelihoods, scale), (move, move_scale) = world.likelihoods(block), world.decay(block)
        levels, likelihoods = _distinct_levels(rule, likelihoods)
        mass, entry_scale = world.enter(block, self.mass)
        data, ended_data, ended = self.data, self.data[:0], mass[:0]
        reads, scale = 0, scale * move_scale
        self._scale *= entry_scale
        for seen in progress(range(rule.span), "observations"):
            if mass.size * len(levels) > _MAX_ENTRIES:
                raise LimitError(
                    f"has over {_MAX_ENTRIES:,} weights at one time; use fewer repeats"
                )
            reads = (reads + mass.sum(axis=0)) * scale if rule.ends_early else 0
            following = data.repeat(len(levels), axis=0)
            step = rule.step_many(following[:, 1 + register], seen, np.tile(levels, len(data)))
            folds, which = np.unique(step.fold, return_inverse=True)
            following[:, 1 + register] = step.state
            following[:, 0] ^= np.array(
                [combine(columns, fold % (1 << len(columns))) for fold in folds.tolist()]
            )[which]
            weighed = (mass[:, None] * likelihoods).reshape(len(following), *mass.shape[1:])
            self._scale *= scale
            ends = step.ends != 0
            if ends.any():
                new_data, new = _merged(following[ends], weighed[ends])
                ended_data, ended = _merged(
                    np.vstack([ended_data, new_data]), np.vstack([ended * scale, move(new)])
                )
                following, weighed = (one.compress(~ends, axis=0) for one in (following, weighed))
            else:
                ended = ended * scale
            if ends.all():
                break
            data, mass = _merged(following, weighed)
            mass = move(mass)
        self.data, self.mass = ended_data, world.leave(block, ended)
        if not isinstance(reads, np.ndarray):
            return mpq(rule.span)
        by_draw = reads.sum(axis=1).reshape(len(reads), -1)
        by_draw = by_draw if len(self.shares) > 1 else by_draw.sum(axis=1, keepdims=True)
        return self.chances(by_draw)


def _distinct_levels(rule: Rule, likelihoods: Mass) -> tuple[Integers, Mass]:
    """The levels that the rule tells apart, and the likelihoods of each with all that are alike."""
    levels = np.minimum(np.arange(len(likelihoods)), rule.levels - 1)
    kinds = rule.weights[levels] if isinstance(rule, Accumulator) else levels
    firsts, sums = summed_rows(kinds[:, None], likelihoods)
    return levels[firsts], sums


def _merged(data: Integers, mass: Mass) -> tuple[Integers, Mass]:
    """One row for each distinct row of data."""
    firsts, sums = summed_rows(data, mass)
    return data[firsts], sums


def summed_rows(keys: Integers, mass: Mass) -> tuple[Integers, Mass]:
    """For each distinct row of keys: where it first stands, and the mass of all rows like it."""
    numbers, firsts = number_rows(*keys.T)
    order = np.argsort(numbers, kind="stable")
    starts = numbers[order].searchsorted(np.arange(len(firsts)))
    return firsts, np.add.reduceat(mass.take(order, axis=0), starts)
