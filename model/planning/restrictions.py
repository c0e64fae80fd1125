"""The sentences that say which schedules a search has left out."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ..compile.factors import Factors
from .freedom import Freedom
from .group_goal import GroupGoal
from .lead_menu import LEAST_SAVING

NO_EARLY_END = "No block ends early; `sequential` allows that."
_MOST_LISTED = 8


def restrictions(
    factors: Factors,
    goal: GroupGoal,
    freedom: Freedom,
    tried: Collection[int],
    too_large: Collection[int],
) -> tuple[str, ...]:
    """`tried` are the groups that were tried split by split; `too_large` met a size limit."""
    sentences = basic_restrictions(freedom)
    by_obstacle = defaultdict(list)
    for place in goal.events.members:
        by_obstacle[_obstacle_to_lead(factors, place, tried)].append(place)
    may_lead = by_obstacle.pop(None, None)
    if freedom.sequential:
        if may_lead:
            sentences.append(f"A cap saves at least {LEAST_SAVING} of an observation on average.")
        sentences += (
            f"`sequential` has no effect on {_blocks(factors, places)}: {obstacle}."
            for obstacle, places in by_obstacle.items()
        )
    elif may_lead and factors.experiment.channels == 1:
        sentences.append(NO_EARLY_END)

    if too_large:
        sentences.append(
            f"The repeats of {_blocks(factors, too_large)} stay within the size limits of a "
            "controller and its exact risk."
        )
    return tuple(sentences)


def basic_restrictions(freedom: Freedom) -> list[str]:
    sentences = ["The blocks and their order stay, and each block has at least one observation."]
    if freedom.max_repeats:
        sentences.append(f"No block is longer than `max_repeats={freedom.max_repeats}`.")
    return sentences + state_restriction(freedom)


def state_restriction(freedom: Freedom) -> list[str]:
    most = freedom.max_state_bits
    return [f"The data register is within `max_state_bits={most}`."] if most else []


def _obstacle_to_lead(factors: Factors, place: int, tried: Collection[int]) -> str | None:
    group = factors.groups[place]
    if group.dependent:
        return "a block in a dependent group cannot end early"
    if not factors.experiment.schedule[group.blocks[0]].noise.symmetric:
        return "a block under skewed noise cannot end early"
    if place in tried:
        return (
            "only fixed repeats are tried for a block that shares an output or the state bits "
            "with a dependent group"
        )
    return None


def _blocks(factors: Factors, places: Iterable[int]) -> str:
    blocks = sorted(index for place in places for index in factors.groups[place].blocks)
    listed = ", ".join(map(str, blocks[:_MOST_LISTED]))
    more = f" and {len(blocks) - _MOST_LISTED:,} more" if len(blocks) > _MOST_LISTED else ""
    return f"block{'s' if len(blocks) > 1 else ''} {listed}{more}"
