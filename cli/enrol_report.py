"""What `tallygate enrol` says of a key. None of it is secret."""

from textwrap import fill

from ..model.keys import Enrolment
from ..model.keys.words import WORD_BITS
from ..model.notation import at_least_text, at_most_text, rate_text
from .output import print_table

_CAVEATS = (
    "The failure rate is a mean over chips like this one, if cells flip independently. The capture "
    "cannot show other temperatures or supplies, ageing, or cells that flip together.",
    "The min-entropy is that of a uniform key, if no cell's place hints at its value; the tests "
    "see only strong dependence. The helper data may be public, but protect them against "
    "tampering, and publish only one enrolment of these cells.",
)


def core_flags(result: Enrolment) -> str:
    lanes = result.helper.lanes
    return "--bus masked" + f" --lanes {lanes}" * (lanes > 1)


def enrolment_json(result: Enrolment) -> dict[str, object]:
    helper = result.helper
    return {
        "bits": helper.bits,
        "votes": helper.votes,
        "lanes": helper.lanes,
        "cells_read": helper.cells_read,
        "words_read": len(helper.skips),
        "stable_cells": result.stable,
        "most_flips": result.most_flips,
        "share_of_ones": result.share_of_ones,
        "debiased": result.is_debiased,
        "flip_rate": result.flip_rate,
        "failure": result.failure,
        "highest_failure": result.highest_failure,
        "min_entropy": result.min_entropy,
        "dependence": result.dependence,
    }


def print_enrolment(result: Enrolment) -> None:
    helper, masking = result.helper, result.masking
    most = result.most_flips
    flipped = f"flipped in at most {most} of" if most else "never flipped in"
    entropy = f"at least {at_least_text(result.min_entropy)} of {helper.bits:,} bits"
    if result.dependence:
        entropy = f"unknown, since {result.dependence}"
    balance = "; some of the commoner value are skipped, to debias" * result.is_debiased
    rows = {
        "stable cells": f"{result.stable:,} of {masking.channels:,} {flipped} "
        f"{masking.length} power-ups",
        "share of ones": f"{rate_text(result.share_of_ones, 3)}{balance}",
        "later flips": f"{rate_text(result.flip_rate)} of the kept cells' reads",
        "votes": f"{helper.votes} for each of {helper.bits:,} bits",
        "cells read": f"{helper.cells_read:,}, in {len(helper.skips):,} words of {WORD_BITS}",
        "failure": f"{rate_text(result.failure, 2)} of power-ups; the capture allows up to "
        f"{at_most_text(result.highest_failure, 2)} (95% bound)",
        "min-entropy": entropy,
    }
    print_table(rows.items())
    print("", *(fill(one, 100) for one in _CAVEATS), sep="\n")
