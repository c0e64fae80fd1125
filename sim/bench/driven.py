"""Simulating a core whose bus has a driver of its own."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...hdl.buses.bus import Bus
from ...hdl.buses.memory_model import closed_module
from ...hdl.emit.languages import VERILOG, VHDL, Language
from ...model.errors import LimitError, import_extra
from .runner import CompileError, run_bench
from .source import Source, text_and_files
from .vhdl_memory import closed_entity
from .walks import in_words, random_transcript, run_length

if TYPE_CHECKING:
    from .watcher import BusReport

# A driver calls Python at every clock, so it takes far fewer than the bench of the plain ports.
BUS_CYCLES, MAX_BUS_CYCLES = 10_000, 2_000_000

# For each run, a transcript for each channel.
Runs = Sequence[Sequence[Sequence[int]]]


def sample_runs(bus: Bus, seed: int, cycles: int | None) -> Runs:
    """At least two, so that one meets what the other has left behind."""
    number = max(2, (cycles or BUS_CYCLES) // _clocks_a_run(bus))
    _check_length(bus, number)
    rng, channels = random.Random(seed), range(bus.program.channels)
    return [[random_transcript(bus.program, rng) for _ in channels] for _ in range(number)]


def _clocks_a_run(bus: Bus) -> int:
    results = bus.lanes.words * max(1, len(bus.program.experiment.queries))
    return bus.clocks_a_beat * (run_length(bus.program, bus.lanes.count) + results)


def _check_length(bus: Bus, runs: int) -> None:
    if (cycles := runs * _clocks_a_run(bus)) > MAX_BUS_CYCLES:
        raise LimitError(
            f"{runs:,} runs take about {cycles:,} clocks, and the limit on this bus is "
            f"{MAX_BUS_CYCLES:,}; simulate less, or the plain core"
        )


def _portable(bus: Bus) -> Bus:
    """The simulator's process cannot import a rule from the user's script, so it gets tables."""
    stages = [
        stage
        if type(stage.rule).__module__.startswith("tallygate.")
        else replace(stage, rule=stage.rule.chart.as_rule())
        for stage in bus.program.stages
    ]
    return type(bus)(replace(bus.program, stages=tuple(stages)), bus.options)


def drive(
    bus: Bus,
    runs: Runs,
    source: Source | None,
    seed: int,
    waves: Path | None,
    language: Language,
) -> "BusReport":
    import_extra("cocotbext.axi", "sim")
    from .watcher import BusJob

    _check_length(bus, len(runs))
    text, files = text_and_files(bus, language, source)
    rng = random.Random(seed)
    in_sweeps = [in_words(bus, run, rng) for run in runs]
    job, bench = BusJob(_portable(bus), in_sweeps, seed), f"{__package__}.{bus.driver}"
    report: BusReport = run_bench(
        bench,
        text + {VERILOG: closed_module, VHDL: closed_entity}[language](bus),
        bus.checked_name,
        job,
        files=files,
        waves=waves,
        language=language.name,
    ).verdict()
    if report.missing_ports:
        raise CompileError(f"it lacks {', '.join(report.missing_ports)}")
    return report
