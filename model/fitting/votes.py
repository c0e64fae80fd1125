"""What a fitted law says of majority votes, beside what the capture shows."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .choice import LawChoice
from .law import FittedLaw
from .reads import BlockReads, tally_of
from .spread_law import all_spreads
from .tally import safe_log

VOTES = (1, 3, 5, 7, 9, 11, 15, 21, 31, 51, 101, 301, 1001)

_FEWEST_TO_HALVE = 20  # The second half then holds two votes of 5.


class VoteCheck(NamedTuple):
    """How often two majorities of `votes` reads of one cell differ."""

    votes: int
    predicted: float
    observed: float
    standard_error: float


class VoteError(NamedTuple):
    """How often a majority errs: under the fitted law, and `at_most` under any that fits."""

    votes: int
    fitted: float
    at_most: float


def majority_errors(rates: Floats, votes: int) -> Floats:
    """For each flip rate, the chance that most of an odd number of reads flip."""
    flips = np.arange(1, votes + 1)
    log_ways = np.cumsum(np.log((votes + 1 - flips) / flips))
    terms = (
        log_ways + np.outer(safe_log(rates), flips) + np.outer(safe_log(1 - rates), votes - flips)
    )
    return np.asarray(np.exp(terms[:, votes // 2 :]).sum(axis=1))


def bound_errors(choice: LawChoice) -> list[VoteError]:
    """How often majorities of several lengths err, and at most.

    The bound ranges over all spreads, whichever model was chosen, since rare cells may be unseen.
    """
    law = choice.law
    rates, mixtures = all_spreads(choice.tally, law.rates)
    rows, upward = [], Context(prec=2, rounding=ROUND_CEILING)
    for votes in VOTES:
        fitted = float(law.shares @ majority_errors(law.rates, votes))
        highest = max(fitted, mixtures.highest_mean(majority_errors(rates, votes)))
        rows.append(VoteError(votes, fitted, min(1, float(upward.create_decimal(highest)))))
    return rows


def check_held_out(choice: LawChoice, reads: Sequence[BlockReads]) -> list[VoteCheck]:
    """Fit the model to the first half of each run, and predict the second half.

    Runs too short to halve are kept whole, and a random half of the rows is held out.
    """
    if min(len(one.bits) for one in reads) >= _FEWEST_TO_HALVE:
        known = [one.places(slice(len(one.bits) // 2)) for one in reads]
        held_out = [one.places(slice(len(one.bits) // 2, None)) for one in reads]
    elif len(rows := np.random.default_rng(0).permutation(len(reads[0].ones))) > 1:
        known = [one.rows(rows[::2]) for one in reads]
        held_out = [one.rows(rows[1::2]) for one in reads]
    else:
        return []
    law = choice.law.fit(tally_of(known, same_cells=choice.same_cells, roughly=True))
    return check_votes(law, held_out)


def check_votes(law: FittedLaw, reads: Sequence[BlockReads]) -> list[VoteCheck]:
    """Cut each run into as many votes as it holds, in order, and compare every two of them."""
    rows = []
    for votes in VOTES:
        shares = [_differing_pairs(one, votes) for one in reads if len(one.bits) >= 2 * votes]
        if shares:
            by_run = np.concatenate(shares)
            errors = majority_errors(law.rates, votes)
            predicted = float(law.shares @ (2 * errors * (1 - errors)))
            # One run more, that differs, keeps the error honest where few or none do.
            error = np.sqrt(by_run.var() * len(by_run) + 1) / len(by_run)
            rows.append(VoteCheck(votes, predicted, float(by_run.mean()), float(error)))
    return rows


def _differing_pairs(reads: BlockReads, votes: int) -> Floats:
    count = len(reads.bits) // votes
    windows = reads.bits[: count * votes].reshape(count, votes, -1)
    ones = (windows.sum(axis=1, dtype=np.min_scalar_type(votes)) > votes // 2).sum(axis=0)
    return np.asarray(2 * ones * (count - ones) / (count * (count - 1)))
