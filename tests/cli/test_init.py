import re
from pathlib import Path

import pytest

from tallygate.cli.main import main
from tallygate.model import Experiment


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
