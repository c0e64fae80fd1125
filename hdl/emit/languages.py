"""The languages that a core can be printed in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from ...model.errors import ExperimentError, InputError
from ...model.experiment.names import vhdl_fault
from ...model.fields import member
from ..buses.bus import Bus
from .design import Design
from .verilog_module import module_text
from .vhdl_entity import entity_text


class Language(ABC):
    """`name` is also the verb that writes it, and `unit` is its word for a module."""

    name: ClassVar[str]
    title: ClassVar[str]
    suffix: ClassVar[str]
    comment_opener: ClassVar[str]
    unit: ClassVar[str]

    @abstractmethod
    def check(self, bus: Bus) -> None:
        """Refuse a name or an option that the language cannot take."""

    @abstractmethod
    def text(self, design: Design, bus: Bus, loads: Mapping[str, str]) -> str:
        """All below the header. `loads` names the file of each memory that is loaded from one."""


class _Verilog(Language):
    name, title, suffix, comment_opener, unit = "verilog", "Verilog", ".v", "//", "module"

    def check(self, bus: Bus) -> None:
        if (name := bus.module_name) in bus.ports:
            raise ExperimentError(
                f"name: {name!r} is also one of the module's ports, which Verilator cannot "
                f'compile; choose another, as `name="{name}_core"`'
            )

    def text(self, design: Design, bus: Bus, loads: Mapping[str, str]) -> str:
        return module_text(design, loads, bus.options.timescale)


class _Vhdl(Language):
    name, title, suffix, comment_opener, unit = "vhdl", "VHDL", ".vhd", "--", "entity"

    def check(self, bus: Bus) -> None:
        if fault := entity_name_fault(bus):
            raise ExperimentError(f"name: {fault}; choose another with `name`")
        if bus.options.readmemh:
            raise InputError(
                "`readmemh`: VHDL has no $readmemh, so the tables are constants in the file; leave "
                "it out"
            )
        if bus.options.timescale:
            raise InputError(
                "`timescale`: VHDL has no such directive, and needs none; leave it out"
            )

    def text(self, design: Design, bus: Bus, loads: Mapping[str, str]) -> str:
        return entity_text(design)


VERILOG, VHDL = _Verilog(), _Vhdl()
LANGUAGES = {language.name: language for language in (VERILOG, VHDL)}


def language_named(name: str) -> Language:
    member(name, "`language`", tuple(LANGUAGES), "a language")
    return LANGUAGES[name]


def entity_name_fault(bus: Bus) -> str | None:
    """A sentence that says why the core's name cannot be a VHDL entity's. None if it can."""
    name = bus.module_name
    fault = "it is also one of the ports" if name.lower() in bus.ports else vhdl_fault(name)
    return fault and f"{name!r} cannot name a VHDL entity, since {fault}"
