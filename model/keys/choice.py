"""Which cells to keep, and how many votes to take, for the fewest cells read."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..experiment.noise import Noise
from ..notation import at_least_text, rate_text
from .leak import balanced_entropy, biased_entropy, highest_common_share
from .masking import unsure_price
from .power_ups import CellCounts
from .reliability import MAX_VOTES, key_failure, later_flip_rates


class KeyGoal(NamedTuple):
    """The arguments of `enrol`. `votes` is None where they are to be chosen."""

    bits: int
    target: float
    min_entropy: float
    votes: int | None
    lanes: int


class KeyDesign(NamedTuple):
    """Keep the cells with at most `most_flips`, as the `price` of `unsure` does.

    `rates` are their predicted and highest later flip rates. `share` of all cells can then vote.
    """

    most_flips: int
    price: Fraction
    is_debiased: bool
    votes: int
    rates: tuple[float, float]
    min_entropy: float
    share: float


def choose_design(cells: CellCounts, noise: Noise, goal: KeyGoal) -> KeyDesign:
    """The design that meets the goal from the fewest cells.

    The choice rests on counts alone, so it tells nothing of any one cell.
    """

    def cells_read(design: KeyDesign) -> float:
        return goal.bits * design.votes / design.share

    # A cell with one flip more than the limit must still have a majority, to predict by.
    designs = [
        design
        for most_flips in range((cells.reads - 1) // 2)
        if (price := unsure_price(noise, cells.reads, most_flips))
        for is_debiased in (False, True)
        if (design := _design(cells, goal, most_flips, price, is_debiased))
    ]
    if not designs:
        flags = "`target` or `votes`" if goal.votes else "`target`"
        raise InputError(
            f"even the steadiest cells miss a failure rate of {rate_text(goal.target)} with "
            f"{goal.votes or MAX_VOTES} votes; enrol on more power-ups, or raise {flags}"
        )
    private = [one for one in designs if one.min_entropy >= goal.min_entropy]
    if private and cells_read(best := min(private, key=cells_read)) <= len(cells.values):
        return best
    fitting = [one for one in designs if cells_read(one) <= len(cells.values)]
    if not fitting:
        raise too_few_cells(len(cells.values), min(map(cells_read, designs)))
    most = at_least_text(max(one.min_entropy for one in fitting))
    raise InputError(
        f"the helper data would leave the key {most} bits of min-entropy, and `min_entropy` "
        f"asks for {goal.min_entropy:g}. The share of ones is {rate_text(cells.values.mean(), 3)}, "
        "and too few stable cells are left once both values are equally common; capture more cells"
    )


def too_few_cells(cells: int, needed: float) -> InputError:
    return InputError(
        f"too few cells are stable: this key takes about {needed:,.0f} cells, and the capture has "
        f"{cells:,}; capture more cells, or ask for fewer `bits` or `lanes`, or a higher `target`"
    )


def _design(
    cells: CellCounts, goal: KeyGoal, most_flips: int, price: Fraction, is_debiased: bool
) -> KeyDesign | None:
    by_value = np.bincount(cells.values[cells.flips <= most_flips], minlength=2)
    rarer, commoner = sorted(by_value.tolist())
    if not (kept := 2 * rarer if is_debiased else rarer + commoner):
        return None
    rates = later_flip_rates(cells, most_flips, balanced=is_debiased)
    tried = [goal.votes] if goal.votes else range(1, MAX_VOTES + 1, 2)
    enough = (one for one in tried if key_failure(rates[0], one, goal.bits) <= goal.target)
    if not (votes := next(enough, None)):
        return None
    if not is_debiased:
        entropy = biased_entropy(highest_common_share(rarer, commoner), goal.bits, votes)
    else:
        entropy = balanced_entropy(rarer, goal.bits, votes) if goal.bits * votes <= kept else 0
    share = (kept / len(cells.values)) ** goal.lanes
    return KeyDesign(most_flips, price, is_debiased, votes, rates, entropy, share)
