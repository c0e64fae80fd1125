"""`tallygate moments`, as a user runs it."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

from tallygate.cli.main import main

SMALL = "--width 16 --depth 3"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main(["moments", *shlex.split(line)])
        return status, *capsys.readouterr()

    return run


def test_identity_weights_give_the_half_normal_mean(run):
    np.savez("my net.npz", np.eye(4), 3 * np.eye(4))
    status, out, _ = run("estimate 'my net.npz' --json --save --truth-samples 50000")
    report = json.loads(out)
    assert status == 0
    expected = np.array([[1] * 4, [3] * 4]) / np.sqrt(2 * np.pi)
    np.testing.assert_allclose(report["estimate"]["mean"], expected, rtol=6e-3)
    np.testing.assert_array_equal(np.load(report["saved"]), report["estimate"]["mean"])
    assert report["monte_carlo"]["flops"] == pytest.approx(report["estimate"]["flops"], rel=1e-3)
    assert report["estimate"]["measured_error"] < report["monte_carlo"]["measured_error"]
    assert report["agrees"] is True


@pytest.mark.parametrize("method", ["kerdock", "blend", "plain", "monte-carlo"])
def test_monte_carlo_is_always_shown(run, method):
    status, out, _ = run(f"estimate {SMALL} --method {method} --truth-samples 1000")
    assert status == 0
    assert method in out
    assert "Monte Carlo, " in out
    assert "squared error, measured" in out


def test_the_report_and_the_file_name_the_method_that_the_budget_chose(run):
    _, out, _ = run("estimate --width 128 --depth 2 --budget 1e9 --json --save")
    report = json.loads(out)
    assert report["method"] == "blend"
    assert report["saved"].endswith("moments-blend.npy")
    assert report["estimate"]["flops"] <= 1e9


def test_a_fitted_table_is_used_and_its_command_remakes_it(run, tmp_path):
    _, out, _ = run(f"fit {SMALL} --networks 3 --seed 5 --truth-samples 5000 --json")
    report = json.loads(out)
    assert run(report["command"].removeprefix("tallygate moments ") + " -o again")[0] == 0
    assert (tmp_path / "again/table-16x3.json").read_text() == (
        tmp_path / report["table"]
    ).read_text()
    for method in ("trajectory", "state-keyed"):
        status, out, _ = run(f"estimate {SMALL} --method {method} --table {report['table']} --json")
        assert status == 0
        assert json.loads(out)["gap"] < 0.01


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            f"estimate {SMALL} --method trajectory",
            "(`tallygate moments fit`) and give it as --table",
        ),
        ("estimate absent.npz", "absent.npz: cannot be read"),
        ("estimate w.npz --seed 1", "--sample-seed"),
        ("estimate --layout out-in", "weights file"),
        ("estimate --width 0", "width"),
        ("estimate --seed -1", "seed"),
        (f"estimate {SMALL} --sample-seed -1", "sampling seed"),
        (f"estimate {SMALL} --samples 0", "samples"),
        (f"estimate {SMALL} --truth-samples 0", "--truth-samples"),
        (f"estimate {SMALL} --method plain --samples 10", "does not take --samples"),
        (f"estimate {SMALL} --strassen 9", "at most 4"),
        (f"estimate {SMALL} --budget 100", "--budget must be at least"),
        (f"estimate {SMALL} --budget 0", "--budget must be a whole number"),
        (f"estimate {SMALL} --budget 1e9 --samples 10", "--budget chooses --samples"),
        (f"estimate {SMALL} --budget 1e9 --method plain", "does not take --budget"),
        ("fit --width 2048", "GiB"),
        (f"fit {SMALL} --networks 0", "networks"),
    ],
)
def test_bad_requests_get_a_message(run, tmp_path, line, message):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert message in err
    assert not list(tmp_path.iterdir())


def test_the_default_method_needs_no_extra_and_a_corrected_chain_names_it():
    script = """
import sys
sys.modules["scipy"] = sys.modules["safetensors"] = None
from tallygate.cli.main import main
line = "moments estimate --width 256 --depth 2 --json".split()
sys.exit(10 * main(line) + main([*line, "--method", "trajectory"]))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 2
    assert "'moments' extra" in result.stderr
