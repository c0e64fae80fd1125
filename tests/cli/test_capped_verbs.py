"""The verbs on an experiment with `state_bits`, and `memory --curve`."""

from fractions import Fraction
from functools import partial

import pytest
from brute_force import majority_error
from command_line import run_verb
from odds import one_bit

from tallygate.model import risk
from tallygate.model.capped.compiler import search_program


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    one_bit("1/5", 7, state_bits=1).save("capped.toml")
    return partial(run_verb, capsys)


def test_the_curve_runs_from_two_states_to_the_majority(run, tmp_path):
    status, report = run("memory", "capped.toml", "--curve", "--json", "--plot", "curve.svg")
    curve = report["curve"]
    losses = [Fraction(point["expected_loss"]["exact"]) for point in curve]
    assert status == 0 and [point["states"] for point in curve] == [2, 3, 4, 5]
    assert losses[0] > losses[1] > losses[2] > losses[3] == majority_error(7)
    assert losses[0] == risk(one_bit("1/5", 7, state_bits=1)).expected_loss.exact
    assert all(point["optimal"] for point in curve)
    assert (tmp_path / "curve.svg").stat().st_size
    assert "optimal" in run("memory", "capped.toml", "--curve")[1]


def test_the_curve_refuses_what_does_not_go_with_it(run):
    assert "give them apart" in run("memory", "capped.toml", "--curve", "--refine")[1]
    assert "must end in" in run("memory", "--curve", "--plot", "curve.txt")[1]
    one_bit("1/5", 7, deadline=3).save("deadline.toml")
    assert "fixed order" in run("memory", "deadline.toml", "--curve")[1]


def test_each_verb_speaks_of_the_capped_controller(run, tmp_path):
    assert "within state_bits = 1 has a lower" in run("risk", "capped.toml")[1]
    status, report = run("memory", "capped.toml", "--refine", "--json")
    assert (status, report["peak_states"], report["data_bits"]) == (0, 2, 1)
    assert run("check", "capped.toml")[0] == run("verilog", "capped.toml")[0] == 0
    assert "need not be the Bayes ones" in next(tmp_path.rglob("lone.v")).read_text()
    status, text = run("plan", "capped.toml", "--target", "0.01")
    assert status and "state_bits" in text


def test_a_deadline_must_fit_as_it_is(run):
    one_bit("1/5", 9, deadline=9, state_bits=1).save("both.toml")
    status, text = run("risk", "both.toml")
    assert status and "needs a fixed order of probes" in text
    one_bit("1/5", 9, deadline=9, state_bits=9).save("both.toml")
    assert run("risk", "both.toml")[0] == 0


def test_the_curve_never_rises_and_says_where_a_cap_gives_less(run, monkeypatch):
    def poor_at_four(experiment, states):
        return search_program(experiment, 2 if states == 4 else states)

    monkeypatch.setattr("tallygate.model.widths.curve.search_program", poor_at_four)
    two, three, four, five = run("memory", "capped.toml", "--curve", "--json")[1]["curve"]
    assert four["expected_loss"] == three["expected_loss"] and not four["optimal"]
    assert four["cap_loss"] == two["cap_loss"] == two["expected_loss"] != four["expected_loss"]
    assert three["cap_loss"] is None and five["cap_loss"] == five["expected_loss"]
    text = run("memory", "capped.toml", "--curve")[1]
    assert text.count("gives an expected loss") == 1 and "state_bits = 2 gives" in text
