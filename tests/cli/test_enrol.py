from pathlib import Path

import numpy as np
import pytest
from command_line import run_verb

ENROL = ("enrol", "--capture", "first.txt", "--rows", "sweeps", "--bits", 16, "-o", "chip")
REBUILD = ("rebuild", "chip/key.toml", "--capture", "later.txt", "--rows", "sweeps")


@pytest.fixture(autouse=True)
def later(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    power_ups = rng.normal(rng.normal(size=500), 0.1, (20, 500)) > 0
    np.savetxt("first.txt", power_ups[:15], fmt="%d", delimiter="")
    np.savetxt("later.txt", power_ups[15:], fmt="%d", delimiter="")
    return power_ups[15:]


def written():
    return {path.name: path.read_text() for path in Path("chip").iterdir()}


def test_the_key_is_private_and_is_never_replaced_unasked(capsys):
    Path("mine.hex").write_text("0xC0DE\n")
    status, text = run_verb(capsys, *ENROL, "--key", "mine.hex")
    files = written()
    assert status == 0 and "c0de" not in text.lower() and "temperatures" in text
    assert files.keys() == {"enrolment.toml", "key.toml", "helper.mem", "key.hex"}
    assert files["key.hex"] == "c0de\n"

    status, text = run_verb(capsys, *ENROL)
    assert status == 2 and "--force" in text and written() == files
    Path("chip/key.hex").chmod(0o644)
    status, report = run_verb(capsys, *ENROL, "--force", "--json")
    assert status == 0 and written() != files and report["min_entropy"] >= 15
    assert report["failure"] <= 1e-6 and report["failure"] < report["highest_failure"]
    assert Path("chip/key.hex").stat().st_mode & 0o077 == 0


def test_a_refusal_writes_nothing(capsys):
    status, text = run_verb(capsys, *ENROL, "--bits", 128)
    assert status == 2 and "fewer --bits" in text and not Path("chip").exists()
    assert run_verb(capsys, *ENROL, "--raw")[0] == 2


def test_rebuild_names_the_power_ups_that_give_another_key(capsys, later):
    run_verb(capsys, *ENROL)
    status, text = run_verb(capsys, *REBUILD)
    assert status == 0 and "0 of 5 power-ups" in text
    later[[1, 3]] ^= True
    np.savetxt("later.txt", later, fmt="%d", delimiter="")
    status, report = run_verb(capsys, *REBUILD, "--json")
    assert status == 1 and report["wrong"] == [2, 4] and 0.39 < report["flip_rate"] < 0.41
