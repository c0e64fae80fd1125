"""Reading a core's clock and data register as the reference's, through the core's own decoding."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from amaranth.lib import wiring

from ...hdl.buses.bus import Bus
from ...hdl.buses.memory_model import INSTANCE
from ...hdl.core.decoder import LANE_FIELDS, Decoder
from ...hdl.core.lanes import joined
from ...hdl.verilog import convert
from ...model.program.controller import State
from ...model.program.reference import ReferenceController
from ...rom import RomImage


class Inspector(NamedTuple):
    """Verilog for the harness that drives wires of these widths, and their values, given the
    state of each lane."""

    widths: dict[str, int]
    instance: str
    modules: str
    expected: Callable[[Sequence[State]], dict[str, int]]


def inspector(bus: Bus) -> Inspector:
    return {"logic": _logic_inspector, "rom": _rom_inspector}[bus.options.core](bus)


def _rom_inspector(bus: Bus) -> Inspector:
    image = RomImage.compile(bus.program)
    numbering = image.numbering(bus.program)

    def expected(states: Sequence[State]) -> dict[str, int]:
        (state,) = states
        reached, numbers = numbering[state.clock]
        return {"clock": state.clock, "data": numbers.item(reached.searchsorted(state.data))}

    bits = {"clock": bus.program.clock_bits, "data": image.layout.state_bits}
    widths = {name: width for name, width in bits.items() if width}
    instance = " ".join(f"assign {name} = core.{name};" for name in widths)
    return Inspector(widths, instance, "", expected)


def _logic_inspector(bus: Bus) -> Inspector:
    decoder = Decoder(bus.program, bus.options.optimize, bus.storage)
    controller = ReferenceController(bus.program)
    module = f"{bus.module_name}_decoder"
    scope = f"core.{INSTANCE}" if bus.outside_rams else "core"
    sources = {"owner": "owner"} | {ram.name: f"core.{ram.name}[owner]" for ram in bus.storage.rams}
    widths, connections = {}, []
    for name, member in decoder.signature.members.items():
        if member.flow == wiring.In:
            connections.append(f".{name}({sources.get(name, f'{scope}.{name}')})")
        else:
            widths[f"decoded_{name}"] = len(getattr(decoder, name))
            connections.append(f".{name}(decoded_{name})")

    def expected(states: Sequence[State]) -> dict[str, int]:
        values, bits = {"decoded_valid": 1}, bus.program.field_bits
        each = zip(*map(controller.fields, states), strict=True)
        for name, width, fields in zip(bits._fields, bits, each, strict=True):
            values[f"decoded_{name}"] = joined(fields, width) if name in LANE_FIELDS else fields[0]
        return values

    instance = f"{module} decoder ({', '.join(connections)});"
    return Inspector(widths, instance, convert(decoder, module), expected)
