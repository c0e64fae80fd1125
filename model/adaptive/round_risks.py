"""The risks of a controller that reads in rounds.

Only the deadline joins its bits. So each bit gets polynomials whose power t holds the chance that
its own visits take t observations, and the deadline picks one power of their product.

A *sweep* is a stretch of visits in rising order of their blocks. If the deadline falls in a sweep,
then the bits before some *current* one have had their visit in it, and those after it have not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpfr, mpq
from numpy.typing import NDArray

from ..errors import LimitError
from ..parts.factoring import Factoring, Site
from ..parts.part import Part
from ..parts.world import Mass, World
from ..program.ops import ARRAYS
from ..program.program import Program
from ..program.rounds import Rounds
from ..progress import progress
from ..risks.by_parts import PartSources, Source

MAX_ROUND_ENTRIES, MAX_ROUND_WORK = 1 << 24, 1 << 37
_QUICK_ENTRIES, _EXACT_WORK = 1 << 16, 1 << 20
_NEGLIGIBLE = 1e-45

# By power; or by power, case and held decision.
Polynomial = NDArray[Any]


def _sweeps(rule: Rounds) -> list[dict[int, int]]:
    """For each sweep, the round in which it visits each of its blocks."""
    sweeps, last = list[dict[int, int]](), rule.blocks
    for number, one in enumerate(rule.rounds):
        if one.first <= last:
            sweeps.append({})
        sweeps[-1] |= dict.fromkeys(range(one.first, one.last + 1), number)
        last = one.last
    return sweeps


def _entries(rule: Rounds) -> int:
    return len(_sweeps(rule)) * rule.blocks * (rule.span + 1)


def _rule_of(program: Program) -> Rounds:
    rule = program.stages[0].rule
    assert isinstance(rule, Rounds)
    return rule


def is_quick(program: Program) -> bool:
    """Whether the risks of a program that reads in rounds take little time to work out."""
    return _entries(_rule_of(program)) <= _QUICK_ENTRIES


class _InSweep(NamedTuple):
    """One bit in one sweep: `before` its visit, cut off `during` it, and `after` it."""

    before: Polynomial
    during: Polynomial
    after: Polynomial


def _visit(
    rule: Rounds, round_: int, world: World, scale: int, arriving: Mass
) -> tuple[Mass, Mass]:
    """From the mass that arrives by time and held decision: what each time would answer if it were
    the deadline, and the mass that leaves."""
    (likelihoods, own_scale), (move, move_scale) = world.likelihoods(0), world.decay(0)
    likelihoods = likelihoods * (scale // (own_scale * move_scale))
    size, hidden = 2 << rule.widths.margin, arriving.shape[2:]
    margin, held, level = np.indices((size // 2, 2, len(likelihoods))).reshape(3, -1)
    later, flips, leaves = rule.visit(ARRAYS, ARRAYS.number(round_), margin, held, level)
    # A row of mass is a margin and a decision. Two more rows take the runs that leave.
    targets = np.where(leaves, size, 2 * later) + (held ^ flips)
    firsts = [2 * walk.start + at for at, walk in enumerate(rule.rounds[round_].walks)]
    mass, answers, left = np.zeros((size + 2, *hidden), arriving.dtype), [], []
    for time in range(rule.span):
        if time < len(arriving):
            mass[firsts] += arriving[time]
        elif mass[:size].max() <= _NEGLIGIBLE:
            break
        weighed = move((mass[:size, None] * likelihoods).reshape(-1, *hidden))
        mass = np.zeros_like(mass)
        np.add.at(mass, targets, weighed)
        answers.append(mass.reshape(-1, 2, *hidden).sum(axis=0))
        left.append(mass[size:])
    nothing = np.zeros_like(arriving[0])
    return np.array([nothing, *answers], arriving.dtype), np.array([nothing, *left], arriving.dtype)


def _by_case(mass: Mass) -> Polynomial:
    return mass.reshape(*mass.shape[:3], -1).sum(axis=3).transpose(0, 2, 1)  # type: ignore[no-any-return]


class _Clock:
    """The products of all bits' polynomials, up to each bit and from each bit on.

    A product is a pair: its terms without a current bit, and those with one. If it is exact, power
    t is a whole number over `scale` to the power t.
    """

    def __init__(self, rule: Rounds, parts: Sequence[Part]) -> None:
        if (entries := _entries(rule)) > MAX_ROUND_ENTRIES:
            raise LimitError(
                f"the rounds take {entries:,} numbers to follow, and the limit is "
                f"{MAX_ROUND_ENTRIES:,}; use a shorter deadline, or simulate"
            )
        self._rule, self._work, self._sweeps = rule, 0, _sweeps(rule)
        self.is_exact = entries * rule.span <= _EXACT_WORK
        self._worlds = {part: World(part, is_exact=self.is_exact) for part in parts}
        self._scale = lcm(
            *(one.likelihoods(0)[1] * one.decay(0)[1] for one in self._worlds.values())
        )
        self._unit, self._follow = 1, lru_cache(None)(self._followed)
        self.in_sweeps = [
            self._in_sweeps(bit, part) for bit, part in enumerate(progress(parts, "bits"))
        ]

        kind = object if self.is_exact else float
        start = np.zeros((len(self._sweeps), 2, rule.span + 1), kind)
        start[:, 0, 0] = 1
        # Seen from the end, the powers count the observations that are left, and the pair is
        # reversed. A run that has had its last visit leaves any number of them.
        end = start.copy()
        end[-1, 1, 1:] = [self._scale**left for left in range(1, rule.span + 1)]
        self.up_to, self.from_on = [start], [end]
        for bit in progress(range(rule.blocks), "bits"):
            self.up_to.append(self.times(self.up_to[-1], bit))
            self.from_on.append(self.times(self.from_on[-1], rule.blocks - 1 - bit, backward=True))
        self.from_on.reverse()

    def _followed(self, part: Part, rounds: tuple[int, ...]) -> tuple[Mass, Mass, int]:
        """A bit during and after the last of these rounds, and the unit of its masses."""
        world = self._worlds[part]
        if rounds:
            _, arriving, unit = self._follow(part, rounds[:-1])
            return *_visit(self._rule, rounds[-1], world, self._scale, arriving), unit
        mass, unit = world.start(part.prior)
        mass, share_unit = world.enter(0, mass)
        first = np.stack([mass, 0 * mass], axis=1)
        return 0 * first, first, unit * share_unit

    def _in_sweeps(self, bit: int, part: Part) -> list[_InSweep]:
        _, first, unit = self._follow(part, rounds := tuple[int, ...]())
        self._unit *= unit
        found, before = [], _by_case(first)
        for sweep in self._sweeps:
            during, after = 0 * before[:1], before
            if bit in sweep:
                rounds += (sweep[bit],)
                during, after = map(_by_case, self._follow(part, rounds)[:2])
            found.append(_InSweep(before, during, after))
            before = after
        return found

    def times(self, pairs: Any, bit: int, event: Any = True, *, backward: bool = False) -> Any:
        """Each sweep's product with one more bit. `event[case, held]` picks some of its terms."""
        product = np.empty_like(pairs)
        for sweep, own in enumerate(self.in_sweeps[bit]):
            before, during, after = ((one * event).sum(axis=(1, 2)) for one in own)
            first, second = (before, after) if backward else (after, before)
            without, with_ = pairs[sweep]
            product[sweep, 0] = self._product(without, first)
            product[sweep, 1] = self._product(without, during) + self._product(with_, second)
        return product

    def _product(self, long: Polynomial, short: Polynomial) -> Polynomial:
        self._work += len(long) * len(short) + (1 << 15)
        if self._work > MAX_ROUND_WORK:
            raise LimitError("its targets take too long to follow through the rounds; simulate it")
        return np.convolve(long, short)[: len(long)]

    def chance(self, pairs: Any, bit: int) -> Any:
        """That of the event whose product up to this bit is given."""
        return self._as_chance((pairs * self.from_on[bit][:, ::-1, ::-1]).sum())

    def _as_chance(self, total: Any) -> Any:
        if self.is_exact:
            return mpq(total) / (self._unit * self._scale**self._rule.span)
        return mpfr(float(total))

    def observations(self, bit: int) -> Any:
        """The mean number that a bit takes: the chances that it is current, at each time."""
        total, weights = 0, self.from_on[-1][-1, 1].copy()
        weights[0] = 1
        for sweep, own in enumerate(self.in_sweeps[bit]):
            current = self._product(self.up_to[bit][sweep, 0], own.during.sum(axis=(1, 2)))
            total += current @ self._product(self.from_on[bit + 1][sweep, 0], weights)[::-1]
        return self._as_chance(total)


