"""`any_channel`: with an outer code, and where its fraction is too long."""

import random
from fractions import Fraction
from math import comb, expm1, log1p, log10

import pytest
from brute_force import majority_error, more_than
from experiments import example
from gmpy2 import mpq

from tallygate.model import risk
from tallygate.model.errors import InputError
from tallygate.model.risks.channels import in_any_channel, rounded_in_any_channel

CELLS = example("sram_puf").replace(noise="15%")


def test_both_forms_match_the_binomial_sum():
    rng = random.Random(0)
    for _ in range(200):
        channels = rng.randint(1, 60)
        tolerate = rng.randrange(channels)
        each = rng.choice([mpq(rng.randint(0, 12), 12), mpq(3, 10**40), 1 - mpq(1, 10**90)])
        expected = more_than(tolerate, channels, each)
        assert in_any_channel(each, channels, tolerate) == expected
        rounded = rounded_in_any_channel(each, channels, tolerate)
        assert expected * (1 - mpq(1, 2**99)) <= rounded <= expected


def test_tolerate_applies_to_the_mean_and_the_worst():
    risks = risk(example("qubit").replace(channels=9), tolerate=2)
    assert risks.any_channel.exact == more_than(2, 9, risks.any_diagnosis.exact)
    assert risks.any_channel.worst == more_than(2, 9, risks.any_diagnosis.worst)


def test_a_fraction_that_is_too_long_is_rounded():
    risks = risk(CELLS.replace(channels=1 << 20))
    each, loss = float(majority_error(47, Fraction("0.15"))), risks.any_channel
    assert loss.value == pytest.approx(-expm1(2**20 * log1p(-each)), rel=1e-12)
    assert loss.exact is loss.worst is None
    assert "as a fraction it takes" in risks.reasons["any_channel"]


def test_a_rounded_risk_keeps_its_logarithm_past_underflow():
    loss = risk(CELLS.replace(channels=1 << 20), tolerate=999).any_channel
    each = float(majority_error(47, Fraction("0.15")))
    first_term = log10(comb(1 << 20, 1000)) + 1000 * log10(each) + (2**20 - 1000) * log10(1 - each)
    assert (loss.value, loss.log10) == (0, pytest.approx(first_term, abs=1e-4))


def test_a_risk_too_small_to_hold_is_not_called_zero():
    risks = risk(CELLS.replace(channels=1 << 20, noise="1e-90"), tolerate=500_000)
    assert risks.any_channel is None and "above 0" in risks.reasons["any_channel"]


@pytest.mark.parametrize("tolerate", [-1, 128, 1.5, True, "2"])
def test_a_bad_tolerate_is_refused(tolerate):
    with pytest.raises(InputError, match="`tolerate`"):
        risk(CELLS, tolerate=tolerate)
