"""H3: on a stream whose rule shifts, do audits cost less than repair after failure?

Each step uses the model on one neighbourhood, drawn evenly. A wrong prediction is a failure, and
repairs that entry. The rule may shift in a known set of entries, at known and unequal rates. An
audit pays for a row, and repairs what the row shows to be wrong.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tallygate.model.witness.row_choosers import coverage_row, learned_row, random_row
from tallygate.model.witness.row_task import RowChooser

from .contest import NOISE
from .paired import is_below, show
from .tasks import Case, cases

PRICES = (10, 100, 1000)
_STEPS = 128
_PERIODS = (4, 8, 16, 32)
_SHIFTS_A_STEP = 0.05
_FRAGILE_ENTRIES = 12
_AUDITORS = {
    "learned": partial(learned_row, effort=32),
    "coverage": partial(coverage_row, effort=32),
    "random": random_row,
}
# The noise, and the share of shifts that fall on any entry at all.
_CONDITIONS = {"clean": (0, 0), "noisy": (NOISE, 0), "outside": (0, 0.5)}


def run(size: Callable[[int], int]) -> dict[str, bool]:
    findings = {}
    tuning, tested = cases("small", "tuning", size(20)), cases("small", "test", size(100))
    for condition, setting in _CONDITIONS.items():
        totals: dict[int, dict[str, np.ndarray]] = {price: {} for price in PRICES}
        for name, auditor in _AUDITORS.items():
            tried = {period: _streams(tuning, auditor, period, *setting) for period in _PERIODS}
            best = {
                price: min(_PERIODS, key=lambda period: (tried[period] @ (1, price)).mean())
                for price in PRICES
            }
            ran = {
                period: _streams(tested, auditor, period, *setting) for period in {*best.values()}
            }
            for price in PRICES:
                totals[price][name] = ran[best[price]] @ (1, price)
        unaudited = _streams(tested, random_row, _STEPS + 1, *setting)
        for price in PRICES:
            totals[price]["repair"] = unaudited @ (1, price)
            won = is_below(totals[price], "learned", "random", "repair")
            findings[f"H3, {condition}: beats random audits and repair at {price}"] = won
        measures = {f"a failure costs {price}": totals[price] for price in PRICES}
        show(f"H3, {condition}, the cost of a stream", measures, "learned")
    return findings


def _streams(
    tested: Sequence[Case], auditor: RowChooser, period: int, noise: float, stray: float
) -> np.ndarray:
    return np.array([_stream(case, auditor, period, noise, stray) for case in tested])


def _stream(
    case: Case, auditor: RowChooser, period: int, noise: float, stray: float
) -> tuple[int, int]:
    """What the audits cost, and the number of failures. Every auditor meets the same events."""
    events, chance = np.random.default_rng(case.base), np.random.default_rng([case.base, 1])
    rule = case.task.tables[:, 0].copy()
    model, age, entries = rule.copy(), np.zeros(len(rule)), len(rule)
    fragile = events.choice(entries, _FRAGILE_ENTRIES, replace=False)
    rates = events.dirichlet(np.ones(_FRAGILE_ENTRIES))
    spent = failures = 0
    for step in range(1, _STEPS + 1):
        if events.random() < _SHIFTS_A_STEP:
            strays = events.random() < stray
            rule[events.integers(entries) if strays else events.choice(fragile, p=rates)] ^= 1
        age += 1
        if step % period == 0:
            # The candidates are the model, and the model after each shift that may have come.
            tables = np.tile(model[:, None], 1 + len(fragile))
            tables[fragile, 1 + np.arange(len(fragile))] ^= 1
            odds = np.append(1, _SHIFTS_A_STEP * rates * age[fragile])
            task = replace(case.task, tables=tables, weights=odds / odds.sum())
            row = auditor(task, chance)
            against = np.zeros(entries)
            for _ in range(3 if noise else 1):  # Through noise, a surprise is read again.
                seen = rule[row] ^ (chance.random(len(row)) < noise)
                against += np.bincount(row, np.where(seen == model[row], -1, 1), entries)
                spent += task.language.price(row)
                if against.max() <= 0:
                    break
            model[against > 0] ^= 1
            age[row] = 0
        used = events.integers(entries)
        failures += int(model[used] != rule[used])
        model[used], age[used] = rule[used], 0
    return spent, failures
