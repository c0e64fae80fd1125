"""`sim --bench`: a user's own cocotb tests."""

import json
import random
from pathlib import Path

import pytest

from tallygate.cli.main import main

BENCH = """
from pathlib import Path
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from neighbour import CLOCKS

@cocotb.test()
async def ends(core):
    Clock(core.clk, 10, "ns").start()
    core.rst.value, core.obs_valid.value, core.obs_data.value, core.query.value = 1, 1, 0, 0
    await ClockCycles(core.clk, 2)
    core.rst.value = 0
    await ClockCycles(core.clk, CLOCKS)
    print("the bench speaks")
    Path("drawn.txt").write_text(str(DRAWN))
    assert int(core.done.value) == int(Path("wanted.txt").read_text())

@cocotb.test(skip=True)
async def skipped(core):
    assert False

DRAWN = __import__("random").random()
"""
SIM = ["sim", "-n", "1", "-r", "1", "--bench", "my benches/test.py"]


@pytest.fixture(autouse=True)
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my benches").mkdir()
    Path("my benches/neighbour.py").write_text("CLOCKS = 20")
    Path("my benches/test.py").write_text(BENCH)
    Path("wanted.txt").write_text("1")


def test_a_bench_works_in_the_users_folder_on_a_core_that_loads_files(capsys):
    assert main([*SIM, "--core", "rom", "--readmemh", "--waves", "--seed", "7"]) == 0
    shown = capsys.readouterr().out
    assert "the bench speaks" in shown and "passed: 1 test of" in shown
    assert float(Path("drawn.txt").read_text()) == random.Random(7).random()
    (waves,) = Path("build").glob("*.vcd")
    assert "$enddefinitions" in waves.read_text()


def test_a_failed_test_gives_status_1(capsys):
    Path("wanted.txt").write_text("0")
    assert main([*SIM, "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["passed"], report["tests"]) == (False, 1)
    assert report["failures"][0].startswith("ends: assert 1 == 0")


def test_a_bench_that_cannot_be_imported_gives_status_1(capsys):
    Path("my benches/neighbour.py").unlink()
    assert main([*SIM, "--waves"]) == 1
    shown = capsys.readouterr().out
    assert "No module named 'neighbour'" in shown and "no test of" in shown


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--cycles", "0"], "--cycles"),
        (["--bench", "absent.py"], "no file"),
        (["--bench", "wanted.txt"], "NAME.py"),
    ],
)
def test_what_cannot_run_is_refused(flags, cause, capsys):
    assert main([*SIM, *flags]) == 2
    assert cause in capsys.readouterr().err
