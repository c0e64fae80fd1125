"""How often recorded runs were answered wrongly, where the truth is known."""

from typing import NamedTuple

import numpy as np

from ..experiment import Experiment
from ..gf2 import Bits
from ..program.controller import UNSURE
from .noisy_runs import values_of
from .simulation import SampledLoss, estimate


class Counted(NamedTuple):
    """It happened so many `times` in the `runs` in which it could."""

    times: int
    runs: int

    @property
    def rate(self) -> SampledLoss | None:
        return estimate(self.times / self.runs, self.runs) if self.runs else None


def score(experiment: Experiment, diagnosis: Bits, truth: Bits) -> dict[str, Counted]:
    """By keys such as `miss[0]`. For each run, `diagnosis` has a row of answers, as from `replay`,
    and `truth` a row with the unknowns' true values."""
    right = values_of(experiment.diagnoses, np.asarray(truth, np.uint8).T)
    is_open = diagnosis == UNSURE
    is_wrong = (diagnosis != right) & ~is_open
    events = {"any_diagnosis": is_wrong.any(axis=1)}
    for at in range(len(experiment.diagnoses)):
        events[f"diagnosis[{at}]"] = is_wrong[:, at]
        events[f"miss[{at}]"] = is_wrong[right[:, at] == 1, at]
        events[f"false_alarm[{at}]"] = is_wrong[right[:, at] == 0, at]
        if experiment.loss.unsure is not None:
            events[f"unsure[{at}]"] = is_open[:, at]
    return {key: Counted(int(runs.sum()), len(runs)) for key, runs in events.items()}
