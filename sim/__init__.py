"""Simulating cores against the reference, and test benches that find faults in them."""

from typing import TYPE_CHECKING

from ..model.exports import late_exports

if TYPE_CHECKING:
    from .cpu import SimulatedCpu
    from .equivalence import Simulation, simulate, simulate_transcripts
    from .faults.testbench import FaultBench, fault_bench
    from .own_bench import simulate_bench

__all__ = [
    "FaultBench",
    "SimulatedCpu",
    "Simulation",
    "fault_bench",
    "simulate",
    "simulate_bench",
    "simulate_transcripts",
]

if not TYPE_CHECKING:  # Else mypy would accept any name.
    # The simulator's process imports this package, and has no use for Amaranth.
    __getattr__ = late_exports(
        __name__,
        dict.fromkeys(("FaultBench", "fault_bench"), ".faults.testbench")
        | dict.fromkeys(("Simulation", "simulate", "simulate_transcripts"), ".equivalence")
        | {"SimulatedCpu": ".cpu", "simulate_bench": ".own_bench"},
    )
