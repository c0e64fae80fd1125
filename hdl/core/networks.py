"""A whole table as multiplexers, of which synthesis makes far less logic than of a `case`."""

from amaranth import Cat, Const, Module, Value

from ...model.arrays import Integers
from ...model.compile.multiplexers import network_of
from .gates import HIGH, LOW, bits_of, choose, wire
from .hardware_ops import padded


def table_entry(m: Module, name: str, table: Integers, *indices: Value) -> Value:
    """An index past the table's end reads its last entry, up to the next power of two."""
    network, signals = network_of(table), [LOW, HIGH]
    if not network.layers:
        return Const(int(table.flat[0]))
    for index, bit, inputs in network.layers:
        select = bits_of(padded(indices[index], bit + 1))[bit]
        signals += [
            wire(m, "", choose(select, signals[high], signals[low]))
            for low, high in inputs.tolist()
        ]
    return wire(m, name, Cat(signals[output] for output in network.outputs))
