"""From an experiment's groups to variables, each with the menu that suits it."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, cached_property

from ..compile.compiler import compile_program, independent_rule
from ..compile.factors import Factors, Group
from ..compile.group_decisions import check_group_size
from ..errors import ExperimentError, LimitError
from ..experiment.noise import Noise
from ..experiment.schedule import MAX_REPEATS
from ..gf2 import Span
from ..program.program import Program
from ..program.rules import Skip
from ..risks.exact import MAX_EXACT_BITS, Exact
from .events import Events
from .freedom import Freedom
from .group_goal import GroupGoal
from .lead_menu import LeadMenu, RoughLeadMenu
from .menus import Menu
from .pools import group_pools, share_out
from .problem import Problem, Variable
from .restrictions import restrictions
from .solver import BudgetSolver
from .trials import Trials, with_settings
from .tried_menu import RoughMenu, TriedMenu
from .vote_menu import VoteMenu


class Variables:
    """The problem of one search. `factors` are those of one observation a block.

    `solver` holds the whole problem. If some of its menus are slow to list, `rough` is the same
    problem with quicker menus. `unused` counts the blocks that belong to no variable. The
    search is `coupled` if a limit on state bits makes all the blocks one variable.
    """

    def __init__(self, factors: Factors, goal: GroupGoal, freedom: Freedom) -> None:
        self._factors, self._goal, self._freedom = factors, goal, freedom
        self._votes, self._leads = cache(VoteMenu), cache(_lead_menus)
        self._alike: dict[Hashable, tuple[Trials, Menu, Menu]] = {}
        # By group: its trials, or the total at which its one vote is past a size limit.
        self._tried: dict[int, Trials] = {}
        self._too_large: dict[int, int] = {}

        sharers = self._state_sharers()
        self.coupled = bool(sharers)
        if sharers:
            places = sorted({*goal.events.members, *sharers})
            events, tried = Events.single(places[0]), {places[0]: (goal.events, places)}
        else:
            # Several decisions of one group err together, so their events have no formula.
            events, parts = goal.events.fold(
                lambda part: any(len(goal.parts[place]) > 1 for place in part.members)
            )
            tried = {place: (part, part.members) for place, part in parts.items()}
        full, rough = {}, {}
        for place in events.members:
            if place not in tried and (menus := self._formula_menus(place)):
                blocks = factors.groups[place].blocks
                full[place], rough[place] = (Variable(menu, blocks) for menu in menus)
            else:
                part, places = tried.get(place, (Events.single(place), [place]))
                full[place], rough[place] = self._tried_variables(part, places)
        self.solver = BudgetSolver(Problem(events, full))
        self.rough = Problem(events, rough, rough=True) if rough != full else None
        self.unused: Exact = goal.blocks - self.solver.problem.fewest

    def restrictions(self, reach: Exact) -> tuple[str, ...]:
        """What the search left out among the schedules of up to `reach` observations."""
        limits = self._too_large | {place: one.too_large for place, one in self._tried.items()}
        large = [place for place, total in limits.items() if total and total <= reach]
        return restrictions(self._factors, self._goal, self._freedom, self._tried, large)

    @cached_property
    def _plain(self) -> Program:
        return compile_program(self._factors.experiment)

    def _state_sharers(self) -> list[int]:
        """The dependent groups whose repeats decide how many state bits the other blocks have.

        A group that the loss does not use is one of them only if it can get in the way. More
        repeats can shrink its table, since a long block may leave the others nothing to decide.
        """
        factors, most = self._factors, self._freedom.max_state_bits
        if most is None:
            return []
        fits = self._plain.data_bits <= most
        sharers = [
            place
            for place, group in enumerate(factors.groups)
            if group.dependent and group.parts
            if place in self._goal.parts or not fits or _is_interrupted(group)
        ]
        if not fits and (not sharers or Span(one.selection for one in factors.outputs).rank > most):
            raise ExperimentError(
                f"`max_state_bits`: even one observation a block takes {self._plain.data_bits} "
                f"state bits, not {most}; allow more, or ask for fewer outputs"
            )
        return sharers

    def _tried_variables(self, part: Events, places: list[int]) -> tuple[Variable, Variable]:
        """With the full menu, and with the rough one. Copies of a part share their menus."""
        freedom = self._freedom if self.coupled else self._freedom._replace(max_state_bits=None)
        trials = Trials(self._factors, self._goal, freedom, part, places)
        kind = part.renumbered(), *map(self._goal.kind, places)
        if kind not in self._alike:
            self._alike[kind] = trials, TriedMenu(trials), RoughMenu(trials)
        shared, full, rough = self._alike[kind]
        self._tried |= dict.fromkeys(places, shared)
        return Variable(full, trials.blocks), Variable(rough, trials.blocks)

    def _formula_menus(self, place: int) -> tuple[Menu, Menu] | None:
        """The full and the rough menu of a group that comes down to one vote, or else None."""
        group, freedom = self._factors.groups[place], self._freedom
        noise, size = self._factors.experiment.schedule[group.blocks[0]].noise, len(group.blocks)
        if not group.dependent:
            most, most_lead = self._room(group.blocks[0])
            if freedom.sequential and noise.symmetric:
                return self._leads(noise, most_lead, most, freedom.max_repeats)
        elif len(group_pools(self._factors, group)) == 1:
            most = size * freedom.longest
        else:
            return None
        largest = _longest_exact_vote(noise)
        if group.dependent and group.parts:
            largest = _largest(lambda total: self._is_tabulable(group, total), min(most, largest))
        if largest < most:
            self._too_large[place] = largest + 1
        menu = self._votes(noise, max(size, min(most, largest)), size, freedom.longest)
        return menu, menu

    def _is_tabulable(self, group: Group, total: int) -> bool:
        size = len(group.blocks)
        settings = share_out(max(total, size), size, self._freedom.longest)
        factors = with_settings(self._factors, dict(zip(group.blocks, settings, strict=True)))
        try:
            check_group_size(factors, group)
        except LimitError:
            return False
        return True

    def _room(self, index: int) -> tuple[int, int]:
        """The most repeats, and the largest lead, that an independent block has room for."""
        longest = self._freedom.longest
        if self._freedom.max_state_bits is None:
            return longest, MAX_REPEATS
        stage = self._plain.stages[index]
        counts = 1 << min(self._freedom.max_state_bits - stage.count_offset, 64)
        most_lead = min((counts + 1) // 2, MAX_REPEATS)
        if isinstance(stage.rule, Skip) or counts > MAX_REPEATS:
            return longest, most_lead

        def fits(repeats: int) -> bool:
            adds_bit = stage.kept_after > stage.kept_before
            block = replace(self._factors.experiment.schedule[index], repeats=repeats)
            return independent_rule(block, is_used=True, adds_bit=adds_bit).states <= counts

        return _largest(fits, longest), most_lead


def _lead_menus(noise: Noise, lead: int, votes: int, longest: int | None) -> tuple[Menu, Menu]:
    full = LeadMenu(noise, lead, votes, longest)
    return full, RoughLeadMenu(noise, lead, votes, longest) if noise.varies else full


def _is_interrupted(group: Group) -> bool:
    return group.blocks[-1] - group.blocks[0] >= len(group.blocks)


def _longest_exact_vote(noise: Noise) -> int:
    """Its exact error is a sum with one long term for each rate, and they share the limit."""
    return MAX_EXACT_BITS // sum(flips.scale.bit_length() for _, flips in noise.mixture)


def _largest(allowed: Callable[[int], bool], most: int) -> int:
    """The largest allowed number up to `most`, given that all smaller ones are allowed too."""
    return bisect_left(range(1, most + 1), True, key=lambda number: not allowed(number))
