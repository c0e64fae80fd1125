"""Files whose layout could change the order of their values without a word."""

import pytest

from tallygate.model.errors import InputError

SHOTS = '[\n "110000",\n "100000"\n]\n'
FROM_THE_RIGHT = [[0, 0, 0, 0, 1, 1], [0, 0, 0, 0, 0, 1]]
UNKNOWNS = ("a", "b2", "b1")


@pytest.mark.parametrize("remark", ["// job 7\n", "# job 7\n\n  # 2 shots\n"])
def test_remarks_may_stand_above_json(load, remark):
    assert load(remark + SHOTS, name="shots.json").observations.tolist() == FROM_THE_RIGHT
    assert load(remark + '{"110000": 1, "100000": 1}').observations.tolist() == FROM_THE_RIGHT


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (SHOTS, "shots.txt"),
        ("['110000',\n '100000']\n", "shots.txt"),
        ("Memory of the job\n" + SHOTS, "shots.json"),
        (SHOTS + "# the end\n", "shots.json"),
    ],
)
def test_a_list_of_strings_that_is_not_plain_json_needs_its_bit_order(load, text, name):
    with pytest.raises(InputError, match="may run either way"):
        load(text, name=name)
    assert load(text, name=name, bit_order="right-to-left").observations.tolist() == FROM_THE_RIGHT


@pytest.mark.parametrize("bit_order", [None, "right-to-left"])
@pytest.mark.parametrize(
    "text", ["a,b2,b1\n1,0,0\n1,1,0\n", "Run;B1;A;B2;note\n1;0;1;0;x\n2;0;1;1;y\n"]
)
def test_true_values_are_matched_by_name(load, saved, text, bit_order):
    capture = load("011\n101\n", 3, bit_order=bit_order)
    assert capture.load_truth(saved(text), UNKNOWNS).tolist() == [[1, 0, 0], [1, 1, 0]]


def test_true_values_out_of_order_need_every_name(load, saved):
    with pytest.raises(InputError, match="'b1' does not name"):
        load("011\n101\n", 3).load_truth(saved("b2,a,c\n0,1,0\n1,1,0\n"), UNKNOWNS)
