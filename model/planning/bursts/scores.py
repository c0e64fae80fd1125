"""The exact loss of schedules under bursts, and the best of those that have been tried."""

from collections.abc import Sequence
from copy import copy
from functools import cache, cached_property

from gmpy2 import mpq

from ...compile.checked_factors import checked_factors
from ...compile.compiler import compile_program
from ...deadline import Deadline, OutOfTime
from ...errors import LimitError
from ...experiment import Experiment
from ...experiment.schedule import Block
from ...program.reference import ReferenceController
from ...risks.burst_form import BurstForm, has_burst_form
from ...risks.burst_votes import MAX_INTERLEAVED_WORK
from ...risks.collection import Route
from ...risks.exact import Exact
from ...risks.push import Push
from ...risks.routes import check_exact_size
from ...risks.true_noise import Bursts, NoiseValue, block_noises
from ..aims import Aim
from ..freedom import Freedom
from ..goal import Goal
from ..pools import Repeats
from ..problem import Outcome
from .turns import interleaved

# For each second of the time limit, one set of votes that take turns may need so many steps.
_WORK_A_SECOND = 1 << 18


class Candidate:
    """A schedule, in which each probe has its `reads`. `outcome` is set once it is scored."""

    outcome: Outcome

    def __init__(
        self, system: Experiment, schedule: Sequence[Block], reads: Repeats, depth: int
    ) -> None:
        self.experiment, self.reads, self.depth = copy(system), reads, depth
        self.experiment.schedule = tuple(schedule)

    @cached_property
    def data_bits(self) -> int:
        return compile_program(self.experiment).data_bits


class BurstScores:
    """Scores candidates, and keeps the best ones.

    The goal's experiment has one block for each probe.

    `best` has, by depth, the best candidate that the aim admits, and `nearest` the one with the
    least loss of all. `depths` are those at which any was scored. `too_large` and `too_slow` count
    the candidates that could not be.
    """

    def __init__(
        self,
        goal: Goal,
        aim: Aim,
        freedom: Freedom,
        world: tuple[Bursts, NoiseValue | None],
        deadline: Deadline,
    ) -> None:
        self.goal, self.aim, self.freedom, self.deadline = goal, aim, freedom, deadline
        self._bursts, self._true_noise = world
        self._most_work = int(min(MAX_INTERLEAVED_WORK, _WORK_A_SECOND * deadline.seconds))
        self.best: dict[int, Candidate] = {}
        self.depths: set[int] = set()
        self.nearest: Candidate | None = None
        self.too_large = self.too_slow = 0
        self.candidate = cache(self._candidate)
        self.scored = cache(self._scored)

    def _candidate(self, reads: Repeats, depth: int) -> Candidate:
        system = self.goal.experiment
        return Candidate(system, interleaved(system.schedule, reads, depth), reads, depth)

    def rank(self, candidate: Candidate) -> tuple[Exact, Exact, int]:
        return *self.aim.rank(candidate.outcome), candidate.depth

    def fits(self, candidate: Candidate) -> bool:
        """Whether it keeps to the user's limits."""
        most = self.freedom.max_state_bits
        try:
            is_short = max(candidate.reads) <= self.freedom.longest
            return is_short and (most is None or candidate.data_bits <= most)
        except LimitError:
            self.too_large += 1
            return False

    def count_state(self, depth: int) -> None:
        """Compile the best at this depth now, so that the wait falls within the time limit."""
        if depth in self.best:
            _ = self.best[depth].data_bits

    def _scored(self, reads: Repeats, depth: int) -> Candidate | None:
        """None if it does not fit, is past a size limit, or takes half of the time that is left."""
        try:
            self.deadline.check()
            with Deadline(self.deadline.remaining() / 2).enforced():
                candidate = self.candidate(reads, depth)
                return self.score(candidate, self._most_work) if self.fits(candidate) else None
        except LimitError:
            self.too_large += 1
        except OutOfTime:
            self.too_slow += 1
        return None

    def score(self, candidate: Candidate, most_work: int = MAX_INTERLEAVED_WORK) -> Candidate:
        """Raises `LimitError` if its loss is out of reach."""
        loss = self._loss(candidate.experiment, most_work)
        candidate.outcome = Outcome({}, mpq(sum(candidate.reads)), loss)
        self.depths.add(candidate.depth)
        if not self.nearest or loss < self.nearest.outcome.loss:
            self.nearest = candidate
        if self.aim.admits(candidate.outcome):
            rival = self.best.get(candidate.depth, candidate)
            self.best[candidate.depth] = min(rival, candidate, key=self.rank)
        return candidate

    def _loss(self, experiment: Experiment, most_work: int) -> Exact:
        noises = block_noises(experiment, self._true_noise)
        check_exact_size(experiment, noises, self._bursts)
        factors = checked_factors(experiment)
        route: Route
        if has_burst_form(factors):
            route = BurstForm(factors, noises, self._bursts, most_work)
        else:
            route = Push(experiment, ReferenceController(experiment), noises, self._bursts)
        if self.goal.loss == "diagnosis":
            return max(route.mean(f"diagnosis[{at}]") for at in range(len(experiment.diagnoses)))
        return route.mean(self.goal.channel_key)
