"""Any controller's risks under any prior, decay and prices, one independent part at a time.

Each output is an XOR over the parts, and so is each target's true value. So it is enough to know,
for each part, how its shares of the two are distributed together.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from ..errors import LimitError, refusals_about
from ..experiment import Experiment
from ..gf2 import Span, combine, set_bits, transpose
from ..parts.block_outcomes import by_formula
from ..parts.factoring import Factoring, Site
from ..parts.ignoring import ignoring, redundant_blocks
from ..parts.outcomes import Outcomes, outcomes
from ..parts.part import Part
from ..program.program import Program, Stage
from ..program.rule import Rule
from ..program.rules import Skip
from ..progress import progress
from .sources import gather

MAX_MASKS = 1 << 18
# The bits of what happens to one target: its true value, the answer, and whether that is left open.
TRUTH, SHOWN, LEFT_OPEN = 1, 2, 4


class Source(NamedTuple):
    """What one part adds to the targets' true values, and to the answers.

    Bit j of `truths[case]` is its share of target j's true value. `shown[word]` and `unsure[word]`
    likewise hold its share of each answer, and of the flag that leaves it open. `chances[case,
    word]` is the chance of both together, so it includes the `prior`. Comparing two runs on one
    system also needs the `outcomes`.
    """

    chances: NDArray[Any]
    truths: list[int]
    shown: list[int]
    unsure: list[int]
    prior: NDArray[Any] | None = None
    outcomes: Outcomes | None = None
    blocks: tuple[int, ...] = ()

    @property
    def targets(self) -> int:
        """A bit for each target that it has a share of."""
        touched = 0
        for mask in (*self.truths, *self.shown, *self.unsure):
            touched |= mask
        return touched

    def joint(self) -> Iterator[tuple[int, int, int, Any]]:
        """Each truth, answer and set of flags, with its chance."""
        for truth, row in zip(self.truths, self.chances, strict=True):
            yield from ((truth, *own) for own in zip(self.shown, self.unsure, row, strict=True))


class PartSources:
    """A `Source` for each part of a program's run, and the chances that follow from them.

    `experiment` is the world as it really is, and must have the program's schedule. `truth`,
    `shown` and `unsure` are the constants that the parts' shares are XORed into.
    """

    def __init__(self, experiment: Experiment, program: Program) -> None:
        if program.has_own_rules and any(len(stage.probes) > 1 for stage in program.stages):
            raise LimitError("a rule that chooses among probes can only be pushed")
        self.experiment, self._program = experiment, program
        responses = (one for query in experiment.queries for one in program.responses[query])
        outputs = [*program.diagnoses[: len(experiment.diagnoses)], *responses]
        self._targets = len(outputs)
        outputs += program.unsure[: len(experiment.diagnoses)]
        self._flipped_by = transpose([one.kept for one in outputs], program.kept_bits)
        self.shown, self.unsure = self._apart(
            sum(one.constant << at for at, one in enumerate(outputs))
        )

        self._stages = {block: stage for stage in program.stages for block in stage.blocks}
        self._observations: dict[int, Any] = {}
        factoring = self._factoring()
        self.truth = factoring.constants
        self.sources = [self._source(site) for site in progress(factoring.sites, "parts")]
        for guess in transpose([one.random for one in outputs], program.shape.guesses):
            coin = Outcomes([0, 1], np.full((1, 1, 2), mpq(1, 2)), np.array([mpq(1)]), [], [])
            self.sources.append(Source(coin.by_case(), [0], [0, guess], [0, 0], coin.shares, coin))
        self._index()

    def _index(self) -> None:
        self._laws: dict[int, dict[int, Any]] = {}
        self._by_target: dict[int, list[Source]] = defaultdict(list)
        for source in self.sources:
            for target in set_bits(source.targets):
                self._by_target[target].append(source)

    def with_sources(self, sources: list[Source]) -> "PartSources":
        """The same program, where the parts have other chances."""
        other = copy(self)
        other.sources = sources
        other._index()
        return other

    def _apart(self, outputs: int) -> tuple[int, int]:
        return outputs % (1 << self._targets), outputs >> self._targets

    def _factoring(self) -> Factoring:
        seen = ignoring(self.experiment, _ignored_blocks(self.experiment, self._program))
        return Factoring(seen, to_decide=False, tied=self._program.groups)

    def _source(self, site: Site) -> Source:
        stages = list({id(self._stages[at]): self._stages[at] for at in site.blocks}.values())
        words = Span()
        columns = tuple(tuple(map(words.add, stage.columns)) for stage in stages)
        if not site.shares and not words.rank and not any(one.rule.ends_early for one in stages):
            self._observations |= {one.blocks[0]: mpq(one.rule.span) for one in stages}
            return Source(np.full((1, 1), mpq(1)), [0], [0], [0])
        prior = np.array(list(map(mpq, site.part.prior)))
        with refusals_about(site.subject):
            found = self._outcomes(site, stages, columns)
        self._observations |= zip(site.blocks, found.observations, strict=True)
        kept = [combine(words.basis, word) for word in found.words]
        source = self._wired(site, found.by_case() * prior[:, None], kept)
        return source._replace(prior=prior, outcomes=found, blocks=site.blocks)

    def _outcomes(
        self, site: Site, stages: Sequence[Stage], columns: Sequence[Sequence[int]]
    ) -> Outcomes:
        places = [stage.count_offset if stage.in_slot else -1 for stage in stages]
        registers = tuple(map(list(dict.fromkeys(places)).index, places))
        return part_outcomes(site.part, tuple(stage.rule for stage in stages), columns, registers)

    def _wired(self, site: Site, chances: NDArray[Any], kept: Sequence[int]) -> Source:
        """`chances[case, i]` is that of flipping the kept bits `kept[i]`."""
        truths = [0] * len(chances)
        for target, share in site.shares.items():
            for case, value in enumerate(site.first_values(share)):
                truths[case] |= value << target
        flips = (self._apart(combine(self._flipped_by, word)) for word in kept)
        shown, unsure = zip(*flips, strict=True)
        return Source(chances, truths, list(shown), list(unsure))

    def _value(self, chance: Any) -> Any:
        """A product of the sources' chances, as a number."""
        return chance

    def observations(self, block: int) -> Any:
        """The mean number that a block takes."""
        return self._observations[block]

    def target_law(self, target: int) -> dict[int, Any]:
        """The chance of each sum of `TRUTH`, `SHOWN` and `LEFT_OPEN` for one target."""
        if target not in self._laws:
            self._laws[target] = self._law(target)
        return self._laws[target]

    def _law(self, target: int) -> dict[int, Any]:
        def event(truth: int, shown: int, unsure: int) -> int:
            return sum(
                (mask >> target & 1) * bit
                for mask, bit in ((truth, TRUTH), (shown, SHOWN), (unsure, LEFT_OPEN))
            )

        law = {event(self.truth, self.shown, self.unsure): mpq(1)}
        for source in self._by_target[target]:
            law = _convolved(law, _summed((event(*own), chance) for *own, chance in source.joint()))
        return {event: self._value(chance) for event, chance in law.items()}

    def _sources_of(self, targets: range) -> list[Source]:
        return list({id(one): one for at in targets for one in self._by_target[at]}.values())

    def any_wrong(self, targets: range) -> Any:
        """The chance that any of these targets is answered, and wrongly.

        The parts are taken in turn. Once a target has had all its parts, the runs that got it
        wrong are set aside, so the others need remember only the targets that are still open.
        """
        chosen, width = (1 << targets.stop) - (1 << targets.start), self._targets
        sources = self._sources_of(targets)
        still_open = [0]
        for source in reversed(sources):
            still_open.append(still_open[-1] | source.targets & chosen)
        law = {((self.truth ^ self.shown) & chosen) | (self.unsure & chosen) << width: mpq(1)}
        failed: Any = mpq(0)
        for source in [None, *sources]:
            if source:
                own = _summed(
                    (((truth ^ shown) & chosen) | (unsure & chosen) << width, chance)
                    for truth, shown, unsure, chance in source.joint()
                )
                law = _convolved(law, own)
            later = still_open.pop()
            is_wrong = {mask: mask & chosen & ~later & ~(mask >> width) for mask in law}
            failed += sum(self._value(one) for mask, one in law.items() if is_wrong[mask])
            kept = later | later << width
            law = _summed((mask & kept, one) for mask, one in law.items() if not is_wrong[mask])
        return failed

    def two_runs_differ(self, target: int) -> Any:
        """Both runs have the same first values and the same drawn rates."""
        law = {0: mpq(1)}
        for source in self._by_target[target]:
            found = source.outcomes
            if not found or not found.has_draws:
                raise LimitError("its part has too many combinations of drawn rates")
            answers = np.array(
                [
                    (shown >> target & 1) | (unsure >> target & 1) << 1
                    for shown, unsure in zip(source.shown, source.unsure, strict=True)
                ]
            )
            chances = {
                one: found.chances[..., answers == one].sum(axis=2) for one in set(answers.tolist())
            }
            pairs = (
                (one ^ other, source.prior @ (chances[one] * chances[other]) @ found.shares)
                for one in chances
                for other in chances
            )
            law = _convolved(law, _summed(pairs))
        return sum((chance for difference, chance in law.items() if difference), mpq(0))


