"""The proof from end to end."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ...model.deadline import Deadline, OutOfTime
from ...model.errors import InputError, ToolError, import_extra
from ...model.experiment import Experiment
from ...model.fields import member
from ...model.program.program import Program
from ..buses.bus import Bus
from ..buses.choice import choose_bus
from ..emit.design import Design
from ..emit.languages import VHDL, language_named
from ..flow.ghdl import synthesized_verilog
from ..flow.netlist import Netlist
from ..flow.synthesis import TARGETS
from ..flow.tools import prepare_tool
from ..options import CoreOptions
from ..verilog import emitted_core
from .closing import read_closed
from .counterexample import Counterexample, explain
from .erasure import remnant, remnant_of_a_run
from .exposure import follow_written_observations
from .induction import is_inductive, reaches_goal
from .invariants import Invariant, LogicInvariant, RomInvariant
from .miter import Miter
from .monitor import Monitor
from .product import Product
from .reading import VerilogSource, synthesized
from .search import model_check, random_failure
from .secrecy import search_for_leak, secrecy_follows
from .solver import Undecided

TIMEOUT_SECONDS = 300
_INVARIANTS: dict[str, type[Invariant]] = {"logic": LogicInvariant, "rom": RomInvariant}


@dataclass(frozen=True)
class Proof:
    """`claims` are the statements that were proved, and `reason` says what stopped the rest.

    If the ports were refuted, `counterexample` is a line of a capture and `waveform` is VCD text.
    """

    verdict: Literal["proved", "refuted", "unknown"]
    claims: tuple[str, ...]
    reason: str | None = None
    counterexample: str | None = None
    waveform: str | None = None

    @property
    def proved(self) -> bool:
        return self.verdict == "proved"


def prove(
    experiment: Experiment | Program,
    options: CoreOptions | None = None,
    *,
    source: str | None = None,
    files: Mapping[str, bytes] | None = None,
    netlist: bool = False,
    synthesis_flags: str = "",
    timeout: float = TIMEOUT_SECONDS,
    language: str = "verilog",
) -> Proof:
    """Prove that a core equals the reference at its ports, from any contents after one reset.

    The core is the emitted Verilog or, if given, the text `source`, with any `files` that it
    includes or loads. `netlist` also proves what `synth_ice40` makes of it, with `synthesis_flags`.
    With `language="vhdl"` the text is VHDL, and the proof is of what GHDL's synthesis makes of it.
    """
    if not 0 < timeout < 1e6:
        raise InputError(f"`timeout`: {timeout:g} is out of range; give seconds, under a million")
    member(synthesis_flags, "`synthesis_flags`", TARGETS["ice40"].flag_sets, "one of synth's")
    bus, written_in = choose_bus(experiment, options), language_named(language)
    top = bus.module_name
    # This is made even for a source, since it refuses an experiment that has no core.
    emitted, design = emitted_core(bus, language=written_in)
    own_design = design if source is None else None
    if source is None:
        source = emitted.pop(top + written_in.suffix)
        files = {name: text.encode() for name, text in emitted.items()}
    elif written_in is not VHDL:
        import_extra("pyslang", "synth")
        from .subset import check_subset  # Late, since a fresh core needs no front end.

        check_subset(VerilogSource(source, top, files or {}))
    prepare_tool("yosys")
    deadline, subject = Deadline(timeout), "the Verilog"
    prover = _Prover(bus, deadline, own_design)
    try:
        if written_in is VHDL:
            subject, source = "the synthesized VHDL", synthesized_verilog(source, top, deadline)
        verilog = VerilogSource(source, top, files or {})
        prover.run(subject, verilog, synthesis_flags if netlist else None)
    except OutOfTime as reason:
        return Proof("unknown", tuple(prover.claims), f"{reason}; allow more with `timeout`")
    except Undecided as reason:
        return Proof("unknown", tuple(prover.claims), str(reason))
    except _Refuted as refuted:
        found = (refuted.found.transcript, refuted.found.waveform) if refuted.found else ()
        return Proof("refuted", tuple(prover.claims), str(refuted), *found)
    return Proof("proved", tuple(prover.claims))


class _Refuted(Exception):
    def __init__(self, reason: str, found: Counterexample | None = None) -> None:
        super().__init__(reason)
        self.found = found


class _Prover:
    """`own_design` is that of the text, if the text is a fresh core."""

    def __init__(self, bus: Bus, deadline: Deadline, own_design: Design | None) -> None:
        self._bus, self._deadline, self._monitor = bus, deadline, Monitor(bus)
        self._invariant = _INVARIANTS[bus.options.core](self._monitor, deadline)
        self._is_fresh = own_design is not None
        if own_design:
            self._invariant.check_names({one.stored.name for one in own_design.processes()})
        self.claims: list[str] = []

    def run(self, subject: str, source: VerilogSource, synthesis_flags: str | None) -> None:
        text = self._read(source)
        inductive = self._is_inductive(text)
        self._prove(subject, text, inductive, erasure=True)
        if synthesis_flags is not None:
            self._prove_netlist(source, synthesis_flags, text.netlist if inductive else None)
        if not reaches_goal(self._monitor, self._deadline):
            raise ToolError("the specification may never finish a run, so the proof would be empty")
        if self._bus.outside_rams:
            self.claims.append("this holds with any memory that keeps the timing in the header")
        self.claims.append(f"{self._bus.goal} is reachable")

    def _prove_netlist(self, source: VerilogSource, flags: str, text: Netlist | None) -> None:
        """`text` is the Verilog, if the invariant held for it."""
        subject = "the iCE40 netlist"
        mapped = self._read(synthesized(source, flags, self._deadline))
        inductive = self._is_inductive(mapped)
        if text and not inductive:
            wires, left = self._invariant.wires, mapped.netlist.driven_bits
            if lost := sorted({name for name in wires if left(name) < text.driven_bits(name)}):
                subject += f" (with {', '.join(lost)} marked keep)"
                mapped = self._read(synthesized(source, flags, self._deadline, lost))
                inductive = self._is_inductive(mapped)
        # A block RAM has bits that the core never writes, nor needs to erase.
        self._prove(subject, mapped, inductive, erasure=self._bus.lanes.words == 1)

    def _read(self, source: VerilogSource) -> Product:
        module = read_closed(self._bus, source, self._deadline, self._invariant.wires)
        return Product(Netlist(module, self._bus.options.reset_port), self._monitor)

    def _is_inductive(self, product: Product) -> bool:
        has_clock = "clock" in product.netlist.wires
        return has_clock and is_inductive(product, self._invariant, self._deadline)

    def _prove(self, subject: str, product: Product, inductive: bool, *, erasure: bool) -> None:
        if not inductive:
            self._announce_search(f"the ports of {subject}")
            if found := self._search(product):
                raise _Refuted(f"in {subject}, {found.difference}", found)
        method = "induction" if inductive else "PDR"
        self.claims.append(f"{subject} equals the reference at its ports (by {method})")
        self.claims += [f"{subject} {claim}" for claim in self._bus.claims]
        if self._bus.program.experiment.secret:
            invariant = self._invariant if inductive else None
            if self._bus.takes_commands:
                follow_written_observations(product, self._deadline)
            self._prove_secrecy(subject, product, invariant)
            if erasure:
                self._prove_erasure(subject, product, invariant)

    def _prove_secrecy(self, subject: str, product: Product, invariant: Invariant | None) -> None:
        self.claims.append(f"{subject} shows no result before the run ends")
        if not secrecy_follows(product, invariant, self._deadline):
            self._announce_search(f"the secrecy of {subject}")
            if found := search_for_leak(product, self._deadline):
                raise _Refuted(f"in {subject}, {found}, before the run ends")
        claim = f"until then, no output of {subject} depends on the observations"
        if adapts := self._bus.program.adapts:
            claim += f", except through the timing and order of its probes: {adapts}"
        self.claims.append(claim)

    def _prove_erasure(self, subject: str, product: Product, invariant: Invariant | None) -> None:
        clocks = self._bus.erasure_clocks
        when = f"within {clocks:,} more clock{'s' * (clocks > 1)}" if clocks else "at once"
        commands = ", START or ERASE" * self._bus.takes_commands
        resets = {False: (f"a clock of reset{commands}", when)}
        if self._bus.lanes.words > 1:
            resets[True] = ("a reset that is held", f"within {clocks:,} clocks")
        for is_held, (reset, when) in resets.items():
            if name := remnant(product, invariant, self._deadline, is_held=is_held):
                raise _Refuted(
                    f"in {subject}, {reset} must erase the secret {when}, but {name} may keep "
                    "some of it"
                )
            self.claims.append(f"in {subject}, {reset} erases the secret {when}")
        if self._bus.is_continuous and invariant:
            if name := remnant_of_a_run(product, invariant, self._deadline):
                raise _Refuted(f"in {subject}, {name} may keep a secret after its results")
            self.claims.append(f"in {subject}, a run's secret is erased with its last result")
        if "erased" in self._bus.ports:
            self.claims.append(f"in {subject}, erased is high only after such an erasure")

    def _announce_search(self, claim: str) -> None:
        if self._is_fresh:
            print(
                f"tallygate: note: induction failed on {claim}, which should not happen to a fresh "
                "core; searching instead, which may take until the timeout",
                file=sys.stderr,
            )

    def _search(self, product: Product) -> Counterexample | None:
        miter = Miter(product, self._monitor.eager_inputs(), is_eager=True)
        if not (stimulus := random_failure(miter, self._deadline)):
            miter = Miter(product, self._monitor.any_inputs())
            stimulus = model_check(miter, self._deadline)
        return explain(miter, stimulus) if stimulus else None
