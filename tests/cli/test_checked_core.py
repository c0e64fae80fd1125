"""`prove` and `sim` check the written core, and say which text they checked."""

from pathlib import Path

import pytest
from command_line import run_verb
from experiments import example

CORE = Path("build", "qubit.v")
VERBS = pytest.mark.parametrize("verb", ["prove", "sim"])


def save_experiment(**changes):
    example("qubit").replace(schedule=[{"repeats": 3}], **changes).save("qubit.toml")


@pytest.fixture(autouse=True)
def written_core(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    save_experiment(noise="1/10")
    assert run_verb(capfd, "verilog", "qubit.toml")[0] == 0


@VERBS
def test_an_unchanged_core_is_named(capfd, verb):
    status, printed = run_verb(capfd, verb, "qubit.toml")
    assert status == 0 and f"checked: {CORE}, which is the same as a fresh core" in printed


@VERBS
def test_a_stale_core_fails(capfd, verb):
    save_experiment(noise={"zero_to_one": "1/10000", "one_to_zero": "2/5"})
    status, report = run_verb(capfd, verb, "qubit.toml", "--json")
    assert (status, report["verilog"]) == (1, str(CORE))
    assert "differs" in report["checked"]


@VERBS
def test_a_harmless_edit_passes(capfd, verb):
    CORE.write_bytes(CORE.read_bytes().replace(b"\n", b"\r\n") + b"// Gepr\xfcft.\r\n")
    status, printed = run_verb(capfd, verb, "qubit.toml")
    assert status == 0 and f"checked: {CORE}, which differs" in printed


@VERBS
def test_utf_16_is_named_as_the_cause(capfd, verb):
    CORE.write_bytes(CORE.read_text().encode("utf-16"))
    status, printed = run_verb(capfd, verb, "qubit.toml")
    assert status == 2 and "save it as UTF-8" in printed


@VERBS
@pytest.mark.parametrize("garbage", [b"", b"garbage\n", bytes(range(256))], ids=len)
def test_garbage_does_not_pass(capfd, verb, garbage):
    CORE.write_bytes(garbage)
    status, printed = run_verb(capfd, verb, "qubit.toml")
    assert status == 2 and str(CORE) in printed


@VERBS
def test_a_core_made_with_other_flags_is_passed_over_aloud(capfd, verb):
    status, report = run_verb(capfd, verb, "qubit.toml", "--restart", "--json")
    assert (status, report["verilog"]) == (0, None)
    assert report["checked"].startswith(f"a fresh core, not {CORE}")


@VERBS
def test_an_edited_table_is_checked(capfd, verb):
    words = ["qubit.toml", "--core", "rom", "--readmemh"]
    assert run_verb(capfd, "verilog", *words)[0] == 0
    table = Path("build", "qubit_rom_readout.mem")
    table.write_text(table.read_text().replace("1", "0"))
    assert run_verb(capfd, verb, *words)[0] == 1


def test_a_refutation_stands_though_its_files_cannot_be_written(capfd):
    save_experiment(noise={"zero_to_one": "1/10000", "one_to_zero": "2/5"})
    (mine := Path("build", "qubit_counterexample.txt")).write_text("mine")
    status, printed = run_verb(capfd, "prove", "qubit.toml")
    assert status == 1 and "REFUTED" in printed and "no counterexample is saved" in printed
    assert mine.read_text() == "mine"
