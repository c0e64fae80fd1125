"""Experiments of many shapes, each of which has a direct design in baseline/direct.py."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from tallygate.model import Experiment

Block = dict[str, Any]
SKEWS = [("1/10", "3/10"), ("1/100", "1/5"), ("1/4", "1/50"), ("1/20", "2/5")]


def votes(*repeats: int) -> list[Block]:
    return [{"repeats": number} for number in repeats]


def leads(*margins: int) -> list[Block]:
    return [{"lead": margin} for margin in margins]


def skewed(blocks: list[Block], skew: tuple[str, str]) -> list[Block]:
    noise = {"zero_to_one": skew[0], "one_to_zero": skew[1]}
    return [block | {"noise": noise} for block in blocks]


def shape(
    blocks: list[Block], targets: Sequence[int] | None = None, ports: int = 1, queries: int = 0
) -> Experiment:
    """Each block reads an unknown of its own, through the ports and then the contexts in turn.

    `targets` are the diagnoses, as masks of the unknowns; by default each unknown is one. The
    first `queries` contexts are to be predicted.
    """
    unknowns = [f"u{index}" for index in range(len(blocks))]
    rows = -(-len(blocks) // ports)
    contexts = [f"{row:0{max(1, (rows - 1).bit_length())}b}" for row in range(rows)]
    if targets is None:
        targets = [1 << index for index in range(len(blocks))]
    return Experiment(
        name="shape",
        unknowns=unknowns,
        ports=[f"p{port}" for port in range(ports)],
        system={
            context: [unknowns[(row * ports + port) % len(blocks)] for port in range(ports)]
            for row, context in enumerate(contexts)
        },
        noise="1/10",
        schedule=[
            {"context": contexts[index // ports], "port": f"p{index % ports}"} | block
            for index, block in enumerate(blocks)
        ],
        queries=contexts[:queries],
        diagnoses=[
            " ^ ".join(name for index, name in enumerate(unknowns) if mask >> index & 1)
            for mask in targets
        ],
    )


def named_shapes() -> dict[str, Experiment]:
    """The encodings were tuned on these."""
    return {
        "one vote of 5": shape(votes(5)),
        "one vote of 13": shape(votes(13)),
        "one vote of 77": shape(votes(77)),
        "one skewed vote of 20": shape(skewed(votes(20), SKEWS[1])),
        "one lead of 6": shape(leads(6)),
        "4 leads of 3": shape(leads(3, 3, 3, 3)),
        "XOR of 5 votes of 9": shape(votes(*[9] * 5), [0b11111]),
        "word of 12 votes of 7": shape(votes(*[7] * 12)),
        "votes of 3, 11, 5, 21, 7": shape(votes(3, 11, 5, 21, 7)),
        "3 parities of 6 votes of 5": shape(votes(*[5] * 6), [0b001111, 0b111100, 0b010101]),
        "queries on 6 votes of 9": shape(votes(*[9] * 6), [0b100001], ports=2, queries=3),
    }


def random_shape(seed: int) -> tuple[str, Experiment]:
    """A label and an experiment. The seed picks the kinds in turn, and their sizes at random."""
    rng = random.Random(f"shape {seed}")
    count, skew = rng.randint(2, 9), rng.choice(SKEWS)

    def odd(bits: int) -> int:
        return int(2 ** rng.uniform(1, bits)) | 1

    def masks(number: int) -> list[int]:
        """Parities that together use every unknown."""
        found = [rng.randrange(1, 1 << count) for _ in range(number)]
        return [*found[1:], found[0] | (1 << count) - 1 & ~found[-1]]

    long, short, lead = odd(9), odd(5), rng.randint(2, 12)
    uneven, margins = [odd(5) for _ in range(count)], [rng.randint(2, 6) for _ in range(count)]
    even, listed = votes(*[short] * count), ", ".join(map(str, uneven))
    kinds: dict[str, Callable[[], Experiment]] = {
        f"one vote of {long}": lambda: shape(votes(long)),
        f"one skewed vote of {long + 1}": lambda: shape(skewed(votes(long + 1), skew)),
        f"one lead of {lead}": lambda: shape(leads(lead)),
        f"leads of {', '.join(map(str, margins))}": lambda: shape(leads(*margins)),
        f"XOR of {count} leads of {lead}": lambda: shape(leads(*[lead] * count), [2**count - 1]),
        f"XOR of {count} votes of {short}": lambda: shape(even, [2**count - 1]),
        f"word of {3 * count} votes of {short}": lambda: shape(even * 3),
        f"word of {count} skewed votes of {short}": lambda: shape(skewed(even, skew), ports=count),
        f"votes of {listed}": lambda: shape(votes(*uneven)),
        f"parities of {count} votes of {short}": lambda: shape(even, masks(max(2, count // 2))),
        f"XOR of skewed votes of {listed}": lambda: shape(
            skewed(votes(*uneven), skew), [2**count - 1]
        ),
        f"queries on {count} votes of {short}": lambda: shape(even, masks(2), 2, -(-count // 2)),
    }
    label = list(kinds)[seed % len(kinds)]
    return label, kinds[label]()
