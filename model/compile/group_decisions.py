"""The exact Bayes decisions of a dependent group, from the counts of its tallies."""

from collections.abc import Sequence
from math import prod

import numpy as np

from ..arrays import Integers
from ..errors import LimitError
from .factors import Factors, Group
from .joint_ties import JointTies
from .tallies import RowTally, Weights, group_tallies, outer_code_advice, parities, true_values

MAX_GROUP_SIZE = 1 << 24
MAX_GROUP_PARTS = 62


def decide_group(factors: Factors, group: Group, tallies: Sequence[RowTally]) -> Integers:
    """The decisions, with an axis for each tally's summary. Bit i is the decision on part i."""
    values = true_values(tallies)
    likelihoods = [tally.likelihoods() for tally in tallies]
    if prod(rows.sum(axis=0).max() for rows in likelihoods) < 1 << 62:
        likelihoods = [rows.astype(np.int64) for rows in likelihoods]
    decisions = np.zeros([tally.length + 1 for tally in tallies], np.int64)
    tied = np.zeros_like(decisions)
    for bit, part in enumerate(group.parts):
        is_one = parities(np.arange(len(values)) & group.local(part))
        bias = _bias(values, is_one, likelihoods)
        decisions |= (bias > 0).astype(np.int64) << bit
        tied |= (bias == 0).astype(np.int64) << bit
    by_summary = np.ix_(*(tally.counts for tally in tallies))
    ties = JointTies(factors, group, tallies, likelihoods)
    return ties.settle(decisions[by_summary], tied[by_summary])


def _bias(values: Integers, is_one: Integers, likelihoods: Sequence[Weights]) -> Weights:
    """By counts, the likelihood of the cases that `is_one` marks less that of the other cases."""
    bias = np.zeros((2,) * len(likelihoods), likelihoods[0].dtype)
    bias[tuple(values.T)] = 2 * is_one - 1
    for rows in likelihoods:  # Each pass turns one tally's true value into its count.
        bias = np.tensordot(bias, rows, axes=(0, 0))
    return bias


def tabulated_groups(factors: Factors) -> list[Group]:
    """The dependent groups that some output uses. Refuses one that is too large."""
    groups = [group for group in factors.groups if group.dependent and group.parts]
    for group in groups:
        check_group_size(factors, group)
    return groups


def check_group_size(factors: Factors, group: Group) -> None:
    """Refuse a group whose tables would be too large, before building any."""
    tallies = group_tallies(factors, group)
    repeats = {index: factors.experiment.schedule[index].repeats or 0 for index in group.blocks}
    size = _table_entries(group, tallies, repeats)
    if size > MAX_GROUP_SIZE:
        amount = f"{size:,}" if size < 10**15 else f"about 2^{size.bit_length() - 1}"
        read_once = [tally._replace(length=len(tally.blocks)) for tally in tallies]
        least = _table_entries(group, read_once, dict.fromkeys(repeats, 1))
        shorten = "use fewer repeats, or " if least <= MAX_GROUP_SIZE else ""
        raise LimitError(
            f"{group.subject} needs {amount} table entries, and the limit is {MAX_GROUP_SIZE:,}; "
            f"{shorten}{factors.loosening(group)}{outer_code_advice(len(tallies))}"
        )
    if len(group.parts) > MAX_GROUP_PARTS:
        raise LimitError(
            f"{group.subject} has {len(group.parts):,} distinct decisions, and the limit is "
            f"{MAX_GROUP_PARTS}; remove some of the diagnoses, or of the contexts in [system], "
            f"that depend on it, or {factors.loosening(group)}"
        )


def _table_entries(group: Group, tallies: Sequence[RowTally], repeats: dict[int, int]) -> int:
    """The size of the larger table: the counts at every time, or the posteriors at the end."""
    tally_of = {index: at for at, tally in enumerate(tallies) for index in tally.blocks}
    sizes, width, prefixes = [1] * len(tallies), 1, 0
    for index, length in repeats.items():
        at = tally_of[index]
        others = width // sizes[at]
        prefixes += others * (length * sizes[at] + length * (length + 1) // 2)
        sizes[at] = tallies[at].summaries if index == tallies[at].blocks[-1] else sizes[at] + length
        width = others * sizes[at]
    posteriors = prod(tally.length + 1 for tally in tallies) * len(tallies) * len(group.parts)
    return max(prefixes, posteriors)
