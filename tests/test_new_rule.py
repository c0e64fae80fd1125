"""Rules that the product has never seen, defined here alone, through every back end."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from tallygate.hdl import CoreOptions, prove, verilog_files
from tallygate.model import (
    Experiment,
    ExperimentError,
    InputError,
    ReferenceController,
    Rule,
    Step,
    compile_program,
    memory,
    replay,
    risk,
    run,
)
from tallygate.model.risks import simulate as simulate_risks
from tallygate.model.witness import find_difference
from tallygate.rom import RomImage
from tallygate.sim import simulate


@dataclass(frozen=True)
class SecondOpinion(Rule):
    """Reads a cheap sensor twice. If the two readings differ, a good sensor decides."""

    span = 3

    def probe(self, ops, state, seen):
        return ops.all(ops.equal(seen, 2), ops.equal(state, 1))

    def step(self, ops, state, seen, observation):
        ones = ops.add(state, observation)
        agree = ops.all(ops.equal(seen, 1), ops.negate(ops.equal(ones, 1)))
        ends = ops.any(agree, ops.equal(seen, 2))
        return Step(ops.select(ends, 0, ones), ops.all(ends, observation), ends)


@dataclass(frozen=True)
class Alternate(Rule):
    """Takes four observations. Each chooses the next sensor, and the last one decides."""

    span = 4

    def probe(self, ops, state, seen):
        return state

    def step(self, ops, state, seen, observation):
        ends = self.is_last(ops, seen)
        return Step(ops.select(ends, 0, observation), ops.all(ends, observation), ends)


@dataclass(frozen=True)
class UntilChange(Rule):
    """Reads until the value changes, and takes the new one. Equal readings never end it."""

    span = 2

    def step(self, ops, state, seen, observation):
        ends = ops.all(ops.equal(seen, 1), ops.xor(state, observation))
        return Step(ops.select(ends, 0, observation), ops.all(ends, observation), ends)


@dataclass(frozen=True)
class Weighted(Rule):
    """A vote of three in which the observations weigh 1, 2 and 2."""

    span = 3

    def step(self, ops, state, seen, observation):
        total = ops.add(state, ops.lookup(np.array([[0, 1], [0, 2], [0, 2]]), seen, observation))
        ends = self.is_last(ops, seen)
        return Step(ops.select(ends, 0, total), ops.all(ends, ops.less(2, total)), ends)


CHEAP, GOOD, OTHER = Fraction(1, 5), Fraction(1, 50), Fraction(1, 10)
SENSORS = Experiment(
    name="sensors",
    unknowns=["a", "b", "c"],
    ports=["p"],
    system={"00": ["b"], "01": ["a"], "10": ["a"], "11": ["c"]},
    noise=OTHER,
    schedule=[
        {"context": "00", "repeats": 3},
        {"context": "01", "repeats": 1, "noise": CHEAP},
        {"context": "10", "repeats": 1, "noise": GOOD},
        {"context": "11", "repeats": 3},
    ],
    diagnoses=["a", "a ^ b", "c"],
)
PROGRAMS = {
    "second opinion": compile_program(SENSORS, {range(1, 3): SecondOpinion()}),
    "alternate": compile_program(SENSORS, {range(1, 3): Alternate()}),
    "until change": compile_program(SENSORS, {range(1): UntilChange(), range(3, 4): UntilChange()}),
    "weighted": compile_program(SENSORS, {range(1): Weighted()}),
    "all three": compile_program(
        SENSORS, {range(1): UntilChange(), range(1, 3): SecondOpinion(), range(3, 4): Weighted()}
    ),
}
PROGRAM = PROGRAMS["second opinion"]


def test_run_and_replay_follow_the_rule():
    controller = ReferenceController(PROGRAM)
    for middle, a, probes in [("00", 0, ""), ("11", 1, ""), ("010", 0, "10"), ("101", 1, "10")]:
        transcript = f"110{middle}001"
        assert controller.readout(run(controller, transcript)).diagnosis == (a, a ^ 1, 0)
        assert replay(controller, [list(map(int, transcript))]).diagnosis.tolist() == [
            [a, a ^ 1, 0]
        ]
        state, asked = controller.initial, ""
        for bit in transcript:
            asked, state = asked + controller.probe(state).context, controller.step(state, int(bit))
        assert asked == f"0000000101{probes}111111"


def test_the_risk_is_the_one_worked_out_by_hand():
    differ = 2 * CHEAP * (1 - CHEAP)
    wrong = CHEAP**2 + differ * GOOD
    risks = risk(PROGRAM)
    assert risks.diagnosis[0].exact == wrong
    assert risks.observations == 8 + differ
    assert risks.mechanism is None and risks.length_quantile is None
    sampled = simulate_risks(PROGRAM, runs=20_000).losses["diagnosis[0]"]
    assert sampled.low <= wrong <= sampled.high


def test_the_risk_where_the_state_chooses_among_probes_of_a_fixed_number():
    wrong = 0
    for a, bits in product((0, 1), product((0, 1), repeat=4)):
        chance = Fraction(1, 2)
        for before, bit in zip((0, *bits), bits, strict=False):
            flip = GOOD if before else CHEAP
            chance *= flip if bit != a else 1 - flip
        wrong += chance * (bits[-1] != a)
    assert risk(PROGRAMS["alternate"]).diagnosis[0].exact == wrong


def test_the_risk_of_a_rule_that_may_go_on_for_ever():
    """The value after the first change is wrong just if the first observation was right."""
    risks = risk(PROGRAMS["until change"])
    assert risks.diagnosis[2].exact == 1 - OTHER
    assert risks.observations == 2 + 2 * (1 + (1 - OTHER) / OTHER + OTHER / (1 - OTHER))


def test_memory_counts_the_states_that_must_differ():
    # The peak is in the last vote: four values of the two decisions, times its three counts.
    assert (memory(PROGRAM).peak_states, memory(PROGRAM).terminal_states) == (12, 8)
    # Only the last observation decides, so the sensor to ask next is all that tells states apart.
    assert memory(PROGRAMS["alternate"]).widths == [1, 2, 3, 2, 4, 4, 4, 4, 8, 12, 8]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("second opinion", CoreOptions(optimize="speed", bus="axis")),
        ("alternate", CoreOptions(optimize="speed")),
        ("until change", CoreOptions()),
        ("weighted", CoreOptions("rom")),
        ("weighted", CoreOptions(probe_latency=2)),
        ("all three", CoreOptions(optimize="speed", async_reset=True)),
    ],
)
def test_the_core_is_proved(name, options):
    proof = prove(PROGRAMS[name], options)
    assert proof.proved and "by induction" in proof.claims[0], proof


@pytest.mark.parametrize(
    ("name", "options"),
    [("second opinion", CoreOptions(bus="axis")), ("all three", CoreOptions())],
)
def test_the_core_is_simulated(name, options):
    simulation = simulate(PROGRAMS[name], options, cycles=300 if options.bus == "axis" else None)
    assert simulation.passed, simulation.mismatch


def test_channels_take_a_rule_of_fixed_order():
    program = compile_program(SENSORS.replace(channels=3, secret=True), {range(1): Weighted()})
    assert simulate(program, cycles=300).passed and prove(program).proved


def test_the_proof_knows_the_rule():
    (source,) = verilog_files(PROGRAMS["weighted"]).values()
    other = compile_program(SENSORS, {range(3, 4): Weighted(), range(1, 3): Alternate()})
    assert prove(other, source=source).verdict == "refuted"


def test_what_needs_a_fixed_order_refuses_probes_that_adapt():
    program = PROGRAMS["alternate"]
    many = compile_program(SENSORS.replace(channels=2), {range(1, 3): Alternate()})
    for job in (
        lambda: RomImage.compile(program),
        lambda: verilog_files(program, CoreOptions(probe_latency=1)),
        lambda: verilog_files(many),
    ):
        with pytest.raises(ExperimentError, match="chooses among several probes"):
            job()


class Restless(ReferenceController):
    """Asks for another probe than its schedule's, in one state that does not have data 0."""

    def probe(self, state):
        return super().probe(state._replace(clock=0) if state == (4, 3) else state)


