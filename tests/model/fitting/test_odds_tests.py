import numpy as np
import pytest
from made_runs import draw, table_of
from odds import Listed, random_table

from tallygate.model import Experiment, ReferenceController, TallygateError, replay
from tallygate.model.fitting import check_noise

LEVELS = {"given_0": [50, 30, 15, 5], "given_1": [5, 15, 30, 50]}
DECAY = {"a": {"one_to_zero": 0.02}}
PRICED = {"observation": 0.001, "miss": 10}
SPREAD = {"rates": [0.01, 0.3], "shares": [9, 1]}


def checked(declared, rows=4000, **truly):
    experiment = Experiment(**declared)
    observations, _ = draw(np.random.default_rng(0), declared | truly, rows)
    ends = None if experiment.length else replay(ReferenceController(experiment), observations).ends
    return check_noise(experiment, observations, ends)


@pytest.mark.parametrize(
    ("declared", "truly", "test"),
    [
        (table_of(LEVELS, 9), {"noise": LEVELS | {"given_0": [44, 30, 18, 8]}}, "rate"),
        (table_of(LEVELS, 9), {"prior": {"a": 0.3}}, "prior"),
        (table_of(LEVELS, 15), {"decay": {"a": {"one_to_zero": 0.05}}}, None),
        (table_of(0.02, 15, decay=DECAY), {"decay": {}}, None),
        (table_of(0.02, 15, decay=DECAY), {"noise": 0.04}, "rate"),
        (table_of(0.04, 15, decay=DECAY), {"noise": SPREAD}, None),
        (table_of(0.1, 9, prior={"a": 1e-4}), {"prior": {"a": 0.01}}, "prior"),
        (table_of(0.1, 30, prior={"a": 0.1}, loss=PRICED), {"noise": 0.14}, "rate"),
        (table_of(0.1, 3, ["a | b", "a & b"], prior={"a": 0.1}), {"noise": 0.15}, "rate"),
        (table_of(0.05, 5, ["a", "a ^ b", "a | b"], decay=DECAY), {"noise": 0.08}, "rate"),
        (table_of(SPREAD, 15, decay=DECAY, channels=4000), {"decay": {}}, None),
        (table_of({"given_0": [3, 1, 0], "given_1": [0, 1, 3]}, 5), {"noise": 0.1}, None),
    ],
)
def test_the_declared_model_passes_and_another_fails(declared, truly, test):
    assert checked(declared)[1:3] == ([], [])
    found = {one.test for one in checked(declared, **truly).findings}
    assert found and test in (None, *found)


@pytest.mark.parametrize("seed", range(30))
def test_runs_of_a_random_controller_raise_no_alarm(seed):
    """Brute force lists each transcript with its chance, wherever the controller stops."""
    table = random_table(seed, 5)
    try:
        controller = ReferenceController(experiment := Experiment(**table))
    except TallygateError:
        table.pop("loss")
        controller = ReferenceController(experiment := Experiment(**table))
    runs = [
        (seen, float(sum(mass.values()))) for seen, _, mass, _ in Listed(table).runs(controller)
    ]
    padded = np.array([[*seen, *[0] * (5 - len(seen))] for seen, _ in runs], np.uint8)
    rows = np.random.default_rng(seed).choice(padded, 20000, p=[chance for _, chance in runs])
    rows = rows[:, : experiment.length]
    assert check_noise(experiment, rows, replay(controller, rows).ends).findings == []


def test_channels_that_keep_their_values_do_not_contradict_the_prior():
    rng, values = np.random.default_rng(0), np.tile([1, 1, 1, 1, 1, 1, 0, 0], 500)
    rows = (values[:, None] ^ (rng.random((4000, 5)) < 0.05)).astype(np.uint8)
    experiment = Experiment(**table_of(0.05, 5, prior={"a": 0.4}, channels=8))
    assert check_noise(experiment, rows).findings == []


def test_a_block_that_cannot_be_tested_says_so():
    (untested,) = checked(table_of(SPREAD, 9, decay=DECAY)).untested
    assert (untested.test, untested.block) == ("all", 0)
