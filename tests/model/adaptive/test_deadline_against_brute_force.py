"""Controllers under a deadline, their risks and the bounds, beside a listing of every run."""

from fractions import Fraction

import numpy as np
import pytest
from deadlines import bits_table, least_within, random_bits, random_deadline
from odds import Listed, assert_same
from sweeps import seeds

from tallygate.model import UNSURE, Experiment, ReferenceController, replay, risk
from tallygate.model.adaptive import bounds, choice, designs
from tallygate.model.program.diagram import Diagram
from tallygate.model.program.rounds import Rounds


def check_runs(table, world=None, **truly):
    """The risks, the deadline, the caps and `replay`. Returns the risks and the kind of rule."""
    experiment = Experiment(**table)
    controller, listed = ReferenceController(experiment), Listed(world or table)
    risks = risk(experiment, **truly)
    assert_same(risks, listed.figures(controller), experiment)
    runs = list(listed.runs(controller))
    for transcript, *_ in runs:
        state, taken = controller.initial, [0] * len(table["schedule"])
        for level in transcript:
            taken[controller.block(state)] += 1
            state = controller.step(state, level)
        assert sum(taken) <= table["deadline"]
        assert all(
            n <= one.get("repeats", n) for n, one in zip(taken, table["schedule"], strict=True)
        )
    lengths = [len(transcript) for transcript, *_ in runs]
    rows = np.array([[*one, *[0] * (max(lengths) - len(one))] for one, *_ in runs])
    answers = [controller.readout(state).diagnosis for _, state, *_ in runs]
    expected = [[UNSURE if one is None else one for one in row] for row in answers]
    assert replay(controller, rows, lengths=lengths).diagnosis.tolist() == expected
    return risks, type(controller.program.stages[0].rule)


def as_if_large(monkeypatch, design):
    """The compiler takes this design, and the bound is that of a large experiment."""
    monkeypatch.setattr(choice, "_best", lambda *given: design(*given) or designs.evenly(*given))
    monkeypatch.setattr(bounds, "exactly", lambda *_: None)


@pytest.mark.parametrize("seed", seeds(18, 30))
def test_a_small_experiment_gets_the_best_of_all_controllers(seed):
    table = random_deadline(seed)
    risks, _ = check_runs(table)
    assert risks.is_optimal and risks.expected_loss.exact == least_within(table)


@pytest.mark.parametrize("seed", seeds(6, 16))
def test_the_risks_of_rounds_are_exact(seed, monkeypatch):
    as_if_large(monkeypatch, designs.in_rounds)
    table = random_bits(seed, deadline=5)
    assert check_runs(table)[1] is Rounds


@pytest.mark.parametrize("seed", range(4))
def test_rounds_are_judged_in_another_world(seed, monkeypatch):
    as_if_large(monkeypatch, designs.in_rounds)
    table, decay = bits_table(2 + seed % 2, 6 - seed), {"b1": {"one_to_zero": "1/8"}}
    noise = {"zero_to_one": "1/10", "one_to_zero": "1/3"}
    world = table | {"noise": noise, "decay": decay}
    assert check_runs(table, world, true_noise=noise, true_decay=decay)[1] is Rounds


@pytest.mark.parametrize("design", [designs.in_shares, designs.evenly])
@pytest.mark.parametrize("seed", range(50, 58))
def test_the_other_designs_have_exact_risks_and_no_less_loss_than_the_bound(
    seed, design, monkeypatch
):
    as_if_large(monkeypatch, design)
    table = random_bits(seed, deadline=3) if seed % 2 else random_deadline(seed)
    risks, _ = check_runs(table)
    assert 0 < risks.least_loss <= least_within(table) <= risks.expected_loss.exact


def test_shares_follow_the_need(monkeypatch):
    as_if_large(monkeypatch, designs.in_shares)
    table = bits_table(2, 6)
    table["schedule"][0]["noise"] = "1/1000"
    risks, kind = check_runs(table)
    assert kind is Diagram and risks.expected_loss.value == pytest.approx(0.001 + 0.05792)


@pytest.mark.parametrize(("count", "deadline"), [(2, 4), (3, 3)])
def test_the_optimum_for_equal_bits(count, deadline):
    table = bits_table(count, deadline, "1/4")
    assert bounds.least_for_equal_bits(Experiment(**table), deadline) == least_within(table)


def test_a_large_diagram_gives_way_to_rounds_within_the_tolerance():
    table = bits_table(2, 40)
    table["schedule"][0]["noise"] = "1/4"
    exact, loose = (Experiment(**table, tolerance=one) for one in (0, "50%"))
    kinds = [type(ReferenceController(one).program.stages[0].rule) for one in (exact, loose)]
    assert kinds == [Diagram, Rounds]
    least = risk(exact).expected_loss.value
    assert least < risk(loose).expected_loss.value <= 1.5 * least


def pools(lanes, deadline, **keys):
    """Each lane alone, each pair of neighbours, and all of them."""
    names = [f"lane{at}" for at in range(lanes)]
    groups = [names, *([one] for one in names), *(names[at : at + 2] for at in range(0, lanes, 2))]
    return Experiment(
        name="pools",
        noise={"zero_to_one": "2%", "one_to_zero": "10%"},
        unknowns=names,
        ports=[f"p{at}" for at in range(len(groups))],
        system={"0": [" | ".join(group) for group in groups]},
        schedule=[{"port": f"p{at}"} for at in range(len(groups))],
        diagnoses=names,
        deadline=deadline,
        prior=dict.fromkeys(names, "1%"),
        loss={"miss": 1000, "false_alarm": 100, "unsure": 10, "observation": "1/10"},
        **keys,
    )


@pytest.mark.parametrize("seed", range(100, 112))
def test_a_search_has_exact_risks_and_finds_the_best_of_a_small_experiment(seed, monkeypatch):
    as_if_large(monkeypatch, designs.by_search)
    table = random_deadline(seed) | {"tolerance": "1%"}
    table.pop("decay", None)
    for block in table["schedule"]:
        block.pop("repeats", None)
    risks, rule = check_runs(table)
    least = least_within(table)
    assert least <= risks.expected_loss.exact
    assert rule is not Diagram or risks.expected_loss.exact <= least * Fraction("1.011")


def test_pools_use_a_deadline_past_the_exact_diagram_and_a_tolerance_shrinks_them():
    fine, coarse = (pools(4, 12, tolerance=one) for one in ("1%", "10%"))
    nodes = [ReferenceController(one).program.stages[0].rule.states for one in (fine, coarse)]
    losses = [risk(one).expected_loss.value for one in (fine, coarse, pools(4, 5))]
    assert 2 * nodes[1] < nodes[0]
    assert losses[1] < 1.11 * losses[0] and losses[0] < 0.7 * losses[2]
