"""Controllers within `state_bits`, against brute force."""

from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from brute_force import majority_error
from experiments import random_experiment
from odds import Listed, one_bit, random_table
from parity_experiments import each
from risk_by_enumeration import losses_by_mechanism
from sweeps import seeds

from tallygate.model import Experiment, ReferenceController, compile_program, paper_experiment, risk
from tallygate.model.capped import compiler
from tallygate.model.capped.products import dot_rows
from tallygate.model.errors import ExperimentError, LimitError
from tallygate.model.experiment.noise import Noise
from tallygate.model.risks import Bursts, error_budget, simulate
from tallygate.model.widths import memory, refined_widths

FULL_EFFORT = compiler.EFFORT


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(compiler, "EFFORT", 0.01)


def bits(reads, diagnoses, state_bits, repeats=3, **keys):
    """Each of `reads` is a block, and lists the bits whose XOR it reads. So do the diagnoses."""

    def spell(terms):
        return " ^ ".join(f"u{at}" for at in terms)

    probes = list(dict.fromkeys(map(spell, reads)))
    return Experiment(
        name="bits",
        noise="1/5",
        unknowns=[f"u{at}" for at in range(1 + max(map(max, reads)))],
        ports=["p"],
        system={f"{at:012b}": [text] for at, text in enumerate(probes)},
        schedule=[
            {"context": f"{probes.index(spell(one)):012b}", "repeats": repeats} for one in reads
        ],
        diagnoses=list(map(spell, diagnoses)),
        state_bits=state_bits,
        **keys,
    )


def partitions(items, most):
    if not items:
        yield []
        return
    for rest in partitions(items[1:], most):
        for at in range(len(rest)):
            yield [*rest[:at], [items[0], *rest[at]], *rest[at + 1 :]]
        if len(rest) < most:
            yield [*rest, [items[0]]]


def least_of_all_machines(table, states):
    """Every way to merge states at every time, with the best answer in each last state."""
    world = Listed(table)

    def frozen(masses):
        return frozenset(sum(map(Counter, masses), Counter()).items())

    machines = {(frozen([world.start()]),)}
    for index, block in enumerate(table["schedule"]):
        for _ in range(block["repeats"]):
            levels, following = range(world.levels(index)), set()
            for machine in machines:
                rows = [world.observe(dict(one), index, at) for one in machine for at in levels]
                ways = (
                    way for way in partitions(rows, states) if len(way) == min(states, len(rows))
                )
                following |= {tuple(sorted(map(frozen, way), key=hash)) for way in ways}
            machines = following
    least = cache(lambda mass: world.least_at_the_end(dict(mass)))
    return min(sum(map(least, machine)) for machine in machines)


@pytest.mark.parametrize(("state_bits", "known"), [(3, 5.1e-6), (2, 6.0e-4)])
def test_one_bit_in_51_reads_beats_the_known_machines(monkeypatch, state_bits, known):
    monkeypatch.setattr(compiler, "EFFORT", FULL_EFFORT)
    experiment = one_bit("1/5", 51, state_bits=state_bits)
    risks, program = risk(experiment), compile_program(experiment)
    assert program.data_bits == state_bits
    assert majority_error(51) < risks.least_loss < risks.expected_loss.exact < known
    assert not risks.is_optimal
    assert len(set(map(id, program.stages[0].rule.successors))) < 25


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5, 7])
def test_two_states_do_as_well_as_any_machine(monkeypatch, seed):
    monkeypatch.setattr(compiler, "EFFORT", 0.25)
    table = random_table(seed, most_observations=4)
    table["loss"].pop("observation", None)
    best, risks = least_of_all_machines(table, 2), risk(Experiment(**table, state_bits=1))
    assert risks.least_loss <= best
    assert risks.is_optimal and risks.expected_loss.exact == best


@pytest.mark.parametrize(("repeats", "state_bits"), [(3, 1), (5, 1), (7, 2)])
def test_small_cases_are_proved_optimal(monkeypatch, repeats, state_bits):
    monkeypatch.setattr(compiler, "EFFORT", FULL_EFFORT)
    experiment = one_bit("1/5", repeats, state_bits=state_bits)
    risks = risk(experiment)
    assert risks.is_optimal and risks.expected_loss.exact > majority_error(repeats)
    if state_bits == 1:
        table = experiment.to_table()
        assert risks.expected_loss.exact == least_of_all_machines(table, 2)


