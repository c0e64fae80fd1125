"""Proof by induction over one clock, and the proof that the contract is not empty."""

from ...model.progress import progress
from .circuit import TRUE, Word
from .contract import Contract
from .invariants import Invariant
from .product import Pair, Product
from .solver import Deadline, Solver


def is_inductive(product: Product, invariant: Invariant, deadline: Deadline) -> bool:
    """Whether the invariant and the checks hold after a reset from anything, and after any clock
    from wherever they hold. That clock may be a reset again."""
    circuit, contract = product.circuit, product.contract

    def claims_at(state: Pair) -> tuple[Word, Pair]:
        cycle = product.cycle(state, contract.any_inputs())
        return invariant.claims(product, state) + [one for _, one in cycle.checks], cycle.after

    resetting = contract.any_inputs() | contract.reset_input(TRUE)
    base, _ = claims_at(product.cycle(product.any_state(), resetting).after)
    if not all(map(Solver(circuit, deadline).shows, base)):
        return False
    before, after = claims_at(product.any_state())
    solver = Solver(circuit, deadline)
    solver.assume(before)
    return all(map(solver.shows, progress(claims_at(after)[0], "claims")))


def reaches_goal(contract: Contract, deadline: Deadline) -> bool:
    """Whether a run of ones, with nobody waiting, delivers its results.

    It does if each clock until then raises a number of fixed width, so no run is unrolled.
    """
    circuit, state, inputs = contract.circuit, contract.any_state(), contract.eager_inputs()
    inputs[contract.observation_port][0] = TRUE
    outputs = {name: circuit.variables(port.width) for name, port in contract.ports.items()}
    start = contract.step(state, inputs | contract.reset_input(TRUE), outputs).after
    if not all(map(Solver(circuit, deadline).shows, contract.in_range(start))):
        return False
    step, solver = contract.step(state, inputs, outputs), Solver(circuit, deadline)
    solver.assume([*contract.in_range(state), -step.goal])
    rises = circuit.less(contract.progress(state), contract.progress(step.after))
    return all(map(solver.shows, [*contract.in_range(step.after), rises]))
