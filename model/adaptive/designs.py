"""The ways to spend a deadline. Each returns a program, or None where it does not apply.

They take an experiment whose blocks are all of use.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from math import isqrt, sqrt

import numpy as np

from ..compile.layout import Placement
from ..errors import LimitError
from ..experiment import Experiment
from ..experiment.readings import Parity
from ..gf2 import Span
from ..parts.assembly import assembled, compile_parts
from ..parts.factoring import Site
from ..parts.ignoring import redundant_blocks
from ..parts.one_bit import turns_of
from ..parts.part import Part, PricedChoice
from ..parts.questions import Questions
from ..parts.world import World
from ..program.program import Program
from ..program.rounds import Rounds
from .beliefs import Beliefs, most_reads, reach
from .growing import grown
from .induction import ReadingRule, Strategy, reading_rule
from .network import Stakes
from .parts import block_prices, narrowed, renumbered, with_price
from .pruning import pruned
from .visits import Bit, design_rounds

MAX_STRATEGY_SIZE = 1 << 23
# A search follows so many beliefs a time as about this many multiplications a pass allow.
_SEARCH_WORK, _NARROWEST, _WIDEST = 1 << 33, 16, 64
_DEEPEST_SEARCH = 64
# To compare two nodes costs as much as this many more hidden states would.
_COMPARING = 128


@lru_cache(maxsize=8)
def _strategy(
    part: Part, choices: tuple[PricedChoice, ...], prices: tuple[Fraction, ...], depth: int
) -> Strategy:
    return Strategy(Beliefs(part, choices, depth), prices)


def asked(questions: Questions) -> list[Site]:
    """The parts that have something to read and something to answer."""
    return [site for site, one in questions.by_site.items() if site.blocks and one.choices]


def _unread_outputs(questions: Questions, read: Iterable[Site]) -> int:
    """The outputs that start as 1, with the answers of all the other parts by their priors."""
    constants = questions.constants
    for site in questions.by_site.keys() - set(read):
        question = questions.by_site[site]
        for choice in question.choices:
            constants ^= question.outputs(choice.by_prior(site.part).answer)
    return constants


def _diagrams(questions: Questions, rules: dict[Site, ReadingRule]) -> Program:
    """One part after another, each within its own share of the deadline."""
    kept, placements, constants = Span(), [], _unread_outputs(questions, rules)
    for site, (blocks, rule, words, constant) in rules.items():
        outputs = questions.by_site[site].outputs
        columns = tuple(kept.add(outputs(word)) for word in words)
        placements.append(Placement([site.blocks[at] for at in blocks], rule, columns, kept.rank))
        constants ^= outputs(constant)
    return assembled(questions, placements, kept.basis, constants)


def _as_one_part(
    experiment: Experiment, solve: Callable[[Site, tuple[PricedChoice, ...]], ReadingRule | None]
) -> Program | None:
    priced = with_price(experiment, experiment.loss.observation or Fraction(0))
    try:
        questions = Questions(priced, tied=[range(len(experiment.schedule))])
        site = questions.factoring.sites[0]
        choices = tuple(questions.by_site[site].choices)
        rule = solve(site, choices) if choices else None
        return _diagrams(questions, {site: rule}) if rule else None
    except LimitError:
        return None


def exactly(experiment: Experiment, deadline: int) -> Program | None:
    """The best of all controllers, if the whole experiment is small enough to solve as one part."""

    def solve(site: Site, choices: tuple[PricedChoice, ...]) -> ReadingRule | None:
        depth = most_reads(site.part, deadline)
        if reach(site.part, depth, MAX_STRATEGY_SIZE) < depth:
            return None
        return _strategy(site.part, choices, block_prices(experiment, site), depth).reading(depth)

    return _as_one_part(experiment, solve)


def by_search(experiment: Experiment, deadline: int) -> Program | None:
    """One diagram for lasting bits without caps, within the tolerance of the best one found."""
    depth = min(deadline, _DEEPEST_SEARCH)
    if experiment.decay or any((one.repeats or depth) < depth for one in experiment.schedule):
        return None

    def solve(site: Site, choices: tuple[PricedChoice, ...]) -> ReadingRule | None:
        states = World(site.part, keeps_draws=True).width(0) + _COMPARING
        moves = len(site.blocks) * experiment.levels
        width = min(isqrt(_SEARCH_WORK // (moves * states * depth**2)), _WIDEST)
        if width < _NARROWEST:
            return None
        stakes = Stakes(site.part, choices, block_prices(experiment, site))
        network = pruned(stakes, grown(stakes, depth, width), depth, float(experiment.tolerance))
        return reading_rule(network.listed(stakes.levels), int(network.heights[-1]))

    return _as_one_part(experiment, solve)


def in_shares(experiment: Experiment, deadline: int) -> Program | None:
    """Each part is read in the best way within a share of its own, and the shares are the best."""
    questions = Questions(experiment)
    kinds = {
        site: (site.part, tuple(questions.by_site[site].choices), block_prices(experiment, site))
        for site in asked(questions)
    }
    distinct, strategies = dict.fromkeys(kinds.values()), {}
    for part, choices, prices in distinct:
        generous = min(deadline, 8 + 4 * deadline * len(prices) // len(experiment.schedule))
        if not (depth := reach(part, generous, MAX_STRATEGY_SIZE // len(distinct))):
            return None
        strategies[part, choices, prices] = _strategy(part, choices, prices, depth)
    shares = _best_shares([strategies[kind].losses for kind in kinds.values()], deadline)
    chosen = {
        site: strategies[kind].reading(share)
        for (site, kind), share in zip(kinds.items(), shares, strict=True)
        if share
    }
    return _diagrams(questions, chosen) if chosen else None


def _best_shares(losses: list[list[Fraction]], deadline: int) -> list[int]:
    """The shares within the deadline whose losses have the least sum: a knapsack."""
    room = min(deadline, sum(map(len, losses)))
    least, taken = np.zeros(room + 1), []
    for own in losses:
        options = np.full((len(own), room + 1), np.inf)
        for share, loss in enumerate(own):
            options[share, share:] = least[: room + 1 - share] + float(loss)
        least = options.min(axis=0)
        taken.append(options.argmin(axis=0).astype(np.int16))
    shares = []
    for best in reversed(taken):
        shares.append(int(best[room]))
        room -= shares[-1]
    return shares[::-1]


def _independent_blocks(experiment: Experiment, deadline: int) -> list[int]:
    """Blocks that do not check each other: first those that read a target, then the clearest."""
    targets = {row for _, target in experiment.targets() for row in target.rows}
    ranked = []
    for index, block in enumerate(experiment.schedule):
        reading, noise = experiment.reading(block.context, block.port), block.noise
        if isinstance(reading, Parity) and (block.repeats or deadline) >= deadline:
            overlap = sum(
                share * sqrt(zero / noise.scale * (one / noise.scale))
                for share, law in noise.likelihoods
                for zero, one in zip(*law, strict=True)
            )
            ranked.append((reading.row not in targets, overlap, index))
    best_first = [index for _, _, index in sorted(ranked)]
    return sorted(set(best_first) - redundant_blocks(experiment, best_first))


def in_rounds(experiment: Experiment, deadline: int) -> Program | None:
    """Visits the bits in `Rounds`, and never answers `unsure`.

    It applies to independent bits that do not decay, and whose blocks have no cap.
    """
    blocks = _independent_blocks(experiment, deadline)
    readings = (experiment.reading(one.context, one.port) for one in experiment.schedule)
    if len(blocks) < Span(row for one in readings for row in one.rows).rank or experiment.decay:
        return None
    narrow = narrowed(experiment, blocks)
    questions = Questions(with_price(narrow, None))
    sites, firsts = defaultdict(list), {}
    for site in asked(questions):
        if not site.part.is_one_bit:
            return None
        answered = [one._replace(unsure=None) for one in questions.by_site[site].choices]
        firsts[site], turns = turns_of(site.part, answered)
        if len(turns) != 1:
            return None
        noise, (price,) = site.part.reads[0].noise, block_prices(narrow, site)
        sites[Bit(noise, site.part.prior, turns[0], price)].append(site)
    kinds, rounds = design_rounds({bit: len(own) for bit, own in sites.items()}, deadline)
    if not rounds:
        return None
    rule = Rounds(deadline, rounds)
    visited = dict(islice(((site, bit) for bit in kinds for site in sites[bit]), rule.blocks))
    constants, flips = _unread_outputs(questions, visited), []
    for site, bit in visited.items():
        outputs = questions.by_site[site].outputs
        constants ^= outputs(firsts[site] ^ bit.turn.word * bit.first_guess)
        flips.append(outputs(bit.turn.word))
    columns = tuple(1 << at for at in range(rule.blocks))
    placement = Placement([site.blocks[0] for site in visited], rule, columns, rule.blocks)
    return renumbered(assembled(questions, [placement], flips, constants), experiment, blocks)


def evenly(experiment: Experiment, deadline: int) -> Program:
    """A fixed schedule with even repeats, shortened until its parts can be solved."""
    while True:
        repeats = _even_repeats([one.repeats or deadline for one in experiment.schedule], deadline)
        blocks = [index for index, count in enumerate(repeats) if count]
        fixed = narrowed(experiment, blocks)
        fixed.schedule = tuple(
            replace(experiment.schedule[at], repeats=repeats[at]) for at in blocks
        )
        try:
            return renumbered(compile_parts(fixed), experiment, blocks)
        except LimitError:
            if deadline <= len(repeats):
                raise
            deadline = max(len(repeats), 3 * sum(repeats) // 4)


def _even_repeats(caps: list[int], total: int) -> list[int]:
    """The blocks with the lowest caps take their part first, so that others get what they leave."""
    repeats = [0] * len(caps)
    for done, index in enumerate(sorted(range(len(caps)), key=caps.__getitem__)):
        repeats[index] = min(caps[index], -(-total // (len(caps) - done)))
        total -= repeats[index]
    return repeats
