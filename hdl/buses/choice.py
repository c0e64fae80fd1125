"""Which bus a core's options ask for."""

from ...model.compile.compiler import as_program
from ...model.compile.for_logic import for_logic
from ...model.experiment import Experiment
from ...model.program.program import Program
from ..options import CoreOptions
from .axis import AxisBus
from .bus import Bus
from .masked import MaskedBus
from .pipelined import PipelinedBus
from .plain import PlainBus
from .registers.apb import ApbRegisters
from .registers.axil import AxilRegisters

_BUSES: dict[str, type[Bus]] = {
    "plain": PlainBus,
    "axis": AxisBus,
    "apb": ApbRegisters,
    "axil": AxilRegisters,
    "masked": MaskedBus,
}


def choose_bus(source: Experiment | Program, options: CoreOptions | None = None) -> Bus:
    """Every verb that builds a core starts here. The bus holds the program and the options."""
    options = options or CoreOptions()
    kind = PipelinedBus if options.probe_latency else _BUSES[options.bus]
    program = as_program(source)
    return kind(for_logic(program) if options.core == "logic" else program, options)
