"""The datasheet's words on the model: the noise, and the user's own odds and prices."""

from ...model.experiment import Experiment
from ...model.experiment.noise import Noise
from ...model.experiment.noise.levels import Levels, cuts_of
from ...model.notation import FULL_DIGITS, number_text, rate_text
from ..fit_plot import levels_plot
from .section import Section

_MAX_LAWS = 8
_FILE = "the experiment file"


def describe_noise(section: Section, experiment: Experiment) -> None:
    """What the schedule's column on the noise has no room for."""
    first_blocks: dict[Noise, int] = {}
    for index, block in enumerate(experiment.schedule):
        first_blocks.setdefault(block.noise, index)
    laws = [law for law in first_blocks if law.varies or law.is_soft or cuts_of(law)]
    for law in laws[:_MAX_LAWS]:
        section.subtitle("The noise" + f" of block {first_blocks[law]}" * (len(first_blocks) > 1))
        if isinstance(law, Levels):
            _describe_levels(section, law)
        elif law.varies:
            section.say("Each probe of each channel keeps one of these flip rates:")
            rows = [(rate_text(flips.misread(0)), rate_text(share)) for share, flips in law.mixture]
            section.tabulate(("flip rate", "share"), rows, _FILE)
        else:
            section.say(f"A raw value from {cuts_of(law)[0]!r} up is a 1.")
    if laws[_MAX_LAWS:]:
        section.say(f"The other blocks' noise is in {_FILE}.")


def _describe_levels(section: Section, law: Levels) -> None:
    section.say("An observation is one of these levels, with a chance that depends on the truth:")
    headers = ["level", "chance if 0", "chance if 1"]
    pairs = enumerate(zip(law.given_0, law.given_1, strict=True))
    rows = [[str(level), *map(rate_text, chances)] for level, chances in pairs]
    if law.cuts:
        headers.append("raw values from")
        for row, cut in zip(rows, ["-", *map(repr, law.cuts)], strict=True):
            row.append(cut)
    section.tabulate(headers, rows, _FILE)
    section.plot(levels_plot(law, ""), "The chance of each level")


def describe_odds(section: Section, experiment: Experiment) -> None:
    prior, decay = experiment.prior.chances, experiment.decay
    if prior or decay:
        section.subtitle("The unknowns")
        headers = ["unknown", "chance of 1"]
        headers += ["0 to 1, after a read", "1 to 0, after a read"] if decay else []
        rows = []
        for at, name in enumerate(experiment.unknowns):
            changes = (decay[at].zero_to_one, decay[at].one_to_zero) if at in decay else (0, 0)
            rates = [rate_text(one, FULL_DIGITS) for one in (prior.get(at, 0.5), *changes)]
            rows.append([name, *rates][: len(headers)])
        section.tabulate(headers, rows, _FILE)
    if experiment.loss.to_value():
        section.subtitle("The prices")
        loss = experiment.loss
        prices = {"a miss": loss.miss, "a false alarm": loss.false_alarm}
        prices = {"any wrong diagnosis": loss.miss} if loss.joint else prices
        others = {"no answer": loss.unsure, "an observation, times its cost": loss.observation}
        listed = [
            (key, number_text(one)) for key, one in (prices | others).items() if one is not None
        ]
        section.tabulate(("for", "price"), listed, _FILE)
