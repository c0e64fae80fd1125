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
from ...model.errors import ExperimentError, LimitError
from ...model.experiment import Experiment
from ...model.experiment.losses import tolerated_channels
from ...model.notation import (
    number_text,
    rate_text,
)
from ...model.planning import Plan, risk_curve
from ...model.progress import waiting
from ...model.risks import Risks, error_budget, risk
from ...model.risks.routes import QUANTILE
from ...model.widths import Memory
from ...sim.trace import trace
from .. import memory_report, plan_rates, plan_report, risk_tables
from ..assumptions import assumption_notes
from .interfaces import describe_c, describe_registers, describe_vhdl
from .section import Section
from .waveform import Waveform

_PLAN_SECONDS = 2
# Past these sizes each plan takes a second, so the plot gets fewer points.
_MANY_BLOCKS, _LONG_RUN, _LARGE_STRIDE = 512, 200_000, 6
_MAX_SPREADS = 8
_VERILOG = "the header of the Verilog file"


class Datasheet:
    def __init__(
        self, experiment: Experiment, options: CoreOptions, words: Sequence[str], tolerate: int = 0
    ) -> None:
        self._tolerate = tolerated_channels(experiment, tolerate)
        self._experiment, self._options = experiment, options
        self._bus = choose_bus(experiment, options)
        self._risks: Risks | None = None
        self.module = options.module_name(experiment)
        self.command = header.command(experiment, options, words)
        self.figures = [(f"{len(experiment.unknowns):,}", "unknowns")]
        self.sections: list[Section] = []
        # Timing is first: it builds the core, so one that is refused costs no other work.
        self._timing()
        self._ports(words)
        if isinstance(self._bus, RegisterBus):
            with self._section("Registers") as section:
                describe_registers(section, self._bus)
        for step in (self._schedule, self._risk, self._budget, self._memory, self._trade_off):
            step()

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
            section.enumerate(timing(self._bus))

    def _ports(self, words: Sequence[str]) -> None:
        with self._section("Ports") as section:
            rows = list(map(header.port_row, self._bus.ports.values()))
            section.tabulate(("port", "direction", "bits", "meaning"), rows, _VERILOG)
            section.tabulate(("bit", "meaning"), header.result_rows(self._experiment), _VERILOG)
            describe_vhdl(section, self._bus, words)
            describe_c(section, self._bus, words)

    def _schedule(self) -> None:
        with self._section("Schedule") as section:
            rows = header.schedule_rows(self._bus.program)
            section.tabulate(header.SCHEDULE_COLUMNS, rows, _VERILOG)
            laws = dict.fromkeys(block.noise for block in self._experiment.schedule)
            for noise in [law for law in laws if law.varies][:_MAX_SPREADS]:
                section.say(f"Where the noise is {noise}, each probe draws one of these:")
                drawn = [
                    (rate_text(flips.misread(0)), rate_text(share))
                    for share, flips in noise.mixture
                ]
                section.tabulate(("flip rate", "share"), drawn, "the experiment file")

    def _risk(self) -> None:
        experiment = self._experiment
        if experiment.length is not None:
            self.figures.append((f"{experiment.length * experiment.channels:,}", "observations"))
        with self._section("Exact risks") as section:
            self._risks = risks = risk(experiment, tolerate=self._tolerate)
            rows = risk_tables.loss_rows(experiment, risks)
            rows = [(*row[:3], row[3].replace("--json", "risk --json"), *row[4:]) for row in rows]
            section.tabulate(risk_tables.LOSS_HEADERS, rows, "tallygate risk")
            if experiment.length is None:
                mean = number_text(risks.observations, 4)
                self.figures.append((mean, "observations on average"))
                if risks.length_quantile is not None:
                    share = f"{float(QUANTILE):.1%}"
                    section.say(f"{share} of runs take at most {risks.length_quantile:,}.")
            losses = risks.losses()
            verdict = risk_tables.verdict_lines(experiment, risks)
            for line in [*verdict, *risk_tables.reason_lines(risks)]:
                section.say(line)
            for key in ("hamming", "any_diagnosis", "any_channel"):
                if loss := losses.get(key):
                    caption = f"{key} risk"
                    if key == "any_channel" and risks.tolerate:
                        caption += f", tolerating {risks.tolerate:,}"
                    self.figures.append((rate_text(loss.mean, 3), caption))
            section.say("The risk averages over mechanisms; the worst is their largest.")
            section.enumerate([*assumption_notes(experiment), *_further_assumptions(experiment)])

    def _budget(self) -> None:
        with self._section("Error budget") as section:
            budget = error_budget(self._experiment)
            section.say(
                f"How far {budget.loss}, {rate_text(budget.total)}, falls if one block alone "
                "is noiseless (what it causes), and if that block is lengthened (what it saves)."
            )
            rows = risk_tables.budget_rows(self._experiment, budget)
            section.tabulate(risk_tables.BUDGET_HEADERS, rows, "tallygate risk --error-budget")

    def _memory(self) -> None:
        with self._section("Memory") as section:
            least = Memory(self._bus.program)
            self.figures.append((f"{least.state_bits:,}", "state bits"))
            section.tabulate((), memory_report.summary_rows(least), "tallygate memory")
            if least.no_widths:
                section.say(f"No widths: {least.no_widths}.")
            else:
                section.plot(memory_report.width_plot(least), "Least number of states by time")

    def _trade_off(self) -> None:
        experiment, risks = self._experiment, self._risks
        with self._section("Risk against observations") as section:
            if risks is None:
                raise LimitError("it needs the exact risks")
            key = "hamming" if experiment.queries else "any_diagnosis"
            loss = risks.losses()[key]
            if experiment.has_own_odds:
                key, loss = "expected_loss", risks.expected_loss
            if loss is None:
                raise LimitError(risks.reasons[key])
            own = Plan(experiment, key, loss.mean, risks.observations, False, None)
            is_large = len(experiment.schedule) > _MANY_BLOCKS or own.observations > _LONG_RUN
            curve = risk_curve(
                experiment,
                plan_report.budgets_around(own)[:: _LARGE_STRIDE if is_large else 1],
                loss=key,
                sequential=experiment.length is None,
                time_limit=_PLAN_SECONDS,
            )
            section.say("What other repeats of the same probes give; tallygate plan finds them.")
            section.plot(plan_report.risk_plot(curve, own), f"{key} against observations")
        if experiment.has_own_odds and experiment.diagnoses and not experiment.loss.joint:
            with self._section("Misses against false alarms") as section:
                plot = plan_rates.rate_plot({"this core": experiment}, _PLAN_SECONDS)
                section.say("What other prices of a miss give, for the worst diagnosis.")
                section.plot(plot, "Misses against false alarms")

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


def _further_assumptions(experiment: Experiment) -> list[str]:
    assumptions = ["For other rates or for bursts, see tallygate risk --true-noise and --bursts."]
    if experiment.queries:
        assumptions.append(f"Each of the {len(experiment.queries):,} queries is equally likely.")
    if experiment.channels > 1:
        assumptions.append("Channels are independent. All risks but any_channel are per channel.")
    for name, policy in experiment.unobserved.items():
        treatment = "takes it as 0" if policy == "zero" else "uses a fair random bit for it"
        assumptions.append(f"No probe determines {name}, and the controller {treatment}.")
    return assumptions
