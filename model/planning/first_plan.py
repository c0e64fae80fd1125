"""A quick plan for a target, so that the search has one to show whenever its time runs out."""

from bisect import bisect_left
from collections.abc import Callable

from gmpy2 import mpq

from ..risks.exact import Exact
from .problem import Outcome, Problem

_MOST_STEPS = 1 << 17


def first_plan(problem: Problem, meets: Callable[[Exact], bool]) -> Outcome | None:
    """Each variable gets an equal share of the error that the target leaves above the floor.

    An event fails only if one of its members errs, so that is enough. It is None if some variable
    has no such option at hand.
    """
    floor, events = problem.least_loss()[0], problem.events
    step = bisect_left(range(_MOST_STEPS), True, key=lambda one: meets(floor + _allowance(one)))
    if step == _MOST_STEPS or not problem.menus:
        return None
    sizes = [event.weight * len(event.members) for event in events.events]
    spare = _allowance(step) / (max(sizes) if events.worst else sum(sizes))
    by_menu = {menu: menu.enough(menu.floor + spare) for menu in set(problem.menus)}
    options = [option for menu in problem.menus if (option := by_menu[menu])]
    if len(options) < len(problem.menus):
        return None
    loss = events.loss([option.error for option in options])
    cost = sum(option.cost for option in options)
    return Outcome(problem.settings_of(options), cost, loss) if meets(loss) else None


def _allowance(step: int) -> Exact:
    """It falls from 1, and halves in every eight steps."""
    halvings, rest = divmod(step, 8)
    return mpq(16 - rest, 16 << halvings)
