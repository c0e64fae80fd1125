"""The repeats that have been tried for some parts, and what is known of those that have not."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from gmpy2 import mpq

from ...deadline import Deadline, OutOfTime, check_time
from ...errors import LimitError
from ...parts.part import PricedChoice
from ...risks.exact import Exact
from ..events import Events
from ..menus import ListedMenu, Option, Setting
from ..pools import Repeats, evenly, moves
from .floors import loss_floor
from .part_goal import Judge, errors
from .tasks import Answers, Task, answers

_SPLITS_AT_A_TIME = 8


class Cluster(NamedTuple):
    """Parts that are tried together. Their `events` make the error of one variable."""

    events: Events
    tasks: tuple[Task, ...]
    judges: tuple[Judge, ...]


class TriedRepeats:
    """A cluster's best option at each total of repeats that has been tried.

    If its controller `minimises` its error, then no smaller total does better than the least loss
    at a larger one. Otherwise only the floor is known of a total until all its splits are tried.
    """

    def __init__(self, cluster: Cluster, minimises: bool, longest: int, seconds: float) -> None:
        self._cluster, self._minimises = cluster, minimises
        self._longest, self._seconds = longest, seconds
        reads = [read for task in cluster.tasks for read in task.part.reads]
        self.blocks, self.most = len(reads), len(reads) * longest
        self._stops = any(read.price is not None for read in reads)
        # The exact rule for one block never stops sooner under a longer cap.
        is_rounded = any(read.noise.is_soft or read.names for read in reads)
        self._mean_rises = self.blocks == 1 and not is_rounded
        self.is_cut_short = self.is_approximate = False
        self._tried: set[Repeats] = set()
        self._options: dict[int, list[Option]] = {}
        self._least: dict[int, Exact] = {}
        self._pending: dict[int, Iterator[Repeats]] = {}
        self._complete: set[int] = set()
        self.work_on(self.blocks)

    def _try(self, split: Repeats) -> None:
        total, counts = sum(split), iter(split)
        tasks = [
            one.with_repeats([*islice(counts, len(one.part.reads))]) for one in self._cluster.tasks
        ]
        found = self._answers(tasks) if total > self.blocks else list(map(answers, tasks))
        self._tried.add(split)
        if found is None:
            self.is_cut_short = True
            return
        error = self._cluster.events.loss(list(map(errors, self._cluster.judges, tasks)))
        share = min(one.least_share for one in found)
        self.is_approximate |= share < 1
        self._least[total] = min(error * share, self._least.get(total, error))
        cost = sum(one.observations for one in found)
        self._options.setdefault(total, []).append(Option(cost, error, tuple(map(Setting, split))))

    def _answers(self, tasks: Sequence[Task]) -> list[Answers] | None:
        """None if they are too large or too slow. The search's own deadline still raises."""
        own = Deadline(self._seconds)
        try:
            with own.enforced():
                return list(map(answers, tasks))
        except LimitError:
            return None
        except OutOfTime:
            check_time(own.remaining())
            return None

    def _splits(self, total: int) -> Iterator[Repeats]:
        """The even split, then moves of one or two repeats while they help, and then all."""
        yield evenly(total, self.blocks)
        start: Repeats = ()
        while total in self._options and start != (start := self._best_split(total)):
            for step in (2, 1):
                yield from moves(start, step, step)
        if self.blocks > 1:
            for cuts in combinations(range(1, total), self.blocks - 1):
                yield tuple(high - low for low, high in pairwise((0, *cuts, total)))

    def _best_split(self, total: int) -> Repeats:
        best = min(self._options[total], key=lambda one: one.error)
        return tuple(setting.repeats or 0 for setting in best.settings)

    def work_on(self, total: int) -> bool:
        """Tries some more splits of a total. False if there was nothing left to do."""
        if total in self._complete or not self.blocks <= total <= self.most:
            return False
        is_glance = total not in self._pending and total > self.blocks > 1
        # It is put back only at the end, so that after a deadline no split counts as tried.
        splits = self._pending.pop(total, None) or self._splits(total)
        for _ in range(1 if is_glance else _SPLITS_AT_A_TIME):
            split = next((one for one in splits if self._is_open(one)), None)
            if split is None:
                self._complete.add(total)
                break
            self._try(split)
        self._pending[total] = splits
        if total > max(self._options):
            self.most = total - 1
        return True

    def _is_open(self, split: Repeats) -> bool:
        return split not in self._tried and all(1 <= count <= self._longest for count in split)

    def narrow(self, total: int, reach: int, is_strict: bool) -> None:
        """Works on the gap that starts at `total`: at its middle, or further out if open."""
        known = self._known(is_strict)
        at = bisect_left(known, total)
        furthest = min(self.most, reach)
        if at < len(known):
            self.work_on((total + known[at] - 1) // 2)
        elif self.is_cut_short or self.blocks > 1:
            # The work on several blocks grows so steeply that better splits are tried first.
            self.work_on(total - 1)
            self.work_on(max(total, (total + min(furthest, 2 * total)) // 2))
        else:
            self.work_on(max(total, min(2 * total - 2, furthest)))

    def _known(self, is_strict: bool) -> list[int]:
        return sorted(
            one for one in (self._complete if is_strict else self._pending) if one <= self.most
        )

    def menu(self) -> ListedMenu:
        return _Fixed([one for own in self._options.values() for one in own], self._stops)

    def hopeful_menu(self, is_strict: bool) -> ListedMenu:
        """The menu with a stand-in for each gap between the totals that have been tried.

        No real option here has a lead, so a stand-in is marked by one, which is the first total of
        its gap. If `is_strict`, a stand-in is as good as anything in its gap. Otherwise it is a
        guess, which takes errors to fall and the mean length to rise with the total.
        """
        options = [one for own in self._options.values() for one in own]
        known, error = self._known(is_strict), self.floor
        for low, high in reversed([*pairwise([*known, self.most + 1])]):
            if high in self._options and not is_strict:
                error = min(one.error for one in self._options[high])
            elif high in self._least and self._minimises and not self.is_cut_short:
                error = max(error, self._least[high])
            if high - low > 1:
                cost = mpq(low + 1)
                if self._stops:
                    may_assume = self._mean_rises or not is_strict
                    shorter = self._options.get(low, []) if may_assume else []
                    cost = min((one.cost for one in shorter), default=mpq(self.blocks))
                options.append(Option(cost, error, (Setting(None, low + 1),) * self.blocks))
        return _Fixed(options, self._stops)

    @cached_property
    def floor(self) -> Exact:
        if len(self._cluster.tasks) > 1:
            return mpq(0)
        (task,) = self._cluster.tasks
        if self._minimises:  # Its error is in proportion to its expected loss.
            found = answers(task)
            loss = found.paid + sum(map(found.loss, task.choices))
            return self._options[self.blocks][0].error * loss_floor(task) / loss if loss else loss
        reveal_the_bit = all(
            len(set(choice.truths)) == 2 and choice.unsure is None for choice in task.choices
        )
        if task.part.is_one_bit and reveal_the_bit:
            return loss_floor(
                task._replace(choices=(PricedChoice((0, 1), (Fraction(1), Fraction(1))),))
            )
        return mpq(0)


class _Fixed(ListedMenu):
    """A menu of just these options."""

    def __init__(self, options: Sequence[Option], has_mean_costs: bool) -> None:
        first = min(options, key=lambda one: (one.cost, one.error))
        super().__init__(first, None, step=int(not has_mean_costs))
        self._extend(options, None)

    def grow(self, deadline: object) -> None:
        raise AssertionError("it has nothing beyond")
