"""The chance of each terminal state of a controller, under every mechanism."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import lcm, prod
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz
from numpy.typing import NDArray

from ..arrays import Integers, number_rows
from ..experiment import Experiment
from ..experiment.noise import Flips, Noise
from ..gf2 import Span, transpose
from ..program.controller import Controller
from ..progress import progress
from .legs import Leg, legs_of
from .transfer import Transfer, chain, check_push_size
from .true_noise import Bursts, ObservationLaw, first_weights

# A probe under its noise law. Under a spread it draws its rates once, and keeps them.
_Cell = tuple[str, str, Noise]
# The rates of the cells that have been read and will be read again.
_Draw = frozenset[tuple[_Cell, Flips]]
_LONG_BITS = 1 << 11


def _carried(
    mass: NDArray[Any], origins: Integers, weights: NDArray[Any], cases: Integers
) -> NDArray[Any]:
    """By row and way, the mass at the way's origin times its weight in the row's case."""
    if mass.shape[-1] > 1 or mass.size < weights.size:
        return chain(mass[:, origins], weights.swapaxes(0, 1)[cases])
    # Most entries repeat, and long products are slow. So each is made once, and its object shared.
    identities = np.fromiter(map(id, mass.flat), np.int64)
    _, firsts, held = np.unique(identities, return_index=True, return_inverse=True)
    factors, by_way = np.unique(weights, return_inverse=True)
    left = held.reshape(mass.shape[:2])[:, origins].ravel()
    right = by_way.reshape(weights.shape[:2]).T[cases].ravel()
    numbers, pairs = number_rows(left, right)
    products: NDArray[Any] = mass.ravel()[firsts[left[pairs]]] * factors[right[pairs]]
    return products[numbers].reshape(len(mass), len(origins), 1)


class Mass:
    """Pushes probability through a controller's whole run, under all mechanisms at once.

    A *row* stands for the mechanisms that have behaved alike so far, and `counts` says how many
    those are. `weights[row, i]` over `scale` is their chance to end with `data[i]`. `observations`
    is the expected length of a run.

    Bit j of a row's entry in `truths` is the value of parity j: first the blocks', then the
    unobserved unknowns', then the targets'. A row splits when a parity is independent of those
    before it, and rows merge when nothing to come tells them apart.
    """

    def __init__(
        self,
        experiment: Experiment,
        controller: Controller,
        noises: Sequence[Noise],
        bursts: Bursts | None,
    ) -> None:
        schedule, self._bursts = experiment.schedule, bursts
        self._cells = [(b.context, b.port, one) for b, one in zip(schedule, noises, strict=True)]
        self._last_reads = {cell: index for index, cell in enumerate(self._cells)}
        parities = [experiment.reading(block.context, block.port) for block in schedule]
        parities += [experiment.parity(name, "unobserved") for name in experiment.unobserved]
        parities += [parity for _, parity in experiment.targets()]
        span = Span()
        columns = transpose([span.add(parity.row) for parity in parities], span.rank)
        # A column's lowest bit is the parity that brought it in.
        self._splits = {(column & -column).bit_length() - 1: column for column in columns}
        self.truths = [sum(parity.constant << at for at, parity in enumerate(parities))]
        self.counts = [1]
        self.data = np.array([controller.initial.data])
        self.observations = mpq(0)
        # By draw, an array of weights by row, data and hidden state of the noise.
        self._by_draw: dict[_Draw, NDArray[Any]] = {frozenset(): first_weights(bursts)[None, None]}
        self.scale = first_weights(bursts).sum()

        for leg in progress(legs_of(experiment, controller), "blocks"):
            for index in leg.blocks:
                self._split(index)
            self._cross(leg)
            self._merge_rows(leg.blocks)
        for index in range(len(schedule), len(parities)):
            self._split(index)
        self.weights = self._by_draw[frozenset()].sum(axis=2)

    def _split(self, parity: int) -> None:
        if parity in self._splits:
            entries = sum(mass.size for mass in self._by_draw.values())
            check_push_size(2 * entries, bits=self.scale.bit_length())
            self.truths += [truth ^ self._splits[parity] for truth in self.truths]
            self.counts *= 2
            self._by_draw = {key: np.concatenate([one, one]) for key, one in self._by_draw.items()}

    def _draws(self, leg: Leg, before: _Draw) -> Iterator[tuple[Fraction, list[Flips], _Draw]]:
        """Each way for the leg's cells to draw: its chance, the blocks' rates, and what to keep."""
        cells, drawn = [self._cells[index] for index in leg.blocks], dict(before)
        new = [cell for cell in dict.fromkeys(cells) if cell not in drawn]
        check_push_size(len(self._by_draw) * prod(len(cell[2].mixture) for cell in new))
        for entries in product(*(noise.mixture for _, _, noise in new)):
            drawn |= {cell: rates for cell, (_, rates) in zip(new, entries, strict=True)}
            kept = [one for one in drawn.items() if self._last_reads[one[0]] >= leg.blocks.stop]
            chance = prod((share for share, _ in entries), start=Fraction(1))
            yield chance, [drawn[cell] for cell in cells], frozenset(kept)

    def _cross(self, leg: Leg) -> None:
        mask = (1 << len(leg.blocks)) - 1
        cases = np.array([truth >> leg.blocks.start & mask for truth in self.truths])
        ways: dict[tuple[Flips, ...], Transfer] = {}
        parts = defaultdict(list)
        for before, mass in self._by_draw.items():
            for chance, rates, after in self._draws(leg, before):
                if (key := tuple(rates)) not in ways:
                    laws = [ObservationLaw.of(one, self._bursts) for one in rates]
                    ways[key] = leg.transfer(self.data, laws)
                self.observations += mpq(chance) * self._length(mass, ways[key], cases)
                parts[before, after].append((chance / ways[key].scale, ways[key].weights))

        way = next(iter(ways.values()))
        entries = len(cases) * way.weights[:, 0].size // 2 * len(parts)
        check_push_size(entries, bits=self.scale.bit_length())
        scale = lcm(*(unit.denominator for listed in parts.values() for unit, _ in listed))
        # Python's own integers are quicker to make, and gmpy2's are quicker once they are long.
        integer: Any = int if (self.scale * scale).bit_length() < _LONG_BITS else mpz
        order = np.argsort(way.data, kind="stable")
        self.data, firsts = np.unique(way.data[order], return_index=True)
        by_draw: dict[_Draw, NDArray[Any]] = {}
        for (before, after), listed in parts.items():
            mixed = np.sum([weights * integer(unit * scale) for unit, weights in listed], axis=0)
            mass = _carried(self._by_draw[before], way.origins[order], mixed[order], cases)
            if len(firsts) < len(order):
                mass = np.add.reduceat(mass, firsts, axis=1)
            by_draw[after] = by_draw[after] + mass if after in by_draw else mass
        self._by_draw, self.scale = by_draw, self.scale * scale

    def _length(self, mass: NDArray[Any], way: Transfer, cases: NDArray[np.int64]) -> Any:
        """What the runs of one draw add to the expected length."""
        if isinstance(way.lengths, int):
            return mpq(way.lengths * mass[0].sum(), self.scale)
        by_row = (mass * way.lengths[:, cases].swapaxes(0, 1)).sum(axis=(1, 2))
        return by_row.dot(np.array(self.counts, object)) / mpq(self.scale * sum(self.counts))

    def _merge_rows(self, blocks: range) -> None:
        truths = [truth >> blocks.stop << blocks.stop for truth in self.truths]
        may_merge = len(set(truths)) < len(truths)
        masses = list(self._by_draw.values()) if may_merge else []
        rows: dict[object, list[int]] = defaultdict(list)
        for row, truth in enumerate(truths):
            rows[truth, *(tuple(mass[row].flat) for mass in masses)].append(row)
        leaders = [same[0] for same in rows.values()]
        self.truths = [truths[row] for row in leaders]
        self.counts = [sum(self.counts[row] for row in same) for same in rows.values()]
        self._by_draw = {draw: mass[leaders] for draw, mass in self._by_draw.items()}
