"""What `fit` returns."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..experiment import Experiment
from ..experiment.noise import Noise
from .findings import Finding
from .law import Interval
from .priors import PriorFit
from .votes import VoteCheck, VoteError

_MODELS = ("uniform", "skewed", "spread", "decay", "levels")


@dataclass(frozen=True)
class BlockFit:
    """The noise of some `blocks`, from `cells` cells that were read `reads` times on average.

    `scores` has each model's log likelihood of held-out reads, less the chosen one's.
    `rarer_value` counts the runs that hold the rarer of the two values.
    """

    blocks: list[int]
    model: str
    noise: Noise
    cells: int
    reads: int
    rarer_value: int
    scores: dict[str, float]
    figures: list[Interval]
    held_out: list[VoteCheck]
    errors: list[VoteError]


@dataclass(frozen=True, eq=False)
class Fit:
    """The fitted experiment, and what the tests of fit say of it.

    `experiment` is None if any test `failed`. The `slight` findings did not prevent it.

    Blocks that show no noise are in none of the `laws`, and keep what they declared. `flips` of
    `reads` observations flipped in each channel or, without channels, in each row. `decay` has
    the fitted rates of each unknown, and `priors` the unknowns whose share of ones is clearly not
    the declared one. `untested` names the tests that did not apply, and `doubts` the blocks whose
    reads contradict a prior that could not be fitted.
    """

    experiment: Experiment | None
    laws: list[BlockFit]
    failed: list[Finding]
    slight: list[Finding]
    flips: Integers
    reads: Integers
    decay: dict[str, dict[str, Fraction]]
    priors: list[PriorFit]
    untested: list[Finding]
    doubts: list[Finding]

    @property
    def consistent(self) -> bool:
        return not self.failed

    @property
    def model(self) -> str:
        """The richest model that any block needed."""
        used = {law.model for law in self.laws}
        return max(used, key=_MODELS.index)

    @property
    def rates(self) -> Floats:
        return self.flips / self.reads

    def stable(self, highest_rate: float = 0) -> NDArray[np.bool]:
        return self.rates <= highest_rate

    def stable_flip_rate(self, highest_rate: float = 0) -> float:
        """How often the stable channels flip in a further read, by Good and Turing's estimate:
        as often as a read did whose channel is stable without it."""
        unforeseen = self.flips[self.flips - 1 <= highest_rate * self.reads].sum()
        return float(unforeseen / max(self.reads[self.stable(highest_rate)].sum(), 1))
