"""Running a user's own cocotb tests on a core."""

import os
import sys
from pathlib import Path
from typing import TextIO

from ..hdl.buses.choice import choose_bus
from ..hdl.emit.languages import language_named
from ..hdl.options import CoreOptions
from ..model.errors import InputError
from ..model.experiment import Experiment
from ..model.files import StrPath
from ..model.program.program import Program
from .bench.runner import BenchResult, folder_with, run_tests
from .bench.simulators import SIMULATORS, WAVES
from .bench.source import Source, text_and_files


def simulate_bench(
    experiment: Experiment | Program,
    bench: StrPath,
    options: CoreOptions | None = None,
    *,
    source: Source | None = None,
    seed: int = 0,
    waves: Path | None = None,
    language: str = "verilog",
    echo: TextIO | None = None,
) -> BenchResult:
    """Run the cocotb tests in the file `bench` on the emitted core, or on the text `source`.

    The bench works in the current folder, and can import the files beside it. `echo` gets its log
    as that is written. The result has `passed`, `tests`, `failures` and `log`.
    """
    path, text_language = _importable(Path(bench)), language_named(language)
    bus = choose_bus(experiment, options)
    text, files = text_and_files(bus, text_language, source)
    settings = {
        "COCOTB_REWRITE_ASSERTION_FILES": "" if " " in path.name else path.name,
        **{key: value for key, value in os.environ.items() if key.startswith("COCOTB_")},
        "COCOTB_RANDOM_SEED": str(seed),
        "PYTHONUNBUFFERED": "1",
    }
    top, job = bus.module_name, (path, Path.cwd())
    with folder_with(files) as folder:
        simulator = SIMULATORS[text_language.name](folder, top, [top] if waves else [])
        simulator.pin([*files, WAVES])
        return run_tests(simulator, text, f"{__package__}.bench.guest", job, settings, waves, echo)


def _importable(bench: Path) -> Path:
    if not bench.is_file():
        raise InputError(f"`bench`: there is no file {bench}")
    if bench.suffix != ".py" or "." in bench.stem:
        raise InputError(f"`bench`: Python cannot import {bench}; name it NAME.py, with one dot")
    if bench.stem in {*sys.stdlib_module_names, "cocotb", "tallygate"}:
        raise InputError(f"`bench`: {bench} would hide the module {bench.stem}; rename it")
    return bench.absolute()
