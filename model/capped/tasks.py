"""An experiment's parts, each with what it must answer and what its errors cost."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..experiment import Experiment
from ..gf2 import combine, set_bits
from ..parts.ignoring import ignoring
from ..parts.part import Part, PricedChoice
from ..parts.questions import Questions
from ..parts.solver import solved_size
from .readout import bits_of

# An output that is a coin toss whatever is read is still worth keeping where that costs nothing.
_LEAST_SLOPE = Fraction(1, 1 << 30)
_QUICKLY_SOLVED = 1 << 21


class PartTask(NamedTuple):
    """A part that some output needs. Bit i of its word flips the outputs in `columns[i]`."""

    blocks: tuple[int, ...]
    part: Part
    choices: tuple[PricedChoice, ...]
    columns: tuple[int, ...]
    subject: str

    def outputs(self, word: int) -> int:
        return combine(self.columns, word)

    @property
    def reach(self) -> int:
        """All the outputs that it can flip."""
        return self.outputs((1 << len(self.columns)) - 1)

    @property
    def is_interrupted(self) -> bool:
        return self.blocks[-1] - self.blocks[0] >= len(self.blocks)

    @property
    def hidden_bits(self) -> int:
        return len(self.part.prior).bit_length() - 1 + len(self.part.decay)


class PartTasks:
    """The `tasks` of an experiment, in the order of their last blocks.

    The `ignored` blocks are left out, and each of `tied` lists blocks that must lie in one part.
    The outputs are numbered as in `Questions`, but only the listed queries are answered. `guesses`
    has the outputs that each random bit flips.

    `prices` has an entry for each output that is an XOR of shares in several parts: the price of
    one more error among those shares. `is_all_read` is false if some output has a share that no
    block reads.
    """

    def __init__(
        self,
        experiment: Experiment,
        ignored: Collection[int] = (),
        tied: Sequence[Sequence[int]] = (),
    ) -> None:
        self.experiment, self.ignored, self._is_tied = experiment, ignored, bool(tied)
        questions = Questions(ignoring(experiment, ignored), tied)
        self.places = {query: questions.places[query] for query in experiment.queries}
        self.first_flag, diagnoses = questions.first_flag, len(experiment.diagnoses)
        self.count = self.first_flag + (0 if experiment.loss.unsure is None else diagnoses)
        self.constants, self.is_all_read = questions.constants % (1 << self.count), True
        summed = range(diagnoses if experiment.loss.pass_through_xor else 0)
        self.prices = dict.fromkeys(summed, experiment.loss.miss)
        responses = range(diagnoses, self.first_flag)
        self.prices |= {at: Fraction(1, len(responses)) for at in responses}

        self.tasks: list[PartTask] = []
        unread: dict[int, int] = {}
        for site, question in questions.by_site.items():
            if not question.choices:
                continue
            columns = tuple(column % (1 << self.count) for column in question.columns)
            task = PartTask(site.blocks, site.part, tuple(question.choices), columns, site.subject)
            if task.blocks:
                self.tasks.append(task)
            else:
                self._answer_unread(task)
                unread |= {
                    share.row: columns[at]
                    for share, at in question.bit_of.items()
                    if experiment.unobserved
                }
        self.tasks.sort(key=lambda task: task.blocks[-1])
        guessed = (name for name, policy in experiment.unobserved.items() if policy == "guess")
        self.guesses = [unread.get(1 << experiment.unknowns.index(name), 0) for name in guessed]

    def _answer_unread(self, task: PartTask) -> None:
        """Its errors hide some of those that the other parts make in the same outputs."""
        self.is_all_read = False
        for choice in task.choices:
            loss, answer = choice.by_prior(task.part)
            self.constants ^= task.outputs(answer)
            for output in self.summed_outputs(task, choice):
                self.prices[output] *= max(1 - 2 * loss / choice.prices[0], _LEAST_SLOPE)

    def is_worth_solving(self, task: PartTask) -> bool:
        """Whether to see if its exact rules fit. Under own odds they are known by now."""
        if task.part.is_one_bit or any(read.lead for read in task.part.reads):
            return True
        if self._is_tied:
            return False
        return self.experiment.has_own_odds or solved_size(task.part) <= _QUICKLY_SOLVED

    def choices_for(self, task: PartTask, outputs: int) -> tuple[PricedChoice, ...]:
        """The task's choices that these outputs need, priced for those outputs alone."""
        choices = []
        for choice in task.choices:
            if summed := [at for at in self.summed_outputs(task, choice) if outputs >> at & 1]:
                price = sum((self.prices[at] for at in summed), Fraction(0))
                choices.append(choice._replace(prices=(price, price)))
            elif task.outputs(bits_of(choice)) & outputs:
                choices.append(choice)
        return tuple(choices)

    def summed_outputs(self, task: PartTask, choice: PricedChoice) -> list[int]:
        """The outputs of which this choice is a share. There are none if it is a whole answer."""
        return [at for at in set_bits(task.outputs(bits_of(choice))) if at in self.prices]
