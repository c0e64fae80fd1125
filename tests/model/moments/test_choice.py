"""The default's choice of method, the blend, and the products that save FLOPs."""

import numpy as np
import pytest

from tallygate.model.errors import InputError, LimitError
from tallygate.model.moments import Method, compare, estimate, ground_truth, random_network
from tallygate.model.moments.sparse import sparse_product


def test_the_default_follows_the_shape_and_the_budget():
    assert Method().chosen(256, 32) == Method("kerdock", 66_048, strassen=4)
    assert Method(budget=272 * 10**9).chosen(256, 32) == Method().chosen(256, 32)
    assert Method(budget=2**41).chosen(1024, 16).name == "blend"
    assert Method(budget=3 * 10**9).chosen(256, 32).name == "plain"
    assert Method(budget=10**9).chosen(256, 32).name == "monte-carlo"
    assert Method().chosen(256, 1).name == "plain"


def test_a_samplers_settings_alone_still_mean_kerdock():
    assert Method(samples=5000).chosen(1024, 16) == Method("kerdock", 5000)
    assert Method(strassen=3).chosen(1024, 16) == Method("kerdock", strassen=3)


@pytest.mark.parametrize("seed", range(30))
def test_the_default_keeps_within_its_budget(seed):
    rng = np.random.default_rng(seed)
    width, depth = int(rng.integers(1, 90)), int(rng.integers(1, 9))
    budget = int(10 ** rng.uniform(1.5, 4) * 2 * depth * width * (width + 8))
    result = estimate(random_network(width, depth, seed), Method(budget=budget))
    assert result.flops <= budget
    assert result.mean.shape == (depth, width)


def test_a_budget_that_buys_nothing_names_the_least_that_does():
    weights = random_network(16, 3, 0)
    two_samples = 2 * 16 * (16 + 3 * 33)
    with pytest.raises(LimitError, match=f"at least {two_samples:,} FLOPs"):
        estimate(weights, Method(budget=two_samples - 1))
    assert estimate(weights, Method(budget=two_samples)).flops == two_samples


@pytest.mark.parametrize(
    "settings", [{"name": "plain"}, {"name": "kerdock"}, {"samples": 100}, {"strassen": 1}]
)
def test_a_budget_is_never_ignored(settings):
    with pytest.raises(InputError, match="`budget`"):
        Method(budget=10**9, **settings)


def test_the_default_trusts_the_chain_only_on_random_weights():
    weights = random_network(96, 3, 0)
    method = Method(budget=10**8)
    assert compare(weights, method).method.name in ("plain", "blend")
    assert compare(weights * 7, method).method.name in ("plain", "blend")
    weights[1] = np.eye(96)
    assert compare(weights, method).method.name == "kerdock"


def test_the_blend_beats_both_of_its_parts():
    errors = []
    for seed in range(4):
        weights = random_network(64, 3, seed)
        truth = ground_truth(weights, 100_000)
        methods = [Method("blend", 1024), Method("kerdock", 1024), "plain"]
        errors.append([estimate(weights, one, seed).error_against(truth.mean) for one in methods])
    blended, *parts = np.mean(errors, axis=0)
    assert blended < 0.8 * min(parts)


def test_the_blend_leaves_a_chain_that_is_wrong():
    # The first layer's two outputs sum to |x|, which is far from normal.
    weights = np.array([[[1, -1], [0, 0]], [[1, 1], [1, 0]]])
    expected = np.array([2, 1]) / np.sqrt(2 * np.pi)
    assert np.abs(estimate(weights, "plain").mean[-1] - expected).max() > 0.02
    np.testing.assert_allclose(estimate(weights, "blend").mean[-1], expected, atol=3e-3)


@pytest.mark.parametrize("rate", [0, 0.02, 0.3, 1])
def test_the_sparse_product_matches_the_plain_one(rate):
    rng = np.random.default_rng(0)
    outgoing = rng.integers(-9, 9, (24, 7)).astype("f4")
    h = (rng.integers(1, 9, (24, 500)) * (rng.random((24, 500)) < rate)).astype("f4")
    np.testing.assert_array_equal(sparse_product(outgoing, h, np), outgoing.T @ h)


@pytest.mark.parametrize(("width", "levels"), [(64, 2), (70, 3), (5, 4)])
def test_saving_flops_leaves_the_means_as_they_were(width, levels, monkeypatch):
    monkeypatch.setattr("tallygate.model.moments.kerdock._HELD_SHARE", 0)
    weights = random_network(width, 12, 3)
    ordinary, thrifty = (estimate(weights, Method("kerdock", 4096, n)) for n in (0, levels))
    np.testing.assert_allclose(thrifty.mean, ordinary.mean, atol=1e-5)
    if width == 64:  # Two levels alone would leave over four fifths, so rare neurons did the rest.
        assert thrifty.flops < 0.8 * ordinary.flops
