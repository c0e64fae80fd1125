"""The `[fitted]` table: how far the data behind a fitted experiment support its figures."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .. import fields
from ..errors import InputError
from ..notation import at_most_text
from .noise import Noise
from .schedule import MAX_BLOCKS, MAX_REPEATS, Block

if TYPE_CHECKING:
    from .description import Experiment

_MAX_COUNT = 1 << 62
_MAX_BOUNDS = 1024


@dataclass(frozen=True)
class LawSupport:
    """This `noise` was fitted to `cells` cells, read `reads` times each.

    `errors` gives, for some numbers of votes, the highest error of a majority that those data
    allow. It is a fact about the data, whatever the noise is later said to be. It is empty
    under levels or decay, where a majority is not the rule.
    """

    noise: Noise
    cells: int
    reads: int
    errors: dict[int, float]

    @classmethod
    def parse(cls, value: object, field: str) -> "LawSupport":
        entries = fields.table(value, field)
        fields.check_keys(entries, field, ("noise", "cells", "reads"), ("votes", "errors"))
        votes, errors = (
            fields.sequence(entries.get(key, []), f"{field}.{key}", _MAX_BOUNDS)
            for key in ("votes", "errors")
        )
        votes = [fields.count(one, f"{field}.votes", MAX_REPEATS) for one in votes]
        errors = [float(fields.probability(one, f"{field}.errors")) for one in errors]
        if len(votes) != len(errors) or votes[:1] not in ([], [1]) or votes != sorted(set(votes)):
            raise InputError(
                f"{field}: give rising votes from 1, and one error for each; or delete [fitted]"
            )
        return cls(
            Noise.parse(entries["noise"], f"{field}.noise"),
            fields.count(entries["cells"], f"{field}.cells", _MAX_COUNT),
            fields.count(entries["reads"], f"{field}.reads", _MAX_COUNT),
            dict(zip(votes, errors, strict=True)),
        )

    def to_value(self) -> dict[str, object]:
        entries = {
            "noise": self.noise.to_value(),
            "cells": self.cells,
            "reads": self.reads,
            "votes": list(self.errors),
            "errors": list(self.errors.values()),
        }
        return {key: value for key, value in entries.items() if value}

    def highest_error(self, votes: int) -> float:
        """A majority's error falls, and its logarithm is convex in the votes. So a straight line
        between the logarithms of two bounds is a bound too."""
        listed = list(self.errors)
        after = bisect_right(listed, votes)
        if after == len(listed):
            return self.errors[listed[-1]]
        fewer, more = listed[after - 1], listed[after]
        part = (votes - fewer) / (more - fewer)
        return float(self.errors[fewer] ** (1 - part) * self.errors[more] ** part)


@dataclass(frozen=True)
class Support:
    """An entry for each noise law that was fitted."""

    laws: tuple[LawSupport, ...]

    @classmethod
    def parse(cls, value: object, field: str = "fitted") -> "Support":
        entries = fields.table(value, field)
        fields.check_keys(entries, field, ("laws",))
        laws = enumerate(fields.sequence(entries["laws"], f"{field}.laws", MAX_BLOCKS))
        return cls(tuple(LawSupport.parse(law, f"{field}.laws[{at}]") for at, law in laws))

    def to_value(self) -> dict[str, object]:
        """As the experiment file holds it."""
        return {"laws": [law.to_value() for law in self.laws]}

    def caveat(self, experiment: "Experiment") -> str | None:
        """Sentences that say how far the data support the figures of this experiment's blocks."""
        laws = {law.noise: law for law in self.laws}
        blocks = list(enumerate(experiment.schedule))
        bounds = [
            (laws[block.noise].highest_error(_votes(experiment, block)), index)
            for index, block in blocks
            if block.noise in laws and laws[block.noise].errors
        ]
        sentences = []
        used = [laws[block.noise] for _, block in blocks if block.noise in laws]
        if chains := [law for law in used if not law.errors]:
            least = min(chains, key=lambda law: law.cells)
            sentences.append(
                f"The noise was fitted to {least.cells:,} runs of {least.reads:,} reads."
            )
            sentences.append(floor_sentence(least.cells))
        if bounds:
            error, index = max(bounds, key=lambda bound: bound[0])
            block = experiment.schedule[index]
            whose = f"The noise of block {index}, the least certain," if blocks[1:] else "The noise"
            sentences.append(_bound(whose, laws[block.noise], _votes(experiment, block), error))
        decaying = sum(1 << at for at in experiment.decay)
        bounded = (experiment.schedule[index] for _, index in bounds)
        if any(experiment.reading(one.context, one.port).named & decaying for one in bounded):
            sentences.append("That bound is for values that last; the fit says nothing of decay.")
        if others := [index for index, block in blocks if block.noise not in laws]:
            which = f" of {len(others):,} blocks, the first being block {others[0]}," * bool(used)
            sentences.append(
                f"The noise{which} is not what was fitted, so the fit says nothing of it."
            )
        return " ".join(sentences) or None


def _votes(experiment: "Experiment", block: Block) -> int:
    """The longest odd vote that the block is at least as good as.

    Under a deadline a block has no length of its own, so it counts with an even share.
    """
    share = experiment.deadline and max(1, experiment.deadline // len(experiment.schedule))
    counts = (block.repeats, block.lead and 2 * block.lead - 1, share)
    return (min(count for count in counts if count) - 1) | 1


def floor_sentence(runs: int) -> str:
    """Says how rare a kind of run can be and still not show in so many, by the rule of three."""
    share = at_most_text(min(3 / runs, 1), 2)
    return (
        f"These data cannot exclude that {share} of runs are of a kind that they "
        "never showed (95% bound); any lower error rests on the fitted model alone."
    )


def _bound(whose: str, law: LawSupport, votes: int, error: float) -> str:
    reach = ", so longer votes extrapolate" if votes > law.reads else ""
    return (
        f"{whose} was fitted to {law.cells:,} cells of {law.reads:,} reads{reach}. These data "
        f"cannot exclude that a majority of {votes:,} errs {at_most_text(error, 2)} of the time "
        "(95% bound); any lower error rests on the fitted model alone."
    )
