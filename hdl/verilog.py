"""Cores as Verilog-2001 or VHDL-93 text, the same bytes on every machine.

A file holds one flat module, so two never share a name, and in every variant the core's registers
(`clock`, `data` and the rest) lie directly in the top module under the core's own names.
"""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth.lib import wiring

from ..model.experiment import Experiment
from ..model.program.program import Program
from ..model.progress import waiting
from ..rom.memory_files import readmemh
from .buses.bus import Bus
from .buses.choice import choose_bus
from .buses.resets import top_module
from .core.component import Component
from .core.rom_core import RomCore
from .core.rom_tables import stored
from .emit.comments import as_comment
from .emit.conversion import Ports
from .emit.design import Design
from .emit.header import header, provenance
from .emit.languages import VERILOG, VHDL, Language
from .emit.sections import design_of
from .emit.verilog_module import RESERVED, module_text
from .options import CoreOptions


def build_core(experiment: Experiment | Program, options: CoreOptions | None = None) -> Component:
    """The core with the bus and latency of `options`. Its reset is that of the `sync` domain."""
    bus = choose_bus(experiment, options)
    return bus.assemble(bus.core())


def _signals(component: wiring.Component) -> Ports:
    members = component.signature.members.items()
    return {name: (getattr(component, name), one.flow == wiring.In) for name, one in members}


def convert(component: wiring.Component, name: str) -> str:
    """A component whose ports are plain signals, as one module without a header."""
    return module_text(design_of(component, name, _signals(component), RESERVED), {})


class EmittedCore(NamedTuple):
    """The files, as `verilog_files` gives them, and the structure that was printed."""

    files: dict[str, str]
    design: Design


@waiting("building the core")
def emitted_core(
    bus: Bus, words: Sequence[str] | None = None, language: Language = VERILOG
) -> EmittedCore:
    options, name = bus.options, bus.module_name
    language.check(bus)
    core = bus.core()
    top, signals = top_module(bus, core)
    ports = {port.name: (signals[port.name], port.is_input) for port in bus.ports.values()}
    tables = core.tables._asdict() if isinstance(core, RomCore) and options.readmemh else {}
    loads = {f"{table}_table": f"{name}_{table}.mem" for table in tables}
    design = design_of(top, name, ports, RESERVED)
    module = language.text(design, bus, loads)
    files = {
        file: readmemh(stored(contents)).decode()
        for file, contents in zip(loads.values(), tables.values(), strict=True)
        if f'"{file}"' in module
    }
    made_by = provenance(bus.program, options, words, language.name)
    lines = header(bus, language.unit.title(), made_by)
    comment = "".join(as_comment(line, language.comment_opener) for line in lines)
    files = {name + language.suffix: f"{comment}\n{module}", **files, **bus.own_files(made_by)}
    return EmittedCore(files, design)


def verilog_files(
    experiment: Experiment | Program,
    options: CoreOptions | None = None,
    words: Sequence[str] | None = None,
) -> dict[str, str]:
    """By name: first `NAME.v`, then any files that it loads with $readmemh, and the bus's own.

    `words` are the arguments that chose the experiment, for the command in the header.
    """
    return emitted_core(choose_bus(experiment, options), words).files


def vhdl_files(
    experiment: Experiment | Program,
    options: CoreOptions | None = None,
    words: Sequence[str] | None = None,
) -> dict[str, str]:
    """As `verilog_files`, with `NAME.vhd` first."""
    return emitted_core(choose_bus(experiment, options), words, VHDL).files


def verilog(
    experiment: Experiment | Program,
    options: CoreOptions | None = None,
    words: Sequence[str] | None = None,
) -> str:
    """The text of `NAME.v`, whose only module is `options.module_name(experiment)`."""
    return next(iter(verilog_files(experiment, options, words).values()))
