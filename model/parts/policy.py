"""For a given running sum: where to cut it for each turn, and where to go on reading."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..deadline import check_time
from ..program.accumulator import Zone
from .evidence import Evidence
from .one_bit import Turn

# What differs by less is a tie, so that rounding cannot make two machines choose differently.
_TIE = 1e-9
# The share that runs which a policy has stopped still have in the next round's view of a sum.
_ECHO = 1e-9


class Policy(NamedTuple):
    """How to act on a running sum, and the expected `loss` of acting so.

    A turn is passed from the total `cuts[turn, seen]` up. The block goes on where `goes[seen,
    total]` is true.
    """

    cuts: Integers
    goes: NDArray[np.bool_]
    loss: float

    def zones(self, lane: int, span: int) -> list[Zone]:
        """`goes` as ranges of totals. A range that is empty lies at a cut, which saves logic."""
        edges = [
            np.flatnonzero(np.diff(row, prepend=False, append=False)) for row in self.goes[:span]
        ]
        bounds = np.tile(self.cuts[-1, :span], (max(map(len, edges)), 1))
        for seen, own in enumerate(edges):
            bounds[: len(own), seen] = own
        return [
            Zone(lane, lows, highs) for lows, highs in zip(bounds[::2], bounds[1::2], strict=True)
        ]


class Lane:
    """A sum that starts at `first`, gains `weights[level]`, and is then mapped by `carried`.

    A mass has an axis for the bit's first value, its present value or drawn rate, and the total.
    """

    def __init__(
        self, evidence: Evidence, weights: Integers, carried: Integers, first: int
    ) -> None:
        self._evidence, self._carried, self._first = evidence, carried, first
        self._sums = len(carried) - int(weights.max())
        shares = np.array([share for share, _ in evidence.laws])
        by_value = np.array(
            [[np.bincount(weights, law[value]) for _, law in evidence.laws] for value in (0, 1)]
        )
        if evidence.decays:
            rises, falls = evidence.changes
            moves = np.array([[1 - rises, rises], [falls, 1 - falls]])
            self._moves = np.kron(moves, np.eye(len(shares)))
            self._gains = np.stack([by_value.reshape(2 * len(shares), -1)] * 2)
            self._start = np.kron(np.eye(2), shares)
        else:
            self._moves = np.eye(len(shares))
            self._gains = by_value
            self._start = np.stack([shares] * 2)

    def _masses(self, span: int, goes: NDArray[np.bool_] | None) -> Iterator[Floats]:
        """The mass at each total, after each observation in turn."""
        states = list(np.ndindex(self._start.shape))
        held = np.zeros((*self._start.shape, self._sums))
        held[..., self._first] = self._start
        for seen in range(span):
            check_time()
            mass = np.empty((*self._start.shape, len(self._carried)))
            for state in states:
                mass[state] = np.convolve(held[state], self._gains[state])
            yield mass
            going = mass if goes is None else mass * goes[seen]
            going = self._moves.T @ going if self._evidence.decays else going
            for state in states:
                held[state] = np.bincount(self._carried, going[state], self._sums)

    def _forward(self, span: int, goes: NDArray[np.bool_] | None) -> Floats:
        """By `seen`, the mass at each total."""
        row = np.dtype((float, (*self._start.shape, len(self._carried))))
        return np.fromiter(self._masses(span, goes), row, span)

    def policy(
        self,
        turns: Sequence[Turn],
        span: int,
        *,
        cut: int | None = None,
        is_sufficient: bool = False,
    ) -> Policy:
        """`cut` fixes the cut of a lone turn. If the sum `is_sufficient`, the policy is the best.

        Otherwise what a total means depends on which runs have stopped, so it takes a few rounds.
        """
        if self._evidence.price is None and not self._evidence.lead:
            return self._without_stopping(turns, span, cut)
        free = self._forward(span, None)
        policy = self._backward(turns, free, cut, is_sufficient)
        for _ in range(0 if is_sufficient else 2):
            masses = self._forward(span, policy.goes) + _ECHO * free
            policy = self._backward(turns, masses, cut, is_sufficient)
        return policy

    def _without_stopping(self, turns: Sequence[Turn], span: int, cut: int | None) -> Policy:
        """Only the last mass matters then, so no earlier one is kept."""
        (mass,) = deque(self._masses(span, None), maxlen=1)
        cuts = _cuts(mass[None], turns, cut)
        losses = _answering(turns, cuts[:, 0], mass.shape[-1])
        return Policy(cuts, np.zeros((0, 0), bool), float((mass.sum(axis=1) * losses).sum()))

    def _backward(
        self, turns: Sequence[Turn], masses: Floats, cut: int | None, is_sufficient: bool
    ) -> Policy:
        evidence, (span, *_, size) = self._evidence, masses.shape
        cuts = _cuts(masses, turns, cut)
        paid = ((evidence.price or 0) * evidence.prior)[:, None, None]
        goes, ahead = np.zeros((span, size), bool), np.zeros((*self._start.shape, self._sums))
        for seen in reversed(range(span)):
            check_time()
            values = np.broadcast_to(
                _answering(turns, cuts[:, seen], size)[:, None], masses.shape[1:]
            )
            if seen + 1 < span:
                going = ahead[..., self._carried]
                going = paid + (self._moves @ going if evidence.decays else going)
                now, later = ((masses[seen] * one).sum(axis=(0, 1)) for one in (values, going))
                wanted = (
                    later < now * (1 - _TIE) if evidence.price is not None else np.ones(size, bool)
                )
                if evidence.lead:
                    wanted &= np.abs(2 * np.arange(size) - seen - 1) < evidence.lead
                is_reached = masses[seen].any(axis=(0, 1))
                goes[seen] = _tidied(wanted, is_reached, None if is_sufficient else cuts[:, seen])
                values = np.where(goes[seen], going, values)
            for state in np.ndindex(self._start.shape):
                ahead[state] = np.correlate(values[state], self._gains[state])
        return Policy(cuts, goes, float((self._start * ahead[..., self._first]).sum() + paid.sum()))

    def longest_run(self, goes: NDArray[np.bool_]) -> int:
        return int(self._forward(len(goes), goes).any(axis=(1, 2, 3)).sum())


def _answering(turns: Sequence[Turn], cuts: Integers, size: int) -> Floats:
    """The loss of answering, by first value and total."""
    passed = np.arange(size) >= cuts[:, None]
    prices = np.array([turn[:2] for turn in turns], float)
    return np.stack([prices[:, 0] @ passed, prices[:, 1] @ ~passed])


def _cuts(masses: Floats, turns: Sequence[Turn], fixed: int | None) -> Integers:
    """By turn and `seen`, the fixed cut, or else the highest of the cuts that lose least."""
    if fixed is not None:
        return np.full((1, len(masses)), fixed)
    by_first = masses.sum(axis=2)
    zeros_above = np.pad(by_first[:, 0, ::-1].cumsum(axis=1)[:, ::-1], [(0, 0), (0, 1)])
    ones_below = np.pad(by_first[:, 1].cumsum(axis=1), [(0, 0), (1, 0)])
    cuts = []
    for turn in turns:
        losses = float(turn.if_zero) * zeros_above + float(turn.if_one) * ones_below
        is_best = losses <= losses.min(axis=1, keepdims=True) * (1 + _TIE)
        cuts.append(losses.shape[1] - 1 - is_best[:, ::-1].argmax(axis=1))
    return np.maximum.accumulate(cuts)


def _tidied(
    wanted: NDArray[np.bool_], is_reached: NDArray[np.bool_], cuts: Integers | None
) -> NDArray[np.bool_]:
    """As few unbroken runs of totals as may be. With `cuts`, only those runs that touch one."""
    reached, goes = np.flatnonzero(is_reached), np.zeros(len(wanted), bool)
    edges = np.flatnonzero(np.diff(wanted[reached], prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        if cuts is None or any(start <= place <= stop for place in reached.searchsorted(cuts)):
            goes[reached[start] : reached[stop - 1] + 1] = True
    return goes
