"""A loss as the planner sees it: a weighted sum of the chances that some events fail.

An *event* is that some outputs are all right, such as the response to one query. It splits into
*clauses*, which hold or fail independently. The *members* of a clause are the variables whose wrong
decisions flip its outputs. A clause with one output is a *parity*.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple, TypeAlias

from gmpy2 import mpq

from ..gf2 import Span, combine, connected_groups
from ..risks.clauses import ClauseEvaluator
from ..risks.exact import Exact
from ..risks.sources import ErrorSource, gather

# A variable's chance of a wrong decision or, if it makes several, their joint law.
Errors: TypeAlias = Exact | ErrorSource


class ClauseShape(NamedTuple):
    """A clause without its chances. If decision j of member i is wrong, it flips `columns[i][j]`.

    The outputs are numbered within the clause, so that copies of one structure have equal columns.
    """

    members: tuple[int, ...]
    columns: tuple[tuple[int, ...], ...]

    @classmethod
    def single(cls, member: int) -> "ClauseShape":
        return cls((member,), ((1,),))

    @property
    def is_parity(self) -> bool:
        return self.columns.count((1,)) == len(self.columns)


class Event(NamedTuple):
    weight: Exact
    clauses: tuple[ClauseShape, ...]

    @property
    def members(self) -> list[int]:
        return [member for clause in self.clauses for member in clause.members]


class Events(NamedTuple):
    """The loss is the weighted sum of the events' chances to fail or, if `worst`, the largest."""

    events: tuple[Event, ...]
    worst: bool = False

    @classmethod
    def of(cls, events: Iterable[Event], worst: bool = False) -> "Events":
        """Collect the events, and merge those that are equal."""
        weights: dict[tuple[ClauseShape, ...], Exact] = defaultdict(mpq)
        for weight, clauses in events:
            weights[clauses] = weight if worst else weights[clauses] + weight
        merged = tuple(Event(weight, clauses) for clauses, weight in weights.items())
        return cls(merged, worst and len(merged) > 1)

    @classmethod
    def single(cls, member: int) -> "Events":
        """The loss that is one variable's error."""
        return cls((Event(mpq(1), (ClauseShape.single(member),)),))

    @property
    def members(self) -> list[int]:
        return sorted({member for event in self.events for member in event.members})

    def renumbered(self) -> "Events":
        """A copy whose members count from 0, so that copies of one structure are equal."""
        number = {member: at for at, member in enumerate(self.members)}.__getitem__

        def renumber(clause: ClauseShape) -> ClauseShape:
            return ClauseShape(tuple(map(number, clause.members)), clause.columns)

        events = (Event(weight, tuple(map(renumber, clauses))) for weight, clauses in self.events)
        return Events(tuple(events), self.worst)

    def loss(self, errors: Sequence[Errors]) -> Exact:
        """The exact loss, given each member's errors."""
        evaluator = ClauseEvaluator()
        # Equal errors are mostly one object, so its identity is a cheap key.
        labels = list(map(id, errors))
        by_label = dict(zip(labels, errors, strict=True))
        source = cache(lambda label, columns: _rewired(by_label[label], columns))

        @cache
        def chance(members: tuple[int, ...], columns: tuple[tuple[int, ...], ...]) -> Exact:
            return evaluator.clause_chance(list(map(source, members, columns)))

        chances = [
            evaluator.event_chance(
                chance(tuple(labels[at] for at in members), columns) for members, columns in clauses
            )
            for _, clauses in self.events
        ]
        if self.worst:
            return 1 - min(chances)
        weights = (event.weight for event in self.events)
        return evaluator.failure(zip(chances, weights, strict=True))

    def fold(self, chosen: Callable[["Events"], bool]) -> tuple["Events", dict[int, "Events"]]:
        """Make one variable of each chosen part that shares no member with the rest.

        The new variable takes the number of the part's first member, and its error is the part's
        own loss. The result is the new events, and the folded parts by those numbers.
        """
        folded: dict[int, Events] = {}

        def stand_in(part: Events) -> ClauseShape:
            folded[part.members[0]] = part
            return ClauseShape.single(part.members[0])

        if len(self.events) == 1:
            weight, clauses = self.events[0]
            parts = (Events((Event(mpq(1), (clause,)),)) for clause in clauses)
            kept = (stand_in(one) if chosen(one) else one.events[0].clauses[0] for one in parts)
            return Events((Event(weight, tuple(kept)),)), folded
        top: list[Event] = []
        for places in connected_groups([mask(event.members) for event in self.events]):
            events = [self.events[place] for place in places]
            total = mpq(1) if self.worst else sum(event.weight for event in events)
            part = Events.of((Event(one.weight / total, one.clauses) for one in events), self.worst)
            top += [Event(total, (stand_in(part),))] if chosen(part) else events
        return Events.of(top, self.worst), folded


def mask(members: Iterable[int]) -> int:
    return sum(1 << member for member in members)


def find_clauses(columns: Mapping[int, Sequence[int]]) -> tuple[ClauseShape, ...]:
    """Split one event into clauses, given the outputs that each member's decisions flip."""
    span, members = Span(), sorted(columns)
    first = columns[members[0]]
    if len(first) == 1 and all(own == first for own in columns.values()):
        # It is one parity, and often a long one.
        return (ClauseShape(tuple(members), ((1,),) * len(members)),)
    supports = [reduce(or_, map(span.add, columns[member])) for member in members]
    clauses = []
    for places in connected_groups(supports):
        own = Span()
        chosen = tuple(members[place] for place in places)
        clauses.append(
            ClauseShape(chosen, tuple(tuple(map(own.add, columns[one])) for one in chosen))
        )
    return tuple(clauses)


def _rewired(errors: Errors, columns: Sequence[int]) -> ErrorSource:
    """The errors as a source whose wrong decision j flips the outputs `columns[j]`."""
    if not isinstance(errors, ErrorSource):
        return ErrorSource.flipping(columns[0], [errors])
    law = gather((combine(columns, wrong), weight) for wrong, weight in errors.laws[0].items())
    return ErrorSource(reduce(or_, columns), errors.scale, [law])
