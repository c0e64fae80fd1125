"""Risks from any controller's own transitions and readouts, under every mechanism.

This route knows nothing of thresholds, factors or tie rules. So it checks the closed form, it
tells what a ROM image really achieves, and it serves any rule that has no formula.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from ..compile.factors import Factors
from ..errors import LimitError
from ..experiment import Experiment
from ..experiment.losses import loss_events
from ..experiment.noise import Noise
from ..gf2 import from_matrix
from ..program.controller import Controller, DataArray
from ..program.explorer import data_array
from .closed_form import ClosedForm
from .exact import Exact, weighted_sum
from .losses import Given
from .mass import Mass
from .matching import program_of
from .transfer import check_push_size
from .true_noise import Bursts


@dataclass
class _Kind:
    """Mechanisms under which the controller errs alike: each mask of wrong targets, and its weight.

    `mechanisms` counts them by the values of the unobserved unknowns, and then of the diagnoses.
    """

    wrong: DataArray
    weights: NDArray[Any]
    mechanisms: Counter[int]

    def count(self, given: Given) -> int:
        if given is None:
            return self.mechanisms.total()
        return sum(n for values, n in self.mechanisms.items() if values >> given[0] & 1 == given[1])


class _TwoRuns:
    """Given the mechanism, two runs are independent. They differ if just one of them is right."""

    def __init__(self, push: "Push") -> None:
        self._push = push

    def _chances(self, key: str, given: Given) -> list[tuple[Exact, int]]:
        if any(noise.varies for noise in self._push.noises):
            raise LimitError("under a spread only the closed form gives it")
        return [(2 * one * (1 - one), count) for one, count in self._push.losses(key, given)]

    def mean(self, key: str, given: Given = None) -> Exact:
        return _average(self._chances(key, given))

    def worst(self, key: str, given: Given = None) -> Exact:
        return max(self._chances(key, given))[0]


def _average(chances: Sequence[tuple[Exact, int]]) -> Exact:
    return weighted_sum(chances) / sum(count for _, count in chances)


class Push:
    """A controller's exact risks, where the blocks really have these `noises`.

    The experiment must have the controller's schedule.
    """

    def __init__(
        self,
        experiment: Experiment,
        controller: Controller,
        noises: Sequence[Noise],
        bursts: Bursts | None = None,
    ) -> None:
        self.experiment, self.noises, self._bursts = experiment, noises, bursts
        self._program = program_of(experiment, controller)
        self._events = loss_events(experiment)
        self._mass = mass = Mass(experiment, controller, noises, bursts)
        guesses = range(1 << controller.shape.guesses)
        check_push_size(mass.weights.size * len(guesses))
        shown = data_array([one for bits in guesses for one in self._read(controller, bits)])
        self._scale = mass.scale * len(guesses)

        self._kinds = self._sort_rows(shown, np.tile(mass.weights, len(guesses)))
        self._losses: dict[str, list[Exact]] = {}
        self.two_runs = _TwoRuns(self)

    def _sort_rows(self, shown: DataArray, weights: NDArray[Any]) -> list[_Kind]:
        """Rows that err alike, as all do under symmetric noise, need to be summed just once."""
        blocks, unobserved = len(self.experiment.schedule), len(self.experiment.unobserved)
        counted = unobserved + len(self.experiment.diagnoses)
        shown = shown.astype(object) if len(self.experiment.targets()) > 62 else shown
        # Hashing all of a row's long weights would take longer than comparing them.
        by_first_weight: dict[int, list[_Kind]] = defaultdict(list)
        for truth, count, row in zip(self._mass.truths, self._mass.counts, weights, strict=True):
            wrong = shown ^ truth >> blocks + unobserved
            order = np.argsort(wrong, kind="stable")
            wrong, row = wrong[order], row[order]
            alike, listed = by_first_weight[row[0]], row.tolist()
            for kind in alike:
                if (kind.wrong == wrong).all() and kind.weights.tolist() == listed:
                    break
            else:
                alike.append(kind := _Kind(wrong, row, Counter()))
            kind.mechanisms[truth >> blocks & (1 << counted) - 1] += count
        return [kind for alike in by_first_weight.values() for kind in alike]

    def _read(self, controller: Controller, random_bits: int) -> list[int]:
        """For each terminal data value, its answers to all the targets."""
        data, experiment = self._mass.data, self.experiment
        diagnoses = controller.readout_many(data, None, random_bits)[1]
        responses = (controller.readout_many(data, q, random_bits)[0] for q in experiment.queries)
        return from_matrix(np.hstack([diagnoses[:, : len(experiment.diagnoses)], *responses]))

    def losses(self, key: str, given: Given) -> list[tuple[Exact, int]]:
        """Each value that a loss has under some mechanisms, and their number."""
        if key not in self._losses:
            masks = [(1 << event.stop) - (1 << event.start) for event in self._events[key]]
            rights = (
                sum(kind.weights[kind.wrong & mask == 0].sum() for mask in masks)
                for kind in self._kinds
            )
            self._losses[key] = [1 - mpq(right, self._scale * len(masks)) for right in rights]
        counted = zip(self._losses[key], (kind.count(given) for kind in self._kinds), strict=True)
        return [(loss, count) for loss, count in counted if count]

    def mean(self, key: str, given: Given = None) -> Exact:
        if key == "mechanism":
            return self._best_guess.mean(key)
        return _average(self.losses(key, given))

    def worst(self, key: str, given: Given = None) -> Exact:
        if key == "mechanism":
            return self._best_guess.worst(key)
        return max(self.losses(key, given))[0]

    @cached_property
    def _best_guess(self) -> ClosedForm:
        """`mechanism` comes from the transcript, not from the controller."""
        program = self._program
        lowers_leads = program and program.is_capped and self.experiment.length is None
        if self._bursts or lowers_leads or (program and program.has_own_rules):
            raise LimitError("it is no output of the controller, which is all that is pushed")
        blocks = self.experiment.replace(queries=(), diagnoses=["0"], unobserved={})
        return ClosedForm(Factors(blocks), self.noises)

    def observations(self) -> Exact:
        return self._mass.observations
