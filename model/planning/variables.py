"""From an experiment's groups to variables, each with the menu that suits it."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import NamedTuple

from gmpy2 import mpq

from ..errors import ExperimentError, LimitError
from ..factors import Factors
from ..gf2 import Span
from ..group_decisions import check_group_size, local_selection
from ..reference import ReferenceController
from ..risks.block_errors import Exact
from ..risks.closed_form import ClosedForm
from ..rules import Skip
from ..schedule import MAX_REPEATS
from ..stages import independent_rule
from .events import Clause, Errors, Event, Events
from .goal import Goal
from .lead_menu import LeadMenu
from .menus import Menu
from .problem import Problem, Variable
from .tried_menu import NO_ROOM, Repeats, TriedMenu
from .vote_menu import VoteMenu, repeat_step


class Freedom(NamedTuple):
    """What a plan may choose."""

    sequential: bool
    max_state_bits: int | None
    max_repeats: int | None


class Variables:
    """`factors` are those of the experiment with one observation a block."""

    def __init__(self, factors: Factors, goal: Goal, freedom: Freedom) -> None:
        self._factors, self._goal, self._freedom = factors, goal, freedom
        self._schedule = factors.experiment.schedule
        self._longest = freedom.max_repeats or MAX_REPEATS
        self._votes, self._leads = cache(VoteMenu), cache(LeadMenu)
        self._group_errors = cache(self._find_group_errors)
        self._trials: dict[Hashable, Callable[[Repeats], Exact | None]] = {}
        # A group's tables set the room that is left for every other block.
        self.coupled = freedom.max_state_bits is not None and any(
            factors.groups[place].dependent and factors.groups[place].parts for place in goal.parts
        )
        for group in factors.groups:
            if group.dependent and group.parts:
                check_group_size(factors, group)
        if freedom.max_state_bits is not None and self._plain.data_bits > freedom.max_state_bits:
            raise ExperimentError(
                f"max_state_bits: even one observation a block takes {self._plain.data_bits} "
                f"state bits, not {freedom.max_state_bits}; allow more, or ask for fewer outputs"
            )

    @cached_property
    def _plain(self) -> ReferenceController:
        return ReferenceController(self._factors.experiment)

    def problem(self, rough: bool) -> Problem:
        groups, parts = self._factors.groups, self._goal.parts
        events = self._goal.events
        if self.coupled:
            tried = {events.members[0]: events}
            events = Events((Event(mpq(1), (Clause.single(events.members[0]),)),))
        else:
            events, tried = events.fold(lambda one: any(len(parts[at]) > 1 for at in one.members))
        variables, menus = {}, dict[Hashable, Menu]()
        for place in events.members:
            part = tried.get(place, Events((Event(mpq(1), (Clause.single(place),)),)))
            blocks = tuple(index for at in part.members for index in groups[at].blocks)
            menu = None if place in tried else self._formula_menu(place)
            if menu is None:
                self._check_leads(part)
                key = (part.renumbered(), *map(self._shape, part.members))
                error = self._trials.setdefault(key, cache(partial(self._try, part)))
                if key not in menus:
                    steps = [repeat_step(self._schedule[index].noise) for index in blocks]
                    menus[key] = TriedMenu(steps, error, rough)
                menu = menus[key]
            variables[place] = Variable(menu, blocks)
        return Problem(events, variables, rough=rough and bool(menus))

    def _check_leads(self, tried: Events) -> None:
        """Only fixed repeats are tried, so a plan that might use a lead there would not be best."""
        for place in tried.members if self._freedom.sequential else ():
            index, *others = self._factors.groups[place].blocks
            if not others and self._schedule[index].noise.symmetric:
                raise ExperimentError(
                    f"sequential: schedule[{index}] must be planned together with a dependent "
                    "group, since they share an output or the state bits; plan fixed repeats"
                )

    def _shape(self, place: int) -> Hashable:
        """Equal for groups whose errors are the same function of their repeats."""
        group, readings = self._factors.groups[place], self._factors.readings
        blocks = tuple(
            (
                self._schedule[at].noise,
                local_selection(group, readings[at].selection),
                readings[at].constant,
            )
            for at in group.blocks
        )
        parts = tuple(local_selection(group, part) for part in group.parts)
        return blocks, parts, tuple(self._goal.parts[place])

    def _formula_menu(self, place: int) -> Menu | None:
        group = self._factors.groups[place]
        first, noise = group.blocks[0], self._schedule[group.blocks[0]].noise
        if not group.dependent:
            most_votes, most_lead = self._room(first)
            if self._freedom.sequential and noise.symmetric:
                longest = self._freedom.max_repeats
                return self._leads(noise.zero_to_one, most_lead, most_votes, longest)
            return self._votes(noise, most_votes)
        readings = self._factors.readings
        alike = all(
            (self._schedule[at].noise, readings[at].selection) == (noise, group.selection)
            and (noise.symmetric or not readings[at].constant)
            for at in group.blocks
        )
        if not alike or self._freedom.max_repeats:
            return None
        most = _largest(lambda repeats: self._tabulable(place, {first: repeats}))
        return self._votes(noise, most, len(group.blocks) - 1)

    def _room(self, index: int) -> tuple[int, int]:
        """The most repeats, and the largest lead, that an independent block has room for."""
        if self._freedom.max_state_bits is None:
            return self._longest, MAX_REPEATS
        stage = self._plain.stages[index]
        counts = 1 << min(self._freedom.max_state_bits - stage.count_offset, 64)
        most_lead = min((counts + 1) // 2, MAX_REPEATS)
        if isinstance(stage.rule, Skip) or counts > MAX_REPEATS:
            return self._longest, most_lead

        def fits(repeats: int) -> bool:
            kept = Span([1] * (stage.kept_after == stage.kept_before))
            block = replace(self._schedule[index], repeats=repeats)
            return independent_rule(block, 1, kept).counts <= counts

        return min(_largest(fits), self._longest), most_lead

    def _with_repeats(self, repeats: Mapping[int, int]) -> Factors:
        """The linear algebra does not depend on repeats, so it is not done again."""
        factors = copy(self._factors)
        factors.experiment = copy(factors.experiment)
        schedule = list(self._schedule)
        for index, length in repeats.items():
            schedule[index] = replace(schedule[index], repeats=length)
        factors.experiment.schedule = tuple(schedule)
        return factors

    def _tabulable(self, place: int, repeats: Mapping[int, int]) -> bool:
        group = self._factors.groups[place]
        try:
            if group.parts:
                check_group_size(self._with_repeats(repeats), group)
        except LimitError:
            return False
        return True

    def _find_group_errors(self, place: int, repeats: Repeats) -> Errors:
        group, used = self._factors.groups[place], self._goal.parts[place]
        factors = self._with_repeats(dict(zip(group.blocks, repeats, strict=True)))
        columns = [0] * max(len(group.parts), 1)
        for bit, part in enumerate(used):
            columns[part] = 1 << bit
        form = ClosedForm(factors, [block.noise for block in self._schedule])
        source = form.source(self._goal.loss, place, columns).averaged()
        return source if len(used) > 1 else mpq(source.laws[0].get(1, 0), source.scale)

    def _try(self, part: Events, repeats: Repeats) -> Exact | None:
        """The part's loss, or None if these repeats are past a limit."""
        groups = [(place, self._factors.groups[place].blocks) for place in part.members]
        by_block = dict(zip((at for _, blocks in groups for at in blocks), repeats, strict=True))
        if max(repeats) > self._longest:
            return None
        try:
            if self.coupled and self._data_bits(by_block) > (self._freedom.max_state_bits or 0):
                return NO_ROOM
            errors = [
                self._group_errors(place, tuple(by_block[at] for at in blocks))
                for place, blocks in groups
            ]
            return part.renumbered().loss(errors)
        except LimitError:
            if max(repeats) == 1:
                raise
            return None

    def _data_bits(self, repeats: Mapping[int, int]) -> int:
        return ReferenceController(self._with_repeats(repeats).experiment).data_bits


def _largest(allowed: Callable[[int], bool]) -> int:
    """The most repeats that are allowed, where one is and more never help."""
    return bisect_left(range(1, MAX_REPEATS + 1), True, key=lambda repeats: not allowed(repeats))
