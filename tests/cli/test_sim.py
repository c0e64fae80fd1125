"""`tallygate sim`."""

import json
import re

import pytest
from experiments import EXAMPLES
from wrong_cores import RARE_TRANSCRIPT, baseline, looping_without_delay, wrong_on_one_transcript

from tallygate.cli.main import main

XOR_CHAIN = str(EXAMPLES / "xor_chain.toml")


pytestmark = pytest.mark.usefixtures("in_empty_folder")


def test_it_passes_and_writes_waves_on_request(tmp_path, capfd):
    assert main(["sim", XOR_CHAIN, "--name", "mine", "--waves", "-o", "my waves", "--json"]) == 0
    report = json.loads(capfd.readouterr().out)
    assert report["passed"] is True and report["exhaustive"] is True
    assert "obs_ready" in (tmp_path / "my waves" / "mine.vcd").read_text()


def test_a_sample_is_called_a_sample(tmp_path, capfd):
    (tmp_path / "plain.v").write_text(baseline())
    assert main(["sim", "--verilog", "plain.v", "--cycles", "3000", "--seed", "4"]) == 0
    assert "a sample (seed 4)" in capfd.readouterr().out
    assert not (tmp_path / "build").exists()


def test_a_core_file_is_simulated_with_its_own_tables(tmp_path):
    words = [XOR_CHAIN, "--core", "rom", "--readmemh"]
    assert main(["verilog", *words]) == 0
    words += ["--verilog", "build/xor_chain_rom.v"]
    assert main(["sim", *words]) == 0
    (tmp_path / "build/xor_chain_rom_readout.mem").write_text("1\n1\n")
    assert main(["sim", *words]) == 1


def test_a_core_file_with_pipelined_probes():
    words = [XOR_CHAIN, "--probe-latency", "2"]
    assert main(["verilog", *words]) == 0
    assert main(["sim", *words, "--verilog", "build/xor_chain.v", "--cycles", "100"]) == 0


def test_a_counterexample_replays(tmp_path, capfd):
    (tmp_path / "rare.v").write_text(wrong_on_one_transcript())
    (tmp_path / "runs.txt").write_text(f"{'0' * 24}\n{RARE_TRANSCRIPT}\n")
    assert main(["sim", "--verilog", "rare.v", "--capture", "runs.txt", "--json"]) == 1
    report = json.loads(capfd.readouterr().out)
    assert report["passed"] is False
    mismatch = report["mismatch"]
    assert (mismatch["signal"], mismatch["observations"]) == ("diagnosis", RARE_TRANSCRIPT)


def test_a_capture_with_runs_of_different_lengths(tmp_path, capfd):
    (tmp_path / "runs.txt").write_text(f"{'1' * 16}\n10{'0' * 16}\n")
    experiment = str(EXAMPLES / "early_stopping.toml")
    assert main(["sim", experiment, "--capture", "runs.txt", "--query", "001"]) == 0
    assert "on 38 clocks in 2 runs" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--capture", "short.txt"], "short.txt: line 1 has 3 observations"),
        (["--capture", "whole.txt", "--query", "2"], "query"),
        (["--capture", "whole.txt", "--cycles", "5"], "--cycles"),
        (["--query", "001"], "--capture"),
        (["--cycles", "0"], "--cycles"),
        (["--bit-order", "low-bit-first"], "--bit-order"),
        (["--verilog", "absent.v"], "absent.v"),
        (["--verilog", "other.v", "--cycles", "1"], "other.v"),
    ],
)
def test_bad_input(tmp_path, capfd, words, complaint):
    (tmp_path / "short.txt").write_text("010\n")
    (tmp_path / "whole.txt").write_text(RARE_TRANSCRIPT)
    (tmp_path / "other.v").write_text("module other; endmodule\n")
    assert main(["sim", *words]) == 2
    printed = capfd.readouterr()
    assert complaint in printed.err and not printed.out


def test_a_core_that_loops_without_delay_is_stopped(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr("tallygate.sim.bench.runner._PATIENCE_SECONDS", 0.2)
    (tmp_path / "loop.v").write_text(looping_without_delay())
    assert main(["sim", "--verilog", "loop.v", "--cycles", "100"]) == 2
    assert "loop.v: the simulation stood still" in capfd.readouterr().err


def test_a_core_without_the_streams_is_told_what_it_lacks(tmp_path, capfd):
    (tmp_path / "plain.v").write_text(baseline())
    assert main(["sim", "--verilog", "plain.v", "--bus", "axis", "--cycles", "100"]) == 2
    assert re.search("plain.v: .* lacks rst_n, m_axis_probe_tdata", capfd.readouterr().err)
