"""Seeded tasks. A base rule or a mask belongs to one split, by its hash, so none is ever shared."""

import random
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from tallygate.model import paper_experiment
from tallygate.model.witness import RingAutomata, nearby_rules
from tallygate.model.witness.row_task import RowTask
from tallygate.model.witness.rows import RowLanguage
from tallygate.model.witness.table import Indices

SPLITS = ("training", "tuning", "test")
_OUTSIDERS = 32

Drawn = TypeVar("Drawn", bound=Hashable)


@dataclass(frozen=True)
class Case:
    """`outsiders` are the tables of truths that are one flip from a candidate, and are none."""

    task: RowTask
    outsiders: Indices
    base: int
    mask: str
    ring: RingAutomata | None = None

    def fresh_task(self) -> RowTask:
        """A copy with nothing cached, so that no chooser is timed on another's work."""
        return replace(self.task)


def cases(kind: str, split: str, count: int) -> list[Case]:
    return [KINDS[kind](random.Random(f"{kind} {split} {at}"), split) for at in range(count)]


def _in_split(split: str, draw: Callable[[], Drawn], name: Callable[[Drawn], str] = str) -> Drawn:
    while SPLITS[zlib.crc32(name(drawn := draw()).encode()) % len(SPLITS)] != split:
        pass
    return drawn


def _mask(chance: random.Random, split: str, width: int, shares: tuple[float, float]) -> str:
    """A one for each forbidden cell. The rotations of a mask count as that mask."""

    def draw() -> str:
        ones = round(width * chance.uniform(*shares))
        return "".join(chance.sample("1" * ones + "0" * (width - ones), width))

    return _in_split(split, draw, lambda mask: min(mask[at:] + mask[:at] for at in range(width)))


def _outside(chance: random.Random, rules: list[int], bits: int) -> list[int]:
    found: list[int] = []
    while len(found) < _OUTSIDERS:
        if (rule := chance.choice(rules) ^ 1 << chance.randrange(bits)) not in rules:
            found.append(rule)
    return found


def _near(chance: random.Random, base: int, bits: int, count: int) -> list[int]:
    """Words within three flips of a base of few bits."""
    return chance.sample(
        [word for word in range(1 << bits) if (word ^ base).bit_count() <= 3], count
    )


def _automata(
    chance: random.Random,
    split: str,
    *,
    radius: int = 2,
    width: int = 64,
    count: int = 128,
    budgets: tuple[int, int] = (6, 12),
    forbidden: tuple[float, float] = (0.1, 0.3),
    totalistic: bool = False,
) -> Case:
    entries = 2 << 2 * radius
    if totalistic:
        sums = 2 * radius + 2
        base = _in_split(split, lambda: chance.getrandbits(sums))
        rules = [
            sum((code >> entry.bit_count() & 1) << entry for entry in range(entries))
            for code in _near(chance, base, sums, count)
        ]
    else:
        base = _in_split(split, lambda: chance.getrandbits(entries))
        rules = nearby_rules(base, radius, chance.randint(2, 4), count, chance.getrandbits(32))
    mask = _mask(chance, split, width, forbidden)
    ring = RingAutomata(
        rules,
        radius,
        width,
        forbidden=[at for at, cell in enumerate(mask) if cell == "1"],
        costs=[chance.randint(1, 4) for _ in mask],
    )
    outsiders = RingAutomata(dict.fromkeys(_outside(chance, rules, entries)), radius, width).tables
    task = RowTask(ring.language, chance.randint(*budgets), ring.tables, np.full(count, 1 / count))
    return Case(task, outsiders, base, mask, ring)


def _xor_probes(chance: random.Random, split: str) -> Case:
    """The paper's system. A query is a set of probes: cell c set shows entry 2c + 1."""
    experiment = paper_experiment()
    bits = len(experiment.unknowns)
    probes = [parity.row for parities in experiment.system.values() for parity in parities]
    base = _in_split(split, lambda: chance.getrandbits(bits))
    mechanisms = _near(chance, base, bits, 48)
    mask = _mask(chance, split, len(probes), (0.1, 0.3))
    never = 5 * len(probes)
    prices = np.array([never if cell == "1" else chance.randint(1, 4) for cell in mask])
    entries = 2 * np.arange(len(probes)) + 1
    entry_prices = np.full((2 * len(probes), len(probes)), never)
    entry_prices[entries, range(len(probes))] = prices

    def tables(words: list[int]) -> Indices:
        table = np.zeros((len(entry_prices), len(words)), np.uint8)
        table[entries] = [[(probe & word).bit_count() & 1 for word in words] for probe in probes]
        return table

    language = RowLanguage(0, prices, np.diag(entries).astype(np.int16), entry_prices)
    task = RowTask(language, chance.randint(4, 8), tables(mechanisms), np.full(48, 1 / 48))
    return Case(task, tables(_outside(chance, mechanisms, bits)), base, mask)


KINDS: dict[str, Callable[[random.Random, str], Case]] = {
    "small": partial(_automata, width=16, count=32, budgets=(8, 14)),
    "large": _automata,
    "new masks": partial(_automata, forbidden=(0.5, 0.7)),
    "radius 3": partial(_automata, radius=3, budgets=(12, 24)),
    "totalistic": partial(_automata, radius=3, count=48, budgets=(5, 12), totalistic=True),
    "XOR probes": _xor_probes,
}
