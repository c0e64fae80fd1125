"""Running a design's text in its simulator, alone or under a cocotb module.

cocotb's own runner wants the simulator on this process's PATH, and exits under pytest. Here each
run has a fresh folder, so nothing stale is reused and the user's own folders are not imported.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TextIO
from xml.etree import ElementTree

from ...hdl.flow.processes import started
from ...model.errors import ToolError, import_extra
from ...model.output_files import write_files
from ...model.progress import waiting
from .exchange import JOB, PATIENCE_VARIABLE, REPORT, STUCK
from .simulators import SIMULATORS, WAVES, Command, HdlSimulator, Icarus
from .simulators import CompileError as CompileError

_RESULTS = "results.xml"
_PATIENCE_SECONDS = 60


class StoppedError(ToolError):
    """The simulation ended, or stood still, before the bench had a verdict."""


class BenchResult(NamedTuple):
    """`tests` counts those that ran, and `failures` has a line for each that failed.

    `report` is what the bench gave `send_report`.
    """

    tests: int
    failures: list[str]
    report: Any
    log: str

    @property
    def passed(self) -> bool:
        return self.tests > 0 and not self.failures

    def verdict(self) -> Any:
        """The report of a bench that always sends one, unless it is cut short."""
        if self.report is None:
            raise StoppedError(f"the simulation stopped early: {'; '.join(self.failures)}")
        return self.report


def run_bench(
    module: str,
    source: str,
    top: str,
    job: object = None,
    *,
    files: Mapping[str, str] | None = None,
    waves: Path | None = None,
    scope: str | None = None,
    language: str = "verilog",
) -> BenchResult:
    """Run every test of a cocotb module, given by its dotted name, on the module `top`.

    The bench gets `job`, any value that pickles, from `exchange.receive_job`. `files` are put in
    the simulator's working folder. `waves` is a VCD file to write, of `top` or of its instance
    `scope`. The time unit is 1 ns.
    """
    dumped = [] if waves is None else [top, scope] if scope else [top]
    with folder_with(files or {}) as folder:
        simulator = SIMULATORS[language](folder, top, dumped)
        settings = {"COCOTB_RANDOM_SEED": "1", "COCOTB_REWRITE_ASSERTION_FILES": ""}
        result = run_tests(simulator, source, module, job, settings, waves)
    if not result.tests:
        raise ToolError(f"cocotb did not run the tests of {module}: {_tail(result.log)}")
    return result


def run_tests(
    simulator: HdlSimulator,
    source: str,
    module: str,
    job: object,
    settings: Mapping[str, str],
    waves: Path | None,
    echo: TextIO | None = None,
) -> BenchResult:
    """`settings` are cocotb's environment variables. `echo` gets the log as it is written."""
    config = import_extra("cocotb_tools.config", "sim")
    libpython = import_extra("find_libpython", "sim").find_libpython()
    if libpython is None:
        raise ToolError("cocotb needs Python's shared library; install the package libpython3-dev")
    folder = simulator.folder
    environment = {
        **{key: value for key, value in os.environ.items() if not key.startswith("COCOTB_")},
        **settings,
        "GPI_USERS": f"{libpython};{config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "TOPLEVEL_LANG": simulator.language,
        "COCOTB_TOPLEVEL": simulator.top,
        "COCOTB_TEST_MODULES": module,
        "COCOTB_RESULTS_FILE": str(folder / _RESULTS),
        PATIENCE_VARIABLE: str(_PATIENCE_SECONDS),
    }
    with waiting("compiling"):
        simulator.compile(source)
    (folder / JOB).write_bytes(pickle.dumps(job))
    library = str(config.lib_entry("vpi", simulator.name))
    log = _simulate(simulator.command(library), folder, environment, echo)
    results = folder / _RESULTS
    listed = ElementTree.parse(results).iter("testcase") if results.exists() else []
    tests = [test for test in listed if test.find("skipped") is None]
    failures = [
        f"{test.get('name')}: {fault.get('message') or fault.get('type') or _tail(log)}"
        for test in tests
        for fault in test
        if fault.tag in ("failure", "error")
    ]
    if waves is not None and (folder / WAVES).exists():
        write_files({waves: (folder / WAVES).read_bytes()})
    report = pickle.loads(path.read_bytes()) if (path := folder / REPORT).exists() else None
    return BenchResult(len(tests), failures, report, log)


def run_verilog(
    source: str, top: str, *, files: Mapping[str, str] | None = None, standard: str = "2012"
) -> str:
    """Run a plain Verilog test bench, and return what it printed."""
    with folder_with(files or {}) as folder:
        icarus = Icarus(folder, top)
        with waiting("compiling"):
            icarus.compile(source, standard)
        return _simulate(icarus.command(None), folder, None)


@contextmanager
def folder_with(files: Mapping[str, str]) -> Iterator[Path]:
    with TemporaryDirectory() as name:
        for file, text in files.items():
            Path(name, file).parent.mkdir(parents=True, exist_ok=True)
            Path(name, file).write_text(text, encoding="utf-8")
        yield Path(name)


def _simulate(
    command: Command,
    folder: Path,
    environment: Mapping[str, str] | None,
    echo: TextIO | None = None,
) -> str:
    # One of our benches, which has an environment of its own, shows its progress on the terminal.
    stderr = None if environment and not echo and sys.stderr.isatty() else subprocess.STDOUT
    lines = []
    with started(command, folder, environment or os.environ, stderr=stderr) as process:
        assert process.stdin and process.stdout
        process.stdin.close()
        for line in process.stdout:
            lines.append(line)
            if echo:
                print(line, end="", file=echo, flush=True)
        process.wait()
    output = "".join(lines)
    if not process.returncode:
        return output
    if (folder / STUCK).exists() and (folder / STUCK).stat().st_size:
        raise StoppedError(
            f"the simulation stood still for {_PATIENCE_SECONDS} s; look for a loop without a "
            "register in it"
        )
    raise ToolError(f"{Path(command[0]).name} failed: {_tail(output)}")


def _tail(log: str) -> str:
    return " ".join(line.strip() for line in log.strip().splitlines()[-5:])
