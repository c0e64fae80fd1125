"""Cores as Amaranth components and as Verilog."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .logic_core import LogicCore
    from .options import CoreOptions
    from .rom_core import RomCore
    from .verilog import build_core, verilog_files

__all__ = ["CoreOptions", "LogicCore", "RomCore", "build_core", "verilog_files"]

_MODULES = {"CoreOptions": ".options", "LogicCore": ".logic_core", "RomCore": ".rom_core"}


def __getattr__(name: str) -> object:
    """Late, so that the options and the tools can be imported without Amaranth."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, ".verilog"), __name__), name)
