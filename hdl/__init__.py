"""Cores as Amaranth components and as Verilog; their synthesis and proof."""

from typing import TYPE_CHECKING

from ..model.exports import late_exports

if TYPE_CHECKING:
    from .logic_core import LogicCore
    from .options import CoreOptions
    from .proof import prove
    from .rom_core import RomCore
    from .synthesis import synthesize
    from .verilog import build_core, verilog_files

__all__ = [
    "CoreOptions",
    "LogicCore",
    "RomCore",
    "build_core",
    "prove",
    "synthesize",
    "verilog_files",
]

__getattr__ = late_exports(
    __name__,
    {
        "CoreOptions": ".options",
        "LogicCore": ".logic_core",
        "RomCore": ".rom_core",
        "build_core": ".verilog",
        "prove": ".proof",
        "synthesize": ".synthesis",
        "verilog_files": ".verilog",
    },
)
