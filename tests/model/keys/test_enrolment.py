"""Enrolment on cells whose true flip rates are known."""

from math import comb, erfc
from pathlib import Path
from random import Random

import numpy as np
import pytest

from tallygate.model import UNSURE, ReferenceController, TallygateError, replay, risk
from tallygate.model.keys import HelperData, enrol, load_key, rebuild
from tallygate.model.keys.power_ups import CellCounts
from tallygate.model.keys.rebuilding import rebuilding_experiment
from tallygate.model.keys.reliability import later_flip_rates

SAMPLE = Path(__file__).parents[2] / "samples" / "helper1.mem"


def chip(cells=4096, reads=15, bias=0.0, noise=0.1, seed=0):
    """Power-ups, and each cell's true chance of a 1."""
    rng = np.random.default_rng(seed)
    mismatch = rng.normal(bias, 1, cells)
    chances = np.array([erfc(-one / noise / 2**0.5) / 2 for one in mismatch])
    return (rng.random((reads, cells)) < chances).astype(np.uint8), chances


@pytest.mark.parametrize(
    ("reads", "bias", "noise", "lanes"), [(15, 0, 0.1, 1), (4, -0.5, 0.1, 2), (60, 0.3, 0.3, 4)]
)
def test_later_power_ups_give_the_key(reads, bias, noise, lanes):
    power_ups, _ = chip(8192, reads + 20, bias, noise)
    first, later = power_ups[:reads], power_ups[reads:]
    result = enrol(first, bits=32, lanes=lanes, generator=Random(0))
    helper, used = result.helper, result.helper.used
    assert rebuild(result.rebuilding, helper, later) == [result.key] * 20
    assert result.min_entropy >= 31 and result.failure <= 1e-6 and result.is_debiased
    assert result.failure == pytest.approx(risk(result.rebuilding).any_channel.value)
    assert f"{result.key}" not in repr(result)

    ones = first.sum(axis=0)
    is_unstable = np.minimum(ones, reads - ones) > result.most_flips
    answers = replay(ReferenceController(result.masking), first.T).diagnosis[:, 0]
    assert ((answers == UNSURE) == is_unstable).all() and not is_unstable[used].any()
    assert (used.reshape(-1, lanes) % lanes == range(lanes)).all()
    assert (np.diff(used.reshape(-1, lanes)) == 1).all()


@pytest.mark.parametrize(("most_flips", "balanced"), [(0, False), (0, True), (2, True)])
def test_the_predicted_flip_rate_is_near_the_true_one_and_rather_above(most_flips, balanced):
    power_ups, chances = chip(60_000, bias=1.2, noise=0.15)
    cells = CellCounts.of(power_ups)
    rates, kept = np.where(cells.values, 1 - chances, chances), cells.flips <= most_flips
    by_value = [rates[kept & (cells.values == value)].mean() for value in (0, 1)]
    true = np.mean(by_value) if balanced else rates[kept].mean()
    assert by_value[0] > 3 * by_value[1]
    predicted, highest = later_flip_rates(cells, most_flips, balanced=balanced)
    assert 0.95 * true < predicted < 1.25 * true and predicted < highest < 1.5 * true


