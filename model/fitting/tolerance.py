"""Which departures from independence are too slight to make a fitted risk untrue.

A large enough capture shows that no real source is perfectly independent, so `fit` also asks how
much a significant departure matters.
"""

from collections.abc import Sequence

from .choice import LawChoice
from .findings import Finding
from .reads import BlockReads
from .votes import check_votes, majority_errors

SLIGHT = 0.2


def is_slight(finding: Finding, choices: Sequence[LawChoice], reads: Sequence[BlockReads]) -> bool:
    """Whether a failed test may be passed over.

    Counts that contradict the law never may. A dependence on order may, if its own size is slight
    and it shows no larger effect on any vote.
    """
    if finding.size is None or abs(finding.size) > SLIGHT:
        return False
    for choice in choices:
        concerned = [reads[index] for index in choice.blocks if finding.block in (index, None)]
        if concerned and finding.test == "decay" and _decay_matters(finding.size, choice):
            return False
        for row in check_votes(choice.law, concerned):
            allowed = max(SLIGHT * row.predicted, 2 * row.standard_error)
            if abs(row.observed - row.predicted) > allowed:
                return False
    return True


def _decay_matters(size: float, choice: LawChoice) -> bool:
    """A value that changes in the first half of a run wins its vote, unseen by any disagreement."""
    tally, law = choice.tally, choice.law
    changed_early = abs(size) * float(tally.disagreement) / 2
    votes = tally.observations // int(tally.runs.sum()) | 1
    return changed_early > SLIGHT * float(law.shares @ majority_errors(law.rates, votes))
