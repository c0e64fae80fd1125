"""The closed form under bursts: chances become matrices over the noise's hidden state."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, reduce
from operator import matmul, or_

import numpy as np
from gmpy2 import gcd, mpq

from ..compile.factors import Factors
from ..errors import LimitError
from ..experiment import Experiment
from ..experiment.noise import Noise
from ..gf2 import Span, combine
from ..progress import progress
from .burst_passage import BurstPassage, Matrix
from .burst_run import BurstRun
from .burst_votes import MAX_INTERLEAVED_WORK
from .exact import Exact, fold_in_pairs, product, weighted_sum
from .losses import Given
from .sources import ErrorSource, gather
from .trellis import Trellis, advance
from .true_noise import Bursts, first_weights
from .wiring import Wiring


def has_burst_form(factors: Factors) -> bool:
    """Whether each group is one probe on a fair bit of its own, and the targets need nothing else.

    A probe may be read in several blocks only if no block ends early.
    """
    experiment, schedule = factors.experiment, factors.experiment.schedule
    probes = {(block.context, block.port, block.noise) for block in schedule}
    may_share = experiment.length is not None or len(probes) == len(schedule)
    return len(factors.basis) == len(probes) and may_share and not experiment.unobserved


def is_even_handed(experiment: Experiment, noises: Sequence[Noise], bursts: Bursts | None) -> bool:
    """Whether all noise, declared or true, treats a 0 and a 1 alike."""
    declared = [block.noise for block in experiment.schedule]
    return all(noise.symmetric for noise in (*declared, *noises, *([bursts.bad] if bursts else [])))


class BurstForm:
    """The risks under bursts of an experiment for which `has_burst_form` holds."""

    def __init__(
        self,
        factors: Factors,
        noises: Sequence[Noise],
        bursts: Bursts,
        most_work: int = MAX_INTERLEAVED_WORK,
    ) -> None:
        self.experiment = factors.experiment
        self.wiring = Wiring(factors)
        self.run = BurstRun(factors, noises, bursts, most_work)
        self._groups = len(factors.groups)
        self._even_handed = is_even_handed(self.experiment, noises, bursts)
        self._means: dict[str, Exact] = {}
        self._first = first_weights(bursts)
        self._entering = self.entering(self._first, lambda one: np.sum([*one.ways.values()], 0))

    @cached_property
    def two_runs(self) -> "_BurstTwoRuns":
        return _BurstTwoRuns(self, self._first)

    def entering(self, first: Matrix, step: Callable[[BurstPassage], Matrix]) -> list[Matrix]:
        """The weights of the hidden states as each block starts.

        They stay the first ones, unless a block that ends early leaves them changed.
        """
        blocks = len(self.experiment.schedule)
        if not self.run.leads:
            return [first] * blocks
        entering = [first]
        for passage in self.run.idle(range(blocks - 1)):
            weights = entering[-1] @ step(passage)
            entering.append(weights // gcd(*weights))
        return entering

    def _all_right(self, columns: Mapping[int, int]) -> Exact:
        """The chance that no output is wrong, where each group's error flips its column."""
        if not columns:
            return mpq(1)
        sources = []
        for passage, places in self.run.pieces(columns, _never_cancelled(columns)):
            own = [columns[place] for place in places]
            counted = (1 << len(own)) - 1
            law = gather(
                (combine(own, wrong & counted), way) for wrong, way in passage.ways.items()
            )
            sources.append(ErrorSource(reduce(or_, own, 0), passage.scale, [law]))
        entering = self._entering[self.run.first_block(columns)]
        states = {0: entering}
        for (law,), bound in progress(Trellis.through(sources).checked(), "passages"):
            states = advance(states, law, bound, matmul)
        return mpq(states[0].sum(), entering.sum() * product(one.scale for one in sources))

    def mean(self, key: str, given: Given = None) -> Exact:
        if key not in self._means:
            columns, events = self.wiring.of(key)
            groups = {at: own for at, (own,) in columns.items() if at < self._groups}
            terms = []
            for event, times in events.items():
                flipped = {at: own & event for at, own in groups.items() if own & event}
                terms.append((self._all_right(flipped), times))
            right = weighted_sum(terms) / events.total()
            if key == "mechanism":
                right *= mpq(self.experiment.prior.lucky_guess(self._groups))
            self._means[key] = 1 - right
        return self._means[key]

    def check_even_handed(self) -> None:
        """Without skew all mechanisms fare alike, so the worst is the mean."""
        if not self._even_handed:
            raise LimitError("under skewed bursts there are too many mechanisms to find the worst")

    def worst(self, key: str, given: Given = None) -> Exact:
        self.check_even_handed()
        return self.mean(key)

    def observations(self) -> Exact:
        lengths = [mpq(block.repeats or 0) for block in self.experiment.schedule]
        for index, passage in self.run.leads.items():
            lengths[index] = self._entering[index] @ passage.lengths / self._entering[index].sum()
        return weighted_sum((length, 1) for length in lengths)


def _never_cancelled(columns: Mapping[int, int]) -> set[int]:
    """The places whose column is no sum of the others, so that no other errors can undo theirs."""
    span, basis, cancelled = Span(), list[int](), 0
    for place, column in columns.items():
        selection = span.add(column)
        if span.rank > len(basis):
            basis.append(place)
        else:
            cancelled |= selection
    return {place for bit, place in enumerate(basis) if not cancelled >> bit & 1}


class _BurstTwoRuns:
    """Two runs share each probe's true value and drawn rate, and each has bursts of its own."""

    def __init__(self, form: BurstForm, first: Matrix) -> None:
        self._form = form
        self._entering = form.entering(np.kron(first, first), lambda passage: passage.paired[0])
        self._means: dict[str, Exact] = {}

    def mean(self, key: str, given: Given = None) -> Exact:
        if key not in self._means:
            self._means[key] = (1 - self._bias(self._form.wiring.of(key)[0].keys())) / 2
        return self._means[key]

    def _bias(self, places: Collection[int]) -> Exact:
        """The chance that two runs agree on the XOR of these groups, less that they do not."""
        if not places:
            return mpq(1)
        run = self._form.run
        pieces = list(run.pieces(places))
        steps = [passage.paired[bool(counted)] for passage, counted in pieces]
        entering = self._entering[run.first_block(places)]
        scale = entering.sum() * product(passage.paired_scale for passage, _ in pieces)
        return mpq(fold_in_pairs(matmul, [entering, *steps]).sum(), scale)

    def worst(self, key: str, given: Given = None) -> Exact:
        self._form.check_even_handed()
        return self.mean(key)