@pytest.mark.parametrize("seed", seeds(15, 30))
def test_own_odds_give_the_figures_of_their_transcripts(seed):
    table, state_bits = random_table(seed, most_observations=5), 1 + seed % 2
    experiment = Experiment(**table, state_bits=state_bits)
    controller, risks = ReferenceController(experiment), risk(experiment)
    assert controller.program.data_bits <= state_bits
    listed = Listed(table).figures(controller)
    assert risks.expected_loss.exact == listed["expected_loss"]
    assert risks.any_diagnosis.exact == listed["any_diagnosis"]
    assert risks.least_loss <= risks.expected_loss.exact


@pytest.mark.parametrize("seed", seeds(12, 24))
def test_even_odds_give_the_figures_of_their_transcripts(seed):
    keys = {"skewed": seed % 2, "dependent": seed % 3 == 0, "unobserved": seed % 4 == 0}
    experiment = random_experiment(seed, blocks=3, repeats=2 + seed % 3 % 2, **keys)
    experiment = experiment.replace(state_bits=1 + seed // 3 % 2)
    controller, risks = ReferenceController(experiment), risk(experiment)
    assert controller.program.data_bits <= experiment.state_bits
    assert memory(experiment).widths == refined_widths(controller)
    for key, by_mechanism in losses_by_mechanism(experiment, controller).items():
        if key != "observations":
            loss = risks.losses()[key]
            assert (loss.exact, loss.worst) == (np.mean(by_mechanism), max(by_mechanism))


def test_a_controller_that_fits_stays_as_it_is():
    capped = paper_experiment().replace(state_bits=9)
    assert compile_program(capped).stages == compile_program(paper_experiment()).stages
    assert risk(capped) == risk(paper_experiment())
    assert error_budget(capped) == error_budget(paper_experiment())


def test_a_lead_is_lowered_until_it_fits():
    experiment = one_bit("1/5", 1, state_bits=2).replace(schedule=[{"lead": 6}])
    risks = risk(experiment)
    assert risks.expected_loss.exact == Fraction(1, 1 + 4**2)
    assert simulate(experiment, runs=2000).observations == pytest.approx(
        risks.observations, rel=0.1
    )


def test_an_xor_chain_does_no_worse_than_shorter_votes():
    shorter = bits(each(20), [range(20)], 2, repeats=3)
    assert not compile_program(shorter).is_capped
    capped = bits(each(20), [range(20)], 2, repeats=7)
    assert risk(capped).expected_loss.exact < risk(shorter).expected_loss.exact


@pytest.mark.parametrize("state_bits", [128, 64])
def test_many_bits_stay_factored(state_bits):
    experiment = bits(each(128), each(128), state_bits)
    program, risks = compile_program(experiment), risk(experiment)
    assert program.data_bits <= state_bits and max(map(len, program.groups)) <= 8
    vote, dropped = majority_error(3), 128 - state_bits + 1
    by_dropping = (128 - dropped) * vote + dropped * Fraction(1, 2)
    assert 128 * vote < risks.least_loss < risks.expected_loss.exact < by_dropping


def test_scattered_parts_get_slots_while_there_is_room():
    losses = []
    for state_bits in (18, 30, 50):
        experiment = bits(each(16) * 2, each(16), state_bits)
        assert compile_program(experiment).data_bits <= state_bits
        losses.append(risk(experiment).expected_loss.exact)
    assert 16 * majority_error(3) >= losses[0] > losses[1] > losses[2]


def test_a_group_too_large_to_search_loses_its_check():
    experiment = bits([*each(14), range(14)], each(14), 16)
    assert risk(experiment).expected_loss.exact == 14 * majority_error(3)


def test_other_noise_is_judged_with_the_capped_controller():
    experiment = one_bit("1/5", 5, state_bits=1)
    controller, bursts = ReferenceController(experiment), Bursts("1/10", "1/3")
    for noise in ({"true_noise": Noise.parse("1/10")}, {"bursts": bursts}):
        listed = losses_by_mechanism(experiment, controller, **noise)["diagnosis[0]"]
        assert risk(experiment, **noise).diagnosis[0].exact == np.mean(listed)


def test_refusals_name_the_cause():
    with pytest.raises(LimitError, match=r"state_bits.*10,000"):
        compile_program(one_bit("1/5", 100_001, state_bits=3))
    with pytest.raises(ExperimentError, match="no error budget under a cap"):
        error_budget(one_bit("1/5", 5, state_bits=1))


def test_products_do_not_depend_on_the_order_of_their_sums():
    rng = np.random.default_rng(0)
    left, right, order = rng.random((90, 256)) ** 9, rng.random((70, 256)), rng.permutation(256)
    assert (dot_rows(left, right) == dot_rows(left[:, order], right[:, order])).all()
    assert dot_rows(left, right) == pytest.approx(left @ right.T, rel=1e-10)
