"""The datasheet's section on the fit: from a capture, or as the experiment's file records it."""

from collections.abc import Sequence

import numpy as np

from ...model.capture import Capture
from ...model.experiment import Experiment
from ...model.experiment.support import LawSupport, Support, floor_sentence
from ...model.fitting import BlockFit, Fit
from ...model.fitting.votes import VoteCheck, VoteError, majority_errors
from .. import fit_report
from ..fit_findings import finding_lines, untested_lines
from ..fit_plot import errors_plot
from .section import Section

_MAX_LAWS = 8
_REST = "tallygate fit"


def describe_support(section: Section, experiment: Experiment, support: Support) -> None:
    is_used = False
    for law in support.laws[:_MAX_LAWS]:
        blocks = [at for at, block in enumerate(experiment.schedule) if block.noise == law.noise]
        if not blocks:
            continue
        is_used = True
        if experiment.schedule[1:]:
            section.subtitle(fit_report.blocks_text(blocks))
        section.say(f"The noise was fitted to {_extent(law)}.")
        _describe_errors(section, _vote_errors(law), [], law.cells)
    if is_used:
        section.say("This is the file's own record. With --capture, the page tests the fit anew.")
    else:
        section.say("The noise is not what was fitted, so the fit says nothing of it.")


def describe_fit(section: Section, experiment: Experiment, fit: Fit, capture: Capture) -> None:
    if not fit.consistent:
        section.say("No model fits the capture, so the risks on this page may not hold for it.")
        section.enumerate(finding_lines(fit.failed, experiment, capture))
        return
    section.say(_agreement(experiment, fit))
    for law in fit.laws[:_MAX_LAWS]:
        if experiment.schedule[1:]:
            section.subtitle(fit_report.blocks_text(law.blocks))
        section.say(f"The {law.model} model fits {_extent(law)}.")
        section.tabulate(fit_report.FIGURE_HEADERS, fit_report.figure_rows(law), _REST)
        if law.held_out:
            section.say(fit_report.HELD_OUT_TITLE)
            section.tabulate(fit_report.HELD_OUT_HEADERS, fit_report.held_out_rows(law), _REST)
        _describe_errors(section, law.errors, law.held_out, law.cells)
    if fit.laws[_MAX_LAWS:]:
        section.say(f"{_REST} gives the other blocks.")
    section.say("The reads are not quite independent." if fit.slight else "The tests of fit pass.")
    findings = finding_lines([*fit.slight, *fit.doubts], experiment, capture)
    section.enumerate([*findings, *untested_lines(fit.untested, experiment)])


def _agreement(experiment: Experiment, fit: Fit) -> str:
    def model(one: Experiment) -> object:
        return {block.noise for block in one.schedule}, one.decay, one.prior

    if fit.experiment and model(fit.experiment) == model(experiment):
        return "The capture gives the very noise that the experiment declares."
    return (
        "The capture gives other figures than the experiment declares. The rest of this page is "
        "for the declared ones; tallygate fit --write gives an experiment with these."
    )


def _extent(law: LawSupport | BlockFit) -> str:
    return f"{law.cells:,} {'cells' if law.errors else 'runs'} of {law.reads:,} reads"


def _vote_errors(law: LawSupport) -> list[VoteError]:
    """Under skewed noise, the fitted error is the mean over the two values."""
    if not law.errors or law.noise.is_soft:
        return []
    drawn = [(share / 2, one.misread(bit)) for share, one in law.noise.mixture for bit in (0, 1)]
    shares, rates = np.array(drawn, float).T
    return [
        VoteError(votes, float(shares @ majority_errors(rates, votes)), bound)
        for votes, bound in law.errors.items()
    ]


def _describe_errors(
    section: Section, errors: Sequence[VoteError], held_out: Sequence[VoteCheck], cells: int
) -> None:
    if not errors:
        section.say(floor_sentence(cells))
        return
    section.say(fit_report.ERROR_TITLE)
    section.tabulate(fit_report.ERROR_HEADERS, fit_report.error_rows(errors), _REST)
    section.say(fit_report.ERROR_NOTE)
    section.plot(errors_plot(errors, held_out, ""), "A majority's error against its votes")
