"""How an experiment falls into parts that are independent of each other.

Each block, each unknown with a prior and each target that does not pass through an XOR is about
some XORs of unknowns. A prior counts as one more reading of its unknown. Two of them lie in one
part if their XORs depend on each other.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from operator import or_

import numpy as np

from ..arrays import Integers, walsh_transform
from ..compile.factors import UndeterminedTarget, checked_targets
from ..compile.tallies import outer_code_advice
from ..errors import ExperimentError, LimitError
from ..experiment import Experiment
from ..experiment.essential_rows import lies_in
from ..experiment.readings import Formula, Parity, Reading
from ..experiment.schedule import blocks_in_words
from ..fields import show
from ..gf2 import Span, combine, connected_groups, set_bits, to_matrix
from .part import Decaying, Part, Read

MAX_HIDDEN_BITS = 12
SHRINK = (
    "read fewer unknowns together, or remove what joins them: priors, decay, formulas, or a [loss] "
    "on diagnoses that sum several"
)


class Site:
    """Where a part lies in its experiment: its `blocks`, and its `shares` of the targets.

    A target is the XOR of a constant and of one *share* from each part that it depends on. `shares`
    maps a target's place in `Experiment.targets()` to its share here.
    """

    def __init__(self, experiment: Experiment, blocks: Sequence[int]) -> None:
        self.blocks, self.shares = tuple(blocks), dict[int, Reading]()
        self._experiment = experiment
        self._blocks = [experiment.schedule[index] for index in blocks]
        self._readings = [experiment.reading(one.context, one.port) for one in self._blocks]
        named = reduce(or_, (reading.named for reading in self._readings), 0)
        self._decaying = [at for at in set_bits(named) if at in experiment.decay]

    @property
    def subject(self) -> str:
        """How a refusal names the part."""
        if len(self.blocks) == 1:
            return f"schedule[{self.blocks[0]}]: its part"
        return f"schedule: the part of {blocks_in_words(self.blocks)}"

    @cached_property
    def _span(self) -> Span:
        rows = (row for one in (*self._readings, *self.shares.values()) for row in one.rows)
        span = Span([*rows, *(1 << at for at in self._decaying)])
        if (bits := span.rank + len(self._decaying)) > MAX_HIDDEN_BITS:
            raise LimitError(
                f"{self.subject} has {bits:,} hidden bits, and the limit is {MAX_HIDDEN_BITS}; "
                f"{SHRINK}{outer_code_advice(len(set(self._readings)))}"
            )
        return span

    @cached_property
    def _cases(self) -> Integers:
        """By case, the values of the basis rows."""
        first = self._readings[0] if self._readings else Parity(0)
        is_inverted = isinstance(first, Parity) and first.row != 0 and first.constant
        return np.arange(1 << self._span.rank) ^ int(is_inverted)

    def values(self, reading: Reading) -> Integers:
        """What something that lies in this part is, by case and drift."""
        drifts, places = np.arange(1 << len(self._decaying)), 0
        for bit, row in enumerate(reading.rows):
            moved = sum((row >> unknown & 1) << at for at, unknown in enumerate(self._decaying))
            at_first = np.bitwise_count(self._cases & self._span.reduce(row)[1])[:, None]
            places |= ((at_first + np.bitwise_count(drifts & moved)) % 2).astype(np.int64) << bit
        return np.asarray(to_matrix([reading.table], 1 << len(reading.rows))[0][places], np.int64)

    def first_values(self, reading: Reading) -> tuple[int, ...]:
        return tuple(self.values(reading)[:, 0].tolist())

    @cached_property
    def part(self) -> Part:
        experiment, reads = self._experiment, []
        cells = [(one.context, one.port, one.noise) for one in self._blocks]
        for block, reading, cell in zip(self._blocks, self._readings, cells, strict=True):
            price = experiment.loss.observation
            reads.append(
                Read(
                    tuple(map(tuple, self.values(reading).tolist())),
                    block.noise,
                    block.repeats,
                    block.lead,
                    None if price is None else price * experiment.cost[block.context],
                    tuple(at for at, one in enumerate(self._decaying) if reading.named >> one & 1),
                    cells.index(cell),
                )
            )
        decay = (
            Decaying(experiment.decay[at], self.first_values(Parity(1 << at)))
            for at in self._decaying
        )
        return Part(self._prior(), tuple(decay), tuple(reads))

    def _prior(self) -> tuple[Fraction, ...]:
        """The chance of each case is the Walsh transform of the biases of the rows' sums."""
        basis, bias = self._span.basis, self._experiment.prior.bias
        biases = np.array([bias(combine(basis, one)) for one in range(1 << len(basis))])
        return tuple(walsh_transform(biases)[self._cases] / len(biases))


