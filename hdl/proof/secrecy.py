"""That no output of a secret core depends on the observations before the run ends.

Two copies of the core start alike and get the same inputs, but for their observations. On every
clock before the results show, all their outputs must agree. Where the probes adapt, that is asked
only as long as the reference itself asks both copies for the same probes at the same times.
"""

from ...model.deadline import Deadline
from ...model.errors import ToolError
from .circuit import Bit, Word
from .circuit_ops import is_high
from .invariants import Invariant
from .miter import Miter
from .product import Cycle, Pair, Product
from .search import model_check, random_failure
from .solver import Solver
from .specification import Words

_PRIVATE_FIELDS = ("count", "kept", "slots", "outcome")


def search_for_leak(product: Product, deadline: Deadline) -> str | None:
    """Which output gives something away, and when; or None. The ports must have been proved."""
    miter = _LeakMiter(product, product.monitor.eager_inputs())
    if not (stimulus := random_failure(miter, deadline)):
        miter = _LeakMiter(product, product.monitor.any_inputs())
        stimulus = model_check(miter, deadline)
    if not stimulus:
        return None
    for clock, values in enumerate(miter.simulate(stimulus, 1, miter.agreements.values())):
        if values[miter.wrong]:
            port = next(port for port, agrees in miter.agreements.items() if not values[agrees])
            return f"{port} depends on the observations {clock:,} clocks after the first reset"
    raise ToolError("the model checker's counterexample does not replay")


def secrecy_follows(product: Product, invariant: Invariant | None, deadline: Deadline) -> bool:
    """Whether the proved ports and invariant show it in one clock, so that no search is needed."""
    states, inputs = product.twins(), product.monitor.any_inputs()
    undefined: Word = []
    cycles = [
        product.cycle(state, own, undefined)
        for state, own in zip(states, (inputs, _other_observation(product, inputs)), strict=True)
    ]
    solver = Solver(product.circuit, deadline)
    solver.assume(claim for cycle in cycles for _, claim in cycle.checks)
    solver.assume([_are_in_step(product, states), -is_high(cycles[0].tick.shows_results)])
    agree = product.circuit.all(*_agreements(product, cycles).values())
    if invariant and not solver.shows(agree):  # It is large, and mostly not needed.
        solver.assume(claim for state in states for claim in invariant.claims(product, state))
    return solver.shows(agree)


class _LeakMiter(Miter):
    """`wrong` is high where the copies' outputs differ too early."""

    def __init__(self, product: Product, inputs: Words) -> None:
        super().__init__(product, inputs)
        circuit = self.circuit
        state, cycle = self.add_copy(_other_observation(product, self.inputs))
        (have_parted,) = circuit.variables(1)
        in_step = circuit.both(-have_parted, _are_in_step(product, [self.state, state]))
        self.next[have_parted] = -in_step
        self.agreements = _agreements(product, [self.cycle, cycle])
        is_early = circuit.all(self.started, in_step, -is_high(self.cycle.tick.shows_results))
        self.wrong = circuit.both(is_early, -circuit.all(*self.agreements.values()))


def _other_observation(product: Product, inputs: Words) -> Words:
    """The same inputs, but with a new observation, wherever the bus can carry one."""
    bus = product.monitor.bus
    port, bits = bus.observation.data, bus.plain_ports["obs_data"].width
    inputs = product.monitor.contract.other_observations(inputs, product.monitor.any_inputs())
    return inputs | {port: product.circuit.variables(bits) + inputs[port][bits:]}


def _are_in_step(product: Product, states: list[Pair]) -> Bit:
    """Whether the contract is at the same place in both copies, and asks for the same probe."""
    monitor, circuit = product.monitor, product.circuit
    first, second = (state.monitor | monitor.run.probe(state.monitor) for state in states)
    public = first.keys() - {*_PRIVATE_FIELDS, *monitor.contract.private}
    return circuit.all(*(circuit.equal(first[name], second[name]) for name in sorted(public)))


def _agreements(product: Product, cycles: list[Cycle]) -> dict[str, Bit]:
    outputs = [port.name for port in product.monitor.ports.values() if not port.is_input]
    return {
        name: product.circuit.equal(*(cycle.values.wire(name) for cycle in cycles))
        for name in outputs
    }
