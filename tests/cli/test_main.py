import json

import pytest
from experiments import example

from tallygate.cli.main import main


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
