"""From a named loss to events over the parts of an experiment with its own odds."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpq

from ...errors import ExperimentError
from ...experiment import Experiment
from ...experiment.losses import loss_events
from ...experiment.schedule import MAX_REPEATS
from ...gf2 import set_bits
from ...parts.part import Part, PricedChoice
from ...parts.questions import Questions
from ...risks import Loss, Risks
from ...risks.exact import Exact
from ...risks.sources import ErrorSource, gather
from ..events import ClauseShape, Errors, Event, Events, find_clauses
from ..goal import EXPECTED_LOSS, Goal, named_figure
from .rescheduling import check_observed
from .tasks import Task, answers


class Judge(NamedTuple):
    """Which decisions of one part the loss counts.

    The first of them are these `bits` of the part's word. A part may also pay on its own, for its
    `priced` choices and its observations. The search knows only chances of errors, so that payment
    is written as one more decision. It costs `stake` when it is wrong, and it is wrong just often
    enough to cost the same on average.
    """

    bits: tuple[int, ...]
    priced: tuple[PricedChoice, ...] = ()
    stake: Exact | None = None

    @property
    def decisions(self) -> int:
        return len(self.bits) + (self.stake is not None)


@lru_cache(maxsize=1 << 14)
def errors(judge: Judge, task: Task, world: Part | None = None) -> Errors:
    """The law of a part's wrong decisions, by default in the part that it was designed for."""
    found, entries = answers(task, world), []
    own_bits = [(choice, reduce(or_, choice.truths)) for choice in task.choices]
    for (case, at), chance in np.ndenumerate(found.chances):
        word, wrong = found.words[at], 0
        for choice, bits in own_bits:
            if not word & choice.flags:
                wrong |= (word ^ choice.truths[case]) & bits
        entries.append((sum((wrong >> bit & 1) << i for i, bit in enumerate(judge.bits)), chance))
    law = gather(entries)
    if judge.stake is not None:
        share = (found.paid + sum(map(found.loss, judge.priced))) / judge.stake
        law = {
            wrong | pays << len(judge.bits): chance * (share if pays else 1 - share)
            for wrong, chance in law.items()
            for pays in (0, 1)
        }
    if judge.decisions == 1:
        return law.get(1, mpq(0)) / sum(law.values())
    scale = gmpy2.lcm(*(chance.denominator for chance in law.values()))
    weights = {wrong: (chance * scale).numerator for wrong, chance in law.items()}
    return ErrorSource((1 << judge.decisions) - 1, sum(weights.values()), [weights])


class PartGoal(Goal):
    """The goal of an experiment with its own odds.

    Member i of the events is the part at `sites[i]`, with `tasks[i]` and `judges[i]`.

    `key` names a single diagnosis to judge in place of the loss.
    """

    def __init__(
        self, experiment: Experiment, loss: str | None, tolerate: int = 0, key: str | None = None
    ) -> None:
        super().__init__(experiment, loss, tolerate)
        if self.loss == "mechanism":
            raise ExperimentError(
                "loss: with its own odds a controller guesses only its outputs, so there is no "
                "mechanism loss; list the unknowns as diagnoses, and choose any_diagnosis"
            )
        check_observed(experiment)
        questions = Questions(experiment)
        self.sites = list(questions.by_site)
        self.tasks = [Task.at(experiment, *one) for one in questions.by_site.items()]
        self._columns = [question.columns for question in questions.by_site.values()]
        flippers = defaultdict(list)
        for place, columns in enumerate(self._columns):
            for bit, column in enumerate(columns):
                for output in set_bits(column):
                    flippers[output].append((place, bit))

        weighted = self._weighted_targets(key)
        used = [set[int]() for _ in self.sites]
        for target in {target for _, targets in weighted for target in targets}:
            for place, bit in flippers[target]:
                used[place].add(bit)
        self.judges = [self._judge(*one) for one in zip(self.tasks, used, strict=True)]
        events = [
            Event(judge.stake, self._own_clause(place))
            for place, judge in enumerate(self.judges)
            if judge.stake is not None
        ]
        for weight, targets in weighted:
            chosen = (1 << targets.stop) - (1 << targets.start)
            flips = {
                place: [self._columns[place][bit] & chosen for bit in self.judges[place].bits]
                + [0] * (self.judges[place].stake is not None)
                for place in {place for target in targets for place, _ in flippers[target]}
            }
            events += [Event(weight, find_clauses(flips))] if flips else []
        self.events = Events.of(events, self.loss == "diagnosis")

    def _weighted_targets(self, key: str | None) -> list[tuple[Exact, range]]:
        """The loss pays each weight if any of its targets is wrong. Stakes cover the rest."""
        events, prices = loss_events(self.experiment), self.experiment.loss
        each = [range(at, at + 1) for at in range(len(self.experiment.diagnoses))]
        if self.loss == "diagnosis":
            return [(mpq(1), targets) for targets in (events[key] if key else each)]
        if self.loss != EXPECTED_LOSS:
            listed = events[self.channel_key]
            return [(mpq(1, len(listed)), targets) for targets in listed]
        responses = events.get("hamming", [])
        weighted = [(mpq(1, len(responses)), targets) for targets in responses]
        if prices.joint:
            return [*weighted, (mpq(1), range(len(each)))]
        return weighted + [(mpq(prices.miss), one) for one in each if prices.pass_through_xor]

    def _judge(self, task: Task, bits: set[int]) -> Judge:
        if self.loss != EXPECTED_LOSS:
            return Judge(tuple(sorted(bits)))
        counted, priced = sum(1 << bit for bit in bits), []
        for choice in task.choices:
            if not any(truth & counted for truth in choice.truths):
                priced.append(choice)
            elif choice.unsure is not None:  # The events count its wrong answers already.
                priced.append(choice._replace(prices=(Fraction(0), Fraction(0))))
        most = sum(sum(one.prices) + (one.unsure or 0) for one in priced)
        most += sum((read.price or 0) * MAX_REPEATS for read in task.part.reads)
        return Judge(tuple(sorted(bits)), tuple(priced), mpq(4 * most) if most else None)

    def _own_clause(self, place: int) -> tuple[ClauseShape, ...]:
        return find_clauses({place: [0] * len(self.judges[place].bits) + [1]})

    def loss_of(self, tasks: Sequence[Task]) -> Exact:
        """The loss of the events, given every part's task."""
        found = [errors(self.judges[at], tasks[at]) for at in self.events.members]
        return self.events.renumbered().loss(found)

    def of_channel(self, loss: Exact) -> Exact:
        return loss

    def meets(self, loss: Exact, target: Exact) -> bool:
        return bool(loss <= target) if self.loss == EXPECTED_LOSS else super().meets(loss, target)

    def figure(self, risks: Risks, key: str | None = None) -> Loss:
        """The named loss among the figures of `risk`; for `any_channel`, that of one channel."""
        return named_figure(risks, key or self.channel_key)
