"""Cores as Amaranth components and as Verilog, VHDL or C; their synthesis and proof."""

from typing import TYPE_CHECKING

from ..model.exports import late_exports

if TYPE_CHECKING:
    from .c.header import c_header
    from .core.logic_core import LogicCore
    from .core.rom_core import RomCore
    from .flow.synthesis import synthesize
    from .options import CoreOptions
    from .proof import prove
    from .verilog import build_core, verilog_files, vhdl_files

__all__ = [
    "CoreOptions",
    "LogicCore",
    "RomCore",
    "build_core",
    "c_header",
    "prove",
    "synthesize",
    "verilog_files",
    "vhdl_files",
]

if not TYPE_CHECKING:  # Else mypy would accept any name.
    __getattr__ = late_exports(
        __name__,
        {
            "CoreOptions": ".options",
            "LogicCore": ".core.logic_core",
            "RomCore": ".core.rom_core",
            "build_core": ".verilog",
            "c_header": ".c.header",
            "prove": ".proof",
            "synthesize": ".flow.synthesis",
            "verilog_files": ".verilog",
            "vhdl_files": ".verilog",
        },
    )
