"""Reruns the write-up's experiments, and prints our figures beside its own.

A figure "reproduces" if the write-up's lies in our 95% interval, and a claim about a direction if
our whole interval lies on the claimed side. These tests were fixed before they were first run:

- Third cumulants are compressible if most of their squared norm lies in 32 leading directions. The
  carrier loses if a chain fitted on its fields has more error than one fitted on the probe's.
- A pooled fit diverges if one of its first two refits has more error than the plain chain.
- A statistic predicts the hard tail if its rank correlation with the squared bias is clear of zero,
  and the fifth of the networks that it ranks hardest holds over half of the hardest tenth.
- A probe answers the open problem if its fields vary less, their slope on the true fields is 1, and
  the chain's error falls.
"""

from collections.abc import Callable
from pathlib import Path

import moments_measurements as measure
import numpy as np
from moments_carrier import RANK
from moments_fits import FOLDS, POOLED_FITS, cross_fitted
from moments_study import (
    DEEP_SEEDS,
    STUDY_SEEDS,
    TEST_SEEDS,
    Interval,
    argument_parser,
    average,
    gathered,
    interval,
    ratio,
)
from scipy.stats import spearmanr

from tallygate.cli.output import print_table
from tallygate.model.moments.backend import Array

Row = list[object]


def figure(name: str, ours: Interval, theirs: float) -> Row:
    agrees = ours.low <= theirs <= ours.high
    return [name, ours, f"{theirs:g}", "reproduces" if agrees else "differs"]


def claim(name: str, ours: Interval, side: str, theirs: str) -> Row:
    """A claim that a ratio is `side` ("above" or "below") 1."""
    found = "above" if ours.low > 1 else "below" if ours.high < 1 else None
    verdict = "reproduces" if found == side else "does not reproduce" if found else "undecided"
    return [name, ours, theirs, verdict]


def extra(name: str, ours: Interval) -> Row:
    return [name, ours, "", ""]


def fit_rows(cache: Path) -> list[Row]:
    m = {name: values.ravel() for name, values in gathered(cross_fitted, FOLDS, cache).items()}
    fitted = m["trajectory"]
    losses = f"{(m['carrier'] > fitted).sum()} of {len(fitted)}"
    rows = [
        claim("true-state fit / trajectory fit", ratio(m["true states"], fitted), "above", "fails"),
        extra(f"third cumulants: share within rank {RANK}", average(m["inside"])),
        claim("... over the rest", ratio(m["inside"], 1 - m["inside"]), "above", "compressible"),
        figure("carrier's cosine with the sampled tensor", average(m["cosine"]), 0.83),
        claim("carrier / probe, error", ratio(m["carrier"], fitted), "above", "4.5"),
        ["... networks on which the carrier loses", losses, "10 of 10", ""],
        claim("sequential fit / plain", ratio(m["state-keyed"], m["plain"]), "below", "stable"),
    ]
    # An error of 1 is that of no estimate at all, and keeps an overflow from spoiling the mean.
    pooled = [np.minimum(m[f"pooled {number}"], 1) for number in range(1, POOLED_FITS + 1)]
    for number, errors in enumerate(pooled, start=1):
        rows.append(extra(f"pooled fit {number} / plain", ratio(errors, m["plain"])))
    worst = ratio(np.maximum(pooled[1], pooled[2]), m["plain"])
    return [*rows, claim("worse of two pooled refits / plain", worst, "above", "diverges")]


def probe_rows(cache: Path) -> list[Row]:
    m = gathered(measure.probes, STUDY_SEEDS, cache)
    rows = []
    for name in ("skew", "pair"):
        change = ratio(m[f"design {name} variance"], m[f"plain {name} variance"])
        rows += [
            claim(f"design probe / plain probe, {name}'s variance", change, "below", "wanted"),
            figure("... its slope on the true field", average(m[f"design {name} slope"]), 1),
            extra("... the plain probe's slope", average(m[f"plain {name} slope"])),
        ]
    change = ratio(m["design error"], m["plain error"])
    return [*rows, claim("design probe / plain probe, final error", change, "below", "0.5 at best")]


