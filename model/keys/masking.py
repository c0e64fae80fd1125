"""The enrolment experiment, whose controller leaves the unstable cells unanswered."""

from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

from ..errors import InputError
from ..experiment import Experiment
from ..experiment.noise import Noise
from ..fitting.fitter import fit
from ..fitting.inputs import one_bit
from ..gf2 import Bits

# An experiment file holds 100 digits, and a price may need some beside its leading zeros.
_LEAST_PRICE = Fraction(1, 10**90)
_PRICE_DIGITS = range(1, 9)


def fitted_noise(power_ups: Bits) -> Noise:
    """The cells' noise, the same for both values. Cells that fit no lasting value are refused."""
    if (power_ups == power_ups[0]).all():
        raise InputError(
            "no cell ever flips, so these look like reads of one power-up; cut the memory's "
            "supply between two reads, until it has lost its contents"
        )
    result = fit(power_ups, rows="sweeps")
    if not result.consistent:
        raise InputError(
            f"no model fits these power-ups, so no failure rate can be predicted: "
            f"{result.failed[0].cause}. `tallygate fit` gives the details"
        )
    if result.model == "decay":
        raise InputError(
            "cells change their values for good from one power-up to another, so a key would not "
            "last. `tallygate fit` gives the details"
        )
    noise = result.laws[0].noise
    return noise if noise.symmetric else Noise.parse(f"{np.mean(result.rates):.2g}", "noise")


def unsure_price(noise: Noise, reads: int, most_flips: int) -> Fraction | None:
    """A short price at which just the cells with more flips than that are left unanswered.

    It lies between the chances that the majority is wrong with so many flips and with one more.
    None if a file can hold no such number.
    """
    low, high = (_doubt(noise, reads, flips) for flips in (most_flips, most_flips + 1))
    middle = (low + high) / 2
    for digits in _PRICE_DIGITS:
        price = Fraction(Context(digits).divide(Decimal(middle.numerator), middle.denominator))
        if max(low, _LEAST_PRICE) < price < high:
            return price
    return None


def _doubt(noise: Noise, reads: int, flips: int) -> Fraction:
    """The chance that a cell's majority is wrong, if so many of its reads went against it."""

    def chance(wrong: int) -> Fraction:
        return sum(
            (
                share * given_0[1] ** wrong * given_0[0] ** (reads - wrong)
                for share, (given_0, _) in noise.likelihoods
            ),
            Fraction(0),
        )

    return chance(reads - flips) / (chance(flips) + chance(reads - flips))


def enrolment_experiment(noise: Noise, reads: int, cells: int, price: Fraction) -> Experiment:
    each_cell = one_bit(reads, cells, "sram_enrolment")
    schedule = [{"repeats": reads}]
    return each_cell.replace(noise=noise, schedule=schedule, secret=True, loss={"unsure": price})