def test_the_votes_are_the_fewest_that_meet_the_target():
    result = enrol(chip()[0], min_entropy=64, key=5)
    rate, votes = result.flip_rate, result.helper.votes

    def failure(count):
        wrong = range(count // 2 + 1, count + 1)
        return 128 * sum(comb(count, n) * rate**n * (1 - rate) ** (count - n) for n in wrong)

    assert failure(votes) <= 1e-6 < failure(votes - 2)
    assert result.key == 5 and not result.is_debiased and 64 < result.min_entropy < 127
    assert enrol(chip()[0], votes=11).helper.votes == 11


def test_each_enrolment_draws_a_new_key():
    assert enrol(chip()[0]).key != enrol(chip()[0]).key


def test_cells_of_one_rate_are_not_masked_in_vain():
    rng = np.random.default_rng(0)
    flips = rng.random((80, 1000)) < [[[0.002, 0.02][one] for one in rng.integers(2, size=1000)]]
    result = enrol(flips ^ (rng.random(1000) < 0.5), bits=16)
    assert result.stable > 900


def with_stripes():
    power_ups = chip()[0]
    power_ups[:, ::32] = 0
    return power_ups


def with_a_stray_power_up():
    return np.vstack([chip()[0], chip(reads=1, seed=1)[0]])


@pytest.mark.parametrize(
    ("power_ups", "options", "cause"),
    [
        (lambda: chip(700)[0], {}, "too few cells are stable"),
        (lambda: chip(bias=1.3)[0], {}, r"leave the key [\d.]+ bits"),
        (lambda: chip()[0], {"votes": 3}, "even the steadiest"),
        (with_stripes, {}, "not alike.*by the place"),
        (with_a_stray_power_up, {}, "no model fits"),
        (lambda: chip(reads=1)[0].repeat(9, axis=0), {}, "no cell ever flips"),
        (lambda: chip(reads=2)[0], {}, "at least 3"),
        (lambda: chip()[0].T, {}, "limits are 250"),
        (lambda: [[0, 2]], {}, "matrix of 0 and 1"),
        (list, {"min_entropy": 128}, "less than 128"),
        (list, {"votes": 4}, "odd"),
        (list, {"lanes": 3}, "divides"),
        (list, {"target": 0}, "above 0"),
        (list, {"bits": 8, "key": 256}, "at most 8 bits"),
    ],
)
def test_a_refusal_names_its_cause(power_ups, options, cause):
    with pytest.raises(TallygateError, match=cause):
        enrol(power_ups(), **options)


def test_dependent_cells_get_no_entropy():
    result = enrol(with_stripes(), min_entropy=0)
    assert result.min_entropy == 0 and "by the place" in result.dependence


def test_stored_helper_data_of_format_1_still_give_their_key():
    """Cells 1, 2, 4, 31, 32 and 35 vote. Those at 1, 4 and 32 are bit 0's, with offsets 1, 0, 1."""
    helper, cells = HelperData.load(SAMPLE), np.zeros((2, 36), np.uint8)
    cells[1, [1, 32, 2]] = 1
    experiment = rebuilding_experiment(2, 3, (0.01, 0.02), 100, 10)
    assert rebuild(experiment, helper, cells) == [0b01, 0b10]
    assert helper.to_text() == SAMPLE.read_text()
    with pytest.raises(TallygateError, match="need the first 36"):
        rebuild(experiment, helper, cells[:, :35])
    with pytest.raises(TallygateError, match="for 2 channels"):
        rebuild(experiment.replace(channels=3), helper, cells)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format 1", "format 2", "later tallygate"),
        ("_80000002", "_80000003", "checksum"),
        ("fffffff6_00000001\n", "", "checksum"),
        ("_80000002", "_8000002", "line 4"),
        ("// bits", "// ", "opening comments"),
    ],
)
def test_damaged_helper_data_are_refused(old, new, cause, tmp_path):
    (path := tmp_path / "helper.mem").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(TallygateError, match=cause):
        HelperData.load(path)


def test_files_as_people_save_them_mean_the_same(tmp_path):
    path = tmp_path / "saved"
    path.write_text(SAMPLE.read_text().upper().replace("\n", " \r\n\r\n"), encoding="utf-16")
    assert HelperData.load(path) == HelperData.load(SAMPLE)
    for text in ("0x0AbC\r\n", "0a:bc", "\ufeff0a bc"):
        path.write_text(text, encoding="utf-8")
        assert load_key(path, 16) == 0xABC
    with pytest.raises(TallygateError, match="8 hex digits") as error:
        load_key(path, 32)
    assert "0a bc" not in str(error.value)
