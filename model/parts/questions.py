"""What each part is asked: the experiment's targets and prices as choices, and as outputs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

from ..experiment import Experiment
from ..experiment.readings import Reading
from ..gf2 import combine
from .factoring import Factoring, Site
from .part import PricedChoice


class Question:
    """All that one part must answer: its `choices`, which together make up its word.

    Bit i of the word flips the outputs in the mask `columns[i]`.
    """

    def __init__(self) -> None:
        self.choices: list[PricedChoice] = []
        self.columns: list[int] = []
        self.bit_of: dict[Reading, int] = {}  # The shares that are answered by the likelier value.

    def new_bit(self, outputs: int) -> int:
        self.columns.append(outputs)
        return 1 << len(self.columns) - 1

    def outputs(self, word: int) -> int:
        return combine(self.columns, word)


class Questions:
    """The question of each part of an experiment, in `by_site`.

    The `count` outputs are numbered. The targets come first. From `first_flag` on, each diagnosis
    has a flag if it may be unsure. Last come the responses at contexts that are no queries, but can
    be answered anyway. `places` gives each context's first output, and `constants` is the mask of
    the outputs that start as 1.

    Each of `tied` lists blocks that must lie in one part.
    """

    def __init__(self, experiment: Experiment, tied: Iterable[Sequence[int]] = ()) -> None:
        self.experiment = experiment
        self.factoring = Factoring(experiment, to_decide=True, tied=tied)
        diagnoses, ports = len(experiment.diagnoses), len(experiment.ports)
        self.places = {key: diagnoses + at * ports for at, key in enumerate(experiment.queries)}
        self.first_flag = diagnoses + len(experiment.queries) * ports
        self.count = self.first_flag + (0 if experiment.loss.unsure is None else diagnoses)
        self.constants = self.factoring.constants
        self.by_site = {site: self._ask(site) for site in self.factoring.sites}
        for context in experiment.system if experiment.queries else ():
            if context not in self.places:
                self._add_if_answered(context)

    def _ask(self, site: Site) -> Question:
        experiment, loss, question = self.experiment, self.experiment.loss, Question()
        responses = len(experiment.queries) * len(experiment.ports)
        prices: dict[Reading, Fraction] = defaultdict(Fraction)
        outputs: dict[Reading, int] = defaultdict(int)
        whole: dict[Reading, list[int]] = defaultdict(list)
        for place, share in site.shares.items():
            is_diagnosis = place < len(experiment.diagnoses)
            if is_diagnosis and not loss.pass_through_xor:
                whole[experiment.diagnoses[place]].append(place)
                self.constants &= ~(1 << place)
            else:
                prices[share] += loss.miss if is_diagnosis else Fraction(1, responses)
                outputs[share] |= 1 << place
        for share, price in prices.items():
            question.bit_of[share], bit = len(question.columns), question.new_bit(outputs[share])
            truths = tuple(bit * value for value in site.first_values(share))
            question.choices.append(PricedChoice(truths, (price, price)))
        words = [list(whole.items())] if loss.joint and whole else [[one] for one in whole.items()]
        question.choices += [self._diagnose(site, question, word) for word in words]
        return question

    def _diagnose(
        self, site: Site, question: Question, word: list[tuple[Reading, list[int]]]
    ) -> PricedChoice:
        """One answer for these diagnoses. Each may be listed at several places."""
        loss, truths, every = self.experiment.loss, [0] * len(site.part.prior), 0
        for diagnosis, places in word:
            outputs = sum(1 << place for place in places)
            bit, every = question.new_bit(outputs), every | outputs
            for case, value in enumerate(site.first_values(diagnosis)):
                truths[case] |= bit * value
        times = 1 if loss.joint else every.bit_count()
        prices = times * loss.false_alarm, times * loss.miss
        if loss.unsure is None:
            return PricedChoice(tuple(truths), prices)
        flags = question.new_bit(every << self.first_flag)
        return PricedChoice(tuple(truths), prices, times * loss.unsure, flags)

    def _add_if_answered(self, context: str) -> None:
        """A context comes free if each of its ports is a sum of what is decided anyway."""
        splits = list(map(self.factoring.split, self.experiment.system[context]))
        for split in splits:
            if not split or any(one not in self.by_site[at].bit_of for at, one in split[0].items()):
                return
        self.places[context] = self.count
        for shares, constant in filter(None, splits):
            for site, share in shares.items():
                question = self.by_site[site]
                question.columns[question.bit_of[share]] |= 1 << self.count
            self.constants |= constant << self.count
            self.count += 1
