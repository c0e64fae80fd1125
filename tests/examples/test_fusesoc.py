"""The generator, run by FuseSoC. tests/ghdl has the target in VHDL."""

import pytest
import yaml
from fusesoc_project import run_fusesoc


def with_parameters(*lines):
    return {"readout.core": ("name: vote", "\n      ".join(lines))}


def file_types(folder):
    """By name, each file's type as the tool is given it, and whether it is only included."""
    (description,) = folder.rglob("*.eda.yml")
    files = yaml.safe_load(description.read_text())["files"]
    return {
        one["name"].rpartition("/")[2]: (one["file_type"], one.get("is_include_file", False))
        for one in files
    }


def test_it_generates_the_core_and_simulates_it(tmp_path):
    result = run_fusesoc(tmp_path, "--target", "sim")
    assert result.returncode == 0 and "decided 1" in result.stdout, result.stderr


def test_it_brings_the_memory_files_along(tmp_path):
    edits = with_parameters("name: vote", "core: rom", "readmemh: true")
    edits["readout_bench.v"] = "vote controller", "vote_rom controller"
    result = run_fusesoc(tmp_path, "--target", "sim", edits=edits)
    assert result.returncode == 0 and "decided 1" in result.stdout, result.stderr
    assert file_types(tmp_path)["vote_rom_update.mem"] == ("mem", False)


def test_it_gives_the_c_header_as_a_file_to_include(tmp_path):
    edits = {"readout.core": ("active_low_reset: true", "language: c")}
    result = run_fusesoc(tmp_path, "--target", "sim", "--setup", edits=edits)
    assert result.returncode == 0, result.stderr
    assert file_types(tmp_path)["vote.h"] == ("cSource", True)


def test_it_brings_the_files_of_a_register_bus_along(tmp_path):
    edits = with_parameters("name: vote", "bus: apb")
    result = run_fusesoc(tmp_path, "--target", "sim", "--setup", edits=edits)
    assert result.returncode == 0, result.stderr
    types = file_types(tmp_path)
    assert (types["vote.rdl"], types["vote_regs.h"]) == (("systemRDL", False), ("cSource", True))


@pytest.mark.parametrize(
    ("line", "cause"),
    [("name: module", "Verilog keyword"), ("language: rom", "not one of"), ("name:", "no value")],
)
def test_it_stops_at_a_wrong_parameter(tmp_path, line, cause):
    result = run_fusesoc(tmp_path, "--target", "sim", edits=with_parameters(line))
    assert result.returncode and cause in result.stderr
