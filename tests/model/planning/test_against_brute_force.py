"""Every schedule of a small experiment is scored by `risk`, and the plans must match the best."""

import random
from dataclasses import replace

import pytest
from experiments import random_experiment
from parity_experiments import each, parity_experiment

from tallygate.model import ReferenceController
from tallygate.model.planning import LOSSES, plan
from tallygate.model.risks import risk

KINDS = {
    "plain": ({"blocks": 5}, 8),
    "skewed": ({"blocks": 3, "skewed": True}, 6),
    "unobserved": ({"blocks": 4, "unobserved": True}, 6),
    "dependent": ({"blocks": 3, "dependent": True}, 4),
    "skewed dependent": ({"blocks": 2, "dependent": True, "skewed": True}, 3),
}


def schedules(blocks, extra):
    if not blocks:
        yield []
        return
    for more in range(0, extra + 1, 2 if blocks[0].noise.symmetric else 1):
        for rest in schedules(blocks[1:], extra - more):
            yield [replace(blocks[0], repeats=1 + more), *rest]


def named_losses(experiment):
    risks = risk(experiment)
    found = {key: getattr(risks, key) for key in LOSSES if key != "diagnosis"}
    exact = {key: loss.exact for key, loss in found.items() if loss}
    if risks.diagnosis:
        exact["diagnosis"] = max(loss.exact for loss in risks.diagnosis)
    return exact


def check_experiment(experiment, extra, rng):
    scored = []
    for schedule in schedules(experiment.schedule, extra):
        one = experiment.replace(schedule=schedule)
        scored.append((one.length, ReferenceController(one).data_bits, named_losses(one)))
    fewest, fewest_bits, losses = scored[0]
    for loss in losses:
        for bits in (None, max(1, fewest_bits + rng.randint(0, 1))):
            budget = fewest + rng.randint(extra // 2, extra)
            allowed = [(cost, by[loss]) for cost, used, by in scored if used <= (bits or used)]
            best = plan(experiment, budget=budget, loss=loss, max_state_bits=bits)
            assert best.optimal
            assert best.risk == min(value for cost, value in allowed if cost <= budget)
            assert best.risk == named_losses(best.experiment)[loss]
            assert best.observations == best.experiment.length <= budget
            assert not bits or ReferenceController(best.experiment).data_bits <= bits

            target = rng.choice(allowed)[1]
            cheapest = plan(experiment, target=target, loss=loss, max_state_bits=bits)
            assert cheapest.optimal
            assert (cheapest.observations, cheapest.risk) == min(
                (cost, value) for cost, value in allowed if value <= target
            )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_plans_are_the_best_of_all_schedules(kind, seed):
    features, extra = KINDS[kind]
    experiment = random_experiment(seed, **features).replace(channels=1 + seed % 3)
    check_experiment(experiment, extra, random.Random(seed))


def extreme(seed):
    """Errors far below any float beside errors near a half, and probes without noise."""
    rng = random.Random(seed)
    rates = ["1e-75", "1e-75", "1e-60", "1/5", "0", "0.49999", "0." + "4" + "9" * 20]
    rates.append({"zero_to_one": "1e-74", "one_to_zero": "1e-70"})
    noises = rng.sample(rates, rng.randint(1, 3))
    parities = [rng.sample(range(4), rng.randint(1, 3)) for _ in range(7)]
    reads = each(4) + [[0]] * (seed % 4 == 3)
    return parity_experiment(reads, parities[:3], [parities[3:5], parities[5:]], noises)


@pytest.mark.parametrize("seed", range(6))
def test_plans_at_extreme_noise(seed):
    check_experiment(extreme(seed), 6, random.Random(seed))
