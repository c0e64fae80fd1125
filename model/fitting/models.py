"""Which blocks are fitted by their counts, and which by a chain of one bit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate
from operator import or_

import numpy as np

from ..experiment.noise import Noise
from ..experiment.readings import Parity
from ..progress import progress
from .chain_choice import DECAYS, ChainChoice, held_out_score
from .chain_law import START, expected_counts
from .choice import REALLY_BETTER, LawChoice, choose_laws
from .hidden import readings_of
from .inputs import Recording, noise_is_inverted
from .sequences import Sequences
from .tally import UNKNOWN

# The fewest reads of one value that determine a chain, without the truth and with it.
_READS_FOR_NOISE, _READS_FOR_DECAY = (3, 1), (3, 2)


@dataclass(frozen=True, eq=False)
class Models:
    """A model for each block that shows its noise.

    `counted` were fitted by their counts. `decay` holds the fitted rates, by the unknown's name.
    """

    counted: list[LawChoice]
    chains: list[ChainChoice]
    decay: dict[str, dict[str, Fraction]] = field(default_factory=dict)


class Chooser:
    """Proposes models for a recording.

    An unknown's decay is learnt from the first block that reads it alone, and often enough.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording, self._experiment = recording, recording.experiment
        self._reads, self._schedule = recording.reads, recording.experiment.schedule
        self._readings = readings_of(self._experiment)
        self._named = [reading.named for reading in self._readings]
        self._named_before = [0, *accumulate(self._named, or_)]
        is_priced = self._experiment.loss.observation is not None
        self._soft = {
            index
            for index, block in enumerate(self._schedule)
            if is_priced
            or block.noise.is_soft
            or recording.levels[index] > 2
            or recording.cuts[index]
        }
        self._tried: dict[int, ChainChoice] = {}
        for index, named in enumerate(progress(self._named, "decay")):
            unknown = named.bit_length() - 1
            if (
                named.bit_count() == 1
                and isinstance(self._readings[index], Parity)
                and unknown not in self._tried
            ):
                self._try_decay(index, unknown)
        self._counted = self._by_counts(self._soft)

    def _try_decay(self, index: int, unknown: int) -> None:
        if self._schedule[index].lead or not self._has_reads(index, _READS_FOR_DECAY, 1 << unknown):
            return
        # Data that are too few to show a declared decay must not remove it.
        declared, reading = self._experiment.decay.get(unknown), self._readings[index]
        kept = {
            value ^ reading.constant for value in (0, 1) if declared and declared.misread(value)
        }
        decays = [one for one in DECAYS if kept <= set(one)]
        self._tried[unknown] = self._chain(index, 1 << unknown, decays)

    def candidates(self) -> Iterator[Models]:
        """The best on held-out reads, and then others, in case the tests of fit reject it."""
        yield (best := self._models(richer=False))
        seen = sum(bool(one.law.form.decaying) for one in self._tried.values())
        if seen > len(best.decay) or any(one.blocks[1:] for one in best.chains):
            yield self._models(richer=True)
        if best.decay and not self._soft and not self._experiment.decay:
            yield Models(self._counted, [])

    def _models(self, *, richer: bool) -> Models:
        """If `richer`, decay need not beat a spread, and no blocks share a chain."""
        decaying = {at: one for at, one in self._tried.items() if one.law.form.decaying}
        gains = {one.blocks[0]: one.gain for one in decaying.values()}
        beaten = set[int]()
        for choice in [] if richer else self._counted:
            gain = sum(gains.get(index, 0) for index in choice.blocks)
            lasting = choice.scores.get("skewed", choice.scores["uniform"])
            if gain:
                choice.scores["decay"] = lasting + gain
            if lasting + gain < choice.score:
                beaten.update(choice.blocks)
        decaying = {
            at: one.completed()
            for at, one in decaying.items()
            if one.blocks[0] not in beaten or at in self._experiment.decay
        }
        changing = sum(1 << at for at in decaying.keys() | self._experiment.decay.keys())
        chained = self._soft | {at for at, named in enumerate(self._named) if named & changing}
        others = sorted(chained - {one.blocks[0] for one in decaying.values()})
        chains = [*decaying.values(), *self._other_chains(others, changing, richer)]
        counted = self._counted if chained == self._soft else self._by_counts(chained)
        decay = {
            self._experiment.unknowns[at]: self._own_decay(one) for at, one in decaying.items()
        }
        return Models(counted, chains, decay)

    def _own_decay(self, choice: ChainChoice) -> dict[str, Fraction]:
        """A block may read the inverse of its unknown."""
        inverts = self._readings[choice.blocks[0]].constant
        return (replace(choice, law=choice.law.inverted()) if inverts else choice).decay

    def _by_counts(self, chained: set[int]) -> list[LawChoice]:
        return choose_laws(self._schedule, self._reads, set(range(len(self._reads))) - chained)

    def _other_chains(self, blocks: list[int], changing: int, apart: bool) -> Iterator[ChainChoice]:
        """Lasting blocks that declared one noise keep sharing one, unless they really differ."""
        tried = {one.blocks[0]: one for one in self._tried.values()}
        alike: dict[tuple[Noise, tuple[float, ...]], list[ChainChoice]] = {}
        for index in progress(blocks, "chains"):
            if self._named[index] & changing:
                if self._has_reads(index, _READS_FOR_DECAY, changing):
                    yield self._chain(index, changing, DECAYS[-1:]).completed()
            elif self._has_reads(index, _READS_FOR_NOISE, changing):
                choice = tried.get(index) or self._chain(index, changing, DECAYS[:1])
                alike.setdefault((self._schedule[index].noise, choice.cuts), []).append(choice)
        for choices in alike.values():
            yield from (choice.completed() for choice in (choices if apart else _pooled(choices)))

    def _truth_holds(self, index: int, changing: int) -> bool:
        """The truth is that of the start, so it is void once a read may have changed it."""
        is_given = self._reads[index].truth[0] != UNKNOWN
        return bool(is_given) and not self._named[index] & self._named_before[index] & changing

    def _has_reads(self, index: int, fewest: tuple[int, int], changing: int) -> bool:
        return len(self._reads[index].runs.levels) >= fewest[self._truth_holds(index, changing)]

    def _chain(self, index: int, changing: int, decays: Sequence[tuple[int, ...]]) -> ChainChoice:
        reads, noise = self._reads[index], self._schedule[index].noise
        truth = reads.truth
        if not self._truth_holds(index, changing):
            truth = np.full(len(truth), UNKNOWN)
        data = Sequences.of(reads.runs, truth, self._recording.levels[index])
        choice = ChainChoice.of([index], data, decays, noise_is_inverted(noise), len(self._reads))
        return replace(choice, cuts=self._recording.cuts[index])


def _pooled(choices: list[ChainChoice]) -> list[ChainChoice]:
    """One law for all, unless each block's own predicts its held-out reads really better."""
    if len(choices) == 1:
        return choices
    data = Sequences.joined([choice.data for choice in choices])
    law, gain = choices[0].law.fitted(data.sample()), 0.0
    for choice in choices if choices[0].data.rows.sum() > 1 else ():
        sample, shared = choice.data.sample(), law.table.copy()
        shared[START] = choice.law.table[START]  # Blocks may share a noise and differ in odds.
        gain += held_out_score(choice.law, sample) - expected_counts(shared, sample)[0]
    if gain > REALLY_BETTER:
        return choices
    blocks = [choice.blocks[0] for choice in choices]
    return [replace(choices[0], blocks=blocks, data=data, law=law)]