@dataclass(frozen=True)
class _Event:
    """Some outcomes of one bit. It stands where a chance would, if the bits were independent."""

    clock: _Clock
    bit: int
    outcomes: NDArray[np.bool_]

    def __add__(self, other: "_Event") -> "_Event":
        return _Event(self.clock, self.bit, self.outcomes | other.outcomes)

    def __rmul__(self, chance: Any) -> "_Product":
        start = self.clock.up_to[self.bit]
        if chance != 1:
            start = start * (chance if self.clock.is_exact else float(chance))
        return _Product(self.clock, self.bit, start) * self


@dataclass(frozen=True)
class _Product:
    """An event of the bits before `bit`. Those of later bits can be multiplied on in turn."""

    clock: _Clock
    bit: int
    pairs: Any

    def __add__(self, other: "_Product") -> "_Product":
        return _Product(self.clock, self.bit, self.pairs + other.pairs)

    def __mul__(self, event: _Event) -> "_Product":
        pairs = self.pairs
        for bit in range(self.bit, event.bit):
            pairs = self.clock.times(pairs, bit)
        pairs = self.clock.times(pairs, event.bit, event.outcomes)
        return _Product(self.clock, event.bit + 1, pairs)


class RoundSources(PartSources):
    """The sources of a program that reads in rounds. Block b is the rule's block b.

    The deadline makes the bits depend on each other. So a source holds an `_Event` where it would
    hold a chance, and `_value` turns a product of those into a number.
    """

    def _factoring(self) -> Factoring:
        """The parts that are never read come first, since their chances are plain numbers."""
        factoring = Factoring(self.experiment, to_decide=False)
        factoring.sites.sort(key=lambda site: site.blocks)
        if any(len(site.blocks) > 1 for site in factoring.sites):
            raise LimitError("this decay joins bits that the rounds read apart; simulate it")
        self._clock = _Clock(
            _rule_of(self._program), [site.part for site in factoring.sites if site.blocks]
        )
        return factoring

    def _sources_of(self, targets: range) -> list[Source]:
        wanted = set(map(id, super()._sources_of(targets)))
        return [source for source in self.sources if id(source) in wanted]

    def _source(self, site: Site) -> Source:
        if not site.blocks:
            return super()._source(site)
        (bit,) = site.blocks
        cases = len(site.part.prior)
        events = [_Event(self._clock, bit, one.reshape(cases, 2)) for one in np.eye(2 * cases) > 0]
        return self._wired(site, np.array(events).reshape(cases, 2), [0, 1 << bit])

    def _value(self, chance: Any) -> Any:
        is_timed = isinstance(chance, _Product)
        return self._clock.chance(chance.pairs, chance.bit) if is_timed else chance

    def observations(self, block: int) -> Any:
        return self._clock.observations(block)

    def two_runs_differ(self, target: int) -> Any:
        raise LimitError("it is not computed for a controller that reads in rounds")