def _ignored_blocks(experiment: Experiment, program: Program) -> set[int]:
    """The skipped blocks whose rows follow from others'. They would join parts for nothing."""
    if experiment.decay or not program.is_capped:
        return set()
    skipped = [at for at, stage in enumerate(program.stages) if isinstance(stage.rule, Skip)]
    used = sorted(set(range(len(program.stages))).difference(skipped))
    return redundant_blocks(experiment, [*used, *skipped]).intersection(skipped)


@lru_cache(maxsize=4096)
def part_outcomes(
    part: Part, rules: Sequence[Rule], columns: Sequence[Sequence[int]], registers: Sequence[int]
) -> Outcomes:
    tuned = by_formula(part, rules[0], columns[0]) if len(rules) == 1 else None
    return tuned or outcomes(part, rules, columns, registers)


def _summed(terms: Iterator[tuple[int, Any]]) -> dict[int, Any]:
    """The chance of each mask that can occur."""
    return gather((mask, chance) for mask, chance in terms if chance)


def _convolved(first: dict[int, Any], second: dict[int, Any]) -> dict[int, Any]:
    """The law of the XOR of two independent masks."""
    if len(first) * len(second) > MAX_MASKS:
        raise LimitError(f"its parts share so many outputs that it takes over {MAX_MASKS:,} terms")
    return _summed((a ^ b, p * q) for a, p in first.items() for b, q in second.items())
