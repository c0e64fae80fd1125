"""Where an observation can get, if it comes on wires that also carry settings."""

from ...model.deadline import Deadline
from .circuit import Word
from .product import Product
from .solver import Solver


def follow_written_observations(product: Product, deadline: Deadline) -> None:
    """Adds to `product.exposed` each flip-flop that a written observation can change.

    A path leads from the write data to nearly everything, so the solver is asked instead. Once it
    finds no more, it has proved that the other flip-flops never depend on an observation.
    """
    monitor, circuit, flip_flops = product.monitor, product.circuit, product.netlist.flip_flops
    while True:
        inputs, solver = monitor.any_inputs(), Solver(circuit, deadline)
        others = monitor.contract.other_observations(inputs, monitor.any_inputs())
        undefined: Word = []
        first, second = (
            product.cycle(state, own, undefined).after.core.flip_flops
            for state, own in zip(product.twins(), (inputs, others), strict=True)
        )
        found = {
            flip_flop.output
            for flip_flop, agrees in zip(flip_flops, circuit.agreements(first, second), strict=True)
            if flip_flop.output not in product.exposed and not solver.shows(agrees)
        }
        if not found:
            return
        product.exposed |= found | product.netlist.writable().keys()
