"""The C header, compiled and run beside the reference."""

import ctypes
import random
import re

import numpy as np
import pytest
from c_programs import AS_C, AS_CPP, SANITIZERS, build, check_against_reference, include, output_of
from experiments import example, named_experiment, random_experiment
from odds import one_bit, random_odds
from parity_experiments import each, parity_experiment

from tallygate.hdl import c_header
from tallygate.model import (
    Experiment,
    ExperimentError,
    ReferenceController,
    Rule,
    Step,
    compile_program,
    paper_experiment,
    run,
)


class Digits(Rule):
    """Alternates between two blocks, and works on words of over 32 bits."""

    span = 6

    def probe(self, ops, state, seen):
        return ops.bits(seen, 0, 1)

    def step(self, ops, state, seen, observation):
        digits = ops.bits(ops.add(ops.shifted(state, 41), ops.shifted(observation, 40)), 40, 5)
        ends, first = self.is_last(ops, seen), ops.bits(state, 4, 8)
        decision = ops.lookup(np.array([[0, 1], [1, 0]]), ops.less(0, first), observation)
        return Step(ops.select(ends, 0, digits), ops.all(ends, decision), ends)


def with_contexts_of(bits):
    contexts = [f"{random.Random(seed).getrandbits(bits):0{bits}b}" for seed in range(4)]
    return Experiment(
        name="challenges",
        unknowns=["a", "b"],
        ports=["p"],
        system=dict(zip(contexts, [["a"], ["b"], ["a ^ b"], ["b ^ 1"]], strict=True)),
        noise="1/5",
        schedule=[{"context": one, "repeats": 3} for one in contexts[:2]],
        queries=contexts[2:],
    )


def two_sensors():
    experiment = parity_experiment([[0], [0]], diagnoses=[[0]])
    return compile_program(experiment, {range(2): Digits()})


def programs(experiments):
    """Every other one is a secret."""
    changed = (one.replace(secret=at % 2 == 1) for at, one in enumerate(experiments))
    return {f"core{at}": compile_program(one) for at, one in enumerate(changed)}


def test_random_controllers_equal_the_reference_under_the_sanitizers(tmp_path):
    kinds = ("skewed", "lead", "dependent", "unobserved")
    experiments = [
        *(random_experiment(seed, **{kinds[seed // 2 % 4]: True}) for seed in range(12)),
        *map(random_odds, range(14)),
    ]
    check_against_reference(tmp_path, programs(experiments), AS_C, *SANITIZERS)


def test_the_examples_equal_the_reference_as_optimized_cpp(tmp_path):
    names = ("audit", "hamming", "early_stopping", "soft_qubit", "unobserved", "sram_puf")
    experiments = [*map(example, names), with_contexts_of(40), with_contexts_of(100)]
    chosen = programs(experiments) | {"own": two_sensors()}
    check_against_reference(tmp_path, chosen, AS_CPP, "-O2")


def test_capped_joint_and_adaptive_controllers_equal_the_reference(tmp_path):
    def within(deadline, reads, size):
        experiment = parity_experiment(reads, each(size), repeats=(deadline,))
        return experiment.replace(deadline=deadline)

    experiments = [
        one_bit("1/5", 21, state_bits=2),
        example("hamming").replace(loss={"joint": True}),
        within(5, [[0], [1], [0, 1]], 2),
        within(200, each(70), 70),
    ]
    chosen = programs(one for one in experiments for _ in range(2))
    rules = {type(stage.rule).__name__ for one in chosen.values() for stage in one.stages}
    assert rules == {"GroupTable", "KeptCounts", "Diagram", "Rounds"}
    check_against_reference(tmp_path, chosen, AS_C, *SANITIZERS)


def test_only_the_tables_grow_with_the_blocks(tmp_path):
    def chain(size):
        diagnoses = [*each(size), list(range(size))]
        return compile_program(parity_experiment(each(size), diagnoses, repeats=(3, 1)))

    def statements(program):
        return c_header(program).count(";")

    long = chain(1100)
    assert statements(long) == statements(chain(4))
    check_against_reference(tmp_path, {"chain": long}, AS_C, *SANITIZERS)


@pytest.mark.parametrize("compiler", [AS_C, AS_CPP], ids=["c", "c++"])
def test_a_foreign_caller_finds_the_functions_that_the_header_lists(tmp_path, compiler):
    """Like a simulator, it holds the state as words, of as many bits as the header declares."""
    experiment = paper_experiment(n=301, r=1)
    source = "#define dut_DPI\n" + include(tmp_path, "dut", experiment)
    library = ctypes.CDLL(build(tmp_path, compiler, source, "-shared", "-fPIC"))
    text = (tmp_path / "dut.h").read_text()
    imported = re.findall(r'import "DPI-C" function .* (\w+)\(', text)
    assert len(imported) == 8 and all(hasattr(library, name) for name in imported)
    words = int(re.search(r"typedef bit \[(\d+):0\] dut_bits", text)[1]) // 32 + 1
    state = (ctypes.c_uint32 * (words + 1))(*[0xFFFFFFFF] * (words + 1))
    transcript = random.Random(3).choices((0, 1), k=experiment.length)
    library.dut_init(state)
    for observation in transcript:
        library.dut_step(state, observation)
    reference = ReferenceController(experiment)
    expected = reference.readout(run(reference, transcript), "011").response
    assert tuple(library.dut_response(state, 0b011, port) for port in range(3)) == expected
    assert library.dut_done(state) and state[words] == 0xFFFFFFFF


def ported(name):
    return {"ports": [name], "schedule": [{"repeats": 3}], "diagnoses": []}


def test_names_stay_in_the_comments(tmp_path):
    names = ["b\\", "*/ c /*", "d\n#error", "NAME", "é", "last??/"]
    source = "".join(
        include(tmp_path, f"NAME{at}", named_experiment(["x"]).replace(**ported(name)))
        for at, name in enumerate(names)
    )
    assert output_of(build(tmp_path, AS_C, source + "int main(void) { return 0; }\n")) == ""


def test_two_headers_share_no_identifier_though_one_name_starts_the_other():
    experiment = example("unobserved").replace(secret=True)
    code = re.sub("//.*", "", c_header(experiment, "x") + c_header(with_contexts_of(100), "x"))
    own = set(re.findall(r"\bx_(\w+)", code))
    assert len(own) > 50
    assert [(one, other) for one in own for other in own if one.endswith(f"_{other}")] == []


def test_a_name_that_c_cannot_take_is_refused():
    with pytest.raises(ExperimentError, match="a_b"):
        c_header(paper_experiment(), "a$b")
