"""A seeded simulation of the noisy system and a controller: the third check of the risks."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import log
from numbers import Integral
from typing import NamedTuple

import numpy as np

from .. import fields
from ..arrays import Integers
from ..errors import InputError, LimitError
from ..experiment import Experiment
from ..gf2 import Bits
from ..program.controller import UNSURE, Controller, terminal_data
from ..program.lockstep import run_stages
from ..program.program import Program
from ..program.reference import ReferenceController, read_planes
from ..progress import progress
from .lengths import expected_length
from .matching import judged, program_of
from .noisy_runs import NoisyRuns
from .true_noise import Bursts, DecayValue, NoiseValue, true_world

CONFIDENCE = 0.99
MAX_OBSERVATIONS = 10**11
_BATCH_ENTRIES = 1 << 23


class SampledLoss(NamedTuple):
    """A sample mean, and an interval that holds the true one with at least `CONFIDENCE`."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class SimulatedRisks:
    """`losses` has the keys of `Risks.losses` that are outputs of one channel's controller."""

    runs: int
    seed: int
    losses: dict[str, SampledLoss]
    observations: float


def simulate(
    experiment: Experiment | Program,
    controller: Controller | None = None,
    *,
    runs: int = 100_000,
    seed: int = 0,
    true_noise: NoiseValue | None = None,
    true_decay: DecayValue | None = None,
    bursts: Bursts | None = None,
) -> SimulatedRisks:
    """Each run draws a mechanism, its observations, a query and any random bits."""
    fields.count(runs, "runs", MAX_OBSERVATIONS)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed: expected a whole number from 0 up, not {fields.show(seed)}")
    experiment, controller = judged(experiment, controller)
    controller = controller or ReferenceController(experiment)
    world = true_world(experiment, true_noise, true_decay)
    if bursts and world.has_own_odds:
        raise InputError("`bursts` cannot go with a prior, decay, levels, formulas or [loss]")
    noises = [block.noise for block in world.schedule]
    width = experiment.deadline or int(expected_length(experiment, noises))
    if runs * width > MAX_OBSERVATIONS:
        raise LimitError(
            f"runs: {runs:,} runs of {width:,} observations are more than the limit of "
            f"{MAX_OBSERVATIONS:,} observations; ask for fewer"
        )
    generator = np.random.default_rng(seed)
    batch = max(1, _BATCH_ENTRIES // max(width, len(experiment.unknowns), 16 * len(noises), 64))
    totals: dict[str, float] = defaultdict(float)
    length = 0
    for done in progress(range(0, runs, batch), "runs"):
        system = NoisyRuns(world, noises, bursts, generator, min(batch, runs - done))
        answers = _run(experiment, controller, system, generator)
        length += int(system.taken.sum())
        queries: list[str | None] = [*experiment.queries] or [None]
        asked = generator.integers(len(queries), size=system.runs)
        for number in np.unique(asked).tolist():
            rows, query = np.flatnonzero(asked == number), queries[number]
            response, diagnosis = answers(rows, query)
            if query is not None:
                wrong = response != system.values(experiment.system[query], rows)
                totals["hamming"] += wrong.sum() / len(experiment.ports)
                totals["vector"] += wrong.any(axis=1).sum()
            if experiment.diagnoses:
                is_open = diagnosis == UNSURE
                wrong = (diagnosis != system.values(experiment.diagnoses, rows)) & ~is_open
                if controller.shape.may_be_unsure:
                    for at in range(len(experiment.diagnoses)):
                        totals[f"unsure[{at}]"] += is_open[:, at].sum()
                totals["any_diagnosis"] += wrong.any(axis=1).sum()
                for at, count in enumerate(wrong.sum(axis=0).tolist()):
                    totals[f"diagnosis[{at}]"] += count
    losses = {key: estimate(float(total) / runs, runs) for key, total in totals.items()}
    return SimulatedRisks(runs, seed, losses, length / runs)


def _run(
    experiment: Experiment,
    controller: Controller,
    system: NoisyRuns,
    generator: "np.random.Generator",
) -> Callable[[Integers, str | None], tuple[Bits, Bits]]:
    """Runs the controller on the system. Returns what it answers in some runs at a query."""
    if program := program_of(experiment, controller):
        kept, _ = run_stages(program, system)
        guesses = generator.integers(2, size=(program.shape.guesses, system.runs), dtype=np.uint8)
        return lambda rows, query: read_planes(program, kept[:, rows], guesses[:, rows], query)
    if controller.shape.length is None or controller.shape.guesses:
        raise InputError(
            "a controller that ends early or guesses can be simulated only if it is the "
            "reference controller of this schedule"
        )
    blocks = enumerate(experiment.schedule)
    transcripts = np.hstack([system.whole_block(at, block.repeats or 0) for at, block in blocks])
    data = terminal_data(controller, transcripts)
    return lambda rows, query: controller.readout_many(data[rows], query)


def estimate(mean: float, runs: int) -> SampledLoss:
    """Hoeffding's relative-entropy bound, which holds for any loss in [0, 1] and any few errors."""
    allowed = log(2 / (1 - CONFIDENCE)) / runs

    def plausible(chance: float) -> bool:
        pairs = ((mean, chance), (1 - mean, 1 - chance))
        terms = (seen * log(seen / true) if true else np.inf for seen, true in pairs if seen > 0)
        return sum(terms) <= allowed

    def edge(outside: float) -> float:
        inside = mean
        for _ in range(80):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if plausible(middle) else (inside, middle)
        return outside

    return SampledLoss(mean, edge(0.0), edge(1.0))
