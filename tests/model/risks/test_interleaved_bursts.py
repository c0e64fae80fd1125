"""The closed form for probes that take turns under bursts, against brute force and the push."""

import random
from dataclasses import replace

import pytest
from parity_experiments import each, parity_experiment
from risk_by_enumeration import BURSTS, losses_by_mechanism

from tallygate.model import ReferenceController
from tallygate.model.compile.factors import Factors
from tallygate.model.risks import Bursts, risk
from tallygate.model.risks.burst_form import BurstForm, has_burst_form

SKEW = {"zero_to_one": "1/20", "one_to_zero": "1/4"}
SPREAD = {"rates": ["1/20", "2/5"], "shares": [3, 1]}


def shuffled(seed, noises, turns):
    """Three probes in any order, with outputs whose errors can cancel."""
    chance = random.Random(seed)
    parities = [chance.sample(range(3), chance.randint(1, 3)) for _ in range(4)]
    own = chance.choices(noises, k=3)
    system = parity_experiment([[0], [0, 1], [2]], parities[:2], [parities[1:]], own)
    blocks = [*system.schedule, *chance.choices(system.schedule, k=turns)]
    chance.shuffle(blocks)
    return system.replace(schedule=[replace(one, repeats=chance.randint(1, 2)) for one in blocks])


def closed_form(experiment, bursts):
    factors = Factors(experiment)
    assert has_burst_form(factors)
    return BurstForm(factors, [block.noise for block in experiment.schedule], bursts)


@pytest.mark.parametrize("seed", range(8))
def test_it_matches_brute_force(seed):
    experiment, bursts = shuffled(seed, ["1/10", "1/3", SKEW], 2), BURSTS[seed % 2]
    table = losses_by_mechanism(experiment, ReferenceController(experiment), None, bursts)
    form = closed_form(experiment, bursts)
    for key in table.keys() - {"observations"}:
        assert form.mean(key) == sum(table[key]) / len(table[key])
    differing = [2 * wrong * (1 - wrong) for wrong in table["diagnosis[0]"]]
    assert form.two_runs.mean("diagnosis[0]") == sum(differing) / len(differing)


@pytest.mark.parametrize("seed", range(12))
def test_longer_votes_match_the_push(seed):
    experiment, bursts = shuffled(seed, ["1/10", SKEW, SPREAD], 12), BURSTS[seed % 2]
    pushed = risk(experiment, ReferenceController(experiment), bursts=bursts)
    form = closed_form(experiment, bursts)
    for key, loss in pushed.losses().items():
        assert key == "mechanism" or form.mean(key) == loss.exact


def test_bursts_without_memory_are_steady_noise_at_any_size():
    system = parity_experiment(each(128), each(128), noises=["1/20"])
    batches = [system.schedule[at : at + 4] for at in range(0, 128, 4)]
    woven = system.replace(schedule=[block for batch in batches for block in batch * 5])
    steady = parity_experiment(each(128), each(128), noises=["7/50"], repeats=[5])
    found = risk(woven, bursts=Bursts("1/5", "4/5", "1/2"))
    assert found.losses() == risk(steady).losses()


def test_a_batch_that_is_too_deep_still_gives_each_diagnosis():
    system = parity_experiment(each(40), each(40))
    found = risk(system.replace(schedule=system.schedule * 7), bursts=BURSTS[0])
    assert found.any_diagnosis is None and "take turns" in found.reasons["any_diagnosis"]
    assert len({one.exact for one in found.diagnosis}) == 1
