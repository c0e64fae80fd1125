"""A loss as a weighted sum over events, each of which is a product over independent clauses.

A *clause* is a set of outputs that share sources of error, and must all be right.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, reduce
from operator import or_
from typing import NamedTuple

from gmpy2 import mpq

from ..gf2 import connected_groups, set_bits
from .exact import Exact, product, weighted_sum
from .sources import ErrorSource
from .trellis import all_right, by_output


class Clause(NamedTuple):
    """Outputs of one event that are independent of its others, and the places of their sources."""

    outputs: int
    members: tuple[int, ...]


class ClauseEvaluator:
    """The exact arithmetic of clauses and events, for the risks and for the planner.

    Equal blocks give equal chances, and reducing a long fraction is slow, so it remembers results.
    """

    def __init__(self) -> None:
        self._reduced = cache(mpq)
        self._product = cache(product)

    def clause_chance(self, sources: Sequence[ErrorSource]) -> Exact:
        """The chance that the sources flip no output. Of several cases, it is the least."""
        return self._reduced(*all_right(sources))

    def event_chance(self, clause_chances: Iterable[Exact]) -> Exact:
        return self._product(tuple(clause_chances))

    @staticmethod
    def failure(events: Iterable[tuple[Exact, Exact]]) -> Exact:
        """The weighted sum of the chances to fail, given each event's chance and its weight."""
        weights: dict[Exact, Exact] = defaultdict(mpq)
        for chance, weight in events:
            weights[chance] += weight
        return sum(((1 - chance) * weight for chance, weight in weights.items()), mpq(0))


class Clauses:
    """The clauses of one loss. `events` counts how often each mask of outputs must be right."""

    def __init__(self, sources: Sequence[ErrorSource], events: Counter[int]) -> None:
        self.sources = sources
        self.events = events
        self._evaluator = ClauseEvaluator()
        places = by_output(sources)
        self.of_event: dict[int, list[Clause]] = {}
        for event in events:
            members = sorted({place for output in set_bits(event) for place in places[output]})
            supports = [sources[place].support & event for place in members]
            self.of_event[event] = []
            for group in connected_groups(supports):
                outputs = reduce(or_, (supports[at] for at in group))
                self.of_event[event].append(Clause(outputs, tuple(members[at] for at in group)))

    @cached_property
    def events_of(self) -> dict[Clause, list[int]]:
        events = defaultdict(list)
        for event, clauses in self.of_event.items():
            for clause in clauses:
                events[clause].append(event)
        return events

    @cached_property
    def of_source(self) -> dict[int, list[Clause]]:
        clauses = defaultdict(list)
        for clause in self.events_of:
            for place in clause.members:
                clauses[place].append(clause)
        return clauses

    def chance(self, clause: Clause, changes: Mapping[int, ErrorSource]) -> Exact:
        """The chance that its outputs are all right, once some sources are replaced."""
        members = [changes.get(at, self.sources[at]) for at in clause.members]
        return self._evaluator.clause_chance([one.within(clause.outputs) for one in members])

    @cached_property
    def _chances(self) -> dict[Clause, Exact]:
        return {clause: self.chance(clause, {}) for clause in self.events_of}

    @cached_property
    def _event_chances(self) -> dict[int, Exact]:
        return {
            event: self._evaluator.event_chance(self._chances[clause] for clause in clauses)
            for event, clauses in self.of_event.items()
        }

    @cached_property
    def loss(self) -> Exact:
        """The mean failure of the events. Each source must have just one case."""
        terms = ((self._event_chances[event], mpq(times)) for event, times in self.events.items())
        return self._evaluator.failure(terms) / self.events.total()

    def saving(self, place: int, replacement: ErrorSource) -> Exact:
        """How far the loss falls if one source is replaced. Only its clauses are done again."""
        terms = []
        for clause in self.of_source[place]:
            old, new = self._chances[clause], self.chance(clause, {place: replacement})
            for event in self.events_of[clause]:
                if old:
                    change = self._event_chances[event] * (new / old - 1)
                else:
                    others = (one for one in self.of_event[event] if one != clause)
                    change = new * product(self._chances[one] for one in others)
                terms.append((change, self.events[event]))
        return weighted_sum(terms) / self.events.total()
