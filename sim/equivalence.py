"""Simulating a core's Verilog or VHDL against the reference controller."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from ..hdl.buses.bus import Bus
from ..hdl.buses.choice import choose_bus
from ..hdl.emit.languages import VERILOG, VHDL, Language, language_named
from ..hdl.options import CoreOptions
from ..hdl.verilog import emitted_core
from ..model import fields
from ..model.errors import InputError, LimitError
from ..model.experiment import Experiment
from ..model.program.controller import context_number, observations_in, run
from ..model.program.program import Program
from ..model.program.reference import ReferenceController
from ..model.progress import progress
from .bench.batches import Failure, Job
from .bench.comparison import Mismatch, explain, make_batches
from .bench.coverage import MAX_CYCLES, Coverage
from .bench.driven import Runs, drive, sample_runs
from .bench.harness import TOP, Harness
from .bench.inspection import inspector
from .bench.oracle import Oracle
from .bench.registers import public_register_names, register_names
from .bench.runner import run_bench
from .bench.source import Source, text_and_files
from .bench.stimulus import RunInputs, Stimulus
from .bench.vhdl_harness import vhdl_harness


@dataclass(frozen=True)
class Simulation:
    """The counts are of the whole plan, which a mismatch cuts short. `transitions` are distinct
    (time, state, observation), and `readouts` distinct (terminal state, answerable query).
    `exhaustive` means that these are all the reachable ones."""

    mismatch: Mismatch | None
    exhaustive: bool
    runs: int
    cycles: int
    transitions: int
    readouts: int
    registers_compared: bool

    @property
    def passed(self) -> bool:
        return self.mismatch is None


class _Subject(NamedTuple):
    """What is simulated. Without a `source` it is a fresh core."""

    bus: Bus
    language: Language
    source: Source | None
    waves: Path | None


def simulate(
    experiment: Experiment | Program,
    options: CoreOptions | None = None,
    *,
    source: Source | None = None,
    seed: int = 0,
    cycles: int | None = None,
    waves: Path | None = None,
    language: str = "verilog",
) -> Simulation:
    """Cover every transition and readout if `cycles` allow it, else a sample of that length.

    `source` is a core of one's own to simulate in place of the emitted one, at its ports alone.
    With `language="vhdl"` the text is VHDL, which runs in GHDL and is compared at its ports too.
    """
    bus = choose_bus(experiment, options)
    subject = _Subject(bus, language_named(language), source, waves)
    if cycles is not None:
        fields.count(cycles, "`cycles`", MAX_CYCLES)
    if bus.driver:
        return _compare_driven(subject, sample_runs(bus, seed, cycles), seed)
    coverage, totals = Coverage(bus, seed=seed, cycles=cycles, with_x=source is None), None
    if graph := coverage.graph:
        totals = graph.transitions, graph.terminals * max(len(bus.program.contexts), 1)
    return _compare(subject, coverage.runs(), totals)


def simulate_transcripts(
    experiment: Experiment | Program,
    transcripts: Sequence[Sequence[int] | str],
    options: CoreOptions | None = None,
    *,
    query: str | None = None,
    source: Source | None = None,
    waves: Path | None = None,
    language: str = "verilog",
) -> Simulation:
    """Replay whole transcripts, and read the results at `query`, or at every query.

    Each is one channel's. They fill the channels in turn, from the first again if they run out.
    """
    bus = choose_bus(experiment, options)
    subject = _Subject(bus, language_named(language), source, waves)
    controller = ReferenceController(bus.program)
    bus.program.response_outputs(query)
    if not len(transcripts):
        raise InputError("there are no transcripts to replay; give at least one")
    stimulus = Stimulus(bus, seed=0, with_x=False)
    queries = stimulus.queries if query is None else [context_number(query.strip())]
    channels = bus.program.channels
    filled = list(islice(cycle(transcripts), len(transcripts) + -len(transcripts) % channels))
    cycles = sum(map(len, filled)) + len(filled) * (len(queries) + bus.idle_clocks)
    if cycles > MAX_CYCLES:
        raise LimitError(
            f"the transcripts take {cycles:,} clocks, and the limit for simulation is "
            f"{MAX_CYCLES:,}; replay fewer, or use `run`"
        )
    for number, transcript in enumerate(progress(transcripts, "checking"), 1):
        try:
            run(controller, transcript)
        except InputError as error:
            raise InputError(f"transcript {number}: {error}") from None
    parsed = [observations_in(one, controller.shape.levels) for one in filled]
    groups = [parsed[start : start + channels] for start in range(0, len(parsed), channels)]
    if bus.driver:
        if query is not None and "query" not in bus.ports:
            raise InputError("`query`: this bus answers every listed query by itself; drop it")
        return _compare_driven(subject, groups, 0)
    runs = (stimulus.replay(group, queries) for group in groups)
    return _compare(subject, runs, None)


def _compare_driven(subject: _Subject, runs: Runs, seed: int) -> Simulation:
    bus, language, source, waves = subject
    report = drive(bus, runs, source, seed, waves, language)
    mismatch, cycles, transitions, readouts, _ = report
    return Simulation(mismatch, False, len(runs), cycles, transitions, readouts, False)


def _compare(
    subject: _Subject, runs: Iterable[RunInputs], totals: tuple[int, int] | None
) -> Simulation:
    """GHDL cannot put garbage in a register and then let go of it, so VHDL shows only its ports."""
    bus, language, source, waves = subject
    sees_registers, design = source is None and language is VERILOG, None
    if source is None:
        source, design = emitted_core(bus, language=language)
    text, files = text_and_files(bus, language, source)
    harness, oracle = Harness(bus, inspector(bus) if sees_registers else None), Oracle(bus)
    batches = make_batches(runs, oracle, harness)
    covered = len(oracle.run.transitions), len(oracle.run.readouts)
    if totals not in (None, covered):
        raise AssertionError(f"the runs cover {covered} transitions and readouts of {totals}")
    job = Job(batches, frozenset())
    if design and sees_registers:
        registers = register_names(design, bus.outside_rams)
        job = Job(batches, registers, public_register_names(design))
    if language is VHDL:
        top = f"{bus.module_name}_harness"
        text += vhdl_harness(harness, top)
    else:
        top, text = TOP, text + harness.verilog()
    bench = f"{__package__}.bench.core_bench"
    result = run_bench(
        bench, text, top, job, files=files, waves=waves, scope="core", language=language.name
    )
    failure: Failure | None = result.verdict().get(0)
    return Simulation(
        failure and explain(failure, batches, harness, oracle),
        totals is not None,
        batches[-1].run + 1,
        sum(batch.cycles for batch in batches),
        *covered,
        sees_registers,
    )
