"""The entropy formulas against an attacker who tries everything, and the tests of dependence."""

from collections import defaultdict
from itertools import combinations, product
from math import comb, log2
from random import Random

import numpy as np
import pytest

from tallygate.model.keys import HelperData
from tallygate.model.keys.dependence import dependence
from tallygate.model.keys.leak import balanced_entropy, biased_entropy, debiased


def attack(outcomes, bits, votes):
    """A uniform key's min-entropy, from each (chance, cells, kept addresses, what is public)."""
    seen = defaultdict(lambda: defaultdict(float))
    for (chance, cells, kept, public), key in product(outcomes, range(1 << bits)):
        used = np.array(kept[: bits * votes])
        helper = HelperData.binding(key, bits, 1, used, np.array(cells, np.uint8)[used])
        seen[helper, public][key] += chance
    right = sum(max(keys.values()) for keys in seen.values())
    return -log2(right / sum(sum(keys.values()) for keys in seen.values()))


def chips(cells, share):
    for values in product((0, 1), repeat=cells):
        yield share ** sum(values) * (1 - share) ** (cells - sum(values)), values


@pytest.mark.parametrize(("share", "bits", "votes"), [(0.5, 2, 3), (0.7, 2, 3), (0.2, 1, 5)])
def test_the_entropy_of_biased_cells_is_exact(share, bits, votes):
    outcomes = [(*chip, range(bits * votes), None) for chip in chips(bits * votes, share)]
    expected = attack(outcomes, bits, votes)
    assert biased_entropy(max(share, 1 - share), bits, votes) == pytest.approx(expected)


class Scripted:
    def __init__(self, chosen):
        self.chosen = chosen

    def sample(self, population, count):
        assert count == len(self.chosen)
        return [population[at] for at in self.chosen]


@pytest.mark.parametrize(("pairs", "bits", "votes"), [(3, 1, 3), (3, 3, 1), (3, 2, 3), (2, 1, 3)])
def test_debiased_cells_keep_the_bound_whatever_their_bias(pairs, bits, votes):
    """The attacker sees the whole mask, which is more than the helper data show."""
    cells, found = 8, []
    for share in (0.5, 0.85):
        outcomes = []
        for chance, values in chips(cells, share):
            if min(sum(values), cells - sum(values)) != pairs:
                continue
            for chosen in combinations(range(cells - pairs), cells - 2 * pairs):
                kept = debiased(np.array(values), np.ones(cells, bool), Scripted(chosen))
                addresses = tuple(np.flatnonzero(kept))
                outcomes.append((chance / comb(cells - pairs, pairs), values, addresses, addresses))
        found.append(attack(outcomes, bits, votes))
    assert found[0] == pytest.approx(found[1])
    assert found[0] - 0.7 < balanced_entropy(pairs, bits, votes) <= found[0] + 1e-9


def test_debiasing_keeps_as_many_of_each_value():
    values, is_stable = np.array([1, 1, 0, 1, 1, 0, 1, 0]), np.arange(8) < 7
    kept = debiased(values, is_stable, Random(0))
    assert sorted(values[kept]) == [0, 0, 1, 1] and not kept[7]


CELLS = np.arange(4096)


def finding(values, rng):
    return dependence(values.astype(np.uint8), rng.random(len(values)) < 0.85)


@pytest.mark.parametrize("share", [0.5, 0.3, 0.05])
def test_independent_cells_pass(share):
    rng = np.random.default_rng(0)
    assert not any(finding(rng.random(1500) < share, rng) for _ in range(60))


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        (0.5 + 0.25 * (CELLS % 32 == 7) - 0.3 * (CELLS % 32 > 29), "by the place"),
        (0.42 + 0.16 * CELLS / 4096, "among regions"),
        (0.5 * (CELLS >= 128), "among regions"),
    ],
)
def test_a_share_that_depends_on_the_address_is_found(shares, words):
    rng = np.random.default_rng(1)
    assert words in finding(rng.random(4096) < shares, rng)


@pytest.mark.parametrize(("distance", "copied"), [(1, 0.15), (37, 0.2), (2048, 1)])
def test_cells_that_follow_each_other_are_found(distance, copied):
    rng = np.random.default_rng(2)
    values = rng.random(4096) < 0.5
    follows = rng.random(4096 - distance) < copied
    values[distance:][follows] = ~values[:-distance][follows]
    assert f"lie {distance:,} apart" in finding(values, rng)
