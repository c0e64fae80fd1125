import json
import re

import pytest
from experiments import example

from tallygate.cli.main import main
from tallygate.cli.verbs import VERBS, overview


def test_a_job_past_a_limit_names_the_file_once(tmp_path, capsys):
    path = tmp_path / "long.toml"
    example("qubit").replace(schedule=[{"repeats": 70_001}]).save(path)
    assert main(["rom", str(path), "-o", str(tmp_path)]) == 2
    assert capsys.readouterr().err.count(str(path)) == 1

    path.write_text(path.read_text().replace("70001", "70000000000"))
    assert main(["rom", str(path), "-o", str(tmp_path)]) == 2
    assert capsys.readouterr().err.count(str(path)) == 1


@pytest.mark.parametrize(
    "words", ["init", "check", "risk", "memory", "plan", "witness eca", "witness suite"]
)
def test_a_script_can_give_json_and_a_folder_to_any_verb(words, tmp_path, capsys):
    assert main([*words.split(), "--json", "-o", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(("words", "status"), [(["--help"], 0), (["-h"], 0), ([], 2)])
def test_the_help_lists_each_verb_once_under_its_step(words, status, capsys):
    assert main(words) == status
    text = capsys.readouterr().out
    assert re.findall(r"(?m)^  (?!tallygate)(\w+) ", text) == list(VERBS)
    assert re.search(r"Describe\n  init .*Generate\n  verilog ", text, re.DOTALL)
    assert max(map(len, text.splitlines())) <= 80


def test_the_commands_that_the_help_offers_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"(?m)^  tallygate (.*)", overview())
    assert [main(command.split()) for command in commands] == [0, 0]


def test_a_mistyped_verb_gets_the_nearest(capsys):
    assert main(["rsik"]) == 2
    assert "did you mean risk?" in capsys.readouterr().err
