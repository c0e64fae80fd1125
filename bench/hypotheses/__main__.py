"""Runs the four studies, and judges them by the tests in docs/witness-study.md."""

import argparse
import math
import time

import numpy as np

from . import anticipation, construction, convergence, transfer
from .contest import PEERS
from .paired import show_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a factor on the numbers of tasks")
    scale = parser.parse_args().scale

    def size(count: int) -> int:
        return math.ceil(count * scale)

    findings, large = construction.run(size)
    transferred, left = transfer.run(size)
    findings |= transferred | anticipation.run(size) | convergence.run(size)
    show_rows("Findings", list(findings.items()), ("test", "passed"))

    def passed(*parts: str) -> bool:
        matches = [[one for name, one in findings.items() if part in name] for part in parts]
        return all(found and all(found) for found in matches)

    avoided = {
        "1. No gain over ordinary design": passed("H1: beats beam")
        and findings["H1: beats sampled"],
        "2. Only memorises": passed("beats replay"),
        "3. The gain goes once all is counted": passed("beats sampled through noise"),
        "4. Misspecification is untested": passed("outsiders are not identified"),
        "5. Profiles follow the representation": passed("does not follow"),
        "6. No outside verification": passed("referee"),
    }
    rows = [(condition, not is_avoided) for condition, is_avoided in avoided.items()]
    show_rows("Failure conditions", rows, ("condition", "met"))

    unlisted = [large, *(left[kind] for kind in transfer.FAMILIES if kind != "XOR probes")]
    means = [
        (name, f"{np.exp(np.mean([np.log(one[name].mean()) for one in unlisted])):.3f}")
        for name in ("learned", *PEERS, "random")
    ]
    show_rows("The default: the least geometric mean of candidates left", means, ("chooser", ""))
    print(f"\n{time.process_time() / 60:.1f} CPU-minutes")


main()
