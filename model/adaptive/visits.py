"""Designing the rounds: what each visit asks of its bit, and in which order the visits come.

Nothing here decides a figure. The risks come from the finished rule's own steps.
"""

import heapq
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from math import ceil, floor, inf, log
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..experiment.noise import Noise
from ..parts.one_bit import Turn
from ..program.ops import ARRAYS
from ..program.rounds import MarginWalk, Round, Rounds

_MAX_WEIGHT, _MAX_MARGIN, _MAX_VISITS = 64, 128, 128
# The rounding of the weights that is accepted, and the share of a bit's loss that counts as none.
_ROUNDING, _SETTLED = 0.1, 1e-24
# What differs by less is equal, so that rounding cannot make two machines choose differently.
_TIE = 1e-6
# Visits whose worth is within this ratio go in the order of their blocks, so that rounds are few.
_ALIKE = 0.7


class Bit(NamedTuple):
    """A hidden bit that one block reads. `price` is that of an observation."""

    noise: Noise
    prior: tuple[Fraction, ...]
    turn: Turn
    price: Fraction

    @property
    def first_guess(self) -> int:
        """The answer before any observation. A held decision says whether to depart from it."""
        return int(self.turn.if_one > self.turn.if_zero)


class _Visit(NamedTuple):
    """`worth` is the loss that it saves for each observation that it takes."""

    worth: float
    walks: tuple[MarginWalk, MarginWalk]


def _weights(law: Floats) -> tuple[Floats, float]:
    """Each level's log-likelihood ratio as a small whole number, or infinite; and their unit."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(np.log(law[1] / law[0]), nan=0, posinf=inf, neginf=-inf)
    finite = np.where(np.isfinite(ratios), ratios, 0)
    for largest in range(1, _MAX_WEIGHT + 1):
        unit = (np.abs(finite).max() or 1) / largest
        errors = np.round(finite / unit) * unit - finite
        if (law @ errors**2 <= _ROUNDING**2 * (law @ finite**2)).all():
            break
    return np.round(ratios / unit), float(unit)


def _walks(weights: Floats, leads: Floats, needs: Floats) -> tuple[MarginWalk, MarginWalk]:
    """By decision and in units of the weights: the lead that it has, and the one that it needs.

    A margin is a lead rounded down. A decision that is certain needs nothing, and never moves.
    """
    starts = [0 if lead == inf else max(floor(lead + _TIE), 0) for lead in leads]
    # Two whole leads meet at a tie. Otherwise no margin is 0 for both decisions.
    gap = int(any(_TIE < lead % 1 < 1 - _TIE for lead in leads if lead < inf))
    margins = [
        0 if lead == inf else max(start + ceil(need - lead - _TIE), 0)
        for start, lead, need in zip(starts, leads, needs, strict=True)
    ]
    most = max(*starts, *margins) + max(margins) + 1
    first, second = (
        MarginWalk(
            tuple(map(int, (sign * weights).clip(-most, most) * (lead < inf))), start, need, gap
        )
        for sign, lead, start, need in zip((-1, 1), leads, starts, margins, strict=True)
    )
    return first, second


def _passage(walks: tuple[MarginWalk, MarginWalk], chances: Floats) -> Floats:
    """By the first decision: the chances that a visit ends with each one, and its mean length."""
    rule = Rounds(1, (Round(0, 0, walks),))
    held, margin, level = np.indices((2, 1 << rule.widths.margin, len(chances)))
    later, flips, leaves = rule.visit(ARRAYS, ARRAYS.number(0), margin, held, level)
    states, count = 2 * margin + held, 2 * held.shape[1]
    moves = np.zeros((count, count + 2))
    np.add.at(moves, (states, np.where(leaves, count, 2 * later) + (held ^ flips)), chances[level])
    ends = np.c_[moves[:, count:], np.ones(count)]
    totals = np.linalg.solve(np.eye(count) - moves[:, :count], ends).astype(float)
    return totals[[2 * walk.start + at for at, walk in enumerate(walks)]]


def _log_odds(right: float, wrong: float) -> float:
    """Even odds stand in for those of a decision that is never held."""
    if not right:
        return 0
    return log(right / wrong) if wrong else inf


def _visits(bit: Bit) -> Iterator[_Visit]:
    """Each asks for about one more observation's evidence than the bit has on average."""
    # Values, like held decisions, are counted from the first guess. A spread acts as its mean.
    order = slice(None, None, -1 if bit.first_guess else 1)
    laws = (share * np.array(own, object) for share, own in bit.noise.likelihoods)
    law = np.array(sum(laws) / bit.noise.scale, float)[order]
    prior, stakes = np.array([bit.prior, bit.turn[:2]], float)[:, order]
    weights, unit = _weights(law)
    step = min(abs(law @ np.nan_to_num(weights, posinf=1, neginf=-1))) * unit
    # Where one error is dearer, the answer that risks it needs more evidence.
    offsets = np.log(stakes / prior)
    held = np.array([[1.0, 1.0], [0.0, 0.0]])  # By held decision and value.
    for _ in range(_MAX_VISITS):
        right, wrong = held.diagonal() * stakes, held[:, ::-1].diagonal() * stakes[::-1]
        if wrong.sum() <= _SETTLED * stakes.min():
            return
        leads = np.array(list(map(_log_odds, right, wrong)))
        is_open = leads < inf
        aim = np.average((leads - offsets)[is_open], weights=(held @ prior)[is_open]) + step
        walks = _walks(weights, leads / unit, (aim + offsets) / unit)
        if max(walk.need for walk in walks) > _MAX_MARGIN:
            return
        passages = np.array([_passage(walks, chances) for chances in law])
        totals = np.einsum("hv,vhe->ev", held, passages)
        held, lengths = totals[:2], totals[2]
        saved = wrong.sum() - held[:, ::-1].diagonal() @ stakes[::-1]
        worth = saved / (lengths @ prior) - float(bit.price)
        yield _Visit(float(f"{worth:.6g}"), walks)


