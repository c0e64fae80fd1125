"""The tables and JSON of `tallygate fit`."""

from collections.abc import Sequence
from dataclasses import asdict
from textwrap import fill, shorten

from ..model.capture import Capture
from ..model.experiment import Experiment
from ..model.experiment.support import floor_sentence
from ..model.fitting import BlockFit, Fit
from ..model.fitting.tolerance import SLIGHT
from ..model.fitting.votes import VoteError
from ..model.notation import at_most_text, interval_text, rate_text
from .fit_files import spell_noise
from .fit_findings import finding_lines, untested_lines
from .output import print_table

FIGURE_HEADERS = ("figure", "fitted", "95% interval")
HELD_OUT_TITLE = "How often two majorities differ, fitted to half of the reads:"
HELD_OUT_HEADERS = ("votes", "predicted", "held out", "standard error")
ERROR_TITLE = "How often a majority errs:"
ERROR_HEADERS = ("votes", "fitted", "the data cannot exclude")
ERROR_NOTE = (
    "The last column is a 95% bound. It allows for marginal cells too rare to have been seen, and "
    "for rates that these reads cannot tell from 0.5. Any lower error rests on the model alone."
)

_FEW_RUNS = 10
_MAX_PRIORS = 8


def fit_json(result: Fit) -> dict[str, object]:
    return {
        "model": result.model,
        "consistent": result.consistent,
        "failed": [asdict(finding) for finding in result.failed],
        "slight": [asdict(finding) for finding in result.slight],
        "untested": [asdict(finding) for finding in result.untested],
        "doubts": [asdict(finding) for finding in result.doubts],
        "decay": {
            name: {way: float(rate) for way, rate in rates.items()}
            for name, rates in result.decay.items()
        },
        "priors": [
            prior.share._asdict()
            | {"written": prior.written and float(prior.written), "reason": prior.reason}
            for prior in result.priors
        ],
        "laws": [_law_json(law) for law in result.laws],
    }


def _law_json(law: BlockFit) -> dict[str, object]:
    return vars(law) | {
        "noise": law.noise.to_value(),
        "figures": [row._asdict() for row in law.figures],
        "held_out": [row._asdict() for row in law.held_out],
        "errors": [row._asdict() for row in law.errors],
    }


def print_fit(result: Fit, experiment: Experiment, capture: Capture) -> None:
    for law in result.laws:
        whose = f"{blocks_text(law.blocks)}: " if experiment.schedule[1:] else ""
        print(f"{whose}{law.cells:,} cells of {law.reads:,} reads.")
        verdict = "Model" if result.consistent else "Nearest model, which does not fit"
        print(f"{verdict}: {law.model}\n{spell_noise(law.noise)}")
        others = [f"{name} {score:+.1f}" for name, score in law.scores.items() if name != law.model]
        if others:
            print(f"Log likelihood of held-out reads, against this model: {', '.join(others)}.")
        print()
        if result.consistent:
            _print_figures(law)
    if not result.consistent:
        return
    _print_odds(result, experiment, capture)
    if unfitted := len(experiment.schedule) - sum(len(law.blocks) for law in result.laws):
        print(f"Blocks of too few reads show no noise, so {unfitted:,} keep what they declared.")
    if not result.slight:
        print("The tests of fit pass.")
        return
    print(
        f"The reads are not quite independent. The departures are under {SLIGHT:.0%}, and no\n"
        "larger effect shows in the votes that this capture can check. Longer ones may suffer more."
    )
    for line in finding_lines(result.slight, experiment, capture):
        print(f"- {line}")


def _print_odds(result: Fit, experiment: Experiment, capture: Capture) -> None:
    for name, rates in result.decay.items():
        listed = ", ".join(f"{way} = {rate_text(rate, 6)}" for way, rate in rates.items())
        print(f"Decay of {name}: {listed}.")
    for (name, share, low, high), written, reason in result.priors[:_MAX_PRIORS]:
        verdict = f"The prior is left as it was, since {reason}."
        if written:
            prior = rate_text(written, 6)
            verdict = f"Its prior is now {prior}; edit that if these runs are not typical."
        runs = f"{rate_text(share, 3)} of the runs ({interval_text(low, high, 3)})"
        print(f"{name} is 1 in {runs}. {verdict}")
    if rest := result.priors[_MAX_PRIORS:]:
        print(f"{len(rest):,} more unknowns contradict their prior; --json lists them.")
    for line in untested_lines(result.untested, experiment):
        print(f"Note: {line}.")
    for line in finding_lines(result.doubts, experiment, capture):
        print(f"The prior could not be fitted, so set it yourself: {line}.")


def figure_rows(law: BlockFit) -> list[tuple[str, ...]]:
    return [
        (one.name, rate_text(one.value, 3), interval_text(one.low, one.high, 3))
        for one in law.figures
    ]


def held_out_rows(law: BlockFit) -> list[tuple[str, ...]]:
    return [
        (str(votes), rate_text(predicted, 3), rate_text(observed, 3), rate_text(error, 2))
        for votes, predicted, observed, error in law.held_out
    ]


def error_rows(errors: Sequence[VoteError]) -> list[tuple[str, ...]]:
    return [
        (str(votes), rate_text(fitted, 3), at_most_text(at_most, 2))
        for votes, fitted, at_most in errors
    ]


def _print_figures(law: BlockFit) -> None:
    print_table(figure_rows(law), FIGURE_HEADERS)
    if law.held_out:
        print(f"\n{HELD_OUT_TITLE}\n")
        print_table(held_out_rows(law), HELD_OUT_HEADERS)
    if law.errors:
        print(f"\n{ERROR_TITLE}\n")
        print_table(error_rows(law.errors), ERROR_HEADERS)
        print(f"\n{fill(ERROR_NOTE, 100)}")
    else:
        print(f"\n{floor_sentence(law.cells)}")
    if law.rarer_value < _FEW_RUNS:
        print(f"Only {law.rarer_value} runs hold one of the two values, so its noise is a guess.")
    print()


def blocks_text(blocks: Sequence[int]) -> str:
    listed = shorten(", ".join(map(str, blocks)), 60, placeholder=" ...")
    return f"Block{'s' if blocks[1:] else ''} {listed}"
