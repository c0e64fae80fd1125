"""What keeps the proof of a long schedule small must not let a false claim through."""

import random

import pytest
from parity_experiments import each, parity_experiment

from tallygate.hdl import prove
from tallygate.hdl.proof.circuit import FALSE, TRUE, Circuit, constant
from tallygate.hdl.proof.solver import Solver
from tallygate.model import Rule, Step, compile_program
from tallygate.model.deadline import Deadline


def test_among_holds_for_just_its_numbers():
    chance, circuit = random.Random(0), Circuit()
    for size in range(33):
        numbers = sorted(chance.sample(range(32), size))
        found = [circuit.among(constant(value, 5), numbers) for value in range(32)]
        assert found == [TRUE if value in numbers else FALSE for value in range(32)]


@pytest.mark.parametrize("missing", [None, 0, 137, 498])
def test_one_false_claim_fails_its_bundle(missing):
    circuit = Circuit()
    bits = circuit.variables(499)
    solver = Solver(circuit, Deadline(60))
    solver.assume(bit for place, bit in enumerate(bits) if place != missing)
    assert solver.shows_all(bits) == (missing is None)


class BothAtOnce(Rule):
    """It reads two blocks once each, and makes both decisions in its last step."""

    span = 2

    def probe(self, ops, state, seen):
        return seen

    def step(self, ops, state, seen, observation):
        ends = self.is_last(ops, seen)
        decisions = ops.add(state, ops.shifted(observation, 1))
        return Step(ops.select(ends, 0, observation), ops.select(ends, decisions, 0), ends)


def test_two_decisions_that_flip_one_kept_bit_cancel():
    parity = parity_experiment(each(2), [[0, 1]])
    assert prove(compile_program(parity, {range(2): BothAtOnce()})).proved


def test_a_group_without_state_may_interrupt_another():
    """The second and fourth blocks tie, so the first of them decides alone."""
    experiment = parity_experiment([[0], [1], [0], [1]], each(2), repeats=(3, 1, 4, 1))
    proof = prove(experiment, timeout=20)
    assert proof.proved and "induction" in proof.claims[0]
