"""The design, the samplers and the ground truth, against closed forms and a separate sampler."""

import numpy as np
import pytest
from sweeps import seeds

from tallygate.model.errors import InputError, LimitError
from tallygate.model.moments import Method, compare, design, estimate, ground_truth, random_network
from tallygate.model.moments import truth as truth_module
from tallygate.model.moments.strassen import StrassenProduct


def brute_force(weights, samples=60_000):
    h = np.random.default_rng(99).standard_normal((samples, weights.shape[1]))
    for layer in weights:
        h = np.maximum(h @ layer, 0)
    return h.mean(0), h.std(0) / np.sqrt(samples)


@pytest.mark.parametrize("dimension", [16, 64, 256, 1024, 4096])
def test_bases_are_mutually_unbiased(dimension):
    signs = design.kerdock_signs(dimension)
    side = design.hadamard(int(dimension**0.5))
    spectra = side @ (signs[3] * signs[4:68]).reshape(-1, *side.shape) @ side
    assert signs.shape == (dimension // 2, dimension)
    np.testing.assert_allclose(np.abs(spectra), 1, atol=1e-4)


@pytest.mark.parametrize("width", [5, 16, 40])
def test_design_gives_the_normal_fourth_moment_exactly(width):
    weights = random_network(width, 1, 0)[0]
    first = design.rotated(weights, 1)
    z = design.basis_images(first, range(design.basis_count(len(first)))).reshape(width, -1)
    fourth = (z**4).mean(1) * design.radius_moment(len(first), 4)
    np.testing.assert_allclose(fourth, 3 * (weights**2).sum(0) ** 2, rtol=1e-4)


@pytest.mark.parametrize("method", ["kerdock", "plain", "monte-carlo"])
def test_one_layer_has_the_half_normal_mean(method):
    weights = random_network(24, 1, 1)
    expected = np.linalg.norm(weights[0], axis=0) / np.sqrt(2 * np.pi)
    tolerance = {"kerdock": 6e-3, "plain": 1e-6, "monte-carlo": 3e-2}[method]
    np.testing.assert_allclose(estimate(weights, method).mean[0], expected, rtol=tolerance)


@pytest.mark.parametrize("seed", seeds(4, 8))
def test_samplers_match_brute_force_on_odd_networks(seed):
    rng = np.random.default_rng(seed)
    width, depth = rng.integers(1, 40), rng.integers(1, 8)
    weights = rng.uniform(-1, 1.1, (depth, width, width)) * rng.lognormal(size=(depth, width, 1))
    expected, error = brute_force(weights)
    allowed = 5 * error + 1e-3 * expected.max()
    for method in ("auto", "kerdock", Method(strassen=2), "monte-carlo"):
        assert np.all(np.abs(estimate(weights, method, seed).mean[-1] - expected) <= 1.5 * allowed)
    assert np.all(np.abs(ground_truth(weights, 30_000).mean[-1] - expected) <= allowed)


def test_default_beats_monte_carlo_and_its_error_bars_hold():
    measured, predicted, baseline, flops = [], [], [], []
    for seed in range(4):
        weights = random_network(64, 12, seed)
        truth = ground_truth(weights, 200_000)
        comparison = compare(weights, Method(samples=16_896), seed)
        assert comparison.agrees
        assert comparison.monte_carlo.flops == pytest.approx(comparison.estimate.flops, rel=1e-3)
        measured.append(comparison.estimate.error_against(truth.mean))
        predicted.append(comparison.estimate.noise)
        baseline.append(comparison.monte_carlo.error_against(truth.mean))
        flops.append(comparison.estimate.flops / (16_896 * 12 * 2 * 64 * 64))
    assert np.mean(measured) < np.mean(baseline) / 2
    assert np.mean(predicted) / 5 < np.mean(measured) < 2 * np.mean(predicted)
    assert max(flops) < 0.95  # Held neurons cost nothing.


def test_a_faint_neuron_with_strong_outgoing_weights_is_kept():
    weights = random_network(16, 4, 2)
    disguised = weights.copy()
    disguised[1, :, :8] /= 4096
    disguised[2, :8, :] *= 4096
    np.testing.assert_allclose(estimate(disguised).mean[-1], estimate(weights).mean[-1], atol=1e-5)


@pytest.mark.parametrize("method", ["kerdock", "blend", "plain", "monte-carlo"])
@pytest.mark.parametrize("factor", [2.0**-20, 2.0**20])
def test_networks_that_leave_float32_scale_exactly(method, factor):
    weights = random_network(8, 8, 3)
    expected = estimate(weights, method).mean[-1] * factor**8
    assert expected.max() > 0
    np.testing.assert_allclose(estimate(weights * factor, method).mean[-1], expected, rtol=1e-5)


@pytest.mark.parametrize("method", ["auto", "kerdock", "blend", "plain", "monte-carlo"])
def test_a_dead_layer_gives_zeros(method):
    weights = random_network(8, 4, 0)
    weights[1] = 0
    np.testing.assert_allclose(estimate(weights, method).mean[1:], 0, atol=1e-7)


def test_limits_are_refused():
    with pytest.raises(LimitError, match="rescale"):
        estimate(random_network(8, 12, 0) * 1e9)
    with pytest.raises(LimitError, match="width"):
        random_network(10**6, 1, 0)


@pytest.mark.parametrize("levels", range(5))
@pytest.mark.parametrize("shape", [(32, 16, 48), (32, 24, 64), (20, 12, 40), (7, 8, 16)])
def test_strassen_matches_the_plain_product(shape, levels):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-9, 9, shape[:2]), rng.integers(-9, 9, shape[1:])
    product = StrassenProduct(32, 64, levels, np)
    np.testing.assert_array_equal(product(a.astype("f4"), b.astype("f4")), a @ b)


def test_truth_knows_its_noise_and_second_moments():
    weights = random_network(48, 1, 4) * 5
    truth = ground_truth(weights, 60_000, products=True)
    norms = np.linalg.norm(weights[0], axis=0)
    assert (
        0.4 < np.mean((truth.mean[0] - norms / np.sqrt(2 * np.pi)) ** 2) / truth.noise.mean() < 2.5
    )
    np.testing.assert_allclose(np.diagonal(truth.products["hh"][0]), norms**2 / 2, rtol=1e-4)


def test_a_stopped_truth_run_resumes(tmp_path, monkeypatch):
    weights = random_network(16, 3, 0)
    whole = ground_truth(weights, 2880)
    one_round, numbers = truth_module._one_round, []

    def stopping_once(weights, scales, bases, number, products):
        numbers.append(number)
        if len(numbers) == 5:
            raise KeyboardInterrupt
        return one_round(weights, scales, bases, number, products)

    monkeypatch.setattr(truth_module, "_one_round", stopping_once)
    monkeypatch.setattr(truth_module, "_SAVE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        ground_truth(weights, 2880, cache=tmp_path)
    resumed = ground_truth(weights, 2880, cache=tmp_path)
    assert numbers == [0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 9]
    np.testing.assert_array_equal(resumed.mean, whole.mean)
    np.testing.assert_array_equal(resumed.noise, whole.noise)

    [saved] = tmp_path.iterdir()
    other = ground_truth(random_network(16, 3, 1), 2880, cache=tmp_path)
    assert not np.allclose(other.mean, whole.mean)
    saved.write_bytes(saved.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        ground_truth(weights, 2880, cache=tmp_path)
