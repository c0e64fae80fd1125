"""The loss of given repeats, for the parts of an experiment that have no formula."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from math import expm1, log1p

from gmpy2 import mpq

from ..compile.checked_factors import with_lengths
from ..compile.factors import Factors
from ..errors import LimitError
from ..gf2 import combine, transpose
from ..risks.closed_form import ClosedForm
from ..risks.exact import Exact
from .best_guess import BestGuess
from .events import ClauseShape, Errors, Events
from .freedom import Freedom
from .group_goal import GroupGoal
from .menus import Option, Setting
from .pools import Pool, group_pools, share_out

# The observations in each pool of a part.
Split = tuple[int, ...]

# The error of a split that takes too many state bits, though a longer one might fit.
NO_ROOM = mpq(1)


def with_settings(factors: Factors, settings: Mapping[int, Setting]) -> Factors:
    schedule = factors.experiment.schedule
    return with_lengths(factors, {at: one.applied_to(schedule[at]) for at, one in settings.items()})


def exact_loss(factors: Factors, goal: GroupGoal, events: Events) -> Exact:
    """The loss of some of the goal's events under the schedule of `factors`."""
    schedule = factors.experiment.schedule
    form = ClosedForm(factors, [block.noise for block in schedule])
    known: dict[Hashable, Errors] = {}

    def errors(place: int) -> Errors:
        group, used = factors.groups[place], goal.parts[place]
        kind = goal.kind(place), *((schedule[at].repeats, schedule[at].lead) for at in group.blocks)
        if kind not in known:
            columns = [0] * max(len(group.parts), 1)
            for bit, part in enumerate(used):
                columns[part] = 1 << bit
            source = form.source(goal.loss, place, columns).averaged()
            known[kind] = source if len(used) > 1 else mpq(source.laws[0].get(1, 0), source.scale)
        return known[kind]

    return events.renumbered().loss([errors(place) for place in events.members])


class Trials:
    """Scores the splits of observations among the groups at `places`, which include `part`'s.

    If the freedom has a limit on state bits, every split is checked against it. `too_large` is the
    fewest observations at which a split has been past the size limit of a dependent group.
    """

    def __init__(
        self,
        factors: Factors,
        goal: GroupGoal,
        freedom: Freedom,
        part: Events,
        places: Sequence[int],
    ) -> None:
        self._factors, self._goal, self._freedom, self._part = factors, goal, freedom, part
        self._guess = cache(self._best_guess)
        self.too_large: int | None = None
        self.pools: list[Pool] = []
        self.steps: list[int] = []
        self._spans: dict[int, slice] = {}
        for place in places:
            group = factors.groups[place]
            pools = group_pools(factors, group)
            if freedom.max_state_bits:  # The state depends on where a pool's observations stand.
                pools = [pool._replace(blocks=(at,)) for pool in pools for at in pool.blocks]
            self._spans[place] = slice(len(self.pools), len(self.pools) + len(pools))
            self.pools += pools
            # Only in a group can an even count tip a decision that the odd one below would not.
            is_lone_majority = not group.dependent and pools[0].noise.symmetric
            self.steps += [2 if is_lone_majority else 1] * len(pools)
        self.blocks = tuple(index for pool in self.pools for index in pool.blocks)
        self.fewest = tuple(len(pool.blocks) for pool in self.pools)
        self.most = tuple(blocks * freedom.longest for blocks in self.fewest)

    def option(self, split: Split) -> Option | None:
        """The split with its exact loss, or None if a group would be past its size limit."""
        settings = tuple(
            setting
            for total, blocks in zip(split, self.fewest, strict=True)
            for setting in share_out(total, blocks, self._freedom.longest)
        )
        factors = with_settings(self._factors, dict(zip(self.blocks, settings, strict=True)))
        try:
            fits = self._freedom.has_room(factors)
            error = exact_loss(factors, self._goal, self._part) if fits else NO_ROOM
        except LimitError:
            if split == self.fewest:
                raise
            self.too_large = min(self.too_large or sum(split), sum(split))
            return None
        return Option(mpq(sum(split)), error, settings)

    def bound(self, split: Sequence[int | None]) -> float:
        """A quick lower bound on the split's loss. None stands for endlessly many observations."""
        failures = []
        for weight, clauses in self._part.events:
            all_right = sum(log1p(-self._clause_bound(clause, split)) for clause in clauses)
            failures.append(-expm1(all_right) * float(weight))
        return max(failures) if self._part.worst else sum(failures)

    def _clause_bound(self, clause: ClauseShape, split: Sequence[int | None]) -> float:
        errors = [
            self._guess(place, columns).error(split[self._spans[place]])
            for place, columns in zip(clause.members, clause.columns, strict=True)
        ]
        if clause.is_parity and self._goal.loss != "mechanism":
            return -expm1(sum(log1p(-2 * error) for error in errors)) / 2
        # Even given the errors of all the others, one member must still guess its own word.
        return max(errors)

    def _best_guess(self, place: int, columns: tuple[int, ...]) -> BestGuess:
        group = self._factors.groups[place]
        if self._goal.loss == "mechanism":
            rows = [1 << bit for bit in range(group.selection.bit_count())]
        else:
            parts = [group.local(group.parts[at]) for at in self._goal.parts[place]]
            rows = [combine(parts, one) for one in transpose(columns, max(columns).bit_length())]
        return BestGuess(self.pools[self._spans[place]], rows)
