"""Plans for bursts. The risks that judge them come from the push, not from the planner's form."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest
from command_line import run_verb
from parity_experiments import each, parity_experiment

from tallygate.model import ReferenceController, compile_program, paper_experiment
from tallygate.model.errors import TallygateError
from tallygate.model.planning import plan, rate_curve
from tallygate.model.risks import Bursts, risk

BURSTS = Bursts("1/40", "1/5")
FLAGS = ("--true-noise", "1/20", "--bursts", "1/40", "1/5", "1/2")
PAIR = parity_experiment(each(2), each(2), noises=["1/20", "1/50"], repeats=[5])


def pushed(experiment):
    return risk(experiment, ReferenceController(experiment), bursts=BURSTS).any_diagnosis.exact


def pair_schedules(most):
    """All counts one after the other, and equal counts in turns."""
    for counts in product(range(1, most), repeat=2):
        if sum(counts) <= most:
            blocks = zip(PAIR.schedule, counts, strict=True)
            yield PAIR.replace(schedule=[replace(one, repeats=count) for one, count in blocks])
    for count in range(1, most // 2 + 1):
        yield PAIR.replace(schedule=[replace(one, repeats=1) for one in PAIR.schedule] * count)


def test_a_proved_plan_is_as_good_as_every_listed_schedule():
    rivals = [(one.length, pushed(one)) for one in pair_schedules(10)]
    best = plan(PAIR, budget=10, bursts=BURSTS, time_limit=60)
    assert best.optimal and best.depth == 2
    assert best.risk == pushed(best.experiment) <= min(loss for _, loss in rivals)
    plain = [pushed(one) for one in pair_schedules(10) if len(one.schedule) == 2]
    assert best.interleavings[0].risk == min(plain) > best.risk

    target = Fraction(1, 12)
    short = plan(PAIR, target=target, bursts=BURSTS, time_limit=60)
    assert short.optimal and short.risk == pushed(short.experiment) <= target
    assert short.observations <= min(length for length, loss in rivals if loss <= target)


def test_without_a_goal_only_the_order_changes():
    best = plan(PAIR, bursts=BURSTS)
    assert [block.context for block in best.experiment.schedule] == [
        block.context for block in PAIR.schedule
    ] * 5
    assert best.interleavings[0].risk == pushed(PAIR)
    assert plan(best.experiment, bursts=BURSTS).experiment == best.experiment


def test_bursts_without_memory_are_not_worth_any_state():
    assert plan(PAIR, bursts=Bursts("1/5", "4/5")).experiment == PAIR


@pytest.mark.parametrize("goal", [{}, {"budget": 60}, {"target": "0.3"}])
@pytest.mark.parametrize("bits", [8, 11])
def test_the_state_stays_within_its_limit(goal, bits):
    six = parity_experiment(each(6), each(6), noises=["1/20"], repeats=[5])
    best = plan(six, bursts=BURSTS, max_state_bits=bits, time_limit=1, **goal)
    assert compile_program(best.experiment).data_bits <= bits
    assert best.risk == risk(best.experiment, bursts=BURSTS).any_diagnosis.exact


def test_probes_that_check_each_other_take_turns_too():
    checked = parity_experiment([[0], [1], [0, 1]], each(2), noises=["1/20"], repeats=[3])
    best = plan(checked, bursts=BURSTS, time_limit=60)
    assert best.depth == 3 and best.risk == pushed(best.experiment) < pushed(checked)


def test_the_written_file_has_the_plan_s_risk(tmp_path, capsys):
    source, written = tmp_path / "bits.toml", tmp_path / "planned.toml"
    parity_experiment(each(32), each(32), repeats=[3]).save(source)
    options = ("--max-state-bits", 42, "--write", written, "--json")
    _, best = run_verb(capsys, "plan", source, *FLAGS, *options)
    before, after = (
        run_verb(capsys, "risk", one, *FLAGS, "--json")[1] for one in (source, written)
    )
    assert best["risk"] == after["any_diagnosis"]["exact"]
    turns = best["interleaving"]
    gain = before["any_diagnosis"]["log10"] - after["any_diagnosis"]["log10"]
    assert turns["log10_gain"] == pytest.approx(gain) and gain > 0
    bits = [run_verb(capsys, "memory", one, "--json")[1]["data_bits"] for one in (source, written)]
    assert turns["extra_data_bits"] == bits[1] - bits[0] > 0
    assert "Interleaving 8 probes divides the risk by" in run_verb(capsys, "plan", *FLAGS)[1]


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({}, {"bursts": BURSTS, "sequential": True}, "end early cannot take turns"),
        ({"prior": {"u0": "0.1"}}, {"bursts": BURSTS}, "cannot go with a prior"),
        ({}, {"bursts": BURSTS, "miss": "0.1"}, "cannot go with `bursts`"),
        ({}, {"budget": 9, "true_noise": "0.1"}, "outside the `bursts`"),
        ({}, {"bursts": BURSTS, "max_state_bits": 2}, "own repeats are past"),
        ({}, {"bursts": BURSTS, "budget": 9, "max_state_bits": 1}, "even one observation"),
        ({}, {"bursts": BURSTS, "target": "1e-9", "max_repeats": 5}, "nearest has any_diagnosis"),
        ({"state_bits": 2}, {"budget": 9}, "state_bits: a capped controller"),
        ({"deadline": 9}, {"budget": 9, "bursts": BURSTS}, "`bursts`"),
    ],
)
def test_refusals_name_their_cause(changes, options, cause):
    with pytest.raises(TallygateError, match=cause):
        plan(PAIR.replace(**changes), **options)


def test_the_curve_of_errors_refuses_a_capped_controller():
    with pytest.raises(TallygateError, match="state_bits"):
        rate_curve(paper_experiment().replace(state_bits=6))
