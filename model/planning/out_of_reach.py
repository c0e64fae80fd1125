"""The refusal of a target that votes cannot reach: their floor, and what would help."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass

from ..errors import ExperimentError, LimitError
from ..notation import FULL_DIGITS, at_least_text
from ..risks.channels import rounded_in_any_channel
from ..risks.exact import Exact, to_fraction
from .goal import Goal
from .own_schedule import OwnSchedule


@dataclass
class OutOfReach(Exception):
    """Raised by a search once it has shown that no plan meets the target.

    No schedule's loss is below `floor`, which misses the target.

    If `endless`, longer votes only come nearer to the floor. If `most` is given, the floor is that
    of so many observations, which is the limit. Advice rests on `practical`, the floor within that
    limit, since a plan with endlessly many votes would be refused too.
    """

    floor: Exact
    practical: Exact
    endless: bool = False
    most: int | None = None

    def explained(self, goal: Goal, target: Exact, own: OwnSchedule) -> Exception:
        floor = _text(goal.rounded_risk(self.floor))
        has_limits = bool(own.freedom.max_repeats or own.freedom.max_state_bits)
        is_too_long = self.most and (self.most == goal.most_observations or not has_limits)
        if is_too_long:
            cause = (
                f"it takes more than the limit of {self.most:,} observations, "
                f"with which {goal.loss} is still at least {floor}"
            )
        elif self.endless:
            cause = f"it is out of reach: {goal.loss} stays above {floor} with any number of votes"
        else:
            cause = f"it is out of reach: {goal.loss} cannot be less than {floor}"
        if goal.channels > 1:
            cause += (
                f" (a channel is wrong with chance {_text(goal.of_channel(self.floor))} or more)"
            )
        remedies = ["Raise the target"]
        if has_limits:
            remedies.append("or lift the limit on repeats or state bits")
        if goal.has_spread:
            remedies.append(
                "or drop the unstable cells, which `tallygate fit` finds, and fit the others on "
                "new reads"
            )
        if code := self._outer_code(goal, target, own):
            remedies.append(code)
        error = LimitError if is_too_long else ExperimentError
        return error(f"`target`: {cause}. {'; '.join(remedies)}")

    def _outer_code(self, goal: Goal, target: Exact, own: OwnSchedule) -> str | None:
        least = _least_tolerated(goal, self.practical, target)
        if least is None:
            return "or add an outer code" if goal.has_spread and goal.channels == 1 else None
        advice = f"or correct wrong channels with an outer code: that takes `tolerate={least}`"
        with suppress(LimitError):
            at_own = _least_tolerated(goal, own.outcome.loss, target) if own.allowed else None
            if at_own and at_own > least:
                return (
                    f"{advice} at the least, and `tolerate={at_own}` with the experiment's own "
                    f"{int(own.cost):,} observations"
                )
        return f"{advice} at the least"


def _least_tolerated(goal: Goal, loss: Exact, target: Exact) -> int | None:
    """The fewest wrong channels that a code must correct to meet the target, if a code can."""
    each = goal.of_channel(loss)
    least = bisect_left(
        range(goal.channels),
        True,
        key=lambda wrong: rounded_in_any_channel(each, goal.channels, wrong) < target,
    )
    return least if goal.tolerate < least < goal.channels else None


def _text(chance: Exact) -> str:
    return at_least_text(to_fraction(chance), FULL_DIGITS)
