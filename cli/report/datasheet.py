"""What a datasheet says, gathered from the calculators and the tools."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...hdl.buses.choice import choose_bus
from ...hdl.buses.registers.register_bus import RegisterBus
from ...hdl.buses.timing import timing
from ...hdl.emit import header
from ...hdl.flow.fitting import fitting_target
from ...hdl.flow.synthesis import SEEDS, TARGETS, synthesize
from ...hdl.options import CoreOptions
from ...hdl.verilog import verilog_files
from ...model.capture import Capture
from ...model.errors import ExperimentError, LimitError
from ...model.experiment import Experiment
from ...model.experiment.losses import tolerated_channels
from ...model.fitting import Fit
from ...model.progress import waiting
from ...model.risks import Risks, risk
from ...model.widths import Memory
from ...sim.trace import trace
from .. import memory_report
from . import error_rates, trade_offs
from .fitted import describe_fit, describe_support
from .interfaces import describe_c, describe_registers, describe_vhdl
from .odds import describe_noise, describe_odds
from .section import Section
from .waveform import Waveform

_VERILOG = "the header of the Verilog file"


class Datasheet:
    def __init__(
        self,
        experiment: Experiment,
        options: CoreOptions,
        words: Sequence[str],
        tolerate: int = 0,
        fitted: tuple[Fit, Capture] | None = None,
    ) -> None:
        tolerate = tolerated_channels(experiment, tolerate)
        self._experiment, self._options = experiment, options
        self._bus = choose_bus(experiment, options)
        self.module = options.module_name(experiment)
        self.command = header.command(experiment, options, words)
        unknowns = len(experiment.unknowns)
        self.figures = [(f"{unknowns:,}", "unknown" + "s" * (unknowns != 1))]
        if experiment.channels > 1:
            self.figures.append((f"{experiment.channels:,}", "channels"))
        self.sections: list[Section] = []
        # Timing is first: it builds the core, so one that is refused costs no other work.
        self._timing()
        self._ports(words)
        if isinstance(self._bus, RegisterBus):
            with self._section("Registers") as section:
                describe_registers(section, self._bus)
        self._schedule()
        self._fit(fitted)
        risks = self._risks(tolerate)
        self._budget()
        self._memory()
        self._trade_offs(risks)

    @contextmanager
    def _section(self, title: str) -> Iterator[Section]:
        """What is past a calculator's limit is left out, with the reason."""
        self.sections.append(section := Section(title))
        try:
            with waiting(title.lower()):
                yield section
        except (LimitError, ExperimentError) as error:
            section.say(f"Not computed: {error}.")

    def _timing(self) -> None:
        run = trace(self._bus)
        with self._section("Timing") as section:
            section.draw(Waveform(run))
            extent = "One run" if run.reaches_results else "The start of a run"
            section.say(
                f"{extent} of the emitted Verilog in Icarus. Each column is sampled by the rising "
                "edge at its right. Grey is unknown; a bus is binary, or hexadecimal with an h."
            )
            later = self._bus.register_rules() if isinstance(self._bus, RegisterBus) else ()
            section.enumerate([rule for rule in timing(self._bus) if rule not in later])

    def _ports(self, words: Sequence[str]) -> None:
        with self._section("Ports") as section:
            rows = list(map(header.port_row, self._bus.ports.values()))
            section.tabulate(("port", "direction", "bits", "meaning"), rows, _VERILOG, of_code=True)
            rows = header.result_rows(self._experiment)
            section.tabulate(("bit", "meaning"), rows, _VERILOG, of_code=True)
            describe_vhdl(section, self._bus, words)
            describe_c(section, self._bus, words)

    def _schedule(self) -> None:
        with self._section("Schedule") as section:
            if deadline := self._experiment.deadline:
                section.say(
                    f"The controller picks each next probe among these blocks, and takes at most "
                    f"{deadline:,} observations in all."
                )
            rows = header.schedule_rows(self._bus.program)
            section.tabulate(header.SCHEDULE_COLUMNS, rows, _VERILOG)
            describe_noise(section, self._experiment)
            describe_odds(section, self._experiment)

    def _fit(self, fitted: tuple[Fit, Capture] | None) -> None:
        if fitted:
            with self._section("Fit") as section:
                describe_fit(section, self._experiment, *fitted)
        elif support := self._experiment.fitted:
            with self._section("Fit") as section:
                describe_support(section, self._experiment, support)

    def _risks(self, tolerate: int) -> Risks | None:
        experiment, risks = self._experiment, None
        if experiment.length is not None:
            self.figures.append((f"{experiment.length * experiment.channels:,}", "observations"))
        with self._section("Exact risks") as section:
            risks = risk(experiment, tolerate=tolerate)
            error_rates.describe_risks(section, experiment, risks)
            self.figures += error_rates.headline_figures(experiment, risks)
        return risks

    def _budget(self) -> None:
        """There is none where the blocks compete, for states or for observations."""
        if not (self._experiment.deadline or self._bus.program.is_capped):
            with self._section("Error budget") as section:
                error_rates.describe_budget(section, self._experiment)

    def _memory(self) -> None:
        with self._section("Memory") as section:
            least = Memory(self._bus.program)
            each = " a channel" if least.channels > 1 else ""
            self.figures.append((f"{least.state_bits:,}", f"state bits{each}"))
            section.tabulate((), memory_report.summary_rows(least), "tallygate memory")
            if least.no_widths:
                section.say(f"No widths: {least.no_widths}.")
            else:
                section.plot(memory_report.width_plot(least), "Least number of states by time")

    def _trade_offs(self, risks: Risks | None) -> None:
        experiment, is_capped = self._experiment, self._bus.program.is_capped
        title = "What the cap costs" if is_capped else "Risk against observations"
        with self._section(title) as section:
            if risks is None:
                raise LimitError("it needs the exact risks")
            describe = trade_offs.describe_cap if is_capped else trade_offs.describe_lengths
            describe(section, experiment, risks)
        if risks and trade_offs.has_unequal_errors(experiment, risks):
            with self._section("Misses against false alarms") as section:
                trade_offs.describe_errors(section, self._bus.program, risks)

    def add_proof(self) -> None:
        from ...hdl.proof import prove

        with self._section("Proof") as section:
            proof = prove(self._experiment, self._options)
            self.figures.append((proof.verdict, "against the reference"))
            section.say(
                f"Result: {proof.verdict}" + (f": {proof.reason}." if proof.reason else ".")
            )
            if proof.claims:
                section.say("Proved:")
                section.enumerate(proof.claims)

    def add_synthesis(self, target: str | None) -> None:
        with self._section("Synthesis") as section:
            target = fitting_target(self._experiment, self._options, target)
            files = verilog_files(self._experiment, self._options)
            result = synthesize(files[f"{self.module}.v"], self.module, target, files=files)
            device = TARGETS[target].device
            rate = f"{result.fmax_mhz:.0f}"
            self.figures += [(f"{result.cells:,}", f"cells on {device}"), (rate, "MHz")]
            counts = (result.luts, result.flip_flops, result.cells, result.block_rams)
            row = (device, *(f"{count:,}" for count in counts), rate, f"{result.logic_mhz:.0f}")
            headers = ("device", "LUTs", "flip-flops", "cells", "block RAMs", "MHz", "logic MHz")
            section.tabulate(headers, [row], "tallygate synth")
            section.say(
                f"By Yosys ({f'synth_{target} {result.flags}'.strip()}) and nextpnr. The logic's "
                f"rate is the median of {SEEDS} placements, with every port registered. The "
                f"device's clock network is rated for {TARGETS[target].rated_mhz} MHz."
            )
