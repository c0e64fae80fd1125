"""`risk` scores every schedule of a small experiment, odd or even. Plans must match the best."""

import random
from dataclasses import replace

import pytest
from experiments import random_experiment
from parity_experiments import each, parity_experiment
from sweeps import seeds

from tallygate.model import compile_program
from tallygate.model.errors import ExperimentError
from tallygate.model.experiment.losses import LOSSES
from tallygate.model.planning import plan
from tallygate.model.risks import risk

KINDS = {
    "plain": ({"blocks": 4}, 5),
    "skewed": ({"blocks": 3, "skewed": True}, 5),
    "unobserved": ({"blocks": 3, "unobserved": True}, 5),
    "dependent": ({"blocks": 3, "dependent": True}, 3),
    "skewed dependent": ({"blocks": 2, "dependent": True, "skewed": True}, 3),
    "spread": ({"blocks": 3}, 5),
    "spread dependent": ({"blocks": 2, "dependent": True}, 3),
}
SPREADS = [
    {"rates": ["0", "1/10", "1/2"], "shares": [6, 3, 1]},
    {"rates": ["0.02", "0.45"], "shares": [4, 1]},
    {"rates": ["0", "1/2"], "shares": [3, 1]},
]


def schedules(blocks, extra):
    if not blocks:
        yield []
        return
    for more in range(extra + 1):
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
        repeats = max(block.repeats for block in schedule)
        scored.append((one.length, compile_program(one).data_bits, repeats, named_losses(one)))
    fewest, fewest_bits, _, losses = scored[0]
    for loss in losses:
        for bits in (None, max(1, fewest_bits + rng.randint(-1, 1))):
            longest, budget = rng.choice([None, None, 2, 3]), fewest + rng.randint(1, extra)
            limits = {"loss": loss, "max_state_bits": bits, "max_repeats": longest}
            allowed = [
                (cost, by[loss])
                for cost, used, repeats, by in scored
                if used <= (bits or used) and repeats <= (longest or repeats)
            ]
            if not any(cost <= budget for cost, _ in allowed):
                with pytest.raises(ExperimentError, match="state bits"):
                    plan(experiment, budget=budget, **limits)
                continue
            best = plan(experiment, budget=budget, **limits)
            assert best.optimal
            assert best.risk == min(value for cost, value in allowed if cost <= budget)
            assert best.risk == named_losses(best.experiment)[loss]
            assert best.observations == best.experiment.length <= budget
            assert not bits or compile_program(best.experiment).data_bits <= bits
            assert not longest or max(best.repeats) <= longest

            target = rng.choice(allowed)[1]
            cheapest = plan(experiment, target=target, **limits)
            assert cheapest.optimal
            assert (cheapest.observations, cheapest.risk) == min(
                (cost, value) for cost, value in allowed if value <= target
            )


def check_kind(kind, seed):
    (features, extra), rng = KINDS[kind], random.Random(seed)
    experiment = random_experiment(seed, **features).replace(channels=1 + seed % 3)
    if "spread" in kind:
        noises = rng.sample(SPREADS, 2)
        schedule = [
            one.to_table(None) | {"noise": rng.choice(noises)} for one in experiment.schedule
        ]
        experiment = experiment.replace(schedule=schedule)
    check_experiment(experiment, extra, rng)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", seeds(2, 5))
def test_plans_are_the_best_of_all_schedules(kind, seed):
    check_kind(kind, seed)


def extreme(seed):
    """Errors far below any float beside errors near a half, and probes without noise."""
    rng = random.Random(seed)
    rates = ["1e-75", "1e-75", "1e-60", "1/5", "0", "0.49999", "0." + "4" + "9" * 20]
    rates.append({"zero_to_one": "1e-74", "one_to_zero": "1e-70"})
    noises = rng.sample(rates, rng.randint(1, 3))
    parities = [rng.sample(range(4), rng.randint(1, 3)) for _ in range(7)]
    reads = each(4) + [[0]] * (seed % 4 == 3)
    return parity_experiment(reads, parities[:3], [parities[3:5], parities[5:]], noises)


@pytest.mark.parametrize("seed", range(4))
def test_plans_at_extreme_noise(seed):
    check_experiment(extreme(seed), 4, random.Random(seed))
