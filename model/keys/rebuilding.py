"""The experiment that rebuilds a key, and its controller on recorded power-ups."""

import numpy as np
from numpy.typing import ArrayLike

from ..capture import Capture
from ..errors import ExperimentError
from ..experiment import Experiment
from ..program.reference import ReferenceController
from ..program.replay import replay
from .helper_data import HelperData
from .reliability import bit_error, rounded_up


def rebuilding_experiment(
    bits: int, votes: int, rates: tuple[float, float], cells: int, reads: int
) -> Experiment:
    """`rates` are the predicted and the highest flip rate, from so many `cells` and `reads`."""
    rate, highest = rates
    errors = {count: rounded_up(bit_error(highest, count)) for count in sorted({1, votes})}
    bounds = {"votes": list(errors), "errors": list(errors.values())}
    return Experiment(
        name="sram_key",
        noise=rate,
        channels=bits,
        secret=True,
        unknowns=["key_bit"],
        ports=["cell"],
        diagnoses=["key_bit"],
        schedule=[{"repeats": votes}],
        system={"0": ["key_bit"]},
        fitted={"laws": [{"noise": rate, "cells": cells, "reads": reads, **bounds}]},
    )


def rebuild(
    experiment: Experiment, helper: HelperData, power_ups: Capture | ArrayLike
) -> list[int]:
    """The key that the experiment's core gives for each power-up."""
    controller = ReferenceController(experiment)
    shape = controller.shape
    fits = (experiment.channels, shape.length) == (helper.bits, helper.votes)
    if not fits or (shape.diagnoses, shape.levels, shape.guesses) != (1, 2, 0):
        raise ExperimentError(
            f"the helper data are for {helper.bits:,} channels, each with one diagnosis from "
            f"{helper.votes:,} votes; give the experiment that was written with them"
        )
    decided = replay(controller, helper.observations(power_ups).reshape(-1, helper.votes))
    keys = np.packbits(decided.diagnosis.reshape(-1, helper.bits) == 1, axis=1, bitorder="little")
    return [int.from_bytes(key.tobytes(), "little") for key in keys]
