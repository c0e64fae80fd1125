"""The adaptive loop: choose a query, take its outcome from the world, refine, and confirm."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Generic, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .amounts import Amount, exact_cost
from .choice import Belief, Chooser, Decisions, Prior, read_prior, read_utilities, weighed
from .evidence import CandidateEvidence, Readings
from .table import Candidate, Indices, Query

Status = Literal[
    "identified",
    "only candidate left",
    "decided",
    "no candidate fits",
    "inseparable",
    "out of budget",
]


@dataclass(frozen=True)
class Inquiry(Generic[Candidate, Query]):
    """What was asked and seen, the candidates left, and the best decision for them.

    `confirmed` says that they passed every query of a table that `budget` allows, or every
    neighbourhood of a rule. One confirmed candidate is "identified". `untested` counts the queries
    or neighbourhoods that they have not passed, affordable or not.
    """

    objective: Chooser
    status: Status
    candidates: tuple[Candidate, ...]
    steps: tuple[tuple[Query, Hashable], ...]
    cost: Fraction
    decision: Hashable | None
    confirmed: bool = False
    untested: int | None = None
    likeliest: Candidate | None = None


class QuerySearch(Protocol[Query]):
    """One run's access to a family's queries. `left` is what remains of the total budget."""

    chooser: Chooser
    required: NDArray[np.bool_]
    """For each entry, whether a candidate must pass it to be confirmed."""

    def cost(self, query: Query) -> Fraction: ...

    def alike(self, candidates: Indices) -> bool:
        """Whether no query at any cost tells these candidates apart."""

    def separating(self, belief: Belief, left: Fraction | None) -> list[Query]:
        """The chooser's query, or none if no affordable query splits the candidates."""

    def testing(self, entries: NDArray[np.bool_], left: Fraction | None) -> list[Query]:
        """Queries that show some of these entries, and are affordable together."""

    def read(self, query: Query, outcome: Hashable, candidates: Indices) -> Readings: ...


class Family(Protocol[Candidate, Query]):
    """An `OutcomeTable` or `RingAutomata`."""

    candidates: tuple[Candidate, ...]

    def candidate_place(self, candidate: Candidate) -> int: ...

    def search(
        self, chooser: Chooser | None, budget: Amount | None, seed: int
    ) -> QuerySearch[Query]: ...


def identify(
    table: Family[Candidate, Query],
    observe: Callable[[Query], Hashable],
    objective: Chooser | None = None,
    *,
    decisions: Decisions | None = None,
    among: Iterable[Candidate] | None = None,
    prior: Prior | None = None,
    noise: Amount = 0,
    error: Amount = "1/1000",
    budget: Amount | None = None,
    total_budget: Amount | None = None,
    max_queries: int | None = None,
    confirm: bool | None = None,
    seed: int = 0,
) -> Inquiry[Candidate, Query]:
    """Ask `observe` the best query until one candidate is left, and then try to refute that one.

    `budget` bounds the cost of each query, and `total_budget` their sum. `among` starts from some
    of the candidates. If each reading is wrong with probability at most `noise`, the loop loses
    the truth, or confirms a candidate where the truth is none of them, with at most `error`.

    A candidate that fails its confirmation is still named in `candidates`, under the status "no
    candidate fits". `confirm=True` drops it, and also goes on past "decided". `confirm=False`
    stops at the only candidate left.
    """
    if max_queries is not None and max_queries < 0:
        raise InputError(f"`max_queries` is {max_queries}; it must be 0 or more")
    search = table.search(objective, budget, seed)
    utilities = read_utilities(search.chooser, decisions, len(table.candidates))
    purse = None if total_budget is None else exact_cost(total_budget, "`total_budget`")
    weights = np.array(read_prior(prior, table.candidates), float)
    if among is not None:
        weights *= np.isin(range(len(weights)), [table.candidate_place(each) for each in among])
    evidence = CandidateEvidence(weights, len(search.required), noise, error)
    steps: list[tuple[Query, Hashable]] = []
    spent, on_trial = Fraction(0), evidence.alive[:0]

    def belief() -> Belief:
        stakes = None if utilities is None else utilities.amounts[:, evidence.alive]
        return Belief(evidence.alive, evidence.weights, stakes)

    def decided() -> bool:
        return search.chooser == "value" and len(evidence.alive) > 1 and belief().is_decided

    while len(alive := evidence.alive) and len(steps) != max_queries and (confirm or not decided()):
        left = None if purse is None else purse - spent
        if not search.alike(alive):
            queries, on_trial = search.separating(belief(), left), alive[:0]
        elif confirm is None or confirm:
            queries, on_trial = search.testing(evidence.unconfirmed(), left), alive
        else:
            break
        if not queries:
            break
        for query in queries:
            outcome = observe(query)
            if not isinstance(outcome, Hashable):
                raise InputError(f"the outcome seen for {query!r} is unhashable")
            steps.append((query, outcome))
            spent += search.cost(query)
            evidence.add(search.read(query, outcome, evidence.standing))
            if len(steps) == max_queries or not np.array_equal(alive, evidence.alive):
                break

    def result(status: Status, places: Indices) -> Inquiry[Candidate, Query]:
        named = tuple(table.candidates[place] for place in places.tolist())
        return Inquiry(search.chooser, status, named, tuple(steps), spent, None)

    if not len(alive):
        return result("no candidate fits", alive if confirm else on_trial)
    untested, alike = evidence.unconfirmed(), search.alike(alive)
    confirmed = alike and not (untested & search.required).any()
    status: Status = "decided" if decided() else "inseparable" if alike else "out of budget"
    if len(alive) == 1:
        status = "identified" if confirmed else "only candidate left"
    decision = None
    if utilities is not None:
        expected = weighed(utilities.amounts[:, alive], evidence.weights).sum(axis=1)
        decision = utilities.names[int(expected.argmax())]
    return replace(
        result(status, alive),
        decision=decision,
        confirmed=confirmed,
        untested=int(untested.sum()),
        likeliest=table.candidates[alive[evidence.weights.argmax()]],
    )
