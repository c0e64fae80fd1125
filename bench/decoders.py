"""Dependent groups and accumulators beside their direct designs. docs/figures.md has the method."""

import argparse
from typing import Any

from baseline.direct_sums import direct_sums
from hardware import Source, compare, designs
from odds import bell_curves, bits

from tallygate.hdl.flow.synthesis import SEEDS, TARGETS
from tallygate.model import Experiment
from tallygate.sim import simulate

CODES = {
    "(3,2)": "a, b, a^b",
    "(4,3)": "a, b, c, a^b^c",
    "(6,3)": "a, b, c, a^b, b^c, a^c",
    "(7,4)": "a, a^b, b^c, a^c^d, b^d, c, d",
    "(8,4)": "a, b, c, d, b^c^d, a^c^d, a^b^d, a^b^c",
    "one probe twice": "a, a",
    "twice, with a break": "a, b, a",
    "round robin": "a, b, a, b, a, b",
}
JOINT = [("(7,4)", 3), ("(8,4)", 3), ("(7,4)", 1), ("(7,4)", 5), ("(6,3)", 7), ("(3,2)", 15)]
BITWISE = [("(7,4)", 3), ("(4,3)", 3), ("(3,2)", 3), ("(3,2)", 1)]
BITWISE += [("one probe twice", 3), ("twice, with a break", 3), ("round robin", 3)]
ICE40_TARGETS = {"joint": "2, aiming at 4", "bitwise": "1", "sums": "above 1"}


def group(code: str, repeats: int, *, joint: bool) -> Experiment:
    rows = CODES[code].split(", ")
    distinct = list(dict.fromkeys(rows))
    width = max(1, (len(distinct) - 1).bit_length())
    contexts = {row: f"{at:0{width}b}" for at, row in enumerate(distinct)}
    names = sorted(set("".join(rows)) - {"^"})
    return Experiment(
        name="word",
        noise="15%",
        unknowns=names,
        ports=["bit"],
        diagnoses=names,
        system={context: [row] for row, context in contexts.items()},
        schedule=[{"context": contexts[row], "repeats": repeats} for row in rows],
        loss={"joint": joint},
    )


def sums() -> dict[str, Experiment]:
    levels, falls = bell_curves(16, 1), {"one_to_zero": "0.01"}
    priors = {f"u{at}": f"1/{3 ** (at + 1)}" for at in range(6)}
    unsure: dict[str, Any] = {"loss": {"unsure": "0.02"}}
    return {
        "16 levels, 64 reads": bits(1, levels, 64),
        "4 bits of 8 levels": bits(4, bell_curves(8, 1.5), 12),
        "levels, a prior, unsure": bits(1, levels, 32, prior={"u0": "0.05"}, **unsure),
        "15 reads, unsure": bits(1, "10%", 15, **unsure),
        "8 bits, unsure": bits(8, "10%", 9, **unsure),
        "6 priors, unsure": bits(6, "10%", 9, prior=priors, **unsure),
        "levels, decay": bits(1, levels, 64, falls),
        "priced stopping": bits(1, "20%", 40, loss={"observation": "0.0005"}),
        "levels, priced stopping": bits(1, levels, 64, loss={"observation": "0.001"}),
    }


def checked_baseline(experiment: Experiment) -> Source:
    """The direct design, once a simulation has shown that it decides as the reference does."""
    source = direct_sums(experiment)
    if not simulate(experiment, source=source, cycles=4000).passed:
        raise SystemExit("a direct design differs from the reference")
    return Source(source, experiment.name)


def suite(name: str) -> dict[str, dict[str, Source]]:
    if name == "sums":
        return {label: designs(one, checked_baseline(one)) for label, one in sums().items()}
    return {
        f"{code} x {repeats}": designs(group(code, repeats, joint=name == "joint"))
        for code, repeats in {"joint": JOINT, "bitwise": BITWISE}[name]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", choices=ICE40_TARGETS, help="only this one")
    parser.add_argument("--target", choices=TARGETS, help="only this one")
    parser.add_argument("--seeds", type=int, default=SEEDS)
    arguments = parser.parse_args()
    for name in [arguments.suite] if arguments.suite else ICE40_TARGETS:
        print(f"\n{name}. Target for the ratio on iCE40: {ICE40_TARGETS[name]}.")
        cases = suite(name)
        for target in [arguments.target] if arguments.target else TARGETS:
            compare(cases, target, arguments.seeds)


if __name__ == "__main__":
    main()
