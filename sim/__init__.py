"""Simulating cores against the reference, and test benches that find faults in them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .equivalence import Simulation, simulate, simulate_transcripts
    from .testbench import FaultBench, fault_bench

__all__ = ["FaultBench", "Simulation", "fault_bench", "simulate", "simulate_transcripts"]


def __getattr__(name: str) -> object:
    """Late, because the simulator's process imports this package and has no use for Amaranth."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = ".testbench" if name in ("FaultBench", "fault_bench") else ".equivalence"
    return getattr(import_module(module, __name__), name)
