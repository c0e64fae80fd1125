"""The figures of "Finite Noisy Audits with Learned Baselines", and those of the examples."""

from fractions import Fraction

import pytest
from brute_force import majority_error
from experiments import example

from tallygate.model import ReferenceController, paper_experiment
from tallygate.model.notation import rate_text
from tallygate.model.risks import risk
from tallygate.model.risks.exact import exact_text


@pytest.fixture(params=["closed form", "push"])
def route(request):
    return lambda one: risk(one, ReferenceController(one) if request.param == "push" else None)


def test_the_five_risks_are_the_same_for_all_mechanisms(route):
    risks = route(paper_experiment())
    assert risks.hamming.exact == Fraction("0.104")
    assert risks.vector.exact == Fraction("0.280676864")
    assert [loss.exact for loss in risks.diagnosis] == [Fraction(2912, 15625)] * 2
    assert risks.any_diagnosis.exact == Fraction("0.338002968576")
    assert round(risks.mechanism.exact, 9) == Fraction("0.584602310")
    assert all(loss.worst == loss.exact for loss in risks.losses().values())
    assert risks.observations == 24


@pytest.mark.parametrize(("n", "r"), [(1, 7), (9, 3), (51, 51)])
def test_proposition_2(route, n, r):
    e, a = majority_error(n), majority_error(r)
    p = e + a - 2 * e * a
    assert [loss.exact for loss in route(paper_experiment(n, r)).losses().values()] == [
        (a + 2 * e) / 3,
        1 - (1 - a) * (1 - e) ** 2,
        1 - (1 - p) ** 2,
        1 - (1 - e) ** 6 * (1 - a) ** 2,
        p,
        p,
    ]


def test_audits_cannot_remove_the_baseline_s_error():
    risks, e = risk(paper_experiment(3, 1001)), Fraction(13, 125)
    assert 0 < risks.diagnosis[0].exact - e < 1e-90
    assert 0 < risks.hamming.exact - 2 * e / 3 < 1e-90


def test_two_allocations_of_48_observations(route):
    assert round(route(paper_experiment(3, 15)).hamming.value, 5) == 0.07075
    assert round(route(paper_experiment(5, 9)).hamming.value, 5) == 0.04514


@pytest.mark.parametrize(
    ("policy", "expected"), [("zero", ("0.104", "0.17")), ("guess", ("0.137", "0.137"))]
)
def test_the_unobserved_interaction(route, policy, expected):
    risks = route(example("unobserved").replace(unobserved={"delta": policy}))
    assert [one.hamming.exact for one in risks.unobserved["delta"]] == list(map(Fraction, expected))
    assert (risks.hamming.exact, risks.hamming.worst) == (Fraction("0.137"), Fraction(expected[1]))


def test_guessing_tends_to_one_in_24():
    experiment = example("unobserved").replace(schedule=paper_experiment(501, 501).schedule)
    assert 0 < risk(experiment).hamming.worst - Fraction(1, 24) < 1e-40


def test_early_stopping(route):
    risks = route(example("early_stopping"))
    assert (risks.hamming.exact, risks.observations) == (Fraction(1, 17), Fraction(400, 17))


def test_the_qubit(route):
    (loss,) = route(example("qubit")).diagnosis
    assert rate_text(loss.exact, 4) == "1.079e-5"
    rise = Fraction("0.00146")
    assert loss.worst == 1 - (1 - rise) ** 5 - 5 * rise * (1 - rise) ** 4


def test_the_hamming_code_mends_one_flip(route):
    flip = Fraction(1, 20)
    risks = route(example("hamming"))
    assert risks.mechanism.exact == 1 - (1 - flip) ** 7 - 7 * flip * (1 - flip) ** 6
    assert risks.any_diagnosis == risks.mechanism


def test_a_second_audit_pools_its_counts(route):
    e, a = majority_error(3), majority_error(5)
    assert route(example("second_audit")).diagnosis[0].exact == e + a - 2 * e * a


def test_128_equal_cells_from_47_sweeps(route):
    loss = route(example("sram_puf").replace(noise="15%")).any_channel
    assert loss.exact == loss.worst == 1 - (1 - majority_error(47, Fraction("0.15"))) ** 128
    assert rate_text(loss.exact, 3) == "9.84e-7"


def test_an_xor_of_32_equal_chains():
    bias = 1 - 2 * majority_error(601, Fraction(2, 5))
    assert risk(example("xor_puf").replace(noise="40%")).diagnosis[0].exact == (1 - bias**32) / 2


def test_exact_text_has_no_limit_on_digits():
    assert exact_text(Fraction(3, 10**5000)) == "3/1" + "0" * 5000
