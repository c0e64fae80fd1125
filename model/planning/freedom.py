"""What a plan may choose."""

from typing import NamedTuple

from .. import fields
from ..compile.compiler import compile_program
from ..compile.factors import Factors
from ..errors import ExperimentError
from ..experiment import Experiment
from ..experiment.schedule import MAX_REPEATS


class Freedom(NamedTuple):
    """The user's limits on a plan. The fields are the parameters of `plan`."""

    sequential: bool
    max_state_bits: int | None
    max_repeats: int | None

    @classmethod
    def checked(
        cls,
        experiment: Experiment,
        sequential: bool | None,
        max_state_bits: int | None,
        max_repeats: int | None,
    ) -> "Freedom":
        check_uncapped(experiment)
        for name, limit in (("`max_state_bits`", max_state_bits), ("`max_repeats`", max_repeats)):
            if limit is not None:
                fields.count(limit, name, MAX_REPEATS)
        if sequential is None:
            sequential = experiment.length is None
        if sequential and experiment.channels > 1:
            raise ExperimentError(
                "`sequential`: all channels share one clock, so no block can end early; "
                "plan fixed repeats, or drop channels"
            )
        return cls(sequential, max_state_bits, max_repeats)

    @property
    def longest(self) -> int:
        """The most repeats that a block of fixed length may have."""
        return self.max_repeats or MAX_REPEATS

    def allows_repeats(self, experiment: Experiment) -> bool:
        most = self.max_repeats
        return not most or all(one.repeats and one.repeats <= most for one in experiment.schedule)

    def has_room(self, factors: Factors) -> bool:
        return self.max_state_bits is None or data_bits(factors) <= self.max_state_bits


def check_uncapped(experiment: Experiment) -> None:
    """Refuse `state_bits` and `deadline`.

    Every bound of the searches rests on the Bayes controller of a fixed order.
    """
    if experiment.state_bits:
        raise ExperimentError(
            "state_bits: a capped controller is searched for anew for each schedule, so repeats "
            "cannot be planned for it; drop the key, and limit the register by `max_state_bits`"
        )
    if experiment.deadline:
        raise ExperimentError(
            "deadline: the controller then chooses its own repeats, so only the deadline itself "
            "can be planned; drop the key for this"
        )


def data_bits(factors: Factors) -> int:
    return compile_program(factors.experiment).data_bits
