"""Reading a core for a proof, with the model of any memory that lies outside it."""

from collections.abc import Collection
from typing import Any

from ...model.deadline import Deadline
from ..buses.bus import Bus
from ..buses.memory_model import INSTANCE, closed_module
from .reading import VerilogSource, read_verilog


def read_closed(bus: Bus, source: VerilogSource, deadline: Deadline, wires: Collection[str]) -> Any:
    """As `read_verilog`. The core's wires keep their names, although it now lies one level down."""
    if not bus.outside_rams:
        return read_verilog(source, deadline, wires)
    closed = source._replace(text=source.text + closed_module(bus), top=bus.checked_name)
    module = read_verilog(closed, deadline, [*wires, *(f"{INSTANCE}.{name}" for name in wires)])
    outer = module["netnames"]
    module["netnames"] = {name.removeprefix(f"{INSTANCE}."): one for name, one in outer.items()}
    module["netnames"] |= {name: one for name, one in outer.items() if "." not in name}
    return module
