"""From a named loss to events over the groups of an experiment without its own odds."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache

from gmpy2 import mpq

from ..compile.factors import Factors
from ..gf2 import Span, set_bits
from ..progress import progress
from ..risks.exact import Exact
from ..risks.wiring import Wiring
from .events import ClauseShape, Event, Events, find_clauses, mask
from .goal import Goal
from .shapes import group_shape

# For each group and each of its parts, the outputs that it flips.
_Columns = dict[int, dict[int, int]]


class GroupGoal(Goal):
    """The goal of an experiment without its own odds.

    Variable i is `factors.groups[i]`, and `parts[i]` lists the parts of that group that matter.
    """

    def __init__(self, factors: Factors, loss: str | None, tolerate: int = 0) -> None:
        experiment = factors.experiment
        super().__init__(experiment, loss, tolerate)
        self._factors, self._kinds = factors, dict[Hashable, int]()
        self.kind = cache(self._kind)
        self.parts: dict[int, list[int]] = {}
        if self.loss == "mechanism":
            read = [at for at, group in enumerate(factors.groups) if group.selection]
            self.parts = {at: [0] for at in read}
            weight = mpq(experiment.prior.lucky_guess(len(factors.basis)))
            self._floor = 1 - weight
            self.events = Events.of(
                [Event(weight, tuple(map(ClauseShape.single, read)))] * bool(read)
            )
        else:
            self._find_events(factors)

    def _kind(self, place: int) -> int:
        """A number that is equal for groups of one shape, if the same parts of them matter."""
        shape = group_shape(self._factors, self._factors.groups[place])
        return self._kinds.setdefault((shape, *self.parts.get(place, ())), len(self._kinds))

    def _find_events(self, factors: Factors) -> None:
        worst = self.loss == "diagnosis"
        keys = [self.channel_key]
        if worst:
            keys = [f"diagnosis[{at}]" for at in range(len(factors.diagnoses))]
        wiring = Wiring(factors)
        weighted: list[tuple[Exact, _Columns]] = []
        floors = []
        for key in progress(keys, "losses"):
            columns, counts = wiring.of(key)
            flippers = defaultdict(list)
            for place, parts in columns.items():
                for part, column in enumerate(parts):
                    for output in set_bits(column):
                        flippers[output].append((place, part))
            floors.append(mpq(1))
            total = counts.total()
            for event, times in counts.items():
                entries = {entry for output in set_bits(event) for entry in flippers[output]}
                flips = {(place, part): columns[place][part] & event for place, part in entries}
                luck, seen = _without_unobserved(flips, len(factors.groups))
                floors[-1] -= luck * times / total
                if seen:
                    weighted.append((luck * times / total, seen))
        self._floor = max(floors)

        used = defaultdict[int, set[int]](set)
        for _, seen in weighted:
            for place, by_part in seen.items():
                used[place].update(by_part)
        self.parts = {place: sorted(parts) for place, parts in used.items()}
        events = [Event(weight, self._clauses(seen)) for weight, seen in weighted]
        self.events = Events.of(self._uncovered(events) if worst else events, worst)

    def _clauses(self, seen: _Columns) -> tuple[ClauseShape, ...]:
        return find_clauses(
            {at: [flips.get(part, 0) for part in self.parts[at]] for at, flips in seen.items()}
        )

    def _uncovered(self, events: list[Event]) -> list[Event]:
        """Drop each parity that a longer one includes: it errs less, so it is never the worst."""
        kept, covering = [], defaultdict[int, list[int]](list)
        for event in sorted(events, key=lambda one: -len(one.members)):
            if event.clauses[0].is_parity:
                own = mask(event.members)
                if any(own & other == own for other in covering[event.members[0]]):
                    continue
                for member in event.members:
                    covering[member].append(own)
            kept.append(event)
        return kept


def _without_unobserved(flips: dict[tuple[int, int], int], groups: int) -> tuple[Exact, _Columns]:
    """The chance that unobserved unknowns leave an event right, and the flips that still matter.

    On average such an unknown is a fair bit, so the outputs that it flips are right by luck alone.
    """
    unobserved = Span(column for (place, _), column in flips.items() if place >= groups)
    seen: _Columns = defaultdict(dict)
    for (place, part), column in flips.items():
        if residue := unobserved.reduce(column)[0]:
            seen[place][part] = residue
    return mpq(1, 1 << unobserved.rank), seen
