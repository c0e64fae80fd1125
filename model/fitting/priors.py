"""The prior that a capture shows, where it clearly differs from the declared one."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from math import log
from typing import NamedTuple

import numpy as np

from ..compile.compiler import compile_program
from ..errors import TallygateError
from ..experiment import Experiment
from ..experiment.readings import Formula
from ..gf2 import Bits
from .chain import start_likelihoods
from .choice import REALLY_BETTER
from .consistency import FALSE_ALARM
from .hidden import Hidden, joined_blocks, readings_of
from .law import Interval, short_decimals
from .reads import BlockReads
from .shares import ShareEvidence, share_evidence

_FEW_UNKNOWNS = 4
_MAX_ROUNDS = 30
_MILD_BIAS = 0.25


class PriorFit(NamedTuple):
    """How often an unknown is 1. It is `written` in the experiment, or not for this `reason`."""

    share: Interval
    written: Fraction | None
    reason: str | None = None


def fit_priors(
    experiment: Experiment, reads: Sequence[BlockReads], truth: Bits | None, fitted: Collection[int]
) -> list[PriorFit]:
    """The experiment has the fitted noise, in the blocks that are `fitted`."""
    if truth is None:
        shown = dict(_hidden_shares(experiment, reads, fitted))
    else:
        columns = enumerate(truth.T.astype(np.float64))
        shown = {at: ShareEvidence.of(1 - ones, ones, reads[0].channels) for at, ones in columns}
    clearly, found = log(len(experiment.unknowns) / FALSE_ALARM), []
    for at, evidence in sorted(shown.items()):
        if evidence.against(float(experiment.prior.chances.get(at, 0.5))) >= clearly:
            reason = _reason_to_keep(experiment, at, evidence)
            is_fair = evidence.against(0.5) < clearly
            written = None if reason else Fraction(1, 2) if is_fair else _short(evidence)
            found.append(PriorFit(evidence.interval(experiment.unknowns[at]), written, reason))
    return found


def with_priors(
    experiment: Experiment, priors: list[PriorFit]
) -> tuple[Experiment, list[PriorFit]]:
    """A prior can join unknowns that were decided apart. It must still leave a controller."""
    chances = {prior.share.name: prior.written for prior in priors if prior.written}
    if not chances:
        return experiment, priors
    changed = experiment.replace(prior=experiment.to_table().get("prior", {}) | chances)
    if len(experiment.schedule) + len(experiment.unknowns) > 2 or experiment.length is None:
        refusal = _refusal(changed)
        if refusal and not _refusal(experiment):
            reason = f"no controller could be built under it: {refusal}"
            return experiment, [PriorFit(one.share, None, one.reason or reason) for one in priors]
    return changed, priors


def _refusal(experiment: Experiment) -> str | None:
    try:
        compile_program(experiment)
    except TallygateError as error:
        return str(error)
    return None


def _reason_to_keep(experiment: Experiment, unknown: int, evidence: ShareEvidence) -> str | None:
    one_value = max(evidence.log_likelihood(0), evidence.log_likelihood(1))
    if evidence.log_likelihood(evidence.likeliest) < one_value + REALLY_BETTER:
        return "all runs may hold one value, as those of one system or of a calibration do"
    if unknown in experiment.prior.chances:
        return None
    is_mild = abs(evidence.likeliest - 0.5) < _MILD_BIAS
    if experiment.secret or (is_mild and any(one.noise.varies for one in experiment.schedule)):
        return "it would pull marginal cells to the commoner value, and so bias a key further"
    return None


def _short(evidence: ShareEvidence) -> Fraction:
    """In few decimals. Those of the rarer value's share are the ones that matter."""
    is_high = evidence.likeliest > 0.5
    (rarer,) = short_decimals(
        np.array([abs(is_high - evidence.likeliest)]),
        lambda short: evidence.log_likelihood(abs(is_high - short[0])),
        positive=True,
    )
    return abs(is_high - rarer)


def _hidden_shares(
    experiment: Experiment, reads: Sequence[BlockReads], fitted: Collection[int]
) -> Iterator[tuple[int, ShareEvidence]]:
    """From all blocks of a small group together, and otherwise from a block that reads one bit."""
    readings = readings_of(experiment)
    for group in joined_blocks(experiment):
        whole = Hidden(experiment, group, {}, with_unknowns=True)
        own = {readings[at] for at in group}
        is_small = len(whole.unknowns) <= _FEW_UNKNOWNS or Formula in map(type, own)
        is_determined = len(own) >= len(whole.unknowns) and set(group) <= set(fitted)
        if is_small and is_determined and len(whole.start):
            yield from _likeliest_shares(whole, [reads[index] for index in group]).items()
            continue
        named = 0
        for index in group:
            row = readings[index].named
            is_changed = row & named and row.bit_length() - 1 in experiment.decay
            alone = Hidden(experiment, [index], {}, with_unknowns=True)
            if row.bit_count() == 1 and index in fitted and not is_changed and len(alone.start):
                yield from _likeliest_shares(alone, [reads[index]]).items()
            named |= row


def _likeliest_shares(hidden: Hidden, reads: Sequence[BlockReads]) -> dict[int, ShareEvidence]:
    """Each unknown's share is fitted in turn, with the others at their latest."""
    start, shown = hidden.start, {}
    likelihoods = start_likelihoods(hidden.links, [one.runs for one in reads])
    for _ in range(_MAX_ROUNDS if len(hidden.unknowns) > 1 else 1):
        gain = 0.0
        for at in hidden.unknowns:
            values = hidden.unknown_values(at)
            shown[at] = evidence = share_evidence(start, likelihoods, values, reads[0].channels)
            old, new = float(start @ values), float(np.clip(evidence.likeliest, 1e-9, 1 - 1e-9))
            gain += evidence.log_likelihood(new) - evidence.log_likelihood(old)
            start = start * np.where(values, new / old, (1 - new) / (1 - old))
        if gain < 0.01:
            break
    return shown