class Factoring:
    """An experiment cut into its independent parts.

    `sites` lists them in the order of their first blocks, and bit i of `constants` is the constant
    of target i. With `to_decide`, parts are also joined where the loss must weigh them together.
    Each of `tied` lists further blocks that must lie in one part.
    """

    def __init__(
        self, experiment: Experiment, *, to_decide: bool, tied: Iterable[Sequence[int]] = ()
    ) -> None:
        self._experiment, self._span = experiment, Span()
        labelled = checked_targets(experiment)
        joins = [self._about_block(index) for index in range(len(experiment.schedule))]
        joins += [self._span.add(1 << at) for at in set_bits(experiment.prior.biased)]
        for at in [
            *experiment.prior.chances,
            *map(experiment.unknowns.index, experiment.unobserved),
        ]:
            self._span.add(1 << at)
        for label, target in labelled:
            self._refuse_if_unanswerable(label, target)
        about = [reduce(or_, map(self._span.add, target.rows)) for _, target in labelled]
        joins += self._joined_targets([target for _, target in labelled], about, to_decide)
        joins += [1 << at for at in range(self._span.rank)]
        # A block that reads a constant is about nothing, so each also gets a bit of its own.
        for index in range(len(experiment.schedule)):
            joins[index] |= 1 << self._span.rank + index
        joins += [sum(1 << self._span.rank + index for index in blocks) for blocks in tied]

        self.sites: list[Site] = []
        self._site_of: dict[int, Site] = {}
        for members in connected_groups(joins):
            site = Site(experiment, [at for at in members if at < len(experiment.schedule)])
            self.sites.append(site)
            self._site_of |= dict.fromkeys(
                set_bits(reduce(or_, (joins[at] for at in members))), site
            )
        self.constants = 0
        for place, (_, target) in enumerate(labelled):
            shares, constant = self.split(target) or ({}, 0)
            self.constants |= constant << place
            for site, share in shares.items():
                site.shares[place] = share

    def _about_block(self, index: int) -> int:
        block = self._experiment.schedule[index]
        reading = self._experiment.reading(block.context, block.port)
        decaying = (1 << at for at in set_bits(reading.named) if at in self._experiment.decay)
        return reduce(or_, map(self._span.add, [*reading.rows, *decaying]))

    def _refuse_if_unanswerable(self, label: str, target: Reading) -> None:
        if lies_in(self._span, target):
            return
        if isinstance(target, Parity):
            difference = self._span.separator(target.row)
            raise UndeterminedTarget(self._experiment, label, target, difference)
        raise ExperimentError(
            f"the schedule cannot determine {label}, {show(target.text)}. Add a block that does "
            "(`tallygate check` names the cheapest), or list an unknown under [prior]"
        )

    def _joined_targets(
        self, targets: list[Reading], about: list[int], to_decide: bool
    ) -> list[int]:
        loss, diagnoses = self._experiment.loss, about[: len(self._experiment.diagnoses)]
        joins = [
            one for one, target in zip(about, targets, strict=True) if isinstance(target, Formula)
        ]
        if to_decide:
            # What one more observation is worth depends on how sure the other terms are.
            joins += about if loss.observation is not None else []
            joins += [] if loss.pass_through_xor else diagnoses
            if loss.joint and (loss.unsure is not None or loss.observation is not None):
                joins.append(reduce(or_, diagnoses))
        return [one for one in joins if one]

    def split(self, reading: Reading) -> tuple[dict[Site, Reading], int] | None:
        """A reading's share in each part, and its constant; None if it has no such form."""
        reduced = [self._span.reduce(row) for row in reading.rows]
        if any(residue for residue, _ in reduced):
            return None
        rows: dict[Site, int] = defaultdict(int)
        for at in set_bits(reduce(or_, (selection for _, selection in reduced))):
            rows[self._site_of[at]] ^= self._span.basis[at]
        if isinstance(reading, Formula):
            return (dict.fromkeys(rows, reading), 0) if len(rows) == 1 else None
        return {site: Parity(row) for site, row in rows.items()}, reading.constant
