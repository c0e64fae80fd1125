"""The command under signals, limits and settings that other machines have."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from wrong_cores import baseline, looping_without_delay

from tallygate.model import machine
from tallygate.model.errors import ToolError

COMMAND = [sys.executable, "-c", "import sys, tallygate.cli.main as m; sys.exit(m.main())"]


def run(folder, *words, limit=None, **variables):
    return subprocess.run(
        [*COMMAND, *words],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))),
        capture_output=True,
        encoding="cp1252",
    )


def test_a_proof_of_the_users_own_text_ends_quietly(tmp_path):
    """pyslang lists hundreds of leaks if its objects are not collected at the exit."""
    (tmp_path / "own.v").write_text(baseline())
    result = run(tmp_path, "prove", "--verilog", "own.v", "--json")
    assert (result.returncode, result.stderr) == (0, "")


def descendants(ancestor):
    """The command lines of the processes that this one started, at any depth, by their ids."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
    rows = [line.split(None, 2) for line in listing.splitlines()]
    found, parents = {}, {str(ancestor)}
    while children := {row[0]: row[2] for row in rows if row[1] in parents}:
        found |= children
        parents = set(children)
    return found


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


ENDLESS = (
    "function integer f(input a); for (f = 0; f >= 0; f = f) ; endfunction localparam P = f(0);"
)


@pytest.mark.parametrize(
    ("words", "child"),
    [
        (["synth"], "run_yosys"),
        (["sim", "--verilog", "spinning.v", "--cycles", "1"], "vvp -N"),
        (["sim", "--verilog", "endless.v", "--cycles", "1"], "vvp.conf"),
    ],
    ids=["a WebAssembly tool", "the simulator", "the compiler's own children"],
)
def test_sigterm_leaves_no_process_and_no_file(tmp_path, words, child):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "endless.v").write_text(baseline(("endmodule", f"{ENDLESS} endmodule")))
    (tmp_path / "spinning.v").write_text(looping_without_delay())
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([*COMMAND, *words], cwd=tmp_path, env=environment) as process:
        deadline = time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            if child in str(children := descendants(process.pid)):
                break
            time.sleep(0.1)
        process.terminate()
    assert child in str(children)
    assert process.returncode == 128 + signal.SIGTERM
    time.sleep(0.2)
    assert not any(map(is_running, children))
    assert not list(scratch.iterdir())


def test_verilog_needs_no_home_folder(tmp_path):
    (home := tmp_path / "home").write_text("Not even root can make a folder in a file.")
    spare = tmp_path / f"tallygate-cache-{os.getuid()}"
    spare.mkdir(mode=0o700)
    (spare / "wasmtime").symlink_to(machine.writable_cache() / "wasmtime")  # It saves compiling.
    result = run(tmp_path, "verilog", HOME=home, XDG_CACHE_HOME=home, TMPDIR=tmp_path)
    assert (result.returncode, result.stdout.strip()) == (0, f"wrote {Path('build/audit.v')}")


def test_a_spare_cache_that_others_can_write_is_refused(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(machine, "usual_cache", lambda: tmp_path / "file" / "cache")
    monkeypatch.setattr(machine, "gettempdir", lambda: tmp_path)
    machine.writable_cache().chmod(0o777)
    with pytest.raises(ToolError, match="not a private folder"):
        machine.writable_cache()


@pytest.mark.parametrize("mebibytes", [60, 2000])
def test_a_limit_on_address_space_gets_a_plain_error(tmp_path, mebibytes):
    result = run(tmp_path, "verilog", limit=mebibytes << 20)
    assert result.returncode == 2
    assert "ulimit -v" in result.stderr and result.stderr.count("\n") == 1


def test_a_windows_code_page_prints_any_name(tmp_path):
    result = run(tmp_path, "rom", "-o", "é結果", PYTHONIOENCODING="cp1252")
    assert result.returncode == 0 and "é\\u7d50\\u679c" in result.stdout
