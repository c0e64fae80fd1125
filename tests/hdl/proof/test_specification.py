"""The circuits of the proof against Python. On constants they fold, and so compute."""

import random
from itertools import product

import numpy as np
import pytest
from experiments import example, random_experiment
from sweeps import further, seeds

from tallygate.hdl.proof.arrays import AnyContents, Write, bit_columns, table
from tallygate.hdl.proof.circuit import FALSE, TRUE, Circuit, constant
from tallygate.hdl.proof.solver import Solver
from tallygate.hdl.proof.specification import Specification
from tallygate.model import ReferenceController, paper_experiment
from tallygate.model.deadline import Deadline


def number(word):
    assert set(word) <= {TRUE, FALSE}
    return sum((bit == TRUE) << place for place, bit in enumerate(word))


def evaluate(circuit, bit, assignment):
    if gate := circuit.gates[abs(bit)]:
        select, high, low = gate
        value = evaluate(
            circuit, high if evaluate(circuit, select, assignment) else low, assignment
        )
    else:
        value = abs(bit) == TRUE or assignment[abs(bit)]
    return value == (bit > 0)


def test_every_simplification_of_a_multiplexer_keeps_its_function():
    circuit = Circuit()
    variables = circuit.variables(3)
    bits = [sign * bit for bit in (TRUE, *variables) for sign in (1, -1)]
    for values in product([False, True], repeat=3):
        assignment = dict(zip(variables, values, strict=True))
        for inputs in product(bits, repeat=3):
            select, high, low = (evaluate(circuit, bit, assignment) for bit in inputs)
            built = circuit.choose(*inputs), circuit.both(*inputs[1:]), circuit.differ(*inputs[1:])
            expected = [high if select else low, high and low, high != low]
            assert [evaluate(circuit, bit, assignment) for bit in built] == expected


def test_the_solver_agrees_with_arithmetic():
    circuit = Circuit()
    first, second = circuit.variables(3), circuit.variables(2)
    total, less = circuit.plus(first, second), circuit.less(first, second)
    solver = Solver(circuit, Deadline(60))
    for left, right in product(range(8), range(4)):
        given = circuit.equal(first, left), circuit.equal(second, right)
        sums = [one for one in range(16) if solver.allows(*given, circuit.equal(total, one))]
        assert sums == [left + right]
        assert solver.allows(*given, less) == (left < right) != solver.allows(*given, -less)


def test_a_sparse_table_gives_its_rows_and_zero_elsewhere():
    rng, circuit = random.Random(1), Circuit()
    rows = {key: rng.randrange(32) for key in rng.sample(range(80), 30)}
    address = circuit.variables(6)
    word = table(circuit, address, np.array(list(rows)), bit_columns(np.array([*rows.values()]), 5))
    for key in range(64):
        assignment = {bit: bool(key >> place & 1) for place, bit in enumerate(address)}
        found = sum(evaluate(circuit, bit, assignment) << place for place, bit in enumerate(word))
        assert found == rows.get(key, 0)


def test_arbitrary_contents_are_a_memory_and_no_more():
    circuit, before = Circuit(), AnyContents(2, [])
    here, there, data = (circuit.variables(2) for _ in range(3))
    after = before.after(circuit, Write([TRUE, FALSE], there, data))
    old, other, new = (
        before.read(circuit, here),
        before.read(circuit, there),
        after.read(circuit, here),
    )
    same, solver = circuit.equal(here, there), Solver(circuit, Deadline(60))
    assert not solver.allows(same, -circuit.equal(old, other))
    assert solver.allows(-same, -circuit.equal(old, other))
    assert not solver.allows(same, -circuit.equal(new, [data[0], old[1]]))
    assert not solver.allows(-same, -circuit.equal(new, old))


def check_every_reachable_state(experiment):
    controller = ReferenceController(experiment)
    specification, shape = Specification(Circuit(), controller.program), controller.shape

    def words(state):
        fields = controller.fields(state)._asdict()
        return {name: constant(fields[name], width) for name, width in specification.widths.items()}

    assert not any(controller.fields(controller.initial))
    reached, pending = {controller.initial}, [controller.initial]
    while pending:
        state = pending.pop()
        now = words(state)
        assert set(specification.invariant(now)) == {TRUE}
        assert number(specification.data(now)) == state.data
        assert number([specification.finished(now)]) == controller.finished(state)
        if controller.finished(state):
            check_readout(specification, controller, state, now["kept"])
            continue
        context, port = controller.probe(state)
        assert [*map(number, specification.probe(now).values())] == [int(context, 2), port]
        for observation in (0, 1):
            after = controller.step(state, observation)
            assert specification.step(now, constant(observation, 1)) == words(after)
            if shape.length is not None:
                assert specification.tick(now).items() <= words(after).items()
            if after not in reached:
                reached.add(after)
                pending.append(after)


def check_readout(specification, controller, state, kept):
    bits, guesses = controller.shape.context_bits, controller.shape.guesses
    for query, guess in product(range(1 << bits), range(1 << guesses)):
        response, diagnosis, _, known = specification.results(
            kept, constant(query, bits), constant(guess, guesses)
        )
        context = f"{query:0{bits}b}"
        assert (known == TRUE) == (context in controller.contexts)
        readout = controller.readout(state, context if known == TRUE else None, guess)
        assert [number([bit]) for bit in diagnosis] == list(readout.diagnosis)
        if known == TRUE:
            assert [number([bit]) for bit in response] == list(readout.response)


@pytest.mark.parametrize("feature", ["skewed", "lead", "dependent", "unobserved"])
def test_the_specification_is_the_reference_on_random_experiments(feature):
    sizes = {"blocks": 3, "repeats": 2} if feature == "dependent" else {"repeats": 5}
    for seed in seeds(10, 40):
        check_every_reachable_state(random_experiment(seed, **sizes, **{feature: True}))


def test_the_specification_is_the_reference_on_the_examples():
    for experiment in (paper_experiment(1, 2), example("xor_chain"), *further(example("hamming"))):
        check_every_reachable_state(experiment)
