"""Seeded random experiments of every kind, each with flags that suit it."""

import random
from dataclasses import replace

from experiments import random_experiment

from tallygate.hdl.options import CoreOptions
from tallygate.model import compile_program


def random_core(seed):
    rng = random.Random(f"core {seed}")
    features = {name: rng.random() < 0.35 for name in ("skewed", "lead", "dependent", "unobserved")}
    repeats = rng.choice([2, 4, 6] if features["dependent"] else [2, 4, 9, 40])
    experiment = random_experiment(seed, blocks=rng.choice([2, 4, 6]), repeats=repeats, **features)
    fixed = experiment.length is not None
    channels = rng.choice([2, 3, 4, 5, 100]) if fixed and rng.random() < 0.3 else 1
    experiment = experiment.replace(channels=channels, secret=rng.random() < 0.3)
    has_image = fixed and channels == 1 and "guess" not in experiment.unobserved.values()
    bus = rng.choice(["plain", "plain", "axis"])
    options = CoreOptions(
        core="rom" if has_image and repeats < 40 and rng.random() < 0.3 else "logic",
        optimize=rng.choice(["registers", "speed"]),
        bus=bus,
        probe_latency=rng.choice([0, 0, 1, 5]) if fixed and bus == "plain" else 0,
        active_low_reset=rng.random() < 0.2,
        async_reset=rng.random() < 0.2,
        restart=rng.random() < 0.2,
    )
    if options.core == "rom":
        return experiment, options
    lanes = min(channels, rng.choice([1, 2, 3, 16]))
    has_memory = lanes < channels
    return experiment, replace(
        options,
        lanes=lanes,
        continuous=rng.random() < 0.3 and not (has_memory and experiment.secret),
        memory_ports=has_memory
        and rng.random() < 0.3
        and bool(compile_program(experiment).kept_bits),
    )
