"""The chance that the flips of overlapping sources cancel, summed over a trellis.

A state is the flips so far. Only those that later sources can still cancel are kept, so the width
is 2 to the power rank(past) + rank(future) - rank(all): 1 where the columns are independent.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import mul
from typing import Any, NamedTuple

from gmpy2 import mpz

from ..errors import LimitError
from ..gf2 import Span, set_bits
from ..progress import progress
from .exact import fold_in_pairs
from .sources import ErrorSource, Law, gather, in_series

MAX_TRELLIS_WORK = 1 << 23
MAX_SEARCH_WORK = 1 << 20
_BITS_A_STEP = 4096


class TrellisSection(NamedTuple):
    """A source's laws, renumbered so that later sources can cancel just states below `bound`."""

    laws: list[Law]
    bound: int


class Trellis(NamedTuple):
    """A section for each source in turn, and the `work` of summing over them.

    The work counts multiplications, each of them `length` times, since long numbers are slower.
    """

    sections: list[TrellisSection]
    work: int
    length: int

    @classmethod
    def through(cls, sources: Sequence[ErrorSource]) -> "Trellis":
        future, past = Span(), Span()
        sections, ranks = [], []
        for source in reversed(sources):
            bound = 1 << future.rank
            laws = [{future.add(flips): w for flips, w in law.items()} for law in source.laws]
            sections.append(TrellisSection(laws, bound))
            ranks.append(future.rank)
        work = 0
        for section, rank in zip(reversed(sections), reversed(ranks), strict=True):
            work += max(map(len, section.laws)) << past.rank + rank - future.rank
            for flips in set().union(*section.laws):
                past.add(flips)
        length = 1 + sum(source.scale.bit_length() for source in sources) // _BITS_A_STEP
        return cls(sections[::-1], work * length, length)

    def checked(self) -> list[TrellisSection]:
        if self.work > MAX_TRELLIS_WORK:
            raise LimitError(
                f"its parities overlap so that it takes about 2^{self.work.bit_length()} steps, "
                f"and the limit is {MAX_TRELLIS_WORK:,}"
            )
        return self.sections


def advance(states: Law, law: Law, bound: int, times: Callable[[Any, Any], Any] = mul) -> Law:
    """The states after one more source, without those that can no longer be cancelled."""
    return gather(
        (state ^ flips, times(mass, weight))
        for flips, weight in law.items()
        for state, mass in states.items()
        if state ^ flips < bound
    )


def search_limit() -> LimitError:
    return LimitError(
        f"the search for the worst mechanism takes more than the limit of {MAX_SEARCH_WORK:,} "
        "steps, since its parities overlap"
    )


def all_right(sources: Sequence[ErrorSource]) -> tuple[mpz, mpz]:
    """The chance that no output is flipped, in the worst case, as a weight and its scale."""
    sources = in_series(sources)
    if len(sources) == 1:
        return min(law.get(0, 0) for law in sources[0].laws), sources[0].scale
    trellis = Trellis.through(sources)
    if trellis.work > MAX_TRELLIS_WORK >> 8:
        trellis = min(trellis, Trellis.through(by_neighbours(sources)), key=lambda one: one.work)
    candidates: list[Law] = [{0: mpz(1)}]
    searched = 0
    for laws, bound in progress(trellis.checked(), "parities"):
        if len(candidates) * len(laws) > 1:
            searched += sum(map(len, candidates)) * sum(map(len, laws)) * trellis.length
            if searched > MAX_SEARCH_WORK:
                raise search_limit()
        candidates = [advance(states, law, bound) for states in candidates for law in laws]
        if all(states.keys() <= {0} for states in candidates):
            candidates = [min(candidates, key=lambda states: states.get(0, 0))]
        elif len(candidates) > 1:
            candidates = list({frozenset(one.items()): one for one in candidates}.values())
    return candidates[0].get(0, 0), fold_in_pairs(mul, [source.scale for source in sources])


def by_output(sources: Sequence[ErrorSource]) -> dict[int, list[int]]:
    """The sources that can flip each output."""
    places = defaultdict(list)
    for place, source in enumerate(sources):
        for output in set_bits(source.support):
            places[output].append(place)
    return places


def by_neighbours(sources: Sequence[ErrorSource]) -> list[ErrorSource]:
    """Order the sources breadth first from a sparse one, so that a chain's trellis is narrow."""
    waiting = by_output(sources)
    order = [min(range(len(sources)), key=lambda place: sources[place].support.bit_count())]
    placed = set(order)
    for place in order:
        for output in set_bits(sources[place].support):
            fresh = [other for other in waiting.pop(output, ()) if other not in placed]
            placed.update(fresh)
            order += fresh
    return [sources[place] for place in [*order, *set(range(len(sources))) - placed]]
