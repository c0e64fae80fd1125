import random
from fractions import Fraction

import pytest

from tallygate.model.notation import at_least_text, at_most_text, number_text, rate_text


@pytest.mark.parametrize(
    ("rate", "text"),
    [
        (Fraction(1, 5), "0.2"),
        (0.045, "0.045"),
        (0.001, "0.001"),
        (0.00099999, "0.001"),
        (0.000441, "4.41e-4"),
        (1e-6, "1e-6"),
        (Fraction(2, 3), "0.6667"),
        (Fraction(25, 10**40001), "2.5e-40000"),
        (0.999962, "0.99996"),
        (1 - Fraction(1, 10**900), "nearly 1"),
        (0, "0"),
        (1, "1"),
    ],
)
def test_a_rate_of_any_size(rate, text):
    assert rate_text(rate) == text


def test_a_bound_stays_true_and_close():
    chance = random.Random(0)
    for _ in range(500):
        size, digits = chance.choice([3, 8, 400]), chance.randint(1, 9)
        rate = Fraction(chance.randint(1, 10**size), 10**size + chance.randint(1, 99))
        rate /= 10 ** chance.choice([0, 0, 2, 700])
        low, high = (Fraction(text(rate, digits)) for text in (at_least_text, at_most_text))
        assert 0 < low <= rate <= high < 1
        assert high - low <= rate * Fraction(10) ** (1 - digits)


@pytest.mark.parametrize("bound", [0.1, Fraction(1, 10), Fraction(1, 10**2000)])
def test_a_round_bound_is_not_moved(bound):
    assert at_least_text(bound) == at_most_text(bound) == rate_text(bound)


def test_a_count_keeps_its_digits_before_the_point():
    assert [number_text(one, 2) for one in (12345.6, 400, 1e20)] == ["12346", "400", "1e20"]
