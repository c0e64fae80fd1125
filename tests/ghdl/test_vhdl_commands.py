"""The commands that run GHDL, and the manual's examples of them."""

import re
from pathlib import Path

import pytest
from command_line import run_verb
from experiments import EXAMPLES
from fusesoc_project import run_fusesoc
from manual import run_examples

QUBIT, CORE = EXAMPLES / "qubit.toml", Path("build", "qubit.vhd")
VERBS = pytest.mark.parametrize("verb", ["prove", "sim"])


@pytest.fixture
def written_core(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert run_verb(capfd, "vhdl", QUBIT)[0] == 0


@VERBS
def test_the_written_core_is_the_one_checked(written_core, capfd, verb):
    wrong = re.sub("  diagnosis <= (.*);", r"  diagnosis <= not (\1);", CORE.read_text())
    CORE.write_bytes(wrong.encode().replace(b"\n", b"\r\n") + b"-- Gepr\xfcft.\r\n")
    status, report = run_verb(capfd, verb, QUBIT, "--language", "vhdl", "--json")
    assert (status, report["vhdl"], report["verilog"]) == (1, str(CORE), None)


@VERBS
@pytest.mark.parametrize(
    ("old", "new"),
    [("begin", "b e g i n"), ("qubit", "other"), ("obs_ready", "ready")],
    ids=["syntax", "entity", "port"],
)
def test_a_file_that_is_not_this_core_is_refused(written_core, capfd, verb, old, new):
    Path("mine.vhd").write_text(CORE.read_text().replace(old, new))
    status, printed = run_verb(capfd, verb, QUBIT, "--vhdl", "mine.vhd")
    assert status == 2 and "mine.vhd: " in printed


def test_waves_show_the_core(written_core, capfd):
    assert run_verb(capfd, "sim", QUBIT, "--language", "vhdl", "--waves")[0] == 0
    waves = Path("build", "qubit.vcd").read_text()
    assert " obs_ready $end" in waves and "stimuli" not in waves


def test_fusesoc_simulates_the_vhdl(tmp_path):
    result = run_fusesoc(tmp_path, "--target", "sim_vhdl")
    assert result.returncode == 0 and "decided '1'" in result.stdout, result.stderr


def test_the_manuals_examples_run(tmp_path):
    """They are marked `shell`, so that the tests that need no GHDL leave them to this one."""
    pages = (page.read_text(encoding="utf-8") for page in EXAMPLES.parent.glob("docs/*.md"))
    found = re.findall(r"^```shell\n(.*?)^```", "".join(pages), re.MULTILINE | re.DOTALL)
    assert found
    run_examples([("sh", code) for code in found], EXAMPLES, tmp_path)
