import re
import shlex
from pathlib import Path

import pytest

from tallygate.cli.init import STARTERS
from tallygate.cli.main import main
from tallygate.model import Experiment

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize(
    ("words", "path", "name"),
    [
        ([], "experiment.toml", "experiment"),
        (["new/sensor.toml"], "new/sensor.toml", "sensor"),
        (["my design.toml", "-o", "out"], "out/my design.toml", "starter"),
        (["module.toml"], "module.toml", "starter"),
    ],
)
def test_the_module_is_named_after_the_file_if_it_can_be(words, path, name):
    assert main(["init", *words]) == 0
    assert Experiment.load(path).name == name


def test_it_never_overwrites(capsys):
    Path("experiment.toml").write_text("mine")
    Path("link.toml").symlink_to("absent")
    assert main(["init"]) == main(["init", "link.toml"]) == 2
    assert "experiment.toml: exists already" in capsys.readouterr().err
    assert Path("experiment.toml").read_text() == "mine" and not Path("absent").exists()


@pytest.mark.parametrize(
    "command",
    [
        "check {}",
        "rom {}",
        "run {} --capture capture.txt --query 01",
        "risk {}",
        "memory {}",
        "plan {} --budget 21",
        "witness suite {}",
        "verilog {}",
        "sim {}",
    ],
)
def test_the_starter_serves_the_verbs(command):
    main(["init"])
    Path("capture.txt").write_text("11101 00000 01000\n")
    assert main(command.format("experiment.toml").split()) == 0


def test_the_remarks_that_show_keys_can_be_switched_on():
    main(["init"])
    path = Path("experiment.toml")
    path.write_text(re.sub(r'(?m)^# (?=\[|[\w"]+ = )', "", path.read_text()))
    experiment = Experiment.load(path)
    assert (experiment.channels, experiment.secret, experiment.cost["10"]) == (16, True, 4)


@pytest.mark.parametrize("starter", STARTERS)
def test_a_starter_works_with_the_commands_that_it_shows(starter):
    assert main(["init", "my job.toml", "--starter", starter]) == 0
    commands = re.findall(r"(?m)^#   tallygate (.*)", Path("my job.toml").read_text())
    assert len(commands) >= 2
    for command in commands:
        assert main(shlex.split(command)) == 0, command


def test_a_line_break_in_the_name_stays_out_of_the_comments():
    assert main(["init", "a\nsecret = true\n#.toml"]) == 0
    assert not Experiment.load("a\nsecret = true\n#.toml").secret
