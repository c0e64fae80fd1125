"""The datasheet's words on the other ways to reach a controller: VHDL, C and registers."""

from collections.abc import Sequence
from dataclasses import replace

from ...hdl.buses.bus import Bus
from ...hdl.buses.registers.c_driver import driver_declarations
from ...hdl.buses.registers.register_bus import RegisterBus
from ...hdl.c.header import c_header
from ...hdl.c.interface import c_interface
from ...hdl.emit.header import command
from ...hdl.emit.languages import entity_name_fault
from ...hdl.options import CoreOptions
from ...model.errors import ExperimentError, LimitError
from .section import Section


def describe_vhdl(section: Section, bus: Bus, words: Sequence[str]) -> None:
    section.subtitle("In VHDL")
    if fault := entity_name_fault(bus):
        section.say(f"There is none under this name: {fault}.")
        return
    name, options = bus.module_name, replace(bus.options, readmemh=False, timescale=None)
    section.quote(command(bus.program.experiment, options, words, "vhdl"))
    section.say(
        f"This writes {name}.vhd, in VHDL-93 that also passes as 2008. The entity {name} has the "
        f"same ports and timing. The package {name}_pkg declares it as a component, which also "
        "fits the Verilog module."
    )


def describe_c(section: Section, bus: Bus, words: Sequence[str]) -> None:
    section.subtitle("In C")
    experiment, options = bus.program.experiment, CoreOptions(name=bus.options.name)
    try:
        c_header(bus.program, options.name)
    except (ExperimentError, LimitError) as error:
        section.say(f"There is no C model: {error}.")
        return
    name = options.module_name(experiment)
    section.quote(command(experiment, options, words, "c"))
    section.say(
        f"This writes {name}.h: the same controller as software, in C99 without allocation, for "
        "firmware or a DPI test bench."
    )
    section.tabulate(
        ("function", "meaning"), c_interface(bus.program, name), f"{name}.h", of_code=True
    )


def describe_registers(section: Section, bus: RegisterBus) -> None:
    name = bus.module_name
    section.say(
        f"Registers of 32 bits on {bus.protocol}. {name}.rdl describes them in SystemRDL, and is "
        "written beside the core."
    )
    headers = ("offset", "field", "bits", "access", "meaning")
    section.tabulate(headers, bus.registers.rows(), f"{name}.rdl")
    section.enumerate(bus.register_rules())
    section.subtitle("The driver")
    section.say(f"{name}_regs.h has the offsets, the masks and these functions, in C99 or C++.")
    section.quote("\n".join(driver_declarations(bus)))
