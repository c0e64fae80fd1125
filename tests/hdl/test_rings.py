import random

import pytest

from tallygate.hdl.core.rings import RingCounter


@pytest.mark.parametrize("seed", range(30))
def test_each_end_shows_in_the_watched_bits_and_no_earlier(seed):
    rng = random.Random(seed)
    ends = {rng.randrange(1, 2 << seed % 11) for _ in range(rng.randint(1, 6))}
    ring = RingCounter(ends)
    codes = [ring.code(position) for position in range(max(ends) + 1)]
    assert len(set(codes)) == len(codes)
    assert codes[0] == 0
    for end in ends:
        patterns = [code & ring.watched(end) for code in codes]
        assert patterns.index(patterns[end]) == end


@pytest.mark.parametrize("width", range(3, 12))
def test_a_ring_uses_all_codes_but_one(width):
    assert RingCounter({2**width - 2}).width == width
