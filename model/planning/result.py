"""What `plan` returns."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ..experiment import Experiment
from ..experiment.schedule import Block

OUT_OF_TIME = "in the time allowed; raise `time_limit` to search further"


class ErrorRates(NamedTuple):
    """One diagnosis's figures. One that is given a true value is None if that never occurs."""

    miss: Fraction | None
    false_alarm: Fraction | None
    unsure: Fraction
    observations_if_0: Fraction | None
    observations_if_1: Fraction | None


class PricedRates(NamedTuple):
    """The worst diagnosis's chance of each error, where a miss has this `price`."""

    price: Fraction
    miss: Fraction
    false_alarm: Fraction


class Interleaving(NamedTuple):
    """The best schedule found in which `depth` probes take turns.

    `probes` has one block for each, in the experiment's order, with all of its observations.
    """

    depth: int
    probes: tuple[Block, ...]
    risk: Fraction
    data_bits: int

    @property
    def reads(self) -> list[int]:
        return [probe.repeats or 0 for probe in self.probes]


@dataclass(frozen=True)
class Plan:
    """The planned experiment and its figures, which hold under the experiment's own noise model.

    `observations` is a mean, for one channel. `optimal` means that no schedule within the
    `restrictions` does better. If that is not proved, there is a `bound`: under a budget no such
    schedule has less risk, and for a target none has fewer observations.

    Where the loss is `any_channel`, `risk` is the chance of more than `tolerate` wrong channels,
    and `channel_risk` the chance that a given channel is wrong. Only such a `risk` can be too long
    to write as a fraction. It is then rounded down by at most a relative 2^-99, and is not `exact`.
    With its own odds, an experiment's figures are rounded wherever `risk` rounds them.

    `doubt` says why a plan is not proved. A plan for `miss` and `false_alarm` has each diagnosis's
    `rates`. Under bursts the figures hold for those, `depth` probes take turns, and `interleavings`
    has the best that was found at each depth.
    """

    experiment: Experiment
    loss: str
    risk: Fraction
    observations: Fraction
    optimal: bool
    bound: Fraction | None
    restrictions: tuple[str, ...] = ()
    tolerate: int = 0
    channel_risk: Fraction | None = None
    exact: bool = True
    doubt: str = OUT_OF_TIME
    rates: tuple[ErrorRates, ...] = ()
    depth: int | None = None
    interleavings: tuple[Interleaving, ...] = ()

    @property
    def repeats(self) -> list[int | None]:
        """Each block's repeats. For a block with a lead this is its cap, or None."""
        return [block.repeats for block in self.experiment.schedule]

    @property
    def leads(self) -> list[int | None]:
        return [block.lead for block in self.experiment.schedule]