def study_rows(cache: Path) -> list[Row]:
    m = gathered(measure.study, STUDY_SEEDS, cache)
    plain, fitted = m["plain"], m["trajectory"]
    return [
        figure("one step from true moments, error", average(m["one step"]), 1.16e-6),
        figure("plain chain / one step", ratio(plain, m["one step"]), 52),
        claim("covariance re-anchored / plain", ratio(m["re-anchored"], plain), "above", "worse"),
        claim("Edgeworth, no pair term / plain", ratio(m["marginal"], plain), "above", "worse"),
        claim("Edgeworth with pair term / plain", ratio(m["edgeworth"], plain), "above", "worse"),
        figure("response to bias / to noise, squared", ratio(m["bias"], m["noise"]), 16),
        claim(
            "shrinkage: pair field's error, after / before",
            ratio(m["shrunk field"], m["field"]),
            "below",
            "lower",
        ),
        claim("shrinkage: final error, after / before", ratio(m["shrunk"], fitted), "above", "2"),
        figure("error left with all fields true", ratio(m["true fields"], fitted), 0.5),
        claim("... with the true pair field", ratio(m["true pair"], fitted), "below", "gains most"),
        claim("... with the true skew", ratio(m["true skew"], fitted), "above", "worse"),
        extra("... with the true kurtosis", ratio(m["true kurtosis"], fitted)),
        figure("participation ratio, first layer", average(m["first ratio"]), 128),
        figure("participation ratio, last layer", average(m["last ratio"]), 5.2),
        figure("sampling error outside the leading subspace", average(m["outside"]), 0.017),
        figure("subspace split / sampling alone", ratio(m["split"], m["sampled"]), 0.98),
        extra("kerdock with the chain as a control / alone", ratio(m["controlled"], m["kerdock"])),
    ]


def deep_rows(cache: Path) -> list[Row]:
    m = gathered(measure.deep, DEEP_SEEDS, cache)
    rows = []
    for name in ("trajectory", "state-keyed"):
        errors = m[name]
        for column, depth in enumerate(measure.DEPTHS[1:], start=1):
            gain = ratio(errors[:, column], m["plain"][:, column])
            rows.append(claim(f"depth {depth}: {name} / plain", gain, "below", "extrapolates"))
        change = ratio(errors[:, -1], errors[:, 0])
        rows.append(claim(f"{name}: depth 64 / depth 32", change, "below", "lower"))
    return rows


def tail_rows(cache: Path) -> list[Row]:
    m = gathered(measure.tail, TEST_SEEDS, cache)
    by_layer, by_state = m["trajectory"], m["state-keyed"]
    # Ranked on one half of the probe seeds and judged on the other, or luck would pick the tail.
    half = measure.PROBE_SEEDS // 2
    columns = by_layer[:, :half].mean(1), by_layer[:, half:].mean(1), by_state[:, half:].mean(1)

    def gain(part: slice) -> Callable[[Array, Array, Array], float]:
        def statistic(difficulty: Array, before: Array, after: Array) -> float:
            chosen = np.argsort(-difficulty)[part]
            return float(before[chosen].mean() / after[chosen].mean())

        return statistic

    def rank_correlation(first: Array, second: Array) -> Interval:
        return interval(lambda a, b: spearmanr(a, b).statistic, first, second)

    def predictor(name: str, statistic: Array, theirs: str) -> Row:
        correlation = rank_correlation(statistic, m["bias"])
        suspects = np.argsort(-np.sign(correlation.value) * statistic)[: 2 * tenth]
        found = np.isin(np.argsort(-m["bias"])[:tenth], suspects).sum()
        predicts = (correlation.low > 0 or correlation.high < 0) and found > tenth / 2
        verdict = f"{'predicts' if predicts else 'does not predict'}; finds {found} of {tenth}"
        return [f"... {name}, squared bias", correlation, theirs, verdict]

    tenth = len(TEST_SEEDS) // 10
    share = interval(lambda errors: np.sort(errors)[-tenth:].sum() / errors.sum(), by_layer[:, 0])
    states = m["states"]
    distance = (((states - states.mean(0)) / (states.std(0) + 1e-9)) ** 2).mean(axis=(1, 2))
    difficulty = by_layer.mean(1)
    return [
        figure("trajectory fit, error", average(difficulty), 7.4e-6),
        figure("plain / trajectory fit", ratio(m["plain"], difficulty), 8.4),
        figure("state-keyed, error", average(by_state.mean(1)), 6.92e-6),
        figure("trajectory / state-keyed", ratio(difficulty, by_state.mean(1)), 1.1),
        figure("... in the hardest tenth", interval(gain(slice(tenth)), *columns), 1.32),
        figure("... in the rest", interval(gain(slice(tenth, None)), *columns), 1.07),
        figure("hardest tenth's share of the error", share, 0.36),
        figure(
            "rank correlation: one probe seed, all",
            rank_correlation(by_layer[:, 0], difficulty),
            0.82,
        ),
        figure("... atypical state, squared bias", rank_correlation(distance, m["bias"]), 0.24),
        figure(
            "... share of kink neurons, difficulty", rank_correlation(m["kinks"], difficulty), -0.19
        ),
        predictor("eigengap", m["eigengap"], "null"),
        predictor("chain's last variance", m["variance"], "none known"),
    ]


def main() -> None:
    cache = argument_parser(__doc__).parse_args().cache
    for part in (fit_rows, probe_rows, tail_rows, study_rows, deep_rows):
        print_table(part(cache), ["experiment", "ours (95% interval)", "write-up", "verdict"])
        print(flush=True)


if __name__ == "__main__":
    main()
