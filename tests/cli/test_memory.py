"""`tallygate memory`, as a user runs it."""

from functools import partial

import pytest
from command_line import run_verb
from experiments import EXAMPLES
from parity_experiments import each, parity_experiment

from tallygate.cli import memory as verb
from tallygate.cli.memory_report import states_text, width_plot
from tallygate.model import ReferenceController
from tallygate.model.widths import memory


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return partial(run_verb, capsys, "memory")


def test_the_papers_json(run):
    status, report = run("--json", "--refine")
    keys = ("peak_states", "terminal_states", "state_bits", "clock_bits", "refinement_agrees")
    assert (status, [report[key] for key in keys]) == (0, [384, 256, 9, 5, True])
    assert report["widths"] == [1] + [one << block for block in range(8) for one in (2, 3, 2)]
    assert run("--json", "--interface", "prediction")[1]["peak_states"] == 96


def test_a_refinement_that_disagrees_fails(run, monkeypatch):
    monkeypatch.setattr(verb, "refined_widths", lambda controller: [1])
    assert run("--refine")[0] == 1


def test_the_text_names_a_wider_register_only_where_there_is_one(run):
    assert "data bits" not in run("--widths")[1]
    assert "23\t384" in run("--widths")[1]
    parity_experiment(each(3) * 2, each(3), repeats=[3]).save("twice.toml")
    assert "data bits" in run("twice.toml")[1]
    assert "640 state bits in all" in run(EXAMPLES / "sram_puf.toml")[1]


def test_a_lead_has_states_and_bits_but_no_widths(run):
    path = EXAMPLES / "early_stopping.toml"
    _, report = run(path, "--json")
    assert (report["widths"], report["peak_states"], report["state_bits"]) == (None, 384, 9)
    assert "no widths by time" in run(path)[1]
    assert run(path, "--plot", "widths.svg")[0] == 2


def test_a_certificate_holds_for_its_own_experiment_only(run):
    assert run("--certificate", "my proof.json")[0] == 0
    status, report = run("--check-certificate", "my proof.json", "--json")
    assert (status, report["certificate"]["states"]) == (0, 384)
    status, text = run("--check-certificate", "my proof.json", "-n", 5)
    assert (status, "FAILS" in text) == (1, True)


def test_the_plot(run, tmp_path):
    assert run("--plot", "widths.svg")[0] == 0
    assert "<svg" in (tmp_path / "widths.svg").read_text()
    axes = width_plot(memory(parity_experiment(each(1100), each(1100))))
    assert list(axes.lines[0].get_ydata()) == list(range(1101))


def test_huge_counts_stay_readable():
    texts = [states_text(one) for one in (384, 1 << 128, 3 << 127, 3**100)]
    assert texts == ["384", "2^128", "3 x 2^127", "about 2^158.50"]


def test_a_refinement_past_the_limits_is_refused_before_any_state_is_listed(run, monkeypatch):
    monkeypatch.delattr(ReferenceController, "step_many")
    status, text = run("-n", 3000, "--refine")
    assert status == 2
    assert "too many states to list" in text


def test_a_certificate_is_never_written_over_an_experiment(run, tmp_path):
    (tmp_path / "mine.toml").write_text("# mine")
    assert run("--certificate", "mine.toml")[0] == 2
    assert (tmp_path / "mine.toml").read_text() == "# mine"
