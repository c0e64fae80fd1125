"""The command that a verb names at its end is pasted and run, as a user would."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from experiments import example

from tallygate.cli.main import main
from tallygate.cli.next_step import AFTER_SUCCESS
from tallygate.cli.verbs import VERBS
from tallygate.model import Experiment

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture
def after(capsys):
    def next_command(command, status=0):
        assert main(shlex.split(command.removeprefix("tallygate "))) == status
        out, err = capsys.readouterr()
        assert "Next" not in out
        found = re.search(r"\nNext, .*:\n  (.*)\n\Z", err)
        return found and found[1]

    return next_command


def test_the_steps_lead_from_init_to_a_proof(after):
    command, verbs = "init './-it'\\''s $mine.toml'", []
    for _ in range(4):
        command = after(command)
        verbs.append(command.split()[1])
    assert verbs == ["check", "risk", "verilog", "prove"]
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"], text=True)
    assert words.splitlines() == ["tallygate", "prove", "./-it's $mine.toml"]


def test_the_flags_of_the_experiment_and_the_core_are_carried(after):
    flags = "-n 1 --noise 1/10 --channels 4 --bus axis --restart --lanes 2 -o 'my cores'"
    assert after(f"vhdl {flags}") == f"tallygate prove {flags} --language vhdl"
    assert after("risk -r 5 --interface prediction --push") == (
        "tallygate verilog -r 5 --interface prediction"
    )


def test_a_plan_is_saved_under_a_free_name_and_then_built(after):
    Path("planned.toml").write_text("mine")
    assert after(after("plan --budget 30")) == "tallygate verilog planned2.toml"
    assert Path("planned.toml").read_text() == "mine"
    assert Experiment.load("planned2.toml").length <= 30


def test_every_verb_of_a_job_has_a_next_step():
    assert set(VERBS) - set(AFTER_SUCCESS) == {"moments"}


def test_a_failure_names_only_its_mend(after):
    chain = example("xor_chain")
    chain.replace(schedule=chain.schedule[1:]).save("open.toml")
    assert after(after(after("check open.toml", status=1))).startswith("tallygate risk build/")
    assert after("risk open.toml", status=2) is None


def test_json_and_the_piped_warnings_of_run_stay_alone(after):
    assert after("risk --json") is None
    Path("capture.txt").write_text("110001011111000101010100\n")
    assert after("run --capture capture.txt") is None


@pytest.mark.parametrize(
    ("verb", "refused"),
    [
        ("memory --channels 1000000", "verilog --channels 1000000"),
        ("rom --channels 2", "verilog --channels 2 --core rom"),
        ("check -n 999999 --noise 1e-99", "risk -n 999999 --noise 1e-99"),
    ],
)
def test_a_command_that_would_refuse_is_not_named(verb, refused, after):
    assert after(verb) is None
    after(refused, status=2)


def test_a_module_that_would_have_the_name_of_a_port_gets_another(after):
    after("init diagnosis.toml")
    assert "--name diagnosis_core" in after(after("risk diagnosis.toml"))
