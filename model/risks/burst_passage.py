"""A stretch of a run under bursts: chances as matrices over the hidden states at its two ends."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq, mpz
from numpy.typing import NDArray

from ..experiment.noise import Noise
from ..program.chart import RuleMachine
from ..program.rules import Lead
from ..progress import progress
from .legs import rule_transfer
from .sources import Law, gather
from .true_noise import Bursts, ObservationLaw

Matrix = NDArray[Any]


class PassageCase(NamedTuple):
    """One choice of the true values and drawn rates, which has the chance `share`.

    `ways` maps a mask of wrong decisions to a matrix of weights over `scale`.
    """

    share: Fraction
    scale: int
    ways: Law


class BurstPassage:
    """A *passage*: a stretch of the run, averaged over its cases.

    `ways` maps each mask of wrong decisions to a matrix of weights, by the hidden state before the
    stretch and after it. A weight over `scale` is a chance.
    """

    def __init__(self, cases: Sequence[PassageCase]) -> None:
        shares = lcm(*(case.share.denominator for case in cases))
        self._unit = mpz(lcm(*(case.scale for case in cases)))
        self._cases = [
            (int(share * shares), {wrong: way * (self._unit // own) for wrong, way in ways.items()})
            for share, own, ways in cases
        ]
        self.scale = shares * self._unit
        self.ways = gather(
            (wrong, weight * way) for weight, ways in self._cases for wrong, way in ways.items()
        )

    @cached_property
    def paired(self) -> tuple[Matrix, Matrix]:
        """For two runs in one case, by pairs of hidden states: every way through, and their bias.

        The bias is the weight of the ways on which the runs agree on the XOR of the decisions,
        less that of the others.
        """
        every = bias = np.zeros((4, 4), object)
        for weight, ways in self._cases:
            total = sum(ways.values())
            signed = sum((-1) ** wrong.bit_count() * way for wrong, way in ways.items())
            every = every + weight * np.kron(total, total)
            bias = bias + weight * np.kron(signed, signed)
        return every, bias

    @property
    def paired_scale(self) -> mpz:
        return self.scale * self._unit


@lru_cache(maxsize=1024)
def idle_passage(observations: int, bursts: Bursts) -> BurstPassage:
    """So many observations that decide nothing, and only move the hidden state."""
    moves = np.linalg.matrix_power(np.array(bursts.moves.weights, object) * mpz(1), observations)
    return BurstPassage([PassageCase(Fraction(1), bursts.moves.scale**observations, {0: moves})])


class LeadPassage(BurstPassage):
    """A block that ends early. `lengths` is its mean length, by the hidden state before it."""

    def __init__(self, rule: Lead, noise: Noise, bursts: Bursts) -> None:
        machine, cases = RuleMachine(rule, decisions=1), []
        self.lengths = np.full(2, mpq(0))
        for share, flips in progress(noise.mixture, "drawn rates"):
            way = rule_transfer(machine, np.array([0]), [ObservationLaw.of(flips, bursts)])
            for value in (0, 1):
                ways = {
                    wrong: way.weights[way.data == value ^ wrong, value].sum(axis=0)
                    for wrong in (0, 1)
                }
                cases.append(PassageCase(share / 2, way.scale, ways))
                lengths = way.lengths if isinstance(way.lengths, int) else way.lengths[0, value]
                self.lengths += mpq(share / 2) * lengths
        super().__init__(cases)
