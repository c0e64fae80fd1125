"""The tests of fit that `fit` and `run` share, and what they find."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import log
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..compile.compiler import compile_program
from ..experiment import Experiment
from ..experiment.noise import Flips, Noise
from ..experiment.schedule import Block
from ..gf2 import Bits, Span
from ..notation import rate_text
from ..program.replay import counts_by_block
from ..progress import progress
from .count_test import evidence, log_ratios
from .findings import Finding
from .odds_tests import check_odds, plain_blocks
from .order_tests import ORDER_TESTS, Departure, OrderTest, Shuffles
from .reads import BlockReads, cut_blocks, tally_of
from .tally import UNKNOWN, Tally

FALSE_ALARM = Fraction(1, 1000)

# Half of that chance goes to the counts, and the tests of order share the other half. Each test
# spends half of its part on all blocks together, and shares the rest among the blocks.
_COUNT_EVIDENCE = log(2 * 2 / FALSE_ALARM)
_ORDER_EVIDENCE = log(2 * len(ORDER_TESTS) * 2 / FALSE_ALARM)
_WORST = 5


class NoiseCheck(NamedTuple):
    """What the tests of fit found in a capture.

    If the model is as declared, there are findings with a chance of at most `FALSE_ALARM`. A block
    has a tally if it flips a lasting value. `untested` names the tests that do not apply to a
    block, or "all", each with the cause. Under a deadline, `observations` has each block's.
    """

    tallies: list[Tally | None]
    findings: list[Finding]
    untested: list[Finding]
    observations: list[int] | None = None


def check_noise(
    experiment: Experiment, observations: Bits, ends: Integers | None = None
) -> NoiseCheck:
    """Test the declared model on a matrix with a row for each run of one channel.

    Where blocks end early, give `replay`'s `ends`.
    """
    if experiment.deadline:
        return _check_chosen_reads(experiment, observations)
    return check_blocks(experiment, cut_blocks(experiment, observations, ends))


def _check_chosen_reads(experiment: Experiment, observations: Bits) -> NoiseCheck:
    """The tests under a deadline, where the controller chose the probes.

    Only the counts are tested, and only where that choice cannot favour a value: under even odds
    and symmetric noise, in blocks that no other block checks.
    """
    schedule = experiment.schedule
    counts = counts_by_block(compile_program(experiment), observations)
    totals = counts.sum(axis=(1, 2)).tolist()
    read = [index for index, total in enumerate(totals) if total]
    is_even = not experiment.has_own_odds and all(schedule[at].noise.symmetric for at in read)
    rows = (experiment.reading(schedule[at].context, schedule[at].port).row for at in read)
    plain = set(read) if is_even and Span(rows).rank == len(read) else set()
    blocks = (
        BlockReads(observations.T[:0], ones, zeros, np.full(len(ones), UNKNOWN), 1)
        for zeros, ones in (own.astype(np.int64) for own in counts)
    )
    tallies, findings, *_ = _check_plain(schedule, blocks, plain, 0)
    cause = "under a deadline the observations choose the probes"
    untested = [Finding("order" if at in plain else "all", at, cause) for at in read]
    return NoiseCheck(tallies, findings, untested, totals)


def check_blocks(experiment: Experiment, blocks: Iterable[BlockReads]) -> NoiseCheck:
    if not experiment.has_own_odds:
        return _check_plain(experiment.schedule, blocks, range(len(experiment.schedule)), 0)
    # The tests of plain blocks keep half of the chance, and two tests a block share the rest.
    reads = list(blocks)
    tallies, findings, *_ = _check_plain(
        experiment.schedule, reads, plain_blocks(experiment), log(2)
    )
    failed, untested = check_odds(experiment, reads, log(4 * len(reads) / FALSE_ALARM))
    # Where the noise is wrong, what it says of the hidden values is no evidence.
    faulty = {finding.block for finding in findings}
    return NoiseCheck(
        tallies, findings + [one for one in failed if one.block not in faulty], untested
    )


def _check_plain(
    schedule: Sequence[Block], blocks: Iterable[BlockReads], plain: Container[int], margin: float
) -> NoiseCheck:
    """Every test needs `margin` more evidence than it would if there were no others."""
    tallies, findings = list[Tally | None](), list[Finding]()
    ratios_by_draw: dict[object, Floats] = {}
    together = dict.fromkeys(ORDER_TESTS, Departure.of(0, 0, 0))
    shared = log(len(schedule)) + margin
    for index, reads in enumerate(progress(blocks, "blocks", len(schedule))):
        if index not in plain:
            tallies.append(None)
            continue
        block = schedule[index]
        varies = len(block.noise.mixture) > 1
        tallies.append(tally := tally_of([reads], same_cells=varies or reads.channels > 1))
        ratios = log_ratios(tally, block.noise)
        # Two blocks of one probe share its drawn rate, so only one of them is independent evidence.
        ratios_by_draw.setdefault((block.context, block.port) if varies else index, ratios)
        if evidence(ratios) >= _COUNT_EVIDENCE + shared:
            findings.append(_count_finding(index, reads, tally, block.noise))
        for test, shuffles, departure in _departures(reads):
            together[test] = together[test].plus(departure)
            which, strength = departure.strongest()
            if strength >= _ORDER_EVIDENCE + shared:
                parts = test.by_row(shuffles, which) * np.sign(departure.excess[which])
                findings.append(_with_worst(_order_finding(test, index, departure), reads, parts))
    if len(schedule) > 1 and ratios_by_draw:
        counts = evidence(np.sum(list(ratios_by_draw.values()), axis=0))
        findings += _pooled_findings(counts, together, {one.test for one in findings}, margin)
    return NoiseCheck(tallies, findings, [])


def counts_reject(tally: Tally, noise: Noise, among: int = 1) -> bool:
    """The test of the counts alone, for one `among` several tallies."""
    return evidence(log_ratios(tally, noise)) >= _COUNT_EVIDENCE + log(among)


def _departures(reads: BlockReads) -> Iterator[tuple[OrderTest, Shuffles, Departure]]:
    if len(reads.bits) > 1:
        shuffles = Shuffles(reads.bits)
        yield from ((test, shuffles, test.departure(shuffles)) for test in ORDER_TESTS)


def _pooled_findings(
    counts: float, together: dict[OrderTest, Departure], failed: set[str], margin: float
) -> Iterator[Finding]:
    """What the blocks show together, and none showed alone."""
    if counts >= _COUNT_EVIDENCE + margin and not failed & {"rate", "spread"}:
        yield Finding("rate", None, "the disagreement rates are inconsistent with the noise")
    for test, departure in together.items():
        if departure.strongest()[1] >= _ORDER_EVIDENCE + margin and test.name not in failed:
            yield _order_finding(test, None, departure)


def _count_finding(index: int, reads: BlockReads, tally: Tally, noise: Noise) -> Finding:
    rate = tally.likeliest_rate()
    assert rate is not None  # Runs that show no noise contradict none.
    if not counts_reject(tally, Flips.at(Fraction(rate))):
        cause = (
            f"a disagreement rate of {rate_text(tally.disagreement, 3)} is inconsistent with "
            f"the declared noise, {noise}; it fits a noise of {rate_text(rate, 3)}"
        )
        return Finding("rate", index, cause)
    cause = (
        f"the counts are inconsistent with the noise, {noise}, and with any one rate: "
        "some cells flip far more often than others"
    )
    return _with_worst(Finding("spread", index, cause), reads, reads.flips())


def _order_finding(test: OrderTest, block: int | None, departure: Departure) -> Finding:
    which, _ = departure.strongest()
    size = float(departure.excess[which] / departure.scale[which])
    return Finding(test.name, block, test.cause(which, size), size)


def _with_worst(finding: Finding, reads: BlockReads, by_row: Floats | Integers) -> Finding:
    """The finding with the channels or rows that add most to it.

    It names up to five, but none that adds under half as much as the first.
    """
    parts = reads.by_channel(by_row)
    heavy = np.flatnonzero(parts >= parts.max() / 2)
    worst = tuple(heavy[np.argsort(-parts[heavy], kind="stable")[:_WORST]].tolist())
    return replace(finding, channels=worst) if reads.channels > 1 else replace(finding, rows=worst)
