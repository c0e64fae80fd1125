"""`vhdl` and `c`, as far as they need no GHDL."""

import re
from pathlib import Path

import pytest
from command_line import run_verb

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize(("verb", "file"), [("vhdl", "Mine.vhd"), ("c", "Mine.h")])
def test_the_command_in_the_header_gives_the_same_file(capsys, verb, file):
    status, report = run_verb(capsys, verb, "-n", 5, "--name", "Mine", "--json")
    assert (status, report["file"]) == (0, str(Path("build", file)))
    text = Path("build", file).read_text()
    words = re.search(r"^\S+   tallygate (.*)", text, re.MULTILINE)[1].split()
    assert run_verb(capsys, *words, "-o", "again")[0] == 0
    assert Path("again", file).read_text() == text


def test_the_entity_and_its_component_have_the_ports_of_the_module(capsys):
    flags = ["--bus", "axis", "--channels", 3, "--async-reset"]
    assert run_verb(capsys, "verilog", *flags)[0] == run_verb(capsys, "vhdl", *flags)[0] == 0
    declared = r"(in|out)put +\w+ (?:\[(\d+):0\] )?(\w+),?\n"
    module = re.findall(declared, Path("build/audit.v").read_text())
    entity = re.findall(r"(\w+) +: (in|out) +\w+(?:\((\d+))?", Path("build/audit.vhd").read_text())
    assert len(module) > 9 and entity == 2 * [(name, flow, top) for flow, top, name in module]


@pytest.mark.parametrize("name", ["a__b", "_a", "Signal", "IEEE", "Done"])
def test_a_name_that_vhdl_cannot_take_is_refused_and_verilog_notes_it(capsys, name):
    status, printed = run_verb(capsys, "vhdl", "--name", name)
    assert status == 2 and f"{name!r} cannot name a VHDL entity" in printed
    assert not Path("build").exists()
    status, printed = run_verb(capsys, "verilog", "-n", 1, "-r", 1, "--name", name)
    assert status == 0 and f"note: {name!r} cannot name a VHDL entity" in printed


@pytest.mark.parametrize("flag", ["--readmemh", "--timescale"])
def test_a_flag_that_only_verilog_has_is_refused(capsys, flag):
    status, printed = run_verb(capsys, "vhdl", "--core", "rom", flag)
    assert status == 2 and f"{flag}: VHDL has no" in printed


@pytest.mark.parametrize("verb", ["sim", "prove"])
def test_a_missing_ghdl_is_named(capsys, monkeypatch, tmp_path, verb):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, printed = run_verb(capsys, verb, "-n", 1, "-r", 1, "--language", "vhdl")
    assert status == 2 and "install the package ghdl" in printed
