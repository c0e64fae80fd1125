"""The ports of a core, and the outputs that every core derives in the same way."""

from typing import NamedTuple

from amaranth import Cat, Module, Value
from amaranth.lib import wiring

from ..model.gf2 import bits_for
from ..model.reference import ReferenceController
from .gates import any_of
from .lookup import lookup

_MAX_LISTED_CONTEXT_BITS = 12


class Port(NamedTuple):
    name: str
    is_input: bool
    width: int
    meaning: str


def core_ports(controller: ReferenceController) -> list[Port]:
    """All but `clk` and `rst`. A port that would have no bits is left out."""
    shape = controller.shape
    asked = shape.has_queries
    channel_bits = bits_for(controller.experiment.channels)
    partial = asked and len(controller.responses) < 1 << shape.context_bits
    ports = [
        Port("probe_context", False, shape.context_bits, "the context to measure next"),
        Port("probe_port", False, bits_for(shape.ports), "the number of the port to measure next"),
        Port("probe_channel", False, channel_bits, "whose observation is next"),
        Port("obs_valid", True, 1, "obs_data answers the probe shown now"),
        Port("obs_data", True, 1, "one observation"),
        Port("obs_ready", False, 1, "high from reset until the last observation is taken"),
        Port("done", False, 1, "the results are valid; high until reset"),
        Port("query", True, shape.context_bits * asked, "the context to predict"),
        Port("result_channel", True, channel_bits, "whose results to show one clock later"),
        Port("random_bits", True, shape.guesses, "a fair bit for each guessed unknown"),
        Port("response", False, shape.ports * asked, "bit i is port i's value at query"),
        Port("diagnosis", False, shape.diagnoses, "bit i is diagnosis i"),
        Port("query_known", False, int(partial), "low where query cannot be answered"),
    ]
    return [port for port in ports if port.width]


def core_signature(controller: ReferenceController) -> wiring.Signature:
    return wiring.Signature(
        {
            port.name: (wiring.In if port.is_input else wiring.Out)(port.width)
            for port in core_ports(controller)
        }
    )


def port_of(core: wiring.Component, name: str) -> Value:
    """The port, or a value without bits if the core has none. Assigning to that does nothing."""
    return getattr(core, name) if name in core.signature.members else Cat()


def context_number(context: str) -> int:
    return int(f"0{context}", 2)


def drive_query_known(m: Module, core: wiring.Component, controller: ReferenceController) -> None:
    if "query_known" not in core.signature.members:
        return
    known = list(map(context_number, controller.responses))
    if len(core.query) <= _MAX_LISTED_CONTEXT_BITS:
        table = dict.fromkeys(range(1 << len(core.query)), 0) | dict.fromkeys(known, 1)
        m.d.comb += core.query_known.eq(*lookup(m, "is_known", list(core.query), table))
    else:
        m.d.comb += core.query_known.eq(any_of(*(core.query == number for number in known)))
