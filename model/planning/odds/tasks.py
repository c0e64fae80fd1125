"""One part and what it is asked: its controller and its figures, under any repeats and prices."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from ...deadline import check_time
from ...errors import ExperimentError, LimitError
from ...experiment import Experiment
from ...parts.design import design
from ...parts.factoring import Site
from ...parts.part import Part, PricedChoice
from ...parts.questions import Question
from ...risks.by_parts import part_outcomes
from ...risks.exact import Exact


class Task(NamedTuple):
    """The arguments of `design`. Equal parts have equal tasks, and so are worked out once."""

    part: Part
    choices: tuple[PricedChoice, ...]
    tolerance: Fraction

    @classmethod
    def at(cls, experiment: Experiment, site: Site, question: Question) -> "Task":
        return cls(site.part, tuple(question.choices), experiment.tolerance)

    @property
    def subject(self) -> str:
        """How a refusal names the part."""
        repeats = ", ".join(str(read.repeats or "-") for read in self.part.reads)
        return f"a part with repeats {repeats}"

    def with_repeats(self, repeats: Sequence[int]) -> "Task":
        pairs = zip(self.part.reads, repeats, strict=True)
        reads = tuple(read._replace(repeats=count, lead=None) for read, count in pairs)
        return self._replace(part=replace(self.part, reads=reads))

    def with_observation_price(self, factor: Fraction | None) -> "Task":
        """Each observation's price is multiplied by `factor`. With None no block ends early."""
        reads = tuple(
            read._replace(price=None if factor is None else (read.price or 0) * factor)
            for read in self.part.reads
        )
        return self._replace(part=replace(self.part, reads=reads))


class Answers(NamedTuple):
    """What a task's controller does: its answers, its mean observations and what they cost.

    `chances[case, i]` is the chance of that case and of the controller's word `words[i]`.

    No controller's expected loss is below `least_share` times this one's.
    """

    words: list[int]
    chances: NDArray[Any]
    observations: Exact
    paid: Exact
    least_share: Exact

    def by_truth(self, choice: PricedChoice) -> dict[tuple[int, int], Exact]:
        """The chance of each right answer to a choice together with each given answer."""
        bits, law = reduce(or_, choice.answers), dict[tuple[int, int], Exact]()
        for (case, at), chance in np.ndenumerate(self.chances):
            key = choice.truths[case], self.words[at] & bits
            law[key] = law.get(key, 0) + chance
        return law

    def loss(self, choice: PricedChoice) -> Exact:
        total = mpq(0)
        for (truth, answer), chance in self.by_truth(choice).items():
            if choice.unsure is not None and answer == choice.flags:
                total += chance * mpq(choice.unsure)
            elif answer != truth:
                total += chance * mpq(choice.prices[truth != 0])
        return total


@lru_cache(maxsize=1 << 14)
def answers(task: Task, world: Part | None = None) -> Answers:
    """What the task's controller does, by default in the part that it was designed for."""
    check_time()
    try:
        return _answers(task, world or task.part)
    except (ExperimentError, LimitError) as error:
        raise type(error)(f"{task.subject} {error}") from None


def _answers(task: Task, part: Part) -> Answers:
    prior = np.array(list(map(mpq, part.prior)))
    lengths = [mpq(1)] * len(part.reads)  # A part that is asked nothing takes the least it may.
    words, by_case, constant, least_share = [0], np.full((len(prior), 1), mpq(1)), 0, mpq(1)
    if task.choices:
        solution = design(*task)
        constant = solution.constant
        if solution.rules:
            columns = (*[()] * (len(part.reads) - 1), solution.words)
            found = part_outcomes(part, solution.rules, columns, (0,) * len(columns))
            words, by_case = found.words, np.frompyfunc(mpq, 1, 1)(found.by_case())
            lengths = list(map(mpq, found.observations))
        if (loss := solution.log_loss) is not None and (least := solution.log_least) is not None:
            least_share = mpq(gmpy2.exp(least - loss)) if loss > least else least_share
    paid = sum(mpq(read.price or 0) * own for read, own in zip(part.reads, lengths, strict=True))
    words = [word ^ constant for word in words]
    return Answers(words, by_case * prior[:, None], mpq(sum(lengths)), mpq(paid), least_share)