def test_a_controller_whose_probe_depends_on_its_data_is_not_taken_for_its_schedule():
    plain = SENSORS.replace(schedule=[{"context": key, "repeats": 3} for key in ("00", "01", "11")])
    found = find_difference(ReferenceController(plain), Restless(plain))
    assert (found.kind, found.time, found.transcript[3]) == ("probe", 4, "1")
    with pytest.raises(InputError, match="looks at its data"):
        risk(plain, Restless(plain))


def rule_with(step, probe=0):
    class Broken(Rule):
        span = 2

        def step(self, ops, state, seen, observation):
            return Step(*step(state, seen, observation))

        def probe(self, ops, state, seen):
            return probe

    return Broken()


@pytest.mark.parametrize(
    ("blocks", "rule", "cause"),
    [
        (range(1), rule_with(lambda state, seen, bit: (bit, 0, seen)), "state at 0"),
        (range(1), rule_with(lambda state, seen, bit: (0, 0, 0)), "never end"),
        (range(1), rule_with(lambda state, seen, bit: (0, bit, seen)), "before it ends"),
        (range(1), rule_with(lambda state, seen, bit: (0, 2 * seen, seen)), "no such block"),
        (range(1), rule_with(lambda state, seen, bit: (0, 0, seen), 1), "reads 2 blocks"),
        (range(1, 2), Weighted(), "depend on each other"),
        (range(3, 5), Weighted(), "range of consecutive blocks"),
    ],
)
def test_a_rule_that_breaks_the_terms_is_refused(blocks, rule, cause):
    with pytest.raises(InputError, match=cause):
        compile_program(SENSORS, {blocks: rule})
