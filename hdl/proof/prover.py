"""The proof from end to end."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ...model.errors import InputError, ToolError
from ...model.experiment import Experiment
from ...model.reference import ReferenceController
from ..options import CoreOptions
from ..tools import prepare_tool
from ..verilog import verilog_files
from .circuit import Circuit
from .contract import Contract, PlainContract
from .counterexample import explain
from .erasure import erasure_clocks, remnant
from .induction import is_inductive, reaches_goal
from .invariants import Invariant, LogicInvariant, RomInvariant
from .miter import Miter
from .netlist import Netlist
from .product import Product
from .reading import read_verilog, synthesized
from .search import model_check, random_failure
from .solver import Deadline, Undecided
from .stream_contract import StreamContract

TIMEOUT_SECONDS = 300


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
    experiment: Experiment,
    options: CoreOptions | None = None,
    *,
    source: str | None = None,
    files: Mapping[str, bytes] | None = None,
    netlist: bool = False,
    synthesis_flags: str = "",
    timeout: float = TIMEOUT_SECONDS,
) -> Proof:
    """Prove that a core equals the reference at its ports, from any contents after one reset.

    The core is the emitted Verilog or, if given, the text `source`, with any `files` that it
    includes or loads. `netlist` also proves what `synth_ice40` makes of it, with `synthesis_flags`.
    """
    options = options or CoreOptions()
    options.check(experiment)
    if not 0 < timeout < 1e6:
        raise InputError(f"--timeout: {timeout:g} is out of range; give seconds, under a million")
    controller, top = ReferenceController(experiment), options.module_name(experiment)
    if source is None:
        emitted = verilog_files(experiment, options)
        source = emitted.pop(f"{top}.v")
        files = {name: text.encode() for name, text in emitted.items()}
    prepare_tool("yosys")
    deadline = Deadline(timeout)
    kind = StreamContract if options.bus == "axis" else PlainContract
    contract = kind(Circuit(), controller, options)
    invariant = (RomInvariant if options.core == "rom" else LogicInvariant)(contract, deadline)
    wires = [*invariant.registers, *invariant.wires]
    claims: list[str] = []
    try:
        module = read_verilog(source, top, deadline, wires=wires, files=files)
        product = Product(Netlist(module, options.reset_port), contract)
        failure = _prove_module("the Verilog", product, invariant, deadline, claims)
        if netlist and not failure:
            text = synthesized(
                source, top, synthesis_flags, deadline, wires=invariant.wires, files=files
            )
            module = read_verilog(text, top, deadline, wires=wires, ice40=True)
            product = Product(Netlist(module, options.reset_port), contract)
            failure = _prove_module(_NETLIST, product, invariant, deadline, claims)
        if failure:
            return failure
        claims.append(_reachability(contract, deadline))
    except Undecided as reason:
        return Proof("unknown", tuple(claims), str(reason))
    return Proof("proved", tuple(claims))


_NETLIST = "the iCE40 netlist"


def _prove_module(
    subject: str, product: Product, invariant: Invariant, deadline: Deadline, claims: list[str]
) -> Proof | None:
    """Adds what it proves to `claims`. Returns a refutation, if there is one."""
    contract, experiment = product.contract, product.contract.controller.experiment
    inductive = "clock" in product.netlist.wires and is_inductive(product, invariant, deadline)
    if not inductive:
        miter = Miter(product, contract.eager_inputs())
        if not (stimulus := random_failure(miter, deadline)):
            miter = Miter(product, contract.any_inputs())
            stimulus = model_check(miter, deadline)
        if stimulus:
            found = explain(miter, stimulus)
            reason = f"in {subject}, {found.difference}"
            return Proof("refuted", tuple(claims), reason, found.transcript, found.waveform)
    method = "induction" if inductive else "PDR"
    claims.append(f"{subject} equals the reference at its ports (by {method})")
    if contract.options.bus == "axis":
        claims.append(f"{subject} keeps the AXI4-Stream handshake rules, and loses no result")
    if not experiment.secret:
        return None
    claims.append(f"{subject} shows no result before the run ends")
    if subject == _NETLIST and experiment.channels > 1:
        return None  # A block RAM has bits that the core never writes, nor needs to erase.
    clocks = erasure_clocks(product)
    when = f"{clocks:,} clock{'s' * (clocks != 1)} after its edge" if clocks else "at its edge"
    if name := remnant(product, invariant if inductive else None, deadline):
        reason = f"in {subject}, reset must erase the secret {when}, but {name} may keep some of it"
        return Proof("refuted", tuple(claims), reason)
    claims.append(f"in {subject}, reset has erased every observation's trace {when}")
    return None


def _reachability(contract: Contract, deadline: Deadline) -> str:
    if not reaches_goal(contract, deadline):
        raise ToolError("the specification may never finish a run, so the proof would be empty")
    return f"{'the last result' if contract.options.bus == 'axis' else 'done'} is reachable"
