"""A tool's process is kept for the next run, and nothing else is."""

import json
import subprocess

import pytest

from tallygate.hdl.flow import hosted
from tallygate.hdl.flow.tools import run_builtin_yosys, run_tool
from tallygate.model.errors import ToolError

ENDLESS = """module endless;
  function integer f(input a); for (f = 0; f >= 0; f = f) ; endfunction
  localparam P = f(0);
endmodule"""


def modules_after_reading(name):
    script = f"read_rtlil <<rtlil\nmodule \\{name}\nend\nrtlil\nwrite_json"
    return list(json.loads(run_builtin_yosys(script))["modules"])


@pytest.fixture
def hosts(monkeypatch):
    """Those that are started during the test."""
    started, start = [], hosted._start

    def noting(*arguments):
        started.append(start(*arguments))
        return started[-1]

    hosted.stop_idle_hosts()
    monkeypatch.setattr(hosted, "_start", noting)
    return started


def test_runs_share_a_process_and_no_design(hosts):
    assert modules_after_reading("first") == ["first"]
    with pytest.raises(ToolError, match="No such command: nonsense"):
        run_builtin_yosys("nonsense")
    assert modules_after_reading("second") == ["second"]
    (host,) = hosts
    host.kill()
    host.wait()
    assert modules_after_reading("third") == ["third"]


def test_a_run_past_its_time_is_killed_and_the_next_one_works(hosts, tmp_path):
    (tmp_path / "endless.v").write_text(ENDLESS)
    with pytest.raises(subprocess.TimeoutExpired):
        run_tool("yosys", ["-q", "-p", "read_verilog endless.v"], tmp_path, timeout=1)
    assert hosts[-1].returncode is not None
    run_tool("yosys", ["-q", "-p", "write_json empty.json"], tmp_path)
    assert json.loads((tmp_path / "empty.json").read_text())["modules"] == {}


def test_yowasp_mount_is_not_passed_on(hosts, tmp_path, monkeypatch):
    monkeypatch.setenv("YOWASP_MOUNT", f"/elsewhere={tmp_path}")
    run_tool("yosys", ["-q", "-p", "write_json empty.json"], tmp_path)
    assert hosts and (tmp_path / "empty.json").exists()


def test_a_crash_is_reported_with_its_cause(tmp_path):
    with hosted.hosted(hosted.HostedTool("math", "sqrt"), [], tmp_path, {}) as run:
        printed = run.wait()
    assert printed.has_failed and "TypeError: must be real number" in printed.stderr
