"""The experiment's own schedule, which a plan must match or beat."""

from functools import cached_property
from typing import Protocol

from ..compile.factors import Factors
from ..compile.group_decisions import tabulated_groups
from ..experiment import Experiment
from ..risks.exact import Exact
from ..risks.lengths import expected_length
from ..risks.routes import check_exact_size
from .freedom import Freedom
from .group_goal import GroupGoal
from .menus import Setting
from .problem import Outcome
from .trials import exact_loss, with_settings


class OwnSchedule(Protocol):
    """The experiment as the user wrote it, as a rival to the plans that are found.

    Each property is worked out on demand, and raises `LimitError` if that is too much work.
    """

    freedom: Freedom

    @property
    def allowed(self) -> bool:
        """Whether it has a controller, and keeps to the user's limits."""

    @property
    def cost(self) -> Exact: ...

    @property
    def outcome(self) -> Outcome: ...


class OwnGroups:
    """The own schedule of an experiment without its own odds."""

    def __init__(
        self, experiment: Experiment, factors: Factors, goal: GroupGoal, freedom: Freedom
    ) -> None:
        self._experiment, self._goal, self.freedom = experiment, goal, freedom
        self._noises = [block.noise for block in experiment.schedule]
        self._settings = {
            index: Setting(block.repeats, block.lead)
            for index, block in enumerate(experiment.schedule)
        }
        self._factors = with_settings(factors, self._settings)

    @cached_property
    def allowed(self) -> bool:
        freedom, schedule = self.freedom, self._experiment.schedule
        for group in self._factors.groups:
            may_lead = freedom.sequential and not group.dependent
            if not may_lead and any(schedule[index].lead for index in group.blocks):
                return False
        if not freedom.allows_repeats(self._experiment):
            return False
        tabulated_groups(self._factors)
        check_exact_size(self._experiment, self._noises)
        return freedom.has_room(self._factors)

    @cached_property
    def cost(self) -> Exact:
        return expected_length(self._experiment, self._noises)

    @cached_property
    def outcome(self) -> Outcome:
        loss = exact_loss(self._factors, self._goal, self._goal.events)
        return Outcome(self._settings, self.cost, loss)
