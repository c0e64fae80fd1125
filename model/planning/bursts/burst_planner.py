"""The plan for noise that comes in bursts."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ...deadline import Deadline, OutOfTime
from ...errors import ExperimentError, InputError, LimitError
from ...experiment import Experiment
from ...notation import rate_text
from ...risks.exact import to_fraction
from ...risks.true_noise import Bursts, NoiseValue, true_world
from ..aims import Aim, WithinBudget
from ..freedom import Freedom
from ..goal import EXPECTED_LOSS, Goal
from ..restrictions import state_restriction
from ..result import OUT_OF_TIME, Interleaving, Plan
from .depth_search import DepthSearch
from .scores import BurstScores, Candidate
from .shares import Shares
from .turns import depth_of, most_turns, reads_by_probe, useful_depths


class BurstPlanner:
    """Chooses each probe's observations, and how many probes take turns."""

    def __init__(
        self,
        experiment: Experiment,
        loss: str | None,
        tolerate: int,
        freedom: Freedom,
        world: tuple[Bursts, NoiseValue | None],
    ) -> None:
        bursts, true_noise = self._world = world
        if true_world(experiment, true_noise, None).has_own_odds or loss == EXPECTED_LOSS:
            raise InputError(
                "`bursts` cannot go with a prior, decay, levels, formulas, [loss] or expected_loss"
            )
        if freedom.sequential:
            raise InputError(
                "`bursts`: blocks that end early cannot take turns; turn `sequential` off, and "
                "give a `budget` or a `target`"
            )
        reads = reads_by_probe(experiment.schedule)
        self._freedom = freedom
        self.goal = Goal(experiment.replace(schedule=list(reads)), loss, tolerate)
        self._shares = Shares(self.goal, bursts, true_noise)
        self._depths = useful_depths(len(reads), bursts)
        self._own = None
        if experiment.length:
            schedule = experiment.schedule
            self._own = Candidate(experiment, schedule, tuple(reads.values()), depth_of(schedule))

    def best(self, aim: Aim, seconds: float) -> Plan:
        scores = BurstScores(self.goal, aim, self._freedom, self._world, Deadline(seconds))
        once = scores.candidate((1,) * self.goal.blocks, 1)
        if scores.fits(once):
            scores.score(once)
        if self._own and scores.fits(self._own):
            with suppress(LimitError, OutOfTime), Deadline(max(seconds / 2, 1)).enforced():
                scores.score(self._own)
        search = DepthSearch(scores, self._shares, self._depths)
        is_complete = search.run(self._own.reads if self._own else None)
        if not scores.best:
            raise self._refusal(scores, once)
        return self._plan(scores, is_complete, "Each probe has at least one observation.")

    def best_order(self, seconds: float) -> Plan:
        """The best depth for the experiment's own observations of each probe."""
        if not (own := self._own):
            raise ExperimentError("the experiment has no fixed length; give a `budget` or `target`")
        aim = WithinBudget(self.goal, sum(own.reads))
        scores = BurstScores(self.goal, aim, self._freedom, self._world, Deadline(seconds))
        for first in (own, scores.candidate(own.reads, 1)):
            if not scores.best and scores.fits(first):
                scores.score(first)
        for depth in self._depths:
            scores.scored(own.reads, depth)
            scores.count_state(depth)
        if not scores.best:
            raise ExperimentError(
                "the experiment's own repeats are past `max_repeats` or `max_state_bits`; give a "
                "`budget` or a `target`, so that they are planned too"
            )
        kept = "Each probe keeps its observations; a `budget` or a `target` lets them change."
        return self._plan(scores, not scores.too_slow, kept)

    def _plan(self, scores: BurstScores, is_complete: bool, reads: str) -> Plan:
        goal, best = self.goal, min(scores.best.values(), key=scores.rank)
        risk = goal.risk(best.outcome.loss)
        only_some = "because under bursts only some repeats were tried"
        return Plan(
            best.experiment.replace(),  # A fresh experiment, checked as a loaded one is.
            goal.loss,
            risk.mean,
            Fraction(sum(best.reads)),
            optimal=is_complete,
            bound=None if is_complete else Fraction(0),
            restrictions=(*self._restrictions(scores, best), reads),
            tolerate=goal.tolerate,
            channel_risk=to_fraction(best.outcome.loss) if goal.channels > 1 else None,
            exact=risk.is_exact,
            doubt=OUT_OF_TIME if scores.too_slow else only_some,
            depth=best.depth,
            interleavings=tuple(self._summary(scores.best[at]) for at in sorted(scores.best)),
        )

    def _summary(self, candidate: Candidate) -> Interleaving:
        pairs = zip(self.goal.experiment.schedule, candidate.reads, strict=True)
        probes = tuple(replace(probe, repeats=reads) for probe, reads in pairs)
        risk = self.goal.risk(candidate.outcome.loss).mean
        return Interleaving(candidate.depth, probes, risk, candidate.data_bits)

    def _restrictions(self, scores: BurstScores, best: Candidate) -> list[str]:
        freedom, turns = self._freedom, most_turns(self.goal.blocks)
        depths = ", ".join(str(one) for one in self._depths if one in scores.depths)
        sentences = [
            "The probes are cut, in their order, into batches of nearly equal size, and those of "
            f"a batch take evenly spread turns. Depths tried: {depths or 'none'}.",
            "The controller is the one for the declared noise, and no block ends early.",
        ]
        if max(best.reads) > turns:
            sentences.append(f"A probe has at most {turns:,} turns, to fit the schedule.")
        if freedom.max_repeats:
            sentences.append(f"No probe is read more than `max_repeats={freedom.max_repeats}`.")
        sentences += state_restriction(freedom)
        if scores.too_large:
            sentences.append(
                "Deeper or longer schedules are left out where the controller is too large, or "
                "the exact risk too much work for `time_limit`."
            )
        return sentences

    def _refusal(self, scores: BurstScores, once: Candidate) -> Exception:
        if not (nearest := scores.nearest):
            return ExperimentError(
                f"`max_state_bits`: even one observation a probe takes {once.data_bits} state "
                "bits; allow more, or ask for fewer outputs"
            )
        risk = rate_text(to_fraction(self.goal.rounded_risk(nearest.outcome.loss)))
        remedy = "`time_limit`" if scores.too_slow else "any limit on repeats or state bits"
        return LimitError(
            f"`target`: no plan was found that reaches it under the bursts. The nearest has "
            f"{self.goal.loss} {risk}, with {sum(nearest.reads):,} observations; raise the target "
            f"or {remedy}"
        )
