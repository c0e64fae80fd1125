"""What the jobs need of the calculators, beside brute force. Their pages run in test_docs.py."""

from collections import defaultdict
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
from command_line import run_verb
from deadlines import random_deadline
from odds import Listed, laws_of, one_bit, random_table

from tallygate.cli.main import main
from tallygate.model import Experiment, ReferenceController, TallygateError, majorities, plan, risk
from tallygate.model.risks import majority

SOFT = {"given_0": [6, 3, 1], "given_1": [1, 2, 5]}


def retried_by_listing(table, retries):
    """For each system, the runs are listed, and then followed from one retry to the next."""
    controller, listed = ReferenceController(Experiment(**table)), Listed(table)
    systems, found = listed.start(), defaultdict(Fraction)
    runs = list(listed.runs(controller))
    for system, share in systems.items():
        truths, reached = [listed.value(one, system[0]) for one in table["diagnoses"]], share
        for attempt in range(retries + 1):
            again = 0
            for transcript, state, mass, _ in runs:
                chance = reached * mass.get(system, 0) / share
                answers = controller.readout(state).diagnosis
                found["observations"] += chance * len(transcript)
                found["runs"] += chance
                if None in answers and attempt < retries:
                    again += chance
                    continue
                wrong = [one == 1 - truth for one, truth in zip(answers, truths, strict=True)]
                found["any"] += chance * any(wrong)
                found["wrong"] += chance * wrong[0]
                found["unsure"] += chance * (answers[-1] is None)
            reached = again
    return found


def check_retries(table, retries):
    risks, listed = risk(Experiment(**table), retries=retries), retried_by_listing(table, retries)
    assert (risks.observations, risks.runs) == (listed["observations"], listed["runs"])
    assert (risks.any_diagnosis.exact, risks.diagnosis[0].exact) == (listed["any"], listed["wrong"])
    assert risks.unsure[-1].exact == listed["unsure"]
    return risks


@pytest.mark.parametrize("seed", range(18))
def test_a_retry_meets_the_same_system(seed):
    table = random_deadline(seed) if seed % 3 == 0 else random_table(seed, 4)
    table.pop("decay", None)
    table["diagnoses"] = table.get("diagnoses") or table["unknowns"][:1]
    table["loss"] = table.get("loss", {}) | {"unsure": "1/6"}
    check_retries(table, 1 + seed % 3)


def test_one_unsure_part_has_all_the_others_read_again():
    table = {
        "name": "two",
        "noise": {"rates": ["1/20", "2/5"], "shares": [3, 1]},
        "unknowns": ["a", "b"],
        "ports": ["p", "q"],
        "system": {"0": ["a", "b"]},
        "diagnoses": ["a", "b"],
        "schedule": [{"context": "0", "port": port, "repeats": 3} for port in "pq"],
        "prior": {"a": "1/4"},
        "loss": {"unsure": "1/8", "observation": "1/100"},
    }
    assert 1.2 < check_retries(table, 2).runs < 3


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "give unsure a price"),
        ({"loss": {"unsure": 0.1}, "channels": 2}, "one channel"),
        ({"loss": {"unsure": 0.1}, "decay": {"a": {"one_to_zero": 0.1}}}, "with decay"),
    ],
)
def test_retries_that_have_no_figures_are_refused(keys, cause):
    with pytest.raises(TallygateError, match=cause):
        risk(one_bit("1/5", 3, **keys), retries=1)


def vote_error(noise, fall, reads, level, needed):
    """Over every transcript, and every time at which a 1 may decay."""
    ((_, law),), wrong = laws_of(noise), 0
    lasts = [
        (kept, (1 - fall) ** (kept - 1) * (fall if kept < reads else 1))
        for kept in range(1, reads + 1)
    ]
    for levels in product(range(len(law[0])), repeat=reads):
        says_one = sum(one >= level for one in levels) >= needed
        for kept, share in [(0, 1)] if says_one else lasts:
            wrong += share * prod(law[at < kept][one] for at, one in enumerate(levels)) / 2
    return wrong


@pytest.mark.parametrize("diagnosis", ["a", "a ^ 1"])
def test_the_majority_is_the_shortest_of_all_that_match(diagnosis, monkeypatch):
    monkeypatch.setattr(majority, "LONGEST_MAJORITY", 5)
    fall = Fraction(1, 30)
    experiment = one_bit(SOFT, 3, decay={"a": {"one_to_zero": fall}}).replace(diagnoses=[diagnosis])
    risks = risk(experiment)
    errors = {
        (reads, needed, level): vote_error(SOFT, fall, reads, level, needed)
        for reads in range(1, 6)
        for needed, level in product(range(1, reads + 1), (1, 2))
    }
    matching, best = majorities(experiment, risks)
    assert best.error == pytest.approx(min(errors.values())) == errors[best[:3]]
    assert matching.reads == min(
        one[0] for one in errors if errors[one] <= risks.diagnosis[0].exact
    )
    assert matching.high == (diagnosis == "a")


def test_errors_are_counted_on_rows_that_go_on(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    one_bit("1/5", 3).replace(schedule=[{"lead": 2, "repeats": 5}]).save("lead.toml")
    rows = ["1100000", "0011111", "1011000", "0100111", "1010100"]
    np.savetxt("shots.txt", rows, fmt="%s")
    np.savetxt("truth.txt", [1, 1, 0, 0, 1], fmt="%d")
    words = ["run", "lead.toml", "--capture", "shots.txt", "--truth", "truth.txt"]
    _, found = run_verb(capsys, *words, "--trim", "--majority", "--json")
    counts = {key: (one["times"], one["runs"]) for key, one in found["losses"].items()}
    assert (counts["miss[0]"], counts["false_alarm[0]"]) == ((1, 3), (1, 2))
    assert found["observations"]["value"] == (2 + 2 + 4 + 4 + 5) / 5
    assert (found["majority"]["matching"]["reads"], found["majority"]["matching"]["measured"]) == (
        5,
        0.4,
    )
    assert main(words) == 2 and "a row is one whole run" in capsys.readouterr().err
    np.savetxt("shots.txt", [*rows[:4], "101"], fmt="%s")
    assert main([*words, "--trim"]) == 2 and "line 5" in capsys.readouterr().err


def test_no_price_on_a_grid_meets_the_target_with_fewer_reads():
    experiment = one_bit({"zero_to_one": 0.1, "one_to_zero": 0.2}, 12, prior={"a": 0.3})
    found = plan(experiment, target=0.02, loss="diagnosis", sequential=True, max_repeats=12)
    priced = (risk(experiment.replace(loss={"observation": 0.8**at})) for at in range(8, 36))
    assert found.risk <= 0.02
    assert found.observations <= min(
        one.observations for one in priced if one.diagnosis[0].value <= 0.02
    )