def design_rounds(counts: dict[Bit, int], deadline: int) -> tuple[list[Bit], tuple[Round, ...]]:
    """For so many bits of each kind: the kinds in the order of their blocks, and the rounds.

    The visit that is worth most comes next, until even the shortest visits would fill the deadline.
    """
    visits = {bit: _visits(bit) for bit in counts}
    firsts = {bit: first for bit in counts if (first := next(visits[bit], None))}
    kinds = sorted(firsts, key=lambda bit: -firsts[bit].worth)
    waiting = [(-firsts[bit].worth, at, firsts[bit].walks) for at, bit in enumerate(kinds)]
    sweeps: list[dict[int, tuple[MarginWalk, MarginWalk]]] = []
    filled, top = 0, inf
    while waiting and waiting[0][0] < 0 and filled < deadline:
        cost, kind, walks = heapq.heappop(waiting)
        if -cost < _ALIKE * top or kind in sweeps[-1]:
            sweeps, top = [*sweeps, {}], -cost
        sweeps[-1][kind] = walks
        filled += counts[kinds[kind]]
        if following := next(visits[kinds[kind]], None):
            heapq.heappush(waiting, (-following.worth, kind, following.walks))
    starts = [0, *accumulate(counts[bit] for bit in kinds)]
    return kinds, _joined(
        [
            Round(starts[kind], starts[kind + 1] - 1, sweep[kind])
            for sweep in sweeps
            for kind in sorted(sweep)
        ]
    )


def _joined(rounds: Sequence[Round]) -> tuple[Round, ...]:
    """Neighbours that walk alike are one round."""
    joined = list(rounds[:1])
    for one in rounds[1:]:
        if (joined[-1].last + 1, joined[-1].walks) == (one.first, one.walks):
            joined[-1] = joined[-1]._replace(last=one.last)
        else:
            joined.append(one)
    return tuple(joined)
