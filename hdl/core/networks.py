"""A whole table as multiplexers, of which synthesis makes far less logic than of a `case`."""

from collections import Counter
from itertools import chain

from amaranth import Cat, Const, Module, Value

from ...model.arrays import Integers
from ...model.compile.multiplexers import network_of
from .gates import HIGH, LOW, bits_of, choose, wire
from .hardware_ops import padded


def table_entry(m: Module, name: str, table: Integers, *indices: Value) -> Value:
    """An index past the table's end may give anything."""
    network, signals = network_of(table), [LOW, HIGH]
    if not network.layers:
        return Const(int(table.flat[0]))
    inputs = (layer.inputs.ravel().tolist() for layer in network.layers)
    uses = Counter(chain(network.outputs, *inputs))
    for axis, bit, pairs in network.layers:
        select = bits_of(padded(indices[axis], bit + 1))[bit]
        for low, high in pairs.tolist():
            label = f"{name}_pick{len(signals)}" if uses[len(signals)] > 1 else ""
            signals.append(wire(m, label, choose(select, signals[high], signals[low])))
    return wire(m, name, Cat(signals[output] for output in network.outputs))
