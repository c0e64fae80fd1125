"""The factored closed form: each group errs on its own, and an output is wrong by their XOR."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from gmpy2 import mpq

from ..factors import Factors
from ..gf2 import set_bits
from ..group_decisions import check_group_size
from ..noise import Noise
from .block_errors import BlockErrors, Exact, lead_error, vote_errors
from .clauses import Clauses
from .group_errors import GroupErrors
from .lengths import expected_length
from .losses import Given, loss_events
from .sources import Source
from .worst import worst_loss

# By group, the outputs that each of its parts flips. After the groups come the unobserved unknowns.
Columns = dict[int, list[int]]


class Wiring:
    """Which outputs of a loss each source can flip."""

    def __init__(self, factors: Factors) -> None:
        self.factors = factors
        queries = factors.experiment.queries
        responses = (one for query in queries for one in factors.responses[query])
        self._targets = [
            (one.selection, one.unobserved) for one in (*factors.diagnoses, *responses)
        ]
        self._events = loss_events(factors.experiment)
        self._group_at = {
            bit: place
            for place, group in enumerate(factors.groups)
            for bit in set_bits(group.selection)
        }

    def of(self, key: str) -> tuple[Columns, Counter[int]]:
        """The loss's columns, and how often each mask of outputs must be right."""
        groups = self.factors.groups
        if key == "mechanism":  # One output a group, and one for all that is never read.
            places = [place for place, group in enumerate(groups) if group.selection]
            columns = {place: [1 << place] for place in [*places, len(groups)]}
            return columns, Counter([(2 << len(groups)) - 1])
        outputs: dict[tuple[int, int], int] = {}
        events = Counter(
            sum({outputs.setdefault(self._targets[at], 1 << len(outputs)) for at in event})
            for event in self._events[key]
        )
        flipped: dict[tuple[int, int], int] = defaultdict(int)
        for (selection, unobserved), output in outputs.items():
            for place in {self._group_at[bit] for bit in set_bits(selection)}:
                flipped[place, groups[place].parts.index(selection & groups[place].selection)] |= (
                    output
                )
            for entry in set_bits(unobserved):
                flipped[len(groups) + entry, 0] |= output
        columns = {}
        for (place, part), column in sorted(flipped.items()):
            parts = len(groups[place].parts) if place < len(groups) else 1
            columns.setdefault(place, [0] * parts)[part] = column
        return columns, events


class ClosedForm:
    """The reference controller's risks, where each block really has its entry of `noises`."""

    def __init__(self, factors: Factors, noises: Sequence[Noise]) -> None:
        self.factors, self.noises = factors, noises
        self.experiment = factors.experiment
        self._groups: dict[int, GroupErrors] = {}
        self._problems: dict[tuple[str, Given], tuple[list[Source], Counter[int]]] = {}
        self._means: dict[tuple[str, Given], Exact] = {}

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.factors)

    def source(self, key: str, place: int, columns: Sequence[int], given: Given = None) -> Source:
        """The errors of a group or, past the groups, of what is never read."""
        entry = place - len(self.factors.groups)
        if entry >= 0:
            return Source.flipping(columns[0], self._unread_errors(key, entry, given))
        group = self.factors.groups[place]
        if not group.dependent:
            return Source.flipping(columns[0], self._block_errors(group.blocks[0]))
        if place not in self._groups:
            if group.parts:
                check_group_size(self.factors, group)
            noises = [self.noises[index] for index in group.blocks]
            self._groups[place] = GroupErrors(self.factors, group, noises)
        if key == "mechanism":
            return Source.flipping(columns[0], self._groups[place].guess_errors)
        return self._groups[place].source(columns)

    def _block_errors(self, index: int) -> BlockErrors:
        block, noise = self.experiment.schedule[index], self.noises[index]
        if not block.lead:
            return vote_errors(block.noise, block.repeats or 0, noise)
        flips: list[Fraction] = [noise.zero_to_one, noise.one_to_zero]
        return BlockErrors(*(lead_error(flip, block.lead, block.repeats) for flip in flips))

    def _unread_errors(self, key: str, entry: int, given: Given) -> list[Exact]:
        if key == "mechanism":
            return [1 - mpq(1, 1 << len(self.experiment.unknowns) - len(self.factors.basis))]
        if list(self.experiment.unobserved.values())[entry] == "guess":
            return [mpq(1, 2)]
        return [mpq(given[1])] if given and given[0] == entry else [mpq(0), mpq(1)]

    def _problem(self, key: str, given: Given) -> tuple[list[Source], Counter[int]]:
        if (key, given) not in self._problems:
            columns, events = self.wiring.of(key)
            sources = [self.source(key, place, one, given) for place, one in columns.items()]
            self._problems = {(key, given): (sources, events)}  # `worst` follows `mean`.
        return self._problems[key, given]

    def clauses(self, key: str, given: Given = None) -> Clauses:
        """Averaged over mechanisms. The sources are in the order of the loss's columns."""
        sources, events = self._problem(key, given)
        return Clauses([source.averaged() for source in sources], events)

    def mean(self, key: str, given: Given = None) -> Exact:
        given = None if key == "mechanism" else given
        if (key, given) not in self._means:
            self._means[key, given] = self.clauses(key, given).loss
        return self._means[key, given]

    def worst(self, key: str, given: Given = None) -> Exact:
        sources, events = self._problem(key, None if key == "mechanism" else given)
        if all(len(source.laws) == 1 for source in sources):
            return self.mean(key, given)
        return worst_loss(sources, events)

    def observations(self) -> Exact:
        return expected_length(self.experiment, self.noises)
