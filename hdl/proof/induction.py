"""Proof by induction over one clock, and the proof that the contract is not empty."""

from ...model.deadline import Deadline
from .circuit import TRUE, Word, resized
from .circuit_ops import is_high
from .invariants import Invariant
from .monitor import Monitor
from .product import Pair, Product
from .solver import Solver
from .specification import Words


def is_inductive(product: Product, invariant: Invariant, deadline: Deadline) -> bool:
    """Whether the invariant and the checks hold after a reset from anything, and after any clock
    from wherever they have held for the contract's `depth`. That clock may be a reset again."""
    circuit, monitor = product.circuit, product.monitor

    def claims_at(state: Pair) -> tuple[Word, Pair]:
        cycle = product.cycle(state, monitor.any_inputs())
        return invariant.claims(product, state) + [one for _, one in cycle.checks], cycle.after

    def claims_from(state: Pair) -> tuple[Word, Pair]:
        claims: Word = []
        for _ in range(monitor.contract.depth):
            more, state = claims_at(state)
            claims += more
        return claims, state

    powered_up = Pair(product.any_state().core, monitor.power_up())
    resetting = monitor.any_inputs() | monitor.reset_input(TRUE)
    base, _ = claims_from(product.cycle(powered_up, resetting).after)
    if not Solver(circuit, deadline).shows_all(base):
        return False
    before, after = claims_from(product.any_state())
    solver = Solver(circuit, deadline)
    solver.assume(before)
    return solver.shows_all(claims_at(after)[0])


def reaches_goal(monitor: Monitor, deadline: Deadline) -> bool:
    """Whether a run delivers its results if nobody waits, and each rule is led to its end.

    It does if each clock until then raises a number of fixed width, so no run is unrolled.
    """

    def holds(state: Words) -> Word:
        return monitor.invariant(state) + list(map(is_high, monitor.contract.on_course(state)))

    circuit, state, inputs = monitor.circuit, monitor.any_state(), monitor.eager_inputs()
    bits, way_out = monitor.program.shape.observation_bits, monitor.run.reference.way_out(state)
    inputs[monitor.bus.observation.data][:bits] = resized(way_out.observation, bits)
    inputs = monitor.commanded(state, inputs)
    outputs = {name: circuit.variables(port.width) for name, port in monitor.ports.items()}
    start = monitor.tick(monitor.power_up(), inputs | monitor.reset_input(TRUE), outputs).after
    if not Solver(circuit, deadline).shows_all(holds(start)):
        return False
    tick, solver = monitor.tick(state, inputs, outputs), Solver(circuit, deadline)
    solver.assume([*holds(state), -is_high(tick.goal)])
    now: Word = []
    later: Word = []
    digits = (
        monitor.contract.progress(one, monitor.run.progress(one)) for one in (state, tick.after)
    )
    for digit, next_digit in zip(*digits, strict=True):
        width = max(len(digit), len(next_digit))
        now, later = now + resized(digit, width), later + resized(next_digit, width)
    return solver.shows_all([*holds(tick.after), circuit.less(now, later)])
