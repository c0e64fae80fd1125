"""Reading a core's clock and data register as the reference's, through the core's own decoding."""

from collections.abc import Callable
from typing import NamedTuple

from amaranth.lib import wiring

from ..hdl.decoder import Decoder
from ..hdl.options import CoreOptions
from ..hdl.verilog import convert
from ..model.controller import State
from ..model.reference import ReferenceController


class Inspector(NamedTuple):
    """Verilog for the harness that drives wires of these widths, and their values in a state."""

    widths: dict[str, int]
    instance: str
    modules: str
    expected: Callable[[State], dict[str, int]]


def inspector(controller: ReferenceController, options: CoreOptions) -> Inspector:
    return _logic_inspector(controller, options)


def _logic_inspector(controller: ReferenceController, options: CoreOptions) -> Inspector:
    decoder = Decoder(controller, options.optimize)
    module = f"{options.module_name(controller.experiment)}_decoder"
    sources = {"owner": "owner", "stored": "core.states[owner]"}
    widths, connections = {}, []
    for name, member in decoder.signature.members.items():
        if member.flow == wiring.In:
            connections.append(f".{name}({sources.get(name, f'core.{name}')})")
        else:
            widths[f"decoded_{name}"] = len(getattr(decoder, name))
            connections.append(f".{name}(decoded_{name})")
    names = [f"decoded_{name}" for name in ("valid", *controller.field_bits._fields)]
    return Inspector(
        widths,
        f"{module} decoder ({', '.join(connections)});",
        convert(decoder, module),
        lambda state: dict(zip(names, (1, *controller.fields(state)), strict=True)),
    )
