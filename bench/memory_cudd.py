"""The paper's widths from CUDD, for bench/memory.py. Needs `dd`, and nothing of tallygate."""

import json
import sys
import time
from typing import Any

from dd import cudd


def majority(bdd: Any, names: list[str]) -> Any:
    at_least = [bdd.true] + [bdd.false] * (len(names) // 2 + 1)
    for name in reversed(names):
        bit = bdd.var(name)
        at_least[1:] = [bdd.ite(bit, *at_least[at : at + 2]) for at in range(len(at_least) - 1)]
    return at_least[-1]


def main(repeats: int) -> None:
    """The joint outputs and the eight majorities determine each other, so those are the leaves."""
    start = time.process_time()
    bdd = cudd.BDD()
    bdd.configure(reordering=False)
    blocks = [[f"x{block}_{seen}" for seen in range(repeats)] for block in range(8)]
    observations = [name for block in blocks for name in block]
    bdd.declare(*observations, *(f"y{block}" for block in range(8)))
    relation = bdd.true
    for block, names in enumerate(blocks):
        relation &= bdd.var(f"y{block}").equiv(majority(bdd, names))
    built = time.process_time() - start

    widths, layer = [1], {relation}
    for name in observations:
        layer = {
            (~child if node.negated else child) if node.var == name else node
            for node in layer
            for child in (node.low, node.high)
        }
        widths.append(len(layer))
    print(json.dumps({"built": built, "counted": time.process_time() - start, "widths": widths}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
