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
